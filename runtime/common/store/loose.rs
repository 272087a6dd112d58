//! The loose cells, which are too far from others to be worth a tile: a hash table.

use super::{Refusal, Words};
use crate::common::patch::Patch;
use crate::common::vector::Vector;

const FIRST_SLOTS: usize = 64;

/// A cell's x, y and value.
type Entry = [i64; 3];

/// An erased cell keeps its entry, with the value 0, until the table is next rebuilt.
#[derive(Clone, PartialEq)]
pub struct Loose<W> {
    /// The entries, in the order of their first writes. `len` of them are in use.
    entries: W,
    len: usize,
    /// Open addressing, at most half full. A slot is 0, or has one more than an entry's number in its low half. Its
    /// high half is that of the address's hash, which spares a look at nearly every other cell's entry.
    slots: W,
    /// How many cells are not 0.
    pub count: usize,
    /// A rectangle around those cells. `is_hull_wide` says that a smaller one might do.
    pub hull: Option<Patch>,
    is_hull_wide: bool,
}

impl<W: Words> Loose<W> {
    pub const fn new() -> Self {
        Self { entries: W::EMPTY, len: 0, slots: W::EMPTY, count: 0, hull: None, is_hull_wide: false }
    }

    pub fn bytes(&self) -> usize {
        8 * (self.entries.words().len() + self.slots.words().len())
    }

    #[inline(always)]
    fn entries(&self) -> &[Entry] {
        &self.entries.words().as_chunks().0[..self.len]
    }

    /// The addresses of the cells that are not 0: all of them, or with a `step` above 1 a sample.
    pub fn cells(&self, step: usize) -> impl DoubleEndedIterator<Item = Vector> {
        self.entries().iter().step_by(step).filter(|entry| entry[2] != 0).map(|&[x, y, _]| Vector::new(x, y))
    }

    /// The number of a cell's entry, or else the free slot where it belongs. There must be slots.
    #[inline(always)]
    fn find(&self, at: Vector) -> Result<usize, usize> {
        let (slots, hash) = (self.slots.words(), hash(at));
        let mut slot = hash as usize;
        loop {
            slot &= slots.len() - 1;
            let number = (slots[slot] as u32 as usize).checked_sub(1).ok_or(slot)?;
            if slots[slot] >> 32 == hash >> 32 && self.entries()[number][..2] == [at.x, at.y] {
                return Ok(number);
            }
            // The next slots are likely to be those of a neighbour, so the search skips the rest of that square.
            slot += 17;
        }
    }

    /// A new cell gets the next entry, which the caller fills.
    #[inline(always)]
    fn find_or_add(&mut self, at: Vector) -> usize {
        self.find(at).unwrap_or_else(|slot| {
            self.len += 1;
            self.slots.words_mut()[slot] = hash(at) >> 32 << 32 | self.len as i64;
            self.len - 1
        })
    }

    #[inline(always)]
    pub fn meets(&self, area: Patch) -> bool {
        self.hull.is_some_and(|hull| hull.meets(area))
    }

    #[inline(never)]
    pub fn get(&self, at: Vector) -> i64 {
        if self.meets(Patch::cell(at)) { self.find(at).map_or(0, |number| self.entries()[number][2]) } else { 0 }
    }

    /// `room` is how many more bytes the table may take.
    #[inline(never)]
    pub fn set(&mut self, at: Vector, value: i64, room: usize) -> Result<(), Refusal> {
        if value == 0 {
            self.take(at);
            return Ok(());
        }
        if 2 * self.len == self.slots.words().len() {
            self.rebuild(room)?;
        }
        let number = self.find_or_add(at);
        let old = core::mem::replace(&mut self.entries.words_mut().as_chunks_mut().0[number], [at.x, at.y, value]);
        self.count += usize::from(old[2] == 0);
        self.hull = Some(self.hull.map_or(Patch::cell(at), |hull| hull.hull(Patch::cell(at))));
        Ok(())
    }

    /// Erases a cell, and returns what it held.
    fn take(&mut self, at: Vector) -> i64 {
        let Some(hull) = self.hull else { return 0 };
        let Ok(number) = self.find(at) else { return 0 };
        let value = core::mem::take(&mut self.entries.words_mut()[3 * number + 2]);
        self.count -= usize::from(value != 0);
        let is_on_an_edge = [hull.min, hull.max].iter().any(|corner| corner.x == at.x || corner.y == at.y);
        self.is_hull_wide |= value != 0 && is_on_an_edge;
        self.shrink_if_mostly_erased();
        value
    }

    /// Searches visit the erased entries too, so those may not come to outnumber the others by much.
    fn shrink_if_mostly_erased(&mut self) {
        self.hull = self.hull.filter(|_| self.count > 0);
        if 4 * self.count + FIRST_SLOTS < self.len {
            // If the system refuses the smaller table, the old one still serves.
            _ = self.rebuild(self.bytes());
        }
    }

    /// Erases the cells of an area, and hands each to `keep`.
    pub fn take_all(&mut self, area: Patch, mut keep: impl FnMut(Vector, i64)) {
        let Some(Patch { min, max }) = self.hull.and_then(|hull| hull.meet(area)) else { return };
        if (Patch { min, max }).area() < self.len as i64 / 4 {
            for at in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| Vector::new(x, y))) {
                let value = self.take(at);
                if value != 0 {
                    keep(at, value);
                }
            }
            return;
        }
        for [x, y, value] in &mut self.entries.words_mut().as_chunks_mut().0[..self.len] {
            if *value != 0 && area.contains(Vector::new(*x, *y)) {
                keep(Vector::new(*x, *y), core::mem::take(value));
            }
        }
        self.count = self.cells(1).count();
        self.hull = self.cells(1).map(Patch::cell).reduce(Patch::hull);
        self.shrink_if_mostly_erased();
    }

    /// Drops the erased entries, and makes room for as many cells again as there are.
    #[cold]
    fn rebuild(&mut self, room: usize) -> Result<(), Refusal> {
        let slots = (3 * self.count).next_power_of_two().max(FIRST_SLOTS);
        let words = self.entries.words().len().max(3 * slots / 2);
        if 8 * (words - self.entries.words().len() + slots) > room {
            return Err(Refusal::PastTheLimit);
        }
        let mut empty = W::EMPTY;
        empty.grow(slots)?;
        self.entries.grow(words)?;
        self.slots = empty;
        for old in 0..core::mem::take(&mut self.len) {
            let entry @ [x, y, value] = core::mem::take(&mut self.entries.words_mut().as_chunks_mut().0[old]);
            if value != 0 {
                let new = self.find_or_add(Vector::new(x, y));
                self.entries.words_mut().as_chunks_mut().0[new] = entry;
            }
        }
        Ok(())
    }

    /// The least rectangle around the cells that are not 0.
    pub fn bounds(&mut self, looks: &mut u64) -> Option<Patch> {
        if core::mem::take(&mut self.is_hull_wide) {
            *looks += self.len as u64;
            self.hull = self.cells(1).map(Patch::cell).reduce(Patch::hull);
        }
        self.hull
    }
}

/// The low half chooses the slot. The cells of a square of 16 by 16 get neighbouring slots, so that a walk among loose
/// cells waits for memory only once for each square.
#[inline(always)]
fn hash(at: Vector) -> i64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let square = fold(fold(at.x as u64 / 16, 0x9e37_79b9_7f4a_7c15) ^ (at.y as u64 / 16), 0xbf58_476d_1ce4_e5b9);
    let (x, y) = (at.x & 15, at.y & 15);
    square as i64 ^ (x << 4 | y) << 32 ^ (x + 2 * y) & 15
}
