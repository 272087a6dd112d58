//! Reads and writes neighbouring cells of a row as slices, for strings.

use super::line::Patch;
use super::memory::Memory;
use super::{BLANK, Cells, Run, Space, Stop};
use crate::common::vector::Vector;

/// A string of this length is worth pages that are rows.
const LONG_STRING: usize = 24;

impl<C: Cells> Space<C> {
    /// Some cells from this one on. There are none if the cell is a blank that nothing stores.
    #[inline(always)]
    pub fn run(&self, at: Vector) -> Run<'_> {
        self.cells.run(at).unwrap_or_else(|lacking| {
            let stored = self.paged.pages.row(at.x, at.y);
            Run { stored: &stored[..stored.len().min(lacking)], mask: BLANK }
        })
    }

    /// Writes to the right from a cell. The first value is the last of the list, as on a stack.
    #[inline(always)]
    pub fn set_row(&mut self, mut at: Vector, mut values: &[i64], memory: &mut Memory) -> Result<(), Stop> {
        if values.len() >= LONG_STRING && self.paged.pages.could_prefer_rows() {
            let limit = self.paged.pages.bytes() + memory.room();
            memory.change(&mut self.paged.pages, |pages| pages.prefer_rows(limit));
        }
        while !values.is_empty() {
            let (is_kept, count) = self.cells.set_run(at, values)?;
            let (rest, run) = values.split_at(values.len() - count);
            if !is_kept {
                self.set_row_in_pages(at, run, memory)?;
            }
            (at, values) = (at + Vector::RIGHT * count as i64, rest);
            (self.writes, self.last_written) = (self.writes + 1, at - Vector::RIGHT);
        }
        Ok(())
    }

    #[inline(always)]
    fn set_row_in_pages(&mut self, mut at: Vector, mut values: &[i64], memory: &mut Memory) -> Result<(), Stop> {
        while let Some(&first) = values.last() {
            let stored = self.paged.pages.row_mut(at.x, at.y);
            let count = stored.len().min(values.len());
            if count == 0 {
                self.paged.set(at, first, memory)?;
            } else {
                stored.iter_mut().zip(values.iter().rev()).for_each(|(stored, value)| *stored = value ^ BLANK);
                self.paged.cover(Patch { min: at, max: Vector::new(at.x + (count - 1) as i64, at.y) });
                self.paged.is_hull_loose = true;
            }
            (at, values) = (at + Vector::RIGHT * count.max(1) as i64, &values[..values.len() - count.max(1)]);
        }
        Ok(())
    }
}
