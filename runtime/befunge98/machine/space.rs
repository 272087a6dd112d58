//! Funge-space, which has no edges: the source's rectangle, which the host keeps, and the store for every other cell.

use super::Stop;
use super::memory::Memory;
use crate::common::patch::Patch;
use crate::common::store::{Refusal, Store, Words};
use crate::common::vector::Vector;
use core::cell::Cell;

pub const BLANK: i64 = b' ' as i64;

/// The source's rectangle as a host keeps it, and the watches of an executable.
pub trait Cells {
    /// The host's arrays for the store.
    type Words: Words;

    fn source(&self) -> Patch;
    /// Reads a cell of the source's rectangle. Returns `None` outside it.
    fn in_source(&self, at: Vector) -> Option<i64>;
    fn set_in_source(&mut self, at: Vector, value: i64) -> Result<(), Stop>;

    /// The source's cells row by row, if the host keeps them in one array.
    fn words(&self) -> Option<&[i64]> {
        None
    }

    /// Like `words`, if a row or column of the source may be written without `set_in_source`.
    fn unwatched_words(&mut self, _written: Patch) -> Option<&mut [i64]> {
        None
    }

    /// Whether any of these cells outside the source lies on a line that compiled code wraps on.
    fn is_on_a_wrap(&mut self, _cells: Patch) -> bool {
        false
    }

    /// Tells the host that a cell outside the source is no longer blank.
    fn note_filled(&mut self, _at: Vector) {}
}

#[derive(Clone, PartialEq)]
pub struct Space<C: Cells, W = <C as Cells>::Words> {
    pub cells: C,
    /// Each value is stored XOR 32, so that the store's zeros are blanks. The source's cells are blank here.
    pub store: Store<W>,
    pub writes: u64,
    pub last_written: Vector,
    /// How many cells searches have looked at, for a host that must bound its time.
    pub effort: Cell<u64>,
    /// The effort when the store was last trimmed.
    pub(super) effort_when_trimmed: u64,
}

impl<C: Cells> Space<C> {
    pub fn new(cells: C) -> Self {
        let (store, last_written) = (Store::new(), Vector::ZERO);
        Self { cells, store, writes: 0, last_written, effort: Cell::new(0), effort_when_trimmed: 0 }
    }

    #[inline(always)]
    pub fn get(&self, at: Vector) -> i64 {
        self.cells.in_source(at).unwrap_or_else(|| self.get_outside(at))
    }

    #[inline(never)]
    fn get_outside(&self, at: Vector) -> i64 {
        self.store.get(at) ^ BLANK
    }

    #[inline(always)]
    pub fn set(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        (self.writes, self.last_written) = (self.writes + 1, at);
        match self.cells.in_source(at) {
            Some(_) => self.cells.set_in_source(at, value),
            None => self.set_outside(at, value, memory),
        }
    }

    #[inline(never)]
    fn set_outside(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        if value != BLANK {
            self.cells.note_filled(at);
        }
        self.change_store(memory, |store, limit| store.set(at, value ^ BLANK, limit))
    }

    /// Lets the store take memory, up to the limit that `change` is given, and counts it.
    #[inline(always)]
    pub fn change_store<T>(
        &mut self,
        memory: &mut Memory,
        change: impl FnOnce(&mut Store<C::Words>, usize) -> Result<T, Refusal>,
    ) -> Result<T, Stop> {
        let limit = self.store.bytes() + memory.room();
        Ok(memory.change(&mut self.store, |store| change(store, limit))?)
    }
}
