//! Space without edges: the host's arrays, and pages for every other cell.

use super::Stop;
use super::line::{Line, Patch};
use super::memory::Memory;
use crate::common::pages::Pages;
use crate::common::vector::Vector;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::RangeInclusive;

pub const BLANK: i64 = b' ' as i64;

/// The cells that a host keeps in arrays: the source's rectangle, and any others that it likes.
pub trait Cells {
    /// `None` outside the source's rectangle.
    fn in_source(&self, at: Vector) -> Option<i64>;
    /// For a cell outside that rectangle. `None` if it is not one of these.
    fn elsewhere(&self, at: Vector) -> Option<i64>;
    /// Sees every write, and returns whether the cell is one of these.
    fn set(&mut self, at: Vector, value: i64) -> Result<bool, Stop>;
    /// Rectangles that cover all of these that are not blank. The source's is first.
    fn patches(&self) -> impl Iterator<Item = Patch>;
}

#[derive(Clone, PartialEq)]
pub struct Space<C> {
    pub cells: C,
    /// They hold each value XOR 32, so that a new page is blank. A cell that the host keeps is blank here.
    pages: Pages<Vec<i64>>,
    /// Around all in the pages that is not blank.
    hull: Option<Patch>,
    /// Whether a cell on its edge has become blank.
    is_hull_loose: bool,
    pub writes: u64,
    pub last_written: Vector,
    /// How many blanks and pages have been looked at, for a host that must bound its time.
    pub effort: Cell<u64>,
}

impl<C: Cells> Space<C> {
    pub fn new(cells: C) -> Self {
        let (pages, effort) = (Pages::new(Vec::new(), Vec::new()), Cell::new(0));
        Self { cells, pages, hull: None, is_hull_loose: false, writes: 0, last_written: Vector::ZERO, effort }
    }

    #[inline(always)]
    pub fn get(&self, at: Vector) -> i64 {
        self.cells.in_source(at).unwrap_or_else(|| self.get_outside(at))
    }

    #[inline(never)]
    fn get_outside(&self, at: Vector) -> i64 {
        match self.pages.get(at.x, at.y) {
            0 => self.cells.elsewhere(at).unwrap_or(BLANK),
            stored => stored ^ BLANK,
        }
    }

    #[inline(never)]
    fn get_from_the_host(&self, at: Vector) -> i64 {
        self.cells.in_source(at).or_else(|| self.cells.elsewhere(at)).unwrap_or(BLANK)
    }

    /// The values from a cell to the right, without end. It looks each page up once.
    #[inline(always)]
    pub fn row(&self, mut at: Vector) -> impl Iterator<Item = i64> {
        let mut page = [].iter();
        core::iter::repeat_with(move || {
            let here = at;
            at = at + Vector::RIGHT;
            if page.len() == 0 {
                match self.cells.in_source(here) {
                    Some(value) => return value,
                    None => page = self.pages.row(here.x, here.y).iter(),
                }
            }
            match page.next() {
                Some(0) | None => self.get_from_the_host(here),
                Some(stored) => stored ^ BLANK,
            }
        })
    }

    #[inline(always)]
    pub fn set(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        (self.writes, self.last_written) = (self.writes + 1, at);
        if self.cells.in_source(at).is_none() && self.overwrite(at, &[value]) == 1 || self.cells.set(at, value)? {
            return Ok(());
        }
        self.set_in_pages(at, value, memory)
    }

    /// Writes to the right from a cell. The first value is the last of the list, as on a stack.
    #[inline(always)]
    pub fn set_row(&mut self, mut at: Vector, mut values: &[i64], memory: &mut Memory) -> Result<(), Stop> {
        while let Some(&value) = values.last() {
            let overwritten = if self.cells.in_source(at).is_none() { self.overwrite(at, values) } else { 0 };
            if overwritten == 0 {
                self.set(at, value, memory)?;
            }
            let count = overwritten.max(1);
            (at, values) = (at + Vector::RIGHT * count as i64, &values[..values.len() - count]);
            (self.writes, self.last_written) = (self.writes + 1, at - Vector::RIGHT);
        }
        Ok(())
    }

    /// As `set_row`, for as long as one page's cells are not blank before or after: nothing needs to know of that.
    /// Returns how many were written.
    #[inline(always)]
    fn overwrite(&mut self, at: Vector, values: &[i64]) -> usize {
        let pairs = self.pages.row_mut(at.x, at.y).iter_mut().zip(values.iter().rev());
        pairs
            .take_while(|&(&mut stored, &value)| stored != 0 && value != BLANK)
            .map(|(stored, value)| *stored = value ^ BLANK)
            .count()
    }

    #[inline(never)]
    fn set_in_pages(&mut self, at: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        if value == BLANK {
            self.is_hull_loose |= self.hull.is_some_and(|hull| hull.has_on_its_edge(at));
        } else {
            self.hull = Some(self.hull.map_or(Patch::cell(at), |hull| hull.hull(Patch::cell(at))));
        }
        let before = self.pages.bytes();
        let result = self.pages.set(at.x, at.y, value ^ BLANK, before + memory.room());
        memory.used = memory.used - before + self.pages.bytes();
        Ok(result?)
    }

