//! Compares outputs as judges do, and shows how they differ.

use crate::printable;
use similar::{Algorithm, ChangeTag};

/// Lines shown around a change.
const CONTEXT: usize = 2;
const MAX_LINES: usize = 20;
/// Bytes shown of a line.
const WIDTH: usize = 96;

/// Describes how two outputs differ, or returns `None` if they agree. Lines that only `expected` has start with `-`,
/// and lines that only `actual` has start with `+`.
pub fn difference(expected: &[u8], actual: &[u8], exact: bool) -> Option<String> {
    let (mut old, mut new, mut line) = (lines(expected, exact), lines(actual, exact), 0usize);
    let column = loop {
        line += 1;
        match (old.next(), new.next()) {
            (None, None) => return None,
            (Some(a), Some(b)) if a == b => {}
            (Some(a), Some(b)) => break a.iter().zip(b).take_while(|(a, b)| a == b).count(),
            _ => break 0,
        }
    };

    // Only the start of the difference is shown, so the rest need not be aligned.
    let window = |output| lines(output, exact).skip((line - 1).saturating_sub(CONTEXT)).take(10 * MAX_LINES).collect();
    let (old, new): (Vec<&[u8]>, Vec<&[u8]>) = (window(expected), window(actual));
    let left = if column < WIDTH { 0 } else { column - WIDTH / 2 };
    let mut shown = Vec::new();
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
        shown.extend((!shown.is_empty()).then(|| "  ...".to_string()));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            let left = if change.tag() == ChangeTag::Equal { 0 } else { left };
            shown.push(format!("{} {}", change.tag(), clipped(change.value(), left)));
        }
    }
    if shown.len() > MAX_LINES {
        shown.truncate(MAX_LINES);
        shown.push("  ...".into());
    }
    Some(format!("the first difference is on line {line}, at byte {}\n{}", column + 1, shown.join("\n")))
}

/// Splits an output into lines. Unless `exact`, trailing blanks and line ends are dropped, as judges ignore them.
fn lines(output: &[u8], exact: bool) -> impl Iterator<Item = &[u8]> {
    let trim = move |bytes| if exact { bytes } else { without_trailing_blanks(bytes) };
    trim(output).split_inclusive(|&byte| byte == b'\n').map(trim)
}

fn without_trailing_blanks(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|byte| !b" \t\r\n".contains(byte)).map_or(0, |last| last + 1)]
}

/// A line from its byte `left` on, with every byte visible.
fn clipped(line: &[u8], left: usize) -> String {
    let left = if left < line.len() { left } else { 0 };
    let right = line.len().min(left + WIDTH);
    let mut text = String::from(if left > 0 { "..." } else { "" });
    for chunk in line[left..right].utf8_chunks() {
        text += &format!("{}{}", printable::line(chunk.valid()), chunk.invalid().escape_ascii());
    }
    if right < line.len() {
        return text + "...";
    }
    let visible = text.trim_end_matches(' ');
    format!("{visible}{}", "␠".repeat(text.len() - visible.len()))
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn only_trailing_blanks_and_line_ends_are_forgiven() {
        for (expected, actual) in [("1 2\r\n3\r\n", "1 2 \n3 "), ("", " \n\n"), ("a\n\nb", "a\t\n \nb\n\n")] {
            assert_eq!(difference(expected.as_bytes(), actual.as_bytes(), false), None);
            assert!(difference(expected.as_bytes(), actual.as_bytes(), true).is_some());
        }
        for (expected, actual) in [("1 2", "1  2"), ("1", " 1"), ("1", "\n1"), ("a\nb", "a\n\nb"), ("", "\0")] {
            assert!(difference(expected.as_bytes(), actual.as_bytes(), false).is_some());
        }
    }

    #[test]
    fn every_difference_is_visible() {
        let shown = difference(b"same\n\xfe\r\n", b"same\n\xff\x1b ", true).unwrap();
        assert_eq!(shown, "the first difference is on line 2, at byte 1\n  same␊\n- \\xfe␍␊\n+ \\xff␛␠");
    }

    #[test]
    fn long_outputs_are_shown_where_they_part() {
        let output = |middle: &str| format!("{}{}{middle}{1}\n{0}", "x\n".repeat(9999), "y".repeat(9999));
        let shown = difference(output("old").as_bytes(), output("new").as_bytes(), false).unwrap();
        assert!(shown.contains("line 10000, at byte 10000") && shown.contains("yoldy") && shown.contains("ynewy"));
        assert!(shown.len() < 400, "{shown}");
    }
}
