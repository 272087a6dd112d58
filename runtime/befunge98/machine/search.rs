//! Searches of space: for the next cell on a line that is not blank, and for the bounds.
//!
//! A search takes time in proportion to the cells that are stored, never to the distance, because only pages that exist
//! are visited. Native code writes to a window without telling the runtime, so a search must scan the window. Windows
//! that are scanned too often are closed, and their cells move to the pages.

use super::line::{Line, Patch};
use super::memory::Memory;
use super::{BLANK, Cells, Space, Stop};
use crate::common::vector::Vector;
use core::cell::Cell;
use core::ops::RangeInclusive;

/// Up to this many blanks are cheap to read one by one.
const FEW_BLANKS: u64 = 32;
/// Windows are closed once searches have read each of their cells this often, on average.
const READS_OF_A_WINDOW: u64 = 2;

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
        // Code that lies in the pages is likely to go on nearby, so a few cells are tried before a full search.
        let is_in_the_pages = self.paged.hull.is_some_and(|hull| hull.hull(Patch::cell(at + delta)) == hull);
        for cell in (1..=if is_in_the_pages { FEW_BLANKS as i64 } else { 1 }).map(|n| at + delta * n) {
            match self.look(cell) {
                BLANK => {}
                value => return Some((cell, value)),
            }
        }
        let line = Line { origin: at, delta };
        let n = self.first(line, 1..=i128::MAX, 0).or_else(|| self.first(line, i128::MIN..=0, 0))?;
        Some((line.cell(n), self.look(line.cell(n))))
    }

    /// How many steps lead to the next cell that is not blank, without wrapping.
    pub fn distance_to_next(&self, origin: Vector, delta: Vector) -> Option<i128> {
        self.first(Line { origin, delta }, 1..=i128::MAX, 0)
    }

    /// Where a pointer that is outside the source, or about to leave it, would come back in. The error for a lost
    /// pointer names this cell, since native code does not know how far outside the pointer is.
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

    /// The first of `steps` that leads to a cell that is not blank. The host's first `skipped_patches` patches are
    /// ignored, so 1 ignores the source.
    ///
    /// In the pages, near cells are looked up one by one. After about as many lookups as there are pages, it is quicker
    /// to visit each page, so a cell at 2^60 costs no more to find than one at 100.
    fn first(&self, line: Line, mut steps: RangeInclusive<i128>, skipped_patches: usize) -> Option<i128> {
        let is_filled =
            |at: Vector| self.look(at) != BLANK && (skipped_patches == 0 || self.cells.in_source(at).is_none());
        let mut found = None;
        let mut search = |patch: Patch, most: usize| {
            let within = line.clip(patch, &steps);
            let (first, last) = (*within.start(), *within.end());
            let near = first..=last.min(first.saturating_add(most as i128));
            if let Some(n) = near.clone().find(|&n| is_filled(line.cell(n))) {
                (found, steps) = (Some(n), *steps.start()..=n - 1);
                return true;
            }
            *near.end() == last
        };
        for (number, patch) in self.cells.patches().enumerate().skip(skipped_patches) {
            self.in_patch(number, || search(patch, usize::MAX));
        }
        let pages = &self.paged.pages;
        if self.paged.hull.is_some_and(|hull| !search(hull, pages.count() + 16)) {
            self.exert(pages.count() as u64);
            pages.corners().for_each(|(min, max)| _ = search(Patch { min, max }, usize::MAX));
        }
        found
    }

    /// Reads a cell for a search. Unlike `get`, this never makes a window grow.
    #[inline(always)]
    fn look(&self, at: Vector) -> i64 {
        self.exert(1);
        self.cells.in_source(at).unwrap_or_else(|| match self.in_pages(at) {
            BLANK if self.cells.has_more() => self.look_at_the_host(at),
            value => value,
        })
    }

    #[inline(never)]
    fn look_at_the_host(&self, at: Vector) -> i64 {
        self.cells.run(at).map_or(BLANK, |run| run.stored[0] ^ run.mask)
    }

    #[inline(always)]
    pub(super) fn exert(&self, effort: u64) {
        self.effort.set(self.effort.get() + effort);
    }

    /// Runs a search of the host's patch `number`. Any patch but the source counts as a window, whose cost is recorded.
    fn in_patch<T>(&self, number: usize, search: impl FnOnce() -> T) -> T {
        let before = self.effort.get();
        let (found, effort) = (search(), self.effort.get() - before);
        if number > 0 && effort > FEW_BLANKS {
            self.effort_in_windows.set(self.effort_in_windows.get() + effort);
            let cells: u64 = self.cells.patches().skip(1).map(Patch::cells).sum();
            self.are_windows_slow.set(self.effort_in_windows.get() > READS_OF_A_WINDOW * cells);
        }
        found
    }

    /// Moves the windows' cells to the pages, once searching the windows has cost more than the move will.
    #[inline(always)]
    pub fn drop_slow_windows(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        if self.are_windows_slow.get() { self.close_windows(memory) } else { Ok(()) }
    }

    #[cold]
    fn close_windows(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        (self.are_windows_slow, self.effort_in_windows) = Default::default();
        self.cells.close_windows(|at, value| self.paged.set(at, value, memory))
    }

    /// The least rectangle that holds every cell that is not blank.
    pub fn bounds(&mut self, memory: &mut Memory) -> Result<Patch, Stop> {
        self.drop_slow_windows(memory)?;
        if core::mem::take(&mut self.paged.is_hull_loose) {
            self.paged.hull = self.paged.hull.and_then(|hull| self.tightened(hull));
        }
        let trimmed = |(number, patch)| self.in_patch(number, || trimmed(patch, |at| self.look(at) != BLANK));
        let patches = self.cells.patches().enumerate().filter_map(trimmed);
        Ok(patches.chain(self.paged.hull).reduce(Patch::hull).unwrap_or(Patch::cell(Vector::ZERO)))
    }

    /// Shrinks the pages' hull to fit. Trimming it from the sides usually ends within a line. If that takes too long,
    /// each page is trimmed instead.
    fn tightened(&self, hull: Patch) -> Option<Patch> {
        let pages = &self.paged.pages;
        let is_filled = |at: Vector| {
            self.exert(1);
            pages.get(at.x, at.y) != 0
        };
        let looks_left = Cell::new(FEW_BLANKS as i64 * (pages.count() as i64 + 1));
        let from_the_sides = trimmed(hull, |at| looks_left.replace(looks_left.get() - 1) <= 0 || is_filled(at));
        if looks_left.get() >= 0 {
            return from_the_sides;
        }
        pages.corners().filter_map(|(min, max)| trimmed(Patch { min, max }, is_filled)).reduce(Patch::hull)
    }
}

/// A rectangle without the blank rows and columns at its sides.
fn trimmed(Patch { min, max }: Patch, is_filled: impl Fn(Vector) -> bool) -> Option<Patch> {
    if min == max {
        return is_filled(min).then_some(Patch { min, max });
    }
    let has_row = |&y: &i64| (min.x..=max.x).any(|x| is_filled(Vector::new(x, y)));
    let (top, bottom) = ((min.y..=max.y).find(has_row)?, (min.y..=max.y).rfind(has_row)?);
    let has_column = |&x: &i64| (top..=bottom).any(|y| is_filled(Vector::new(x, y)));
    let (left, right) = ((min.x..=max.x).find(has_column)?, (min.x..=max.x).rfind(has_column)?);
    Some(Patch { min: Vector::new(left, top), max: Vector::new(right, bottom) })
}
