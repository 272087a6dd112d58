//! What befc says about a list of rows, or about a file that is not quite one.

use super::{RowList, filled_lines, slice, span_of, without_assignment, without_suffix};
use crate::diagnostic::Diagnostic;
use crate::source::SEVERAL_CASES;
use crate::source::text::Text;

/// The error for the text at `offset`, which follows a whole list.
pub fn after_list(text: &Text, offset: usize) -> Diagnostic {
    let mut after_brackets = text.bytes[offset..].split(|&byte| byte == b'[').skip(1);
    let error = if after_brackets.any(|rest| rest.trim_ascii_start().starts_with(b"\"")) {
        Diagnostic::error("the list of rows has ended, and a second one follows").help(SEVERAL_CASES)
    } else {
        Diagnostic::error("this text follows a whole list of rows")
            .help("remove it, or pass `--dialect befunge93` if the whole file is a grid")
    };
    error.at(text.excerpt(offset))
}

/// A warning for the first JSON escape that is valid Befunge too, such as `\/`.
pub fn doubtful_escape(text: &Text, list: &RowList) -> Option<Diagnostic> {
    let offset = list.spans.iter().filter(|_| list.is_json).find_map(|span| {
        let mut bytes = slice(text, span).iter().zip(span.start as usize..);
        loop {
            let (_, offset) = bytes.find(|(byte, _)| **byte == b'\\')?;
            if !matches!(bytes.next(), Some((b'"' | b'\\', _))) {
                return Some(offset);
            }
        }
    })?;
    let warning = Diagnostic::warning("this is read as a JSON escape, not as the instruction `\\` and another");
    Some(warning.at(text.excerpt(offset)).help("write `\\\\` for the instruction"))
}

/// A warning for a file that was probably meant as a list of rows.
pub fn near_miss(text: &Text) -> Option<Diagnostic> {
    const QUOTES: [&str; 6] = ["\"", "'", "“", "”", "‘", "’"];
    let starts_quoted =
        |bytes: &[u8]| QUOTES.iter().any(|quote| bytes.trim_ascii_start().starts_with(quote.as_bytes()));
    let ends_quoted = |bytes: &[u8]| {
        QUOTES.iter().any(|quote| without_suffix(bytes.trim_ascii_end(), b",").ends_with(quote.as_bytes()))
    };
    // A lead-in is text such as `const rows = `. With no arrow or `@` in it, it is unlikely to be Befunge.
    let is_lead_in = |bytes: &[u8]| match bytes.trim_ascii_end() {
        [] => true,
        [name @ .., b'=' | b':'] => name.iter().all(|byte| byte.is_ascii_alphabetic() || b" \r\n_{\"".contains(byte)),
        _ => false,
    };

    let body = without_suffix(without_assignment(&text.bytes).trim_ascii_end(), b";");
    let opens = body
        .iter()
        .position(|&byte| byte == b'[')
        .is_some_and(|bracket| is_lead_in(&body[..bracket]) && starts_quoted(&body[bracket + 1..]));
    // A list that ends properly counts whatever comes before it, such as a comment or a sentence.
    let has_first_row = body.split(|&byte| byte == b'[').any(starts_quoted);
    let closes = has_first_row && without_suffix(body, b"}").strip_suffix(b"]").is_some_and(ends_quoted);
    let bare = filled_lines(body).nth(1).is_some()
        && filled_lines(body).next().is_some_and(|first| first.ends_with(b","))
        && filled_lines(body).all(|line| starts_quoted(line) && ends_quoted(line));
    let in_braces =
        body.split(|&byte| byte == b'{').skip(1).any(starts_quoted) && body.strip_suffix(b"}").is_some_and(ends_quoted);
    (opens || closes || bare || in_braces).then(|| {
        Diagnostic::warning("this is nearly a list of rows, but is read as a plain grid")
            .at(text.excerpt(span_of(text, body).start as usize))
            .help("a list is `[\"row\", \"row\"]`: both brackets, straight double quotes, commas, and nothing else")
    })
}
