//! Encodings and line ends.

use crate::diagnostic::{Diagnostic, Excerpt};

/// A file's bytes without a byte-order mark, UTF-16 or no-break spaces.
pub struct Text {
    pub bytes: Vec<u8>,
    pub is_utf8: bool,
}

impl Text {
    pub fn decode(file: &[u8], warnings: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let bytes = match file {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err(Diagnostic::error("the file is UTF-32").help("save it as UTF-8"));
            }
            [0xef, 0xbb, 0xbf, rest @ ..] => rest.to_vec(),
            [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes)?,
            [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes)?,
            _ => file.to_vec(),
        };
        let text = match String::from_utf8(bytes) {
            Ok(text) if text.is_ascii() => Self { bytes: text.into_bytes(), is_utf8: true },
            Ok(text) => Self { bytes: text.replace('\u{a0}', " ").into_bytes(), is_utf8: true },
            Err(error) => Self { bytes: error.into_bytes(), is_utf8: false },
        };
        if looks_like_utf16(&text.bytes) {
            let warning =
                Diagnostic::warning("the file looks like UTF-16 without a byte-order mark, but is read as bytes");
            warnings.push(warning.at(text.excerpt(0)).help("save it as UTF-8"));
        }
        Ok(text)
    }

    /// Each line with its offset. LF, CRLF and CR end a line.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = self.bytes.get(start..).filter(|rest| !rest.is_empty())?;
            let len = rest.iter().position(|&byte| is_line_end(byte)).unwrap_or(rest.len());
            let line = (start, &rest[..len]);
            start += len + if rest[len..].starts_with(b"\r\n") { 2 } else { 1 };
            Some(line)
        })
    }

    pub fn excerpt(&self, offset: usize) -> Excerpt {
        let found = self.lines().enumerate().take_while(|(_, (start, _))| *start <= offset).last();
        let (index, (start, line)) = found.unwrap_or_default();
        Excerpt::new(index + 1, line, offset - start)
    }
}

pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether a byte of UTF-8 is not the first of its character.
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Vec<u8>, Diagnostic> {
    let broken =
        |cause: &str| Diagnostic::error(format!("the file is broken UTF-16: {cause}")).help("save it again, as UTF-8");
    let (pairs, []) = bytes.as_chunks::<2>() else { return Err(broken("it ends in half a character")) };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(String::into_bytes).map_err(|_| broken("a surrogate lacks its pair"))
}

fn looks_like_utf16(bytes: &[u8]) -> bool {
    let (pairs, _) = bytes[..bytes.len().min(64)].as_chunks::<2>();
    pairs.len() >= 2 && (0..2).any(|zero| pairs.iter().all(|pair| pair[zero] == 0 && pair[1 - zero] != 0))
}
