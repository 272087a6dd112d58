//! Programs given as a list of rows, `["row", "row"]`: in JSON, or literally as CodeSignal prints them.

use super::text::{Text, is_line_end};
use crate::diagnostic::Diagnostic;
use std::borrow::Cow;
use std::ops::Range;

/// Offsets in the text.
type Span = Range<u32>;

pub struct RowList {
    /// What lies between each row's quotes.
    spans: Vec<Span>,
    is_json: bool,
}

impl RowList {
    pub fn read(text: &Text, warnings: &mut Vec<Diagnostic>) -> Option<Self> {
        let readings = between_brackets(&text.bytes).map(|inner| (as_json(text, inner), as_literal(text, inner)));
        let list = match readings.unwrap_or_default() {
            (Some(json), Some(literal)) if !json.is_rectangular(text) && literal.is_rectangular(text) => literal,
            (Some(list), _) | (None, Some(list)) => list,
            (None, None) => {
                warnings.extend(near_miss(text));
                return None;
            }
        };
        if let Some(offset) = list.doubtful_escape(text) {
            let warning = Diagnostic::warning("this is read as a JSON escape, not as the instruction `\\` and another");
            warnings.push(warning.at(text.excerpt(offset)).help("write `\\\\` for the instruction"));
        }
        Some(list)
    }

    pub fn rows<'a>(&'a self, text: &'a Text) -> impl Iterator<Item = Cow<'a, [u8]>> {
        self.spans.iter().map(|span| match slice(text, span) {
            escaped if self.is_json && escaped.contains(&b'\\') => unescape(text, span).unwrap_or_default().into(),
            plain => plain.into(),
        })
    }

    /// A row's offset, its bytes in the file, and whether they have escapes. Padding counts as the last row's end.
    pub fn spelling<'a>(&self, text: &'a Text, y: usize) -> (usize, &'a [u8], bool) {
        match self.spans.get(y) {
            Some(span) => (span.start as usize, slice(text, span), self.is_json),
            None => (self.spans.last().map_or(0, |span| span.end as usize), b"", false),
        }
    }

    pub fn line_numbers(&self, text: &Text, height: usize) -> Vec<usize> {
        let starts: Vec<usize> = text.lines().map(|(start, _)| start).collect();
        (0..height).map(|y| starts.partition_point(|&start| start <= self.spelling(text, y).0)).collect()
    }

    fn is_rectangular(&self, text: &Text) -> bool {
        let mut lengths = self.rows(text).map(|row| row.len());
        lengths.next().is_none_or(|first| lengths.all(|len| len == first))
    }

    fn doubtful_escape(&self, text: &Text) -> Option<usize> {
        self.spans.iter().filter(|_| self.is_json).find_map(|span| {
            let mut bytes = slice(text, span).iter().zip(span.start as usize..);
            loop {
                let (_, offset) = bytes.find(|(byte, _)| **byte == b'\\')?;
                if !matches!(bytes.next(), Some((b'"' | b'\\', _))) {
                    return Some(offset);
                }
            }
        })
    }
}

/// The length of the escape that `bytes` starts with, and how many cells it stands for.
pub fn escape_extent(bytes: &[u8]) -> (usize, usize) {
    let code = || u32::from_str_radix(str::from_utf8(bytes.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    // Half of a surrogate pair is half of four bytes.
    code().map_or((2, 1), |code| (6, char::from_u32(code).map_or(2, char::len_utf8)))
}

fn slice<'a>(text: &'a Text, span: &Span) -> &'a [u8] {
    &text.bytes[span.start as usize..span.end as usize]
}

/// Where `part`, a slice of the text, lies in it.
fn span_of(text: &Text, part: &[u8]) -> Span {
    let start = (part.as_ptr().addr() - text.bytes.as_ptr().addr()) as u32;
    start..start + part.len() as u32
}

fn unescape(text: &Text, span: &Span) -> Option<Vec<u8>> {
    let row: String = serde_json::from_slice(slice(text, &(span.start - 1..span.end + 1))).ok()?;
    Some(row.replace('\u{a0}', " ").into_bytes())
}

