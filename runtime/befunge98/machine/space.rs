//! Funge-space, which has no edges: the host's arrays, and pages for every other cell.

use super::Stop;
use super::line::Patch;
use super::memory::Memory;
use crate::common::pages::Pages;
use crate::common::vector::Vector;
use alloc::vec::Vec;
use core::cell::Cell;

pub const BLANK: i64 = b' ' as i64;

/// Neighbouring cells of a row, from left to right. Each is stored XOR `mask`.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub stored: &'a [i64],
    pub mask: i64,
}

impl Run<'_> {
    pub fn of_one(value: i64) -> Self {
        Self { stored: &[0], mask: value }
    }
}

/// The cells that a host keeps in arrays: the source's rectangle, and in an executable the windows and the pinned
/// cells.
pub trait Cells {
    /// Reads a cell of the source's rectangle. Returns `None` outside it.
    fn in_source(&self, at: Vector) -> Option<i64>;
    /// Whether the host keeps any cells outside that rectangle.
    fn has_more(&self) -> bool;
    /// Reads a cell outside that rectangle, which may grow a window. Returns `None` if the host does not keep the cell.
    fn elsewhere(&self, at: Vector) -> Option<i64>;
    /// Some of the host's cells from `at` rightwards. If the host does not keep `at`, the error says how many cells
    /// from there on it does not keep.
    fn run(&self, at: Vector) -> Result<Run<'_>, usize>;
    /// Writes a cell if the host keeps it, and returns whether it does. The host is told of writes to the pages too,
    /// since one may block code that wraps.
    fn set(&mut self, at: Vector, value: i64) -> Result<bool, Stop>;
    /// Writes the last values of a list to the right from a cell, and returns how many: none if the cell needs `set`.
    /// The error is that of `run`.
    fn set_run(&mut self, at: Vector, values: &[i64]) -> Result<usize, usize>;
    /// Rectangles that cover all the host's cells that are not blank. The source's is first.
    fn patches(&self) -> impl Iterator<Item = Patch>;
    /// Closes the windows, and hands each cell that they held to `keep`.
    fn close_windows(&mut self, _keep: impl FnMut(Vector, i64) -> Result<(), Stop>) -> Result<(), Stop> {
        Ok(())
    }
}

/// All the cells that the host does not keep.
#[derive(Clone, PartialEq)]
pub(super) struct Paged {
    /// Each value is stored XOR 32, so that a new page is blank. A cell that the host keeps is blank here.
    pub pages: Pages<Vec<i64>>,
    /// A rectangle around all the pages' cells that are not blank. `is_hull_loose` says that a smaller one might do.
    pub hull: Option<Patch>,
    pub is_hull_loose: bool,
}

impl Paged {
    #[inline(never)]
    pub fn set(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        if value == BLANK {
            self.is_hull_loose |= self.hull.is_some_and(|hull| hull.has_on_its_edge(at));
        } else {
            self.cover(Patch::cell(at));
        }
        if let Some(stored) = self.pages.row_mut(at.x, at.y).first_mut() {
            *stored = value ^ BLANK;
            return Ok(());
        }
        let limit = self.pages.bytes() + memory.room();
        Ok(memory.change(&mut self.pages, |pages| pages.set(at.x, at.y, value ^ BLANK, limit))?)
    }

    #[inline(always)]
    pub fn cover(&mut self, patch: Patch) {
        self.hull = Some(self.hull.map_or(patch, |hull| hull.hull(patch)));
    }
}

#[derive(Clone, PartialEq)]
pub struct Space<C> {
    pub cells: C,
    pub(super) paged: Paged,
    pub writes: u64,
    pub last_written: Vector,
    /// How many blanks and pages have been looked at, for a host that must bound its time.
    pub effort: Cell<u64>,
    /// How much of that effort went into windows, and whether it is enough to close them.
    pub(super) effort_in_windows: Cell<u64>,
    pub(super) are_windows_slow: Cell<bool>,
}

impl<C: Cells> Space<C> {
    pub fn new(cells: C) -> Self {
        let paged = Paged { pages: Pages::new(Vec::new(), Vec::new()), hull: None, is_hull_loose: false };
        let (writes, last_written, effort, effort_in_windows, are_windows_slow) = Default::default();
        Self { cells, paged, writes, last_written, effort, effort_in_windows, are_windows_slow }
    }

    #[inline(always)]
    pub fn get(&self, at: Vector) -> i64 {
        self.cells.in_source(at).unwrap_or_else(|| self.get_outside(at))
    }

    /// Reads a cell from the pages alone, so a cell that the host keeps reads as a blank.
    #[inline(always)]
    pub fn in_pages(&self, at: Vector) -> i64 {
        self.paged.pages.get(at.x, at.y) ^ BLANK
    }

    #[inline(never)]
    fn get_outside(&self, at: Vector) -> i64 {
        match self.in_pages(at) {
            BLANK => self.cells.elsewhere(at).unwrap_or(BLANK),
            value => value,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        (self.writes, self.last_written) = (self.writes + 1, at);
        if self.cells.in_source(at).is_some() {
            return self.cells.set(at, value).map(drop);
        }
        // Fast path: replacing one non-blank value in the pages with another affects neither the host nor the hull.
        if let Some(stored) =
            self.paged.pages.row_mut(at.x, at.y).first_mut().filter(|stored| **stored != 0 && value != BLANK)
        {
            *stored = value ^ BLANK;
            return Ok(());
        }
        // The write may have grown a window, so the limit is checked again.
        if self.cells.set(at, value)? { memory.afford(0) } else { self.paged.set(at, value, memory) }
    }

    #[cfg(test)]
    pub fn bytes_held(&self) -> usize {
        self.paged.pages.bytes()
    }
}
