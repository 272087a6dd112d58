//! A program's text and output as characters that are safe to show.

/// Whether a character could move the cursor, reorder text or hide, instead of showing.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Whether a byte of UTF-8 is not the first of its character.
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The character itself, or a visible stand-in.
pub fn character(c: char) -> char {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f' => '␡',
        _ if is_unsafe(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

pub fn line(text: &str) -> String {
    text.chars().map(character).collect()
}

/// Like [`line`], keeping line feeds.
pub fn lines(text: &str) -> String {
    text.chars().map(|c| if c == '\n' { c } else { character(c) }).collect()
}

/// The ASCII character that a value stands for, if it is visible or a space.
pub fn ascii(value: i64) -> Option<char> {
    u8::try_from(value).ok().filter(|byte| (b' '..=b'~').contains(byte)).map(char::from)
}

/// A cell's value in one column.
pub fn cell(value: i64) -> char {
    ascii(value).unwrap_or('·')
}

/// A value as a number, with its character if it has one.
pub fn value(value: i64) -> String {
    ascii(value).map_or_else(|| value.to_string(), |c| format!("{value} '{c}'"))
}
