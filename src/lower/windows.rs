//! Where the cells outside the torus are kept, so that native code can reach most of them without a call.
//!
//! A *window* is a dense strip, a few cells across, that grows along its length as the program uses it. A
//! constant address that lies in none is *pinned* beside the torus's cells. The runtime's pages hold the rest.

use crate::common::abi::MAX_WINDOWS;
use crate::geometry::{Address, Area, Band, Rect, Size};
use crate::ir::{Footprint, Graph, Op, Ranges};
use std::collections::{BTreeMap, BTreeSet};

/// The most cells in a window. Sparse writes can make it take all of that in address space.
const MAX_CELLS: i64 = 1 << 26;
/// The most cells that a window is given before the program starts, for the constant addresses in it.
const MAX_FIRST_CELLS: i64 = 1 << 18;
/// How often the warm-up must have gone outside for its footprint to count.
const ENOUGH: u64 = 64;

/// Rows or columns of one length, one after the other.
#[derive(Clone, Copy)]
pub struct Window {
    pub area: Area,
    /// Whether it grows downwards, row by row, or else to the right.
    pub by_rows: bool,
    /// How many cells are there from the start.
    pub first_cells: i64,
}

#[derive(Default)]
pub struct Windows {
    pub all: Vec<Window>,
    /// Sorted.
    pub pinned: Vec<Address>,
}

/// An address's place in a strip, as a distance or as a coordinate.
#[derive(Clone, Copy)]
pub struct Place<T> {
    pub across: T,
    pub along: T,
}

pub fn place<T>(by_rows: bool, x: T, y: T) -> Place<T> {
    if by_rows { Place { across: x, along: y } } else { Place { across: y, along: x } }
}

impl Window {
    /// As long as it may be, from `first` on.
    fn new(Band { by_rows, first: low, last: high }: Band, first: i64) -> Self {
        let last = first.saturating_add(MAX_CELLS / (high - low + 1) - 1);
        let corner = |across: i64, along: i64| {
            if by_rows { Address { x: across, y: along } } else { Address { x: along, y: across } }
        };
        Self { area: Area { min: corner(low, first), max: corner(high, last) }, by_rows, first_cells: 0 }
    }

    /// How far an address lies from the first cell.
    fn distance(&self, address: Address) -> Place<i64> {
        place(self.by_rows, address.x - self.area.min.x, address.y - self.area.min.y)
    }

    pub fn breadth(&self) -> i64 {
        self.distance(self.area.max).across + 1
    }

    pub fn max_lines(&self) -> i64 {
        self.distance(self.area.max).along + 1
    }

    pub fn index(&self, address: Address) -> Option<i64> {
        let Place { across, along } = self.area.contains(address).then(|| self.distance(address))?;
        Some(along * self.breadth() + across)
    }
}

impl Windows {
    pub fn choose(graphs: &[Graph]) -> Self {
        let mut windows = Self::default();
        let Some(first) = graphs.first().filter(|graph| graph.rules.is_unbounded()) else { return windows };
        for (band, start) in wanted_bands(first) {
            windows.add(band, start, first.grid.size);
        }

        let mut constants = BTreeSet::new();
        for graph in graphs {
            for op in graph.blocks.values().flat_map(|block| block.ops()) {
                if let Op::Load(address) | Op::Store(address, _) = op {
                    constants.extend(Some(address).filter(|&address| graph.on_torus(address).is_none()));
                }
            }
        }
        for address in constants {
            match windows.all.iter_mut().find_map(|window| Some((window.index(address)?, window))) {
                Some((index, window)) if index < MAX_FIRST_CELLS => {
                    window.first_cells = window.first_cells.max(index + 1)
                }
                Some(_) => {}
                None => windows.pinned.push(address),
            }
        }
        windows
    }

    /// A new window starts past the torus and past the windows that cross it. One that would lie along another is dropped.
    fn add(&mut self, band: Band, start: i64, torus: Size) {
        let mut window = Window::new(band, start);
        let across = self.all.iter().filter(|other| other.by_rows != band.by_rows).map(|other| other.area);
        let (torus, by_rows) = (Area::from(Rect::whole(torus)), window.by_rows);
        for obstacle in [torus].into_iter().chain(across) {
            if window.area.meet(obstacle).is_some() {
                window = Window::new(band, place(by_rows, obstacle.max.x, obstacle.max.y).along.saturating_add(1));
            }
        }
        let mut taken = self.all.iter().map(|other| other.area).chain([torus]);
        if taken.all(|area| window.area.meet(area).is_none()) && self.all.len() < MAX_WINDOWS {
            self.all.push(window);
        }
    }

    /// The window to try for a `g` or `p` that is likely to use this area, with its number.
    pub fn for_access(&self, likely: Area, seen: Option<&Footprint>) -> Option<(usize, Window)> {
        let area = seen
            .and_then(|seen| seen.outside?.meet(likely))
            .filter(|_| likely.narrow_band().is_none())
            .unwrap_or(likely);
        let mut candidates =
            self.all.iter().copied().enumerate().filter(|(_, window)| window.area.meet(area).is_some());
        let fits = |(_, window): &(usize, Window)| area.narrow_band().is_none_or(|band| band.by_rows == window.by_rows);
        candidates.clone().find(fits).or_else(|| candidates.next())
    }
}

/// The band of what a put was seen to fill. A block is filled line by line, so its lines have their full length early on.
fn filled_band(seen: &Footprint) -> Option<(Band, Area)> {
    let area = seen.outside.filter(|_| seen.times_outside >= ENOUGH)?;
    let (width, height) = area.extent();
    let is_dense = (u128::from(width) + 1).saturating_mul(u128::from(height) + 1) <= 4 * u128::from(seen.times_outside);
    let is_block = width.min(height) > 0 && width.max(height) < Band::MAX_BREADTH;
    let band = match (is_block, width >= height) {
        (true, true) => area.columns(),
        (true, false) => area.rows(),
        (false, _) => area.narrow_band()?,
    };
    is_dense.then_some((band, area))
}

/// The bands that computed puts are likely to write in, with where each starts. Those of most puts come first.
fn wanted_bands(graph: &Graph) -> Vec<(Band, i64)> {
    let torus = Area::from(Rect::whole(graph.grid.size));
    let mut bands: BTreeMap<Band, (usize, i64)> = BTreeMap::new();
    for block in graph.blocks.values().filter(|block| block.ops().any(|op| matches!(op, Op::Put { .. }))) {
        let ranges = Ranges::of(graph, block);
        for inst in block.insts.values() {
            let Op::Put { x, y, .. } = inst.op else { continue };
            let likely = ranges.likely_area(x, y);
            let by_ranges = likely.narrow_band().map(|band| (band, likely));
            let Some((band, area)) = by_ranges.or_else(|| filled_band(graph.hints.footprints.get(&inst.pos)?)) else {
                continue;
            };
            if torus.hull(area) != torus {
                let (puts, start) = bands.entry(band).or_insert((0, i64::MAX));
                *puts += 1;
                *start = place(band.by_rows, area.min.x, area.min.y).along.min(*start);
            }
        }
    }
    let mut bands: Vec<(Band, (usize, i64))> = bands.into_iter().collect();
    bands.sort_by_key(|&(band, (puts, _))| std::cmp::Reverse((puts, band.last - band.first)));
    bands.into_iter().map(|(band, (_, start))| (band, start)).collect()
}
