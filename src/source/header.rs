//! Befungulator's `ROWS COLUMNS` line.

use super::text::Text;
use super::{Rows, grid};
use crate::diagnostic::Diagnostic;
use crate::geometry::Size;

const MEANING: &str = "this line is read as Befungulator's `ROWS COLUMNS`";

pub struct Header {
    /// Counted from 0.
    pub line: usize,
    offset: usize,
    rows: u64,
    columns: u64,
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Saturates at 0 and at the largest value, both of which `Header::size` refuses.
fn integer(word: &[u8]) -> Option<u64> {
    let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let value = digits.iter().try_fold(0u64, |n, &digit| {
        Some(n.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)?.into()))
    })?;
    (!digits.is_empty()).then_some(if word.starts_with(b"-") { 0 } else { value })
}

impl Header {
    pub fn find(text: &Text) -> Option<Self> {
        let (line, (offset, bytes)) = text.lines().enumerate().find(|(_, (_, line))| !line.iter().all(is_blank))?;
        let mut words = bytes.split(is_blank).filter(|word| !word.is_empty());
        let (rows, columns) = (integer(words.next()?)?, integer(words.next()?)?);
        words.next().is_none().then_some(Self { line, offset, rows, columns })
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
            let message = format!("this lies outside the declared size, {} down by {} across", self.rows, self.columns);
            let help = format!("correct line {}, which gives the rows first, then the columns", self.line + 1);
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
