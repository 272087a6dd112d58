//! Where a program's rows lie in its file, for an editor that must write them back.

use super::{Form, Recognised, lines_with_their_ends, recognise};
use crate::dialect::{Dialect, Options};
use encoding_rs::{Encoding, UTF_8};
use std::ops::Range;
use std::path::Path;

pub struct Placement {
    pub dialect: Dialect,
    /// The bytes of the lines that are rows. A byte-order mark, a launcher line, a fence and a header lie outside.
    pub rows: Range<usize>,
    /// The bytes of Befungulator's header, with the numbers of rows and of columns that it declares.
    pub header: Option<(Range<usize>, [u64; 2])>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unwritable {
    #[error("a list of rows cannot be written back")]
    List,
    #[error("UTF-16 cannot be written back; save the file as UTF-8")]
    Utf16,
}

impl Placement {
    /// The file need not be a valid program, or hold anything at all.
    pub fn find(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Unwritable> {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        if encoding != UTF_8 {
            return Err(Unwritable::Utf16);
        }
        let Ok(Recognised { rows, dialect, header }) = recognise(path, bytes, options, &mut Vec::new()) else {
            return Err(Unwritable::List);
        };
        let Form::Lines(header_lines) = rows.form else { return Err(Unwritable::List) };
        let start_of = |line: usize| {
            let earlier = lines_with_their_ends(&bytes[mark..]).take(rows.text.first_line - 1 + line);
            mark + earlier.map(|(line, end)| line.len() + end.len()).sum::<usize>()
        };
        Ok(Self {
            dialect,
            rows: start_of(header_lines)..start_of(rows.text.lines().count()),
            header: header.map(|header| (start_of(0)..start_of(header_lines), [header.rows, header.columns])),
        })
    }
}
