//! Reads and writes neighbouring cells of a row as slices, for strings and for `i`.

use super::line::Patch;
use super::memory::Memory;
use super::{BLANK, Cells, Run, Space, Stop};
use crate::common::vector::Vector;

/// A longer string than this makes the pages take the shape of rows.
pub const SHORT_STRING: usize = 24;

impl<C: Cells> Space<C> {
    /// The cells from this one on that are stored together. There are none if the cell is a blank that nothing stores.
    #[inline(always)]
    pub fn run(&self, at: Vector) -> Run<'_> {
        self.cells.run(at).unwrap_or_else(|lacking| Run { stored: self.run_in_pages(at, lacking), mask: BLANK })
    }

    #[inline(never)]
    fn run_in_pages(&self, at: Vector, most: usize) -> &[i64] {
        let stored = self.paged.pages.row(at.x, at.y);
        &stored[..stored.len().min(most)]
    }

    /// Writes values to the right from a cell. The last of the list is written first, as if popped from a stack.
    #[inline(always)]
    pub fn set_row(&mut self, mut at: Vector, mut values: &[i64], memory: &mut Memory) -> Result<(), Stop> {
        if values.len() > SHORT_STRING && self.paged.pages.could_prefer_rows() {
            let limit = self.paged.pages.bytes() + memory.room();
            memory.change(&mut self.paged.pages, |pages| pages.prefer_rows(limit));
        }
        while let Some(&first) = values.last() {
            let mut count = self.set_run(at, values);
            if count == 0 {
                self.set_slowly(at, first, memory)?;
                count = 1;
            }
            (at, values) = (at + Vector::RIGHT * count as i64, &values[..values.len() - count]);
            (self.writes, self.last_written) = (self.writes + 1, at - Vector::RIGHT);
        }
        Ok(())
    }

    #[inline(never)]
    fn set_slowly(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        self.set(at, value, memory)
    }

    /// Like [`Self::set_row`], but only for as many cells as are stored together and unwatched. Returns their count.
    #[inline(always)]
    pub fn set_run(&mut self, at: Vector, values: &[i64]) -> usize {
        match self.cells.set_run(at, values) {
            Ok(count) => count,
            Err(lacking) => self.set_run_in_pages(at, &values[values.len().saturating_sub(lacking)..]),
        }
    }

    #[inline(never)]
    fn set_run_in_pages(&mut self, at: Vector, values: &[i64]) -> usize {
        let stored = self.paged.pages.row_mut(at.x, at.y);
        let count = stored.len().min(values.len());
        stored.iter_mut().zip(values.iter().rev()).for_each(|(stored, value)| *stored = value ^ BLANK);
        if count > 0 {
            self.paged.cover(Patch { min: at, max: Vector::new(at.x + (count - 1) as i64, at.y) });
            self.paged.is_hull_loose = true;
        }
        count
    }
}
