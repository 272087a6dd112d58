//! Searches of space: for the next cell on a line that is not blank, and for the bounds. Outside the source, a search
//! takes time for the cells that were written, never for the distance between them.

use super::{BLANK, Cells, Space};
use crate::common::patch::{Line, Patch};
use crate::common::vector::Vector;
use core::ops::RangeInclusive;

/// Searches may read this many cells, and each cell of the store once, before the store is trimmed.
const FREE_EFFORT: u64 = 1 << 10;

impl<C: Cells> Space<C> {
    /// The next cell on a line that is not blank, and its value. The search wraps from the line's last cell to its
    /// first.
    #[inline(always)]
    pub fn next(&self, at: Vector, delta: Vector) -> Option<(Vector, i64)> {
        match self.cells.in_source(at + delta) {
            Some(BLANK) | None => self.next_after_blanks(at, delta),
            Some(value) => Some((at + delta, value)),
        }
    }

    #[inline(never)]
    fn next_after_blanks(&self, mut at: Vector, delta: Vector) -> Option<(Vector, i64)> {
        if delta == Vector::ZERO {
            return Some((at, self.get(at))).filter(|&(_, value)| value != BLANK);
        }
        let mut blanks = 0;
        while self.cells.in_source(at + delta) == Some(BLANK) {
            (at, blanks) = (at + delta, blanks + 1);
        }
        self.exert(blanks);
        if let Some(value) = self.cells.in_source(at + delta) {
            return Some((at + delta, value));
        }
        // Code that lies in a tile is likely to go on in it, which spares a search of the whole store.
        if let Some(tile) = self.store.tile(at + delta) {
            while tile.used.contains(at + delta) && self.cells.in_source(at + delta).is_none() {
                at = at + delta;
                self.exert(1);
                if tile.get(at) != 0 {
                    return Some((at, tile.get(at) ^ BLANK));
                }
            }
        }
        let line = Line { origin: at, delta };
        let n = self.first(line, 1..=i128::MAX).or_else(|| self.first(line, i128::MIN..=0))?;
        Some((line.cell(n), self.get(line.cell(n))))
    }

    /// How many steps lead to the next cell that is not blank, without wrapping.
    pub fn distance_to_next(&self, origin: Vector, delta: Vector) -> Option<i128> {
        self.first(Line { origin, delta }, 1..=i128::MAX)
    }

    /// Where a pointer that is outside the source, or about to leave it, would come back in. The error for a lost
    /// pointer names this cell, since native code does not know how far outside the pointer is.
    pub fn way_back_in(&self, origin: Vector, delta: Vector) -> Option<Vector> {
        let line = Line { origin, delta };
        let inside = line.clip(self.cells.source(), &(i128::MIN..=i128::MAX));
        let stays_inside = inside.contains(&0) && inside.contains(&1);
        (!inside.is_empty() && !stays_inside).then(|| line.cell(*inside.start()))
    }

    /// Whether a line is blank wherever it lies outside the source's rectangle.
    pub fn is_blank_outside(&self, origin: Vector, delta: Vector) -> bool {
        self.first_outside(Line { origin, delta }, i128::MIN..=i128::MAX).is_none()
    }

    /// The first of `steps` that leads to a cell that is not blank.
    fn first(&self, line: Line, steps: RangeInclusive<i128>) -> Option<i128> {
        let inside = line.clip(self.cells.source(), &steps).find(|&n| self.is_filled_in_source(line.cell(n)));
        self.first_outside(line, *steps.start()..=inside.unwrap_or(*steps.end())).or(inside)
    }

    fn first_outside(&self, line: Line, steps: RangeInclusive<i128>) -> Option<i128> {
        let mut looks = 0;
        let found = self.store.first_on(line, steps, &mut looks);
        self.exert(looks);
        found
    }

    #[inline(always)]
    fn is_filled_in_source(&self, at: Vector) -> bool {
        self.exert(1);
        self.cells.in_source(at) != Some(BLANK)
    }

    #[inline(always)]
    pub fn exert(&self, effort: u64) {
        self.effort.set(self.effort.get() + effort);
    }

    /// Trims the store once searches have cost more than that can, so that they stop reading what has been erased.
    #[inline(always)]
    pub fn trim_if_slow(&mut self) {
        if self.effort.get() - self.effort_when_trimmed > FREE_EFFORT + self.store.bytes() as u64 / 8 {
            self.bounds_outside();
        }
    }

    #[inline(never)]
    fn bounds_outside(&mut self) -> Option<Patch> {
        let mut looks = 0;
        let bounds = self.store.bounds(&mut looks);
        self.exert(looks);
        self.effort_when_trimmed = self.effort.get();
        bounds
    }

    /// The least rectangle that holds every cell that is not blank.
    pub fn bounds(&mut self) -> Patch {
        let inside = self.cells.source().trimmed(|at| self.is_filled_in_source(at));
        inside.into_iter().chain(self.bounds_outside()).reduce(Patch::hull).unwrap_or(Patch::cell(Vector::ZERO))
    }
}
