//! The cells that native code reaches by itself, and the watches on them.
//!
//! Those outside the torus are stored XOR 32, so that untouched memory is blank.

use crate::abi::{self, WATCHED};
use crate::common::funge98::{BLANK, Cells, Patch, Space, Stop};
use crate::common::vector::Vector;
use crate::field::Field;
use crate::lanes;
use crate::native::Native;
use crate::outside::windows::{self, Found};
use crate::stats::STATS;
use core::cell::RefCell;

pub struct Arrays {
    pub field: Field,
    /// It looks at space while it checks a zone.
    pub native: RefCell<Native>,
    /// Whether a write has made code stale, since this was last cleared.
    pub has_changed_code: bool,
}

impl Arrays {
    pub fn new(field: Field) -> Self {
        Self { field, native: RefCell::new(Native::new(field)), has_changed_code: false }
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

impl Cells for Arrays {
    #[inline(always)]
    fn in_source(&self, at: Vector) -> Option<i64> {
        self.field.index(at.x, at.y).map(|cell| self.field.get(cell))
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
        if self.field.cells[cell as usize].replace(value) != value && self.field.has(cell, WATCHED) {
            self.native.get_mut().zones.watched_cell_changed(cell);
            self.has_changed_code = true;
        }
        if self.field.has(cell, abi::SOUGHT) {
            lanes::note(cell, self.field);
        }
        Ok(true)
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
