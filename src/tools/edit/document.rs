//! A source file as rows of cells. It keeps the file's own bytes, so all that is not edited is saved as it was.

use crate::dialect::{Dialect, Options};
use crate::printable::is_continuation;
use crate::source::{Placement, Unwritable, lines_with_their_ends};
use std::ops::Range;
use std::path::Path;

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// A cell as the file spells it. That is one byte, except for a no-break space, and in Befungulator any character.
pub type Cell = Vec<u8>;

pub fn is_blank(cell: &[u8]) -> bool {
    cell == b" " || cell == NO_BREAK_SPACE
}

#[derive(Clone, PartialEq)]
pub struct Row {
    pub text: Vec<u8>,
    /// The line's end, which is empty in a last line that has none.
    pub end: Vec<u8>,
}

pub struct Document {
    pub dialect: Dialect,
    pub rows: Vec<Row>,
    /// The bytes before the rows and after them.
    before: Vec<u8>,
    after: Vec<u8>,
    header: Option<(Range<usize>, [u64; 2])>,
    /// The end that new rows get, which is the file's first.
    line_end: Vec<u8>,
    is_utf8: bool,
    was_blank_outside: bool,
}

impl Document {
    pub fn open(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Unwritable> {
        let Placement { dialect, rows, header } = Placement::find(path, bytes, options)?;
        let lines = lines_with_their_ends(&bytes[rows.clone()]);
        let first_end = lines_with_their_ends(bytes).map(|(_, end)| end).find(|end| !end.is_empty());
        let mut document = Self {
            dialect,
            rows: lines.map(|(text, end)| Row { text: text.into(), end: end.into() }).collect(),
            before: bytes[..rows.start].into(),
            after: bytes[rows.end..].into(),
            header,
            line_end: first_end.unwrap_or(b"\n").into(),
            is_utf8: str::from_utf8(bytes).is_ok(),
            was_blank_outside: false,
        };
        document.was_blank_outside = document.grown_header().is_none();
        Ok(document)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.before.clone();
        if let Some((place, text)) = self.grown_header().filter(|_| self.was_blank_outside) {
            bytes.splice(place, [text.as_bytes(), &self.line_end].concat());
        }
        // A byte-order mark alone is no line.
        let mut is_open = bytes != "\u{feff}".as_bytes() && bytes.last().is_some_and(|last| !b"\r\n".contains(last));
        let end_a_line = |bytes: &mut Vec<u8>, end: &[u8]| {
            // An empty row's LF must not join the CR before it.
            let would_join = end == b"\n" && bytes.ends_with(b"\r");
            bytes.extend(if would_join { b"\r\n" } else { end });
        };
        for Row { text, end } in &self.rows {
            if is_open {
                end_a_line(&mut bytes, &self.line_end);
            }
            bytes.extend(text);
            end_a_line(&mut bytes, end);
            is_open = end.is_empty();
        }
        bytes.extend(&self.after);
        bytes
    }

    /// The header that Befungulator needs, and its place, if the cells have outgrown the file's.
    fn grown_header(&self) -> Option<(Range<usize>, String)> {
        let (place, declared) = self.header.clone()?;
        let mut needed = declared;
        for (row, y) in self.rows.iter().zip(1..) {
            let width = self.places(row.text.trim_ascii_end()).count() as u64;
            needed = [needed[0].max(if width > 0 { y } else { 0 }), needed[1].max(width)];
        }
        (needed != declared).then(|| (place, format!("{} {}", needed[0], needed[1])))
    }

    /// Replaces some rows, and returns the old ones.
    pub fn splice(&mut self, place: Range<usize>, rows: Vec<Row>) -> Vec<Row> {
        let old: Vec<Row> = self.rows.splice(place, rows).collect();
        let mut parts = self.rows.iter().map(|row| &row.text).chain([&self.before, &self.after]);
        self.is_utf8 = parts.all(|part| str::from_utf8(part).is_ok());
        old
    }

    /// A no-break space is one cell only in valid UTF-8. So a change that breaks a character is widened to turn them all
    /// into spaces, and every cell stays in its column.
    pub fn keeping_columns(&self, place: Range<usize>, rows: Vec<Row>) -> (Range<usize>, Vec<Row>) {
        let stays_valid = rows.iter().all(|row| str::from_utf8(&row.text).is_ok());
        if stays_valid || !self.is_utf8 || self.dialect == Dialect::Cfunge {
            return (place, rows);
        }
        let mut all = [&self.rows[..place.start], &rows, &self.rows[place.end..]].concat();
        for Row { text, .. } in &mut all {
            let mut mended = Vec::new();
            for chunk in text.utf8_chunks() {
                mended.extend(chunk.valid().replace('\u{a0}', " ").bytes());
                mended.extend(chunk.invalid());
            }
            *text = mended;
        }
        (0..self.rows.len(), all)
    }

    pub fn blank_row(&self) -> Row {
        Row { text: Vec::new(), end: self.line_end.clone() }
    }

    /// Where each cell of a line lies. In Befunge-98 a form feed is in no cell.
    fn places<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Range<usize>> + use<'t> {
        let (dialect, is_utf8, mut start) = (self.dialect, self.is_utf8, 0);
        std::iter::from_fn(move || {
            start += text[start..].iter().take_while(|&&byte| byte == b'\x0c' && dialect.is_befunge98()).count();
            let (_, rest) = text[start..].split_first()?;
            let is_whole = is_utf8
                && (dialect == Dialect::Befungulator
                    || dialect != Dialect::Cfunge && text[start..].starts_with(NO_BREAK_SPACE));
            let len = 1 + rest.iter().take_while(|&&byte| is_whole && is_continuation(byte)).count();
            start += len;
            Some(start - len..start)
        })
    }

    pub fn cells<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        self.places(text).map(|place| &text[place])
    }

    pub fn text(&self, y: usize) -> &[u8] {
        self.rows.get(y).map_or(&[], |row| &row.text)
    }

    /// The cells of a row in these columns, with blanks beyond its end.
    pub fn read(&self, y: usize, columns: Range<usize>) -> Vec<Cell> {
        let cells = self.cells(self.text(y)).skip(columns.start).chain(std::iter::repeat(&b" "[..]));
        cells.take(columns.len()).map(Cell::from).collect()
    }

    pub fn width(&self, y: usize) -> usize {
        self.places(self.text(y)).count()
    }

    /// A line with the cells in these columns replaced by any number of others. It gets no trailing blanks, unless it
    /// had some.
    pub fn replaced(&self, text: &[u8], columns: Range<usize>, cells: &[Cell]) -> Vec<u8> {
        let (mut new, mut copied, mut width) = (Vec::new(), 0, 0);
        for place in self.places(text).take(columns.end) {
            if width >= columns.start {
                // Form feeds between the cells stay.
                new.extend(&text[copied..place.start]);
                new.extend(cells.get(width - columns.start).into_iter().flatten());
            } else {
                new.extend(&text[copied..place.end]);
            }
            (copied, width) = (place.end, width + 1);
        }
        new.resize(new.len() + columns.start.saturating_sub(width), b' ');
        new.extend(cells.iter().skip(width.saturating_sub(columns.start)).flatten());
        new.extend(&text[copied..]);

        let filled = new.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        let inserted = cells.len().saturating_sub(columns.len());
        new.truncate(if text.ends_with(b" ") { filled.max(text.len() + inserted) } else { filled });
        new
    }
}
