//! Programs given as a list of rows, `["row", "row"]`: in JSON, or literally as CodeSignal prints them.

pub mod advice;

use super::text::{Text, is_line_end};
use std::borrow::Cow;
use std::ops::Range;

/// Offsets in the text.
type Span = Range<u32>;

pub struct RowList {
    /// What lies between each row's quotes.
    spans: Vec<Span>,
    is_json: bool,
}

pub enum ListFound {
    Whole(RowList),
    /// A list, and then other text from this offset on.
    FollowedBy(usize),
    NoList,
}

impl RowList {
    pub fn read(text: &Text) -> ListFound {
        let Some((after_bracket, closer)) = opening(&text.bytes) else { return ListFound::NoList };
        let closed = without_suffix(after_bracket.trim_ascii_end(), b";").strip_suffix(closer);
        // An object, like a list, may have a trailing comma.
        let comma: &[u8] = if closer.is_empty() { b"" } else { b"," };
        let inner = closed.and_then(|closed| without_suffix(closed.trim_ascii_end(), comma).strip_suffix(b"]"));
        if let Some(list) = inner.and_then(|inner| Self::between_brackets(text, inner)) {
            return ListFound::Whole(list);
        }
        let Some(end) = end_of_first_list(text, after_bracket) else { return ListFound::NoList };
        let rest = without_prefix(without_prefix(after_bracket[end + 1..].trim_ascii_start(), closer), b";");
        if rest.is_empty() { ListFound::NoList } else { ListFound::FollowedBy(span_of(text, rest).start as usize) }
    }

    fn between_brackets(text: &Text, inner: &[u8]) -> Option<Self> {
        let json = as_json(text, inner).and_then(|(list, rest)| rest.is_empty().then_some(list));
        match (json, as_literal(text, inner)) {
            (Some(json), Some(literal)) if !json.is_rectangular(text) && literal.is_rectangular(text) => Some(literal),
            (json, literal) => json.or(literal),
        }
    }

    pub fn rows<'a>(&'a self, text: &'a Text) -> impl Iterator<Item = Cow<'a, [u8]>> {
        self.spans.iter().map(|span| match slice(text, span) {
            escaped if self.is_json && escaped.contains(&b'\\') => unescape(text, span).unwrap_or_default().into(),
            plain => plain.into(),
        })
    }

    /// A row's offset, its bytes in the file, and whether they have escapes. A row of padding is placed at the end of
    /// the last real row.
    pub fn spelling<'a>(&self, text: &'a Text, y: usize) -> (usize, &'a [u8], bool) {
        match self.spans.get(y) {
            Some(span) => (span.start as usize, slice(text, span), self.is_json),
            None => (self.spans.last().map_or(0, |span| span.end as usize), b"", false),
        }
    }

    pub fn line_numbers(&self, text: &Text, height: usize) -> Vec<usize> {
        let starts: Vec<usize> = text.lines().map(|(start, _)| start).collect();
        (0..height)
            .map(|y| text.first_line - 1 + starts.partition_point(|&start| start <= self.spelling(text, y).0))
            .collect()
    }

    fn is_rectangular(&self, text: &Text) -> bool {
        let mut lengths = self.rows(text).map(|row| row.len());
        lengths.next().is_none_or(|first| lengths.all(|len| len == first))
    }
}

/// The length of the escape that `bytes` starts with, and how many cells it stands for.
pub fn escape_extent(bytes: &[u8]) -> (usize, usize) {
    let code = || u32::from_str_radix(str::from_utf8(bytes.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    // A surrogate pair is four bytes of UTF-8, so each half counts as two cells.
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

fn without_prefix<'a>(bytes: &'a [u8], prefix: &[u8]) -> &'a [u8] {
    bytes.strip_prefix(prefix).unwrap_or(bytes).trim_ascii_start()
}

/// The text without `program =` or `program:` before it.
fn without_assignment(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.trim_ascii_start();
    match bytes.strip_prefix(b"program").map(<[u8]>::trim_ascii_start) {
        Some([b'=' | b':', rest @ ..]) => rest.trim_ascii_start(),
        _ => bytes,
    }
}

/// What follows the list's `[`, and what closes the object that the list is in, if it is in one.
fn opening(bytes: &[u8]) -> Option<(&[u8], &'static [u8])> {
    let bytes = without_assignment(bytes);
    let Some(member) = bytes.strip_prefix(b"{") else { return Some((bytes.strip_prefix(b"[")?, b"")) };
    let (_key, rest) = split_string(member.trim_ascii_start())?;
    Some((rest.strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"[")?, b"}"))
}

/// Where the `]` is that ends the list of at least one row that `bytes` starts with.
fn end_of_first_list(text: &Text, bytes: &[u8]) -> Option<usize> {
    let offset = |part: &[u8]| part.as_ptr().addr() - bytes.as_ptr().addr();
    if let Some((list, rest)) = as_json(text, bytes)
        && rest.starts_with(b"]")
        && !list.spans.is_empty()
    {
        return Some(offset(rest));
    }
    let end = filled_lines(bytes).find_map(|line| match without_suffix(line, b";") {
        [b']', ..] => Some(offset(line)),
        [row @ .., b']'] => Some(offset(line) + row.len()),
        _ => None,
    })?;
    as_literal(text, &bytes[..end]).filter(|list| !list.spans.is_empty()).map(|_| end)
}

/// What lies between the quotes of the JSON string that `bytes` starts with, and what follows it.
fn split_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let body = bytes.strip_prefix(b"\"")?;
    let mut len = 0;
    while *body.get(len)? != b'"' {
        len += if body[len] == b'\\' { 2 } else { 1 };
    }
    Some((&body[..len], body[len + 1..].trim_ascii_start()))
}

/// The strings that `bytes` starts with, and what follows them.
fn as_json<'a>(text: &Text, bytes: &'a [u8]) -> Option<(RowList, &'a [u8])> {
    let (mut spans, mut rest) = (Vec::new(), bytes.trim_ascii_start());
    while let Some((row, after)) = split_string(rest) {
        let span = span_of(text, row);
        unescape(text, &span)?;
        spans.push(span);
        rest = without_prefix(after, b",");
        if !after.starts_with(b",") {
            break;
        }
    }
    Some((RowList { spans, is_json: true }, rest))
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
    // With several rows, the first and last may share their lines with the brackets, as CodeSignal prints them.
    let on_own_lines = spans.len() > 1 || inner.split(|&byte| is_line_end(byte)).count() > 2;
    on_own_lines.then_some(RowList { spans, is_json: false })
}
