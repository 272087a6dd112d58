//! The cells that native code indexes directly (the source, the windows and the pinned cells), and their watches.
//!
//! Cells outside the torus are stored XOR 32, so that untouched memory is blank.

use crate::abi::{self, WATCHED};
use crate::common::vector::Vector;
use crate::field::{self, Field};
use crate::machine::{BLANK, Cells, Patch, Run, Space, Stop};
use crate::native::Native;
use crate::outside::windows::{self, Found};
use crate::stats::STATS;
use crate::{image, lanes};
use core::cell::{Cell, RefCell};

pub struct Arrays {
    pub field: Field,
    /// In a `RefCell`, because checking a zone changes this while it reads the space that holds it.
    pub native: RefCell<Native>,
    /// Whether a write has made code stale, since this was last cleared.
    pub has_changed_code: bool,
}

impl Arrays {
    pub fn new(field: Field) -> Self {
        Self { field, native: RefCell::new(Native::new(field)), has_changed_code: false }
    }

    /// The cells from `at` rightwards that are contiguous in one array, and the mask that they are stored XOR with. The
    /// slice is empty in a part of a window that is not mapped yet. If no array holds `at`, the error says how many
    /// cells from there on are in none.
    #[inline(always)]
    fn cells_from(&self, at: Vector) -> Result<(&'static [Cell<i64>], i64), usize> {
        if let Some(cell) = self.field.index(at.x, at.y) {
            return Ok((&self.field.cells[cell as usize..][..self.field.width as usize - at.x as usize], 0));
        }
        // A run stops at column 0, so as not to enter the source, and at `i64::MAX`, so as not to overflow.
        let most = if at.x < 0 { at.x.unsigned_abs() } else { at.x.abs_diff(i64::MAX) + 1 };
        windows::row_from(at.x, at.y).map(|cells| (cells, BLANK)).map_err(|lacking| lacking.min(most) as usize)
    }

    /// Whether a write to any of `count` cells from `at` rightwards would hit a watch or a lane. The cells lie all in
    /// the source or all outside it.
    #[inline(always)]
    fn minds_a_write(&mut self, at: Vector, count: usize) -> bool {
        let Field { width, height, cells, marks } = self.field;
        if let Some(cell) = self.field.index(at.x, at.y) {
            return any_minds(&marks[cell as usize..][..count]);
        }
        let line = |index: i64, is_vertical: bool| cells.len() + abi::line(index as u32, is_vertical, height) as usize;
        if (at.y as u64) < height.into() && any_minds(&marks[line(at.y, false)..][..1]) {
            return true;
        }
        if !self.native.get_mut().zones.may_watch_columns {
            return false;
        }
        let (first, last) = (at.x.max(0), at.x.wrapping_add(count as i64 - 1).min(i64::from(width) - 1));
        first <= last && any_minds(&marks[line(first, true)..=line(last, true)])
    }

    #[inline(never)]
    fn set_outside(&mut self, at: Vector, value: i64) -> bool {
        let Field { width, height, cells, .. } = self.field;
        for (index, count, is_vertical) in [(at.y, height, false), (at.x, width, true)] {
            if value != BLANK
                && (index as u64) < count.into()
                && let line = abi::line(index as u32, is_vertical, height)
                && self.field.has(cells.len() as u32 + line, WATCHED)
            {
                self.native.get_mut().zones.watched_line_changed(line);
                self.has_changed_code = true;
                STATS.rule_out_training();
            }
        }
        match windows::find(at.x, at.y, value != BLANK) {
            Found::Here(cell) => cell.set(value ^ BLANK),
            Found::Untouched => {}
            Found::InThePages => return false,
        }
        true
    }
}

#[inline(always)]
fn any_minds(marks: &[Cell<u8>]) -> bool {
    marks.iter().any(|mark| mark.get() & (WATCHED | abi::WATCHED_BLANK | abi::SOUGHT) != 0)
}

impl Cells for Arrays {
    #[inline(always)]
    fn in_source(&self, at: Vector) -> Option<i64> {
        self.field.index(at.x, at.y).map(|cell| self.field.get(cell))
    }

    #[inline(always)]
    fn has_more(&self) -> bool {
        !image::windows().is_empty() || !image::pinned().is_empty()
    }

    fn elsewhere(&self, at: Vector) -> Option<i64> {
        match windows::find(at.x, at.y, false) {
            Found::Here(cell) => Some(cell.get() ^ BLANK),
            Found::Untouched => Some(BLANK),
            Found::InThePages => None,
        }
    }

    #[inline(always)]
    fn set(&mut self, at: Vector, value: i64) -> Result<bool, Stop> {
        let Some(cell) = self.field.index(at.x, at.y) else { return Ok(self.set_outside(at, value)) };
        if self.field.cells[cell as usize].replace(value) != value
            && self.field.has(cell, field::forbidding_marks(value))
        {
            self.native.get_mut().zones.watched_cell_changed(cell);
            self.has_changed_code = true;
        }
        if self.field.has(cell, abi::SOUGHT) {
            lanes::note(cell, self.field);
        }
        Ok(true)
    }

    #[inline(always)]
    fn run(&self, at: Vector) -> Result<Run<'_>, usize> {
        let (cells, mask) = self.cells_from(at)?;
        // SAFETY: a `Cell` is laid out as its value, and nothing writes these cells while `self` is borrowed.
        let stored = unsafe { core::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) };
        Ok(if cells.is_empty() { Run::of_one(BLANK) } else { Run { stored, mask } })
    }

    #[inline(always)]
    fn set_run(&mut self, at: Vector, values: &[i64]) -> Result<usize, usize> {
        let kept = self.cells_from(at);
        let count = values.len().min(kept.map_or_else(|lacking| lacking, |(cells, _)| cells.len()));
        if count == 0 || self.minds_a_write(at, count) {
            return Ok(0);
        }
        let (cells, mask) = kept?;
        cells.iter().zip(values.iter().rev()).for_each(|(cell, value)| cell.set(value ^ mask));
        Ok(count)
    }

    fn close_windows(&mut self, mut keep: impl FnMut(Vector, i64) -> Result<(), Stop>) -> Result<(), Stop> {
        windows::close(|at, stored| keep(at, stored ^ BLANK))
    }

    fn patches(&self) -> impl Iterator<Item = Patch> {
        let far = Vector::new(i64::from(self.field.width) - 1, i64::from(self.field.height) - 1);
        [(Vector::ZERO, far)].into_iter().chain(windows::corners()).map(|(min, max)| Patch { min, max })
    }
}

/// See [`crate::zones::IsClear`].
pub fn is_clear(space: &Space<Arrays>, line: u32) -> bool {
    match line.checked_sub(space.cells.field.height) {
        Some(x) => space.is_blank_outside(Vector::new(x.into(), 0), Vector::new(0, 1)),
        None => space.is_blank_outside(Vector::new(0, line.into()), Vector::RIGHT),
    }
}
