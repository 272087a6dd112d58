//! A Markdown code fence around the whole file.

use super::text::Text;

/// The text inside the fence, if there is one.
pub fn inside(text: &Text) -> Option<Text> {
    let is_filled = |line: &[u8]| !line.trim_ascii().is_empty();
    let mut lines = text.lines();
    let (index, (_, opening)) = lines.by_ref().enumerate().find(|(_, (_, line))| is_filled(line))?;
    let (fence, language) = split_fence(opening)?;
    if !language.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)) {
        return None;
    }

    let mut lines = lines.peekable();
    let start = lines.peek()?.0;
    let (end, closing) = lines.filter(|(_, line)| is_filled(line)).last()?;
    let (closing_fence, rest) = split_fence(closing)?;
    (closing_fence.starts_with(fence) && rest.is_empty()).then(|| Text {
        bytes: text.bytes[start..end].to_vec(),
        is_utf8: text.is_utf8,
        first_line: text.first_line + index + 1,
    })
}

/// The three or more backticks or tildes that a line starts with, and what follows them.
fn split_fence(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mark = line.first().filter(|mark| b"`~".contains(mark))?;
    let (fence, rest) = line.split_at(line.iter().take_while(|&byte| byte == mark).count());
    (fence.len() >= 3).then_some((fence, rest.trim_ascii()))
}
