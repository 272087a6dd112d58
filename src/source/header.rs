//! Befungulator's `ROWS COLUMNS`, on one line or on two.

use super::{Rows, SEVERAL_CASES, grid};
use crate::diagnostic::Diagnostic;
use crate::geometry::Size;

const MEANING: &str = "this line is read as Befungulator's `ROWS COLUMNS`";

pub struct Header {
    /// The index of the header's last line, which holds `COLUMNS`.
    pub last_line: usize,
    offset: usize,
    pub rows: u64,
    pub columns: u64,
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Parses an integer. A negative one becomes 0 and a huge one saturates, and `Header::size` refuses both.
fn integer(word: &[u8]) -> Option<u64> {
    let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let value = digits.iter().try_fold(0u64, |n, &digit| {
        Some(n.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)?.into()))
    })?;
    (!digits.is_empty()).then_some(if word.starts_with(b"-") { 0 } else { value })
}

impl Header {
    /// Reads a header from the start of `lines`, each of which comes with its offset in the text.
    pub fn find<'a>(lines: impl Iterator<Item = (usize, &'a [u8])>) -> Option<Self> {
        let (mut integers, mut start) = (Vec::new(), None);
        for (last_line, (offset, line)) in lines.enumerate() {
            for word in line.split(is_blank).filter(|word| !word.is_empty()).take(3) {
                integers.push(integer(word)?);
                start.get_or_insert(offset);
            }
            match integers[..] {
                [] | [_] => {}
                [rows, columns] => return Some(Self { last_line, offset: start?, rows, columns }),
                _ => break,
            }
        }
        None
    }

    /// The declared size, once the rows are seen to fit it.
    pub(super) fn size(&self, rows: &Rows, warnings: &mut Vec<Diagnostic>) -> Result<Size, Diagnostic> {
        let here = || rows.text.excerpt(self.offset);
        if self.rows == 0 || self.columns == 0 {
            let error = Diagnostic::error("the grid needs at least one row and one column");
            return Err(error.at(here()).help(MEANING));
        }
        let size = grid::checked_size(self.columns, self.rows).map_err(|error| error.at(here()).help(MEANING))?;
        if let Some((x, y)) = grid::first_outside(rows, size) {
            if y >= size.height as usize && Self::find(rows.text.lines().skip(self.last_line + 1 + y)).is_some() {
                let error = Diagnostic::error("the grid has ended, and a second one starts here");
                return Err(error.at(rows.excerpt(x, y)).help(SEVERAL_CASES));
            }
            let message = format!("this lies outside the declared size, {} down by {} across", self.rows, self.columns);
            let help = format!("correct the size on line {}: the rows come first, then the columns", here().line());
            return Err(Diagnostic::error(message).at(rows.excerpt(x, y)).help(help));
        }
        let present = rows.iter().count() as u64;
        if present < self.rows {
            let warning =
                Diagnostic::warning(format!("the file has only {present} of the rows that this line declares"));
            warnings.push(warning.at(here()).help("the missing rows are blank; check that the file is whole"));
        }
        Ok(size)
    }
}
