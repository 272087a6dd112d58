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

    /// Drops a first line such as `#!/usr/bin/env -S befc run`, which is for the system.
    pub fn drop_launcher(&mut self) {
        if self.bytes.starts_with(b"#!/") {
            let second_line = self.lines().nth(1).map_or(self.bytes.len(), |(start, _)| start);
            self.bytes.drain(..second_line);
            self.first_line += 1;
        }
    }

    /// Each line with its offset.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        lines_with_their_ends(&self.bytes).scan(0, |offset, (line, end)| {
            let start = *offset;
            *offset += line.len() + end.len();
            Some((start, line))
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

/// LF, CRLF and CR end a line. The last line's end may be empty.
pub fn lines_with_their_ends(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (line, after) = rest.split_at(rest.iter().position(|&byte| is_line_end(byte)).unwrap_or(rest.len()));
        let end = &after[..if after.starts_with(b"\r\n") { 2 } else { after.len().min(1) }];
        rest = &after[end.len()..];
        (line.len() + end.len() > 0).then_some((line, end))
    })
}
