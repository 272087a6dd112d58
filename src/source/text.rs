//! Encodings and line ends.

use crate::diagnostic::{Diagnostic, Excerpt};
use encoding_rs::{Encoding, UTF_8};

/// A file's bytes, without a byte-order mark, and with UTF-16 converted to UTF-8.
pub struct Text {
    pub bytes: Vec<u8>,
    pub is_utf8: bool,
    /// The line of the file that the text starts on, counted from 1.
    pub first_line: usize,
}

impl Text {
    pub fn decode(file: &[u8]) -> Result<Self, Diagnostic> {
        let (encoding, mark) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
        match encoding.decode_without_bom_handling_and_without_replacement(&file[mark..]) {
            Some(text) => Ok(Self { bytes: text.into_owned().into_bytes(), is_utf8: true, first_line: 1 }),
            // A cell is a byte, so any bytes are a program.
            None if encoding == UTF_8 => Ok(Self { bytes: file[mark..].to_vec(), is_utf8: false, first_line: 1 }),
            None => Err(Diagnostic::error("the file is broken UTF-16").help("save it again, as UTF-8")),
        }
    }

    /// Web pages put no-break spaces where a program has blanks.
    pub fn mend_no_break_spaces(&mut self) {
        if let Ok(text) = str::from_utf8(&self.bytes) {
            self.bytes = text.replace('\u{a0}', " ").into_bytes();
        }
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
        Excerpt::new(self.first_line + index, line, offset - start)
    }
}

pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
