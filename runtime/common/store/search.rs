//! Searches of the store. Each visits tiles and loose cells, and never the distances between them.

use super::{Store, Words};
use crate::common::patch::{Line, Patch};
use crate::common::vector::Vector;
use core::ops::RangeInclusive;

impl<W: Words> Store<W> {
    /// The least rectangle around the cells that are not 0. It trims the tiles, so the next search is shorter.
    /// Here and below, `looks` counts the cells that are read.
    pub fn bounds(&mut self, looks: &mut u64) -> Option<Patch> {
        let mut bounds = self.loose.bounds(looks);
        for tile in &mut self.tiles {
            let used = tile.used;
            let content = tile.trim(looks);
            self.moves += u64::from(tile.used != used);
            bounds = bounds.into_iter().chain(content).reduce(Patch::hull);
        }
        bounds
    }

    /// A rectangle around all the cells of an area that may not be 0. Finding it reads no cell.
    #[inline(always)]
    pub fn extent_in(&self, area: Patch) -> Option<Patch> {
        let mut extent = self.loose.hull.and_then(|hull| hull.meet(area));
        self.index.visit(area, &mut |number| {
            extent = extent.into_iter().chain(self.tiles[number].used.meet(area)).reduce(Patch::hull);
        });
        extent
    }

    /// The first of `steps` along a line that leads to a cell that is not 0.
    pub fn first_on(&self, line: Line, mut steps: RangeInclusive<i128>, looks: &mut u64) -> Option<i128> {
        let mut found = self.first_loose_on(line, &steps, looks);
        let in_space = line.clip(Patch::ALL, &steps);
        let [first, last] = [in_space.start(), in_space.end()].map(|&n| Patch::cell(line.cell(n)));
        self.index.visit(first.hull(last), &mut |number| {
            found.inspect(|&n| steps = *steps.start()..=n);
            let tile = &self.tiles[number];
            let mut within = line.clip(tile.used, &steps).inspect(|_| *looks += 1);
            found = within.find(|&n| tile.get(line.cell(n)) != 0).or(found);
            *looks += 1;
        });
        found
    }

    /// Near cells are looked up one by one. After as many lookups as there are loose cells, it is quicker to visit each
    /// of those, so a cell at 2^60 costs no more to find than one at 100.
    fn first_loose_on(&self, line: Line, steps: &RangeInclusive<i128>, looks: &mut u64) -> Option<i128> {
        let mut within = line.clip(self.loose.hull?, steps);
        for n in within.by_ref().take(self.loose.count / 4) {
            *looks += 1;
            if self.loose.get(line.cell(n)) != 0 {
                return Some(n);
            }
        }
        if within.is_empty() {
            return None;
        }
        *looks += self.loose.count as u64;
        let step_to = |at: Vector| line.clip(Patch::cell(at), &within).next();
        self.loose.cells(1).filter_map(step_to).min()
    }
}
