//! The playfield and its marks.

use crate::global::Global;
use crate::{abi, image, instructions, shared};
use core::cell::Cell;

/// This mark and the next two extend those of `abi`. A cached path was decoded from the cell.
pub const DECODED: u8 = 16;
/// The cell changed after a path decoded it, so paths now interpret it each time.
pub const UNSTABLE: u8 = 4;
/// Native code has an entry at this cell, in some direction. In Befunge-98 the mark is on the cell before the entry,
/// since a pointer rests on the cell that it last ran.
pub const ENTRY: u8 = 8;

/// How many cells, from the first, have been filled from the source.
static LOADED: Global<Cell<usize>> = Global(Cell::new(0));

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
        let marks = (program.cells_offset - program.marks_offset) as usize;
        // SAFETY: these are the image's two arrays, of which the marks end where the cells start.
        let (cells, marks) = unsafe {
            (shared::part(program.cells_offset as usize, len), shared::part(program.marks_offset as usize, marks))
        };
        Self { width: program.width, height: program.height, cells, marks }
    }

    /// Fills the first `count` cells from the source, apart from those that are filled already.
    #[inline(never)]
    pub fn load(self, count: usize) {
        let (done, count) = (LOADED.get(), count.min(self.cells.len()));
        let (mut next, mut literals) = (0, image::literals());
        for run in image::runs() {
            if next >= count || done >= count {
                break;
            }
            let (spelled, rest) = literals.split_at(run.literals as usize);
            let (middle, end) = (next + spelled.len(), next + spelled.len() + run.repeat as usize);
            for cell in next.max(done)..middle.min(count) {
                self.cells[cell].set(narrow(spelled[cell - next].into()));
            }
            let repeated = narrow(run.byte.into());
            self.cells
                .get(middle.max(done)..end.min(count))
                .unwrap_or_default()
                .iter()
                .for_each(|cell| cell.set(repeated));
            (next, literals) = (end, rest);
        }
        LOADED.set(done.max(count));
    }

    #[inline(always)]
    pub fn index(&self, x: i64, y: i64) -> Option<u32> {
        let inside = (x as u64) < self.width.into() && (y as u64) < self.height.into();
        inside.then(|| y as u32 * self.width + x as u32)
    }

    /// The column and the row of the cell one step behind a state's, wrapping on the torus.
    pub fn before(&self, state: u32) -> (u32, u32) {
        let (cell, direction, _) = abi::split_state(state);
        self.neighbour(cell % self.width, cell / self.width, direction ^ 2)
    }

    /// The next cell on the torus in a direction, which is numbered as in [`abi::state`].
    #[inline(always)]
    pub fn neighbour(&self, x: u32, y: u32, direction: u32) -> (u32, u32) {
        let next = |n: u32, len: u32| if n + 1 == len { 0 } else { n + 1 };
        let previous = |n: u32, len: u32| if n == 0 { len - 1 } else { n - 1 };
        match direction {
            0 => (next(x, self.width), y),
            1 => (x, next(y, self.height)),
            2 => (previous(x, self.width), y),
            _ => (x, previous(y, self.height)),
        }
    }

    #[inline(always)]
    pub fn get(&self, cell: u32) -> i64 {
        self.cells[cell as usize].get()
    }

    /// Reads a cell that may not be filled yet, because native code was not known to reach it.
    #[inline(always)]
    pub fn load_and_get(&self, cell: u32) -> i64 {
        if cell as usize >= LOADED.get() {
            self.load(usize::MAX);
        }
        self.get(cell)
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

pub fn set_forbidding_marks() {
    let forbidding_marks = &shared::get().forbidding_marks;
    forbidding_marks.iter().for_each(|marks| marks.set(abi::WATCHED));
    // Befunge-98 watches only the cells of comments in this way, and only a `;` changes a comment.
    for &instruction in if cfg!(befunge98) { b";" } else { instructions::ALL } {
        forbidding_marks[usize::from(instruction)].set(abi::WATCHED | abi::WATCHED_BLANK);
    }
}

/// Writing `value` to a cell that has any of these marks changes compiled code.
#[inline(always)]
pub fn forbidding_marks(value: i64) -> u8 {
    shared::get().forbidding_marks[(value as u64).min(127) as usize].get()
}

/// Whether a cell that is not watched exactly may hold this value: an inert one, or in Befunge-98 any but `;`.
#[inline(always)]
pub fn may_pass(value: i64) -> bool {
    if cfg!(befunge98) { value != b';'.into() } else { forbidding_marks(value) == abi::WATCHED }
}

/// Narrows a value to the width of a cell.
#[inline(always)]
pub fn narrow(value: i64) -> i64 {
    if cfg!(befunge98) {
        return value;
    }
    let program = image::program();
    (value.wrapping_add(program.cell_bias) & program.cell_mask) - program.cell_bias
}