fn without_suffix<'a>(bytes: &'a [u8], suffix: &[u8]) -> &'a [u8] {
    bytes.strip_suffix(suffix).unwrap_or(bytes).trim_ascii_end()
}

/// The text without `program =` or `program:` before it and `;` after it.
fn without_assignment(bytes: &[u8]) -> &[u8] {
    let bytes = without_suffix(bytes.trim_ascii(), b";");
    match bytes.strip_prefix(b"program").map(<[u8]>::trim_ascii_start) {
        Some([b'=' | b':', rest @ ..]) => rest.trim_ascii_start(),
        _ => bytes,
    }
}

fn between_brackets(bytes: &[u8]) -> Option<&[u8]> {
    without_assignment(bytes).strip_prefix(b"[")?.strip_suffix(b"]")
}

fn as_json(text: &Text, inner: &[u8]) -> Option<RowList> {
    let (mut spans, mut rest) = (Vec::new(), inner.trim_ascii());
    while !rest.is_empty() {
        let body = rest.strip_prefix(b"\"")?;
        let mut len = 0;
        while *body.get(len)? != b'"' {
            len += if body[len] == b'\\' { 2 } else { 1 };
        }
        let span = span_of(text, &body[..len]);
        unescape(text, &span)?;
        spans.push(span);
        rest = body[len + 1..].trim_ascii_start();
        if !rest.is_empty() {
            rest = rest.strip_prefix(b",")?.trim_ascii_start();
        }
    }
    Some(RowList { spans, is_json: true })
}

fn filled_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| is_line_end(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

fn as_literal(text: &Text, inner: &[u8]) -> Option<RowList> {
    let mut lines = filled_lines(inner).peekable();
    let mut spans = Vec::new();
    while let Some(line) = lines.next() {
        let row = line.strip_suffix(b",").or(lines.peek().is_none().then_some(line))?.trim_ascii_end();
        spans.push(span_of(text, row.strip_prefix(b"\"")?.strip_suffix(b"\"")?));
    }
    // The first and last of several rows may share their lines with the brackets, as in the task's statement.
    let on_own_lines = spans.len() > 1 || inner.split(|&byte| is_line_end(byte)).count() > 2;
    on_own_lines.then_some(RowList { spans, is_json: false })
}

/// A warning for a file that was probably meant as a list of rows.
fn near_miss(text: &Text) -> Option<Diagnostic> {
    const QUOTES: [&str; 6] = ["\"", "'", "“", "”", "‘", "’"];
    let starts_quoted =
        |bytes: &[u8]| QUOTES.iter().any(|quote| bytes.trim_ascii_start().starts_with(quote.as_bytes()));
    let ends_quoted = |bytes: &[u8]| {
        QUOTES.iter().any(|quote| without_suffix(bytes.trim_ascii_end(), b",").ends_with(quote.as_bytes()))
    };
    // Such as `const rows = ` or `{"program": `. Without an arrow or `@`, it is no likely Befunge.
    let is_lead_in = |bytes: &[u8]| match bytes.trim_ascii_end() {
        [] => true,
        [name @ .., b'=' | b':'] => name.iter().all(|byte| byte.is_ascii_alphabetic() || b" \r\n_{\"".contains(byte)),
        _ => false,
    };

    let body = without_assignment(&text.bytes);
    let opens = body
        .iter()
        .position(|&byte| byte == b'[')
        .is_some_and(|bracket| is_lead_in(&body[..bracket]) && starts_quoted(&body[bracket + 1..]));
    let closes = starts_quoted(body) && body.strip_suffix(b"]").is_some_and(ends_quoted);
    let bare = filled_lines(body).nth(1).is_some()
        && filled_lines(body).next().is_some_and(|first| first.ends_with(b","))
        && filled_lines(body).all(|line| starts_quoted(line) && ends_quoted(line));
    (opens || closes || bare).then(|| {
        Diagnostic::warning("this is nearly a list of rows, but is read as a plain grid")
            .at(text.excerpt(span_of(text, body).start as usize))
            .help("a list is `[\"row\", \"row\"]`: both brackets, straight double quotes, commas, and nothing else")
    })
}