    /// The next cell on a line that is not blank, and its value. After the last comes the first.
    #[inline(always)]
    pub fn next(&self, at: Vector, delta: Vector) -> Option<(Vector, i64)> {
        match self.cells.in_source(at + delta) {
            Some(BLANK) | None => self.next_after_blanks(at, delta),
            Some(value) => Some((at + delta, value)),
        }
    }

    #[inline(never)]
    fn next_after_blanks(&self, mut at: Vector, delta: Vector) -> Option<(Vector, i64)> {
        let mut blanks = 0;
        while delta != Vector::ZERO && self.cells.in_source(at + delta) == Some(BLANK) {
            (at, blanks) = (at + delta, blanks + 1);
        }
        self.effort.set(self.effort.get() + blanks);
        match self.get(at + delta) {
            BLANK if delta == Vector::ZERO => None,
            BLANK => {
                let line = Line { origin: at, delta };
                let n = self.first(line, 1..=i128::MAX, 0).or_else(|| self.first(line, i128::MIN..=0, 0))?;
                Some((line.cell(n), self.get(line.cell(n))))
            }
            value => Some((at + delta, value)),
        }
    }

    /// How many steps lead to the next cell that is not blank, without wrapping.
    pub fn distance_to_next(&self, origin: Vector, delta: Vector) -> Option<i128> {
        self.first(Line { origin, delta }, 1..=i128::MAX, 0)
    }

    /// For a pointer that is outside the source or about to leave it, the first cell of its line there. Native code does not
    /// tell such places apart.
    pub fn way_back_in(&self, origin: Vector, delta: Vector) -> Option<Vector> {
        let line = Line { origin, delta };
        let inside = line.clip(self.cells.patches().next()?, &(i128::MIN..=i128::MAX));
        let stays_inside = inside.contains(&0) && inside.contains(&1);
        (!inside.is_empty() && !stays_inside).then(|| line.cell(*inside.start()))
    }

    /// Whether a line is blank wherever it lies outside the source's rectangle.
    pub fn is_blank_outside(&self, origin: Vector, delta: Vector) -> bool {
        self.first(Line { origin, delta }, i128::MIN..=i128::MAX, 1).is_none()
    }

    /// The first of `steps` that leads to a cell that is not blank, in all but some patches.
    ///
    /// Near cells are looked up one by one. Past as many of those as there are pages, it is quicker to go through the
    /// pages, so a write at 2^60 costs no more than one at 100.
    fn first(&self, line: Line, mut steps: RangeInclusive<i128>, skipped_patches: usize) -> Option<i128> {
        let mut found = None;
        let mut search = |patch: Patch, most: usize| {
            let within = line.clip(patch, &steps);
            let (first, last) = (*within.start(), *within.end());
            let near = first..=last.min(first.saturating_add(most as i128));
            if let Some(n) = near.clone().find(|&n| self.is_filled(line.cell(n), skipped_patches == 0)) {
                (found, steps) = (Some(n), *steps.start()..=n - 1);
                return true;
            }
            *near.end() == last
        };
        for patch in self.cells.patches().skip(skipped_patches) {
            search(patch, usize::MAX);
        }
        if self.hull.is_some_and(|hull| !search(hull, self.pages.count() + 16)) {
            self.effort.set(self.effort.get() + self.pages.count() as u64);
            self.pages.corners().for_each(|(min, max)| _ = search(Patch { min, max }, usize::MAX));
        }
        found
    }

    #[inline]
    fn is_filled(&self, at: Vector, counts_source: bool) -> bool {
        self.effort.set(self.effort.get() + 1);
        match self.cells.in_source(at) {
            Some(value) => counts_source && value != BLANK,
            None => self.get_outside(at) != BLANK,
        }
    }

    /// The least rectangle that holds every cell that is not blank.
    pub fn bounds(&mut self) -> Patch {
        if core::mem::take(&mut self.is_hull_loose) {
            let filled = |at: Vector| self.pages.get(at.x, at.y) != 0;
            let pages = self.pages.corners().filter_map(|(min, max)| self.trimmed(Patch { min, max }, filled));
            self.hull = pages.reduce(Patch::hull);
        }
        let patches = self.cells.patches().filter_map(|patch| self.trimmed(patch, |at| self.get(at) != BLANK));
        patches.chain(self.hull).reduce(Patch::hull).unwrap_or(Patch::cell(Vector::ZERO))
    }

    /// Without the blank rows and columns at its sides.
    fn trimmed(&self, Patch { min, max }: Patch, is_filled: impl Fn(Vector) -> bool) -> Option<Patch> {
        let is_filled = |x: i64, y: i64| {
            self.effort.set(self.effort.get() + 1);
            is_filled(Vector::new(x, y))
        };
        let has_row = |&y: &i64| (min.x..=max.x).any(|x| is_filled(x, y));
        let (top, bottom) = ((min.y..=max.y).find(has_row)?, (min.y..=max.y).rfind(has_row)?);
        let has_column = |&x: &i64| (top..=bottom).any(|y| is_filled(x, y));
        let (left, right) = ((min.x..=max.x).find(has_column)?, (min.x..=max.x).rfind(has_column)?);
        Some(Patch { min: Vector::new(left, top), max: Vector::new(right, bottom) })
    }
}
