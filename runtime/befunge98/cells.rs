//! The source's cells, which native code indexes directly, and the watches on them and on the lines that code wraps on.

use crate::abi::{self, WATCHED};
use crate::common::patch::Patch;
use crate::common::vector::Vector;
use crate::field::{self, Field};
use crate::lanes;
use crate::machine::{Cells, Space, Stop};
use crate::native::Native;
use crate::outside::array::Array;
use crate::stats::STATS;
use core::cell::RefCell;
use core::ops::Range;

pub struct Torus {
    pub field: Field,
    /// In a `RefCell`, because checking a zone changes this while it reads the space that holds it.
    pub native: RefCell<Native>,
    /// Whether a write has made code stale, since native code was last entered.
    pub has_changed_code: bool,
}

impl Torus {
    pub fn new(field: Field) -> Self {
        Self { field, native: RefCell::new(Native::new(field)), has_changed_code: false }
    }

    /// The rows, and then the columns, of the source that meet some cells, numbered by [`abi::line`].
    #[inline(always)]
    fn lines_through(&self, Patch { min, max }: Patch) -> [Range<u32>; 2] {
        let Field { width, height, .. } = self.field;
        [(min.y, max.y, height, false), (min.x, max.x, width, true)].map(|(first, last, count, is_vertical)| {
            let line = |index: i64| abi::line(index.clamp(0, count.into()) as u32, is_vertical, height);
            line(first)..line(last.saturating_add(1))
        })
    }

    #[inline(always)]
    fn is_watched(&self, line: u32) -> bool {
        self.field.has(self.field.cells.len() as u32 + line, WATCHED)
    }
}

impl Cells for Torus {
    type Words = Array;

    #[inline(always)]
    fn source(&self) -> Patch {
        Patch { min: Vector::ZERO, max: Vector::new(i64::from(self.field.width) - 1, i64::from(self.field.height) - 1) }
    }

    #[inline(always)]
    fn in_source(&self, at: Vector) -> Option<i64> {
        self.field.index(at.x, at.y).map(|cell| self.field.get(cell))
    }

    #[inline(always)]
    fn set_in_source(&mut self, at: Vector, value: i64) -> Result<(), Stop> {
        let cell = at.y as u32 * self.field.width + at.x as u32;
        if self.field.cells[cell as usize].replace(value) != value
            && self.field.has(cell, field::forbidding_marks(value))
        {
            self.native.get_mut().zones.watched_cell_changed(cell);
            self.has_changed_code = true;
        }
        if self.field.has(cell, abi::SOUGHT) {
            lanes::note(cell, self.field);
        }
        Ok(())
    }

    #[inline(always)]
    fn words(&self) -> Option<&[i64]> {
        // SAFETY: a `Cell` is laid out as its value, and nothing writes these cells while `self` is borrowed.
        Some(unsafe { core::slice::from_raw_parts(self.field.cells.as_ptr().cast(), self.field.cells.len()) })
    }

    #[inline(always)]
    fn unwatched_words(&mut self, Patch { min, max }: Patch) -> Option<&mut [i64]> {
        let Field { width, cells, marks, .. } = self.field;
        let [first, last] = [min, max].map(|at| at.y as usize * width as usize + at.x as usize);
        let mut marks = marks[first..=last].iter().step_by(if min.y == max.y { 1 } else { width as usize });
        let is_watched = marks.any(|mark| mark.get() & (WATCHED | abi::WATCHED_BLANK | abi::SOUGHT) != 0);
        // SAFETY: as in `words`, and nothing else reads them either.
        (!is_watched).then(|| unsafe { core::slice::from_raw_parts_mut(cells.as_ptr().cast_mut().cast(), cells.len()) })
    }

    #[inline(always)]
    fn is_on_a_wrap(&mut self, cells: Patch) -> bool {
        let meets_a_row = cells.max.y >= 0 && cells.min.y < self.field.height.into();
        let any_is_watched =
            |this: &Self, axis: usize| this.lines_through(cells)[axis].clone().any(|line| this.is_watched(line));
        meets_a_row && any_is_watched(self, 0)
            || self.native.get_mut().zones.may_watch_columns && any_is_watched(self, 1)
    }

    #[inline(always)]
    fn note_filled(&mut self, at: Vector) {
        for line in self.lines_through(Patch::cell(at)).into_iter().flatten() {
            if self.is_watched(line) {
                self.native.get_mut().zones.watched_line_changed(line);
                self.has_changed_code = true;
                STATS.rule_out_training();
            }
        }
    }
}

/// See [`crate::zones::IsClear`].
pub fn is_clear(space: &Space<Torus>, line: u32) -> bool {
    match line.checked_sub(space.cells.field.height) {
        Some(x) => space.is_blank_outside(Vector::new(x.into(), 0), Vector::DOWN),
        None => space.is_blank_outside(Vector::new(0, line.into()), Vector::RIGHT),
    }
}
