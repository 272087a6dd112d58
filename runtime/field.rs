//! The playfield and its marks.

use crate::{abi, image, outside, shared};
use core::cell::Cell;

/// Mark bits beside those of `abi`. A cached path was decoded from this cell.
pub const DECODED: u8 = 16;
/// The cell has changed under a path, so paths look at it each time instead of decoding it.
pub const UNSTABLE: u8 = 4;
/// Native code has an entry at this cell, in some direction.
pub const ENTRY: u8 = 8;

#[derive(Clone, Copy)]
pub struct Field {
    pub width: u32,
    pub height: u32,
    pub cells: &'static [Cell<i64>],
    pub marks: &'static [Cell<u8>],
}

impl Field {
    #[inline(always)]
    pub fn new() -> Self {
        let program = image::program();
        let len = program.width as usize * program.height as usize;
        // SAFETY: these are the image's two arrays with a row for each cell.
        let (cells, marks) = unsafe {
            (shared::part(program.cells_offset as usize, len), shared::part(program.marks_offset as usize, len))
        };
        Self { width: program.width, height: program.height, cells, marks }
    }

    /// Fills the cells from the source.
    pub fn load(self) {
        let forbidding_marks = &shared::get().forbidding_marks;
        forbidding_marks.iter().for_each(|marks| marks.set(abi::WATCHED));
        for &instruction in b"0123456789+-*/%!`><^v?_|\":\\$.,#gp&~@" {
            forbidding_marks[usize::from(instruction)].set(abi::WATCHED | abi::WATCHED_BLANK);
        }

        let (mut rest, mut literals) = (self.cells, image::literals());
        for run in image::runs() {
            let (bytes, spelled, repeated);
            (bytes, literals) = literals.split_at(run.literals as usize);
            (spelled, rest) = rest.split_at(bytes.len());
            (repeated, rest) = rest.split_at(run.repeat as usize);
            spelled.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(narrow(byte.into())));
            let value = narrow(run.byte.into());
            repeated.iter().for_each(|cell| cell.set(value));
        }
    }

    #[inline(always)]
    pub fn index(&self, x: i64, y: i64) -> Option<u32> {
        let inside = (x as u64) < self.width.into() && (y as u64) < self.height.into();
        inside.then(|| y as u32 * self.width + x as u32)
    }

    #[inline(always)]
    pub fn get(&self, cell: u32) -> i64 {
        self.cells[cell as usize].get()
    }

    #[inline(always)]
    pub fn has(&self, cell: u32, marks: u8) -> bool {
        self.marks[cell as usize].get() & marks != 0
    }

    pub fn mark(&self, cell: u32, marks: u8) {
        self.marks[cell as usize].update(|old| old | marks);
    }

    pub fn unmark(&self, cell: u32, marks: u8) {
        self.marks[cell as usize].update(|old| old & !marks);
    }
}

#[inline(always)]
pub fn get_anywhere(x: i64, y: i64) -> i64 {
    let field = Field::new();
    field.index(x, y).map_or_else(|| outside::get(x, y), |cell| field.get(cell))
}

/// The marks that make it a change of code to write this value.
#[inline(always)]
pub fn forbidding_marks(value: i64) -> u8 {
    shared::get().forbidding_marks[(value as u64).min(127) as usize].get()
}

/// Whether a cell with this value does nothing.
#[inline(always)]
pub fn is_inert(value: i64) -> bool {
    forbidding_marks(value) == abi::WATCHED
}

/// What a cell keeps of a value.
#[inline(always)]
pub fn narrow(value: i64) -> i64 {
    let program = image::program();
    (value.wrapping_add(program.cell_bias) & program.cell_mask) - program.cell_bias
}
