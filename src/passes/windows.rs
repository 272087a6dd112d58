//! Chooses the windows and the pinned cells. All versions share one memory, so this runs once, after all are sealed.

use crate::common::abi::MAX_WINDOWS;
use crate::dialect::Outside;
use crate::geometry::{Area, Band, Rect, Size};
use crate::ir::{Footprint, Graph, Op, Ranges, Sealed, Window, Windows, place};
use std::collections::{BTreeMap, BTreeSet};

/// The most cells that a window is given before the program starts, for the constant addresses in it.
const MAX_FIRST_CELLS: i64 = 1 << 18;
/// The same limit in Befunge-98. It is lower, because searches for code outside the torus must read those cells.
const MAX_SEARCHED_CELLS: i64 = 1 << 10;
/// The longest string, with its terminating 0, that a window is widened to hold.
const SHORT_STRING: i64 = 16;
/// How often the warm-up must have gone outside for its footprint to count.
const ENOUGH: u64 = 64;

pub fn choose(graphs: &[Sealed]) -> Windows {
    let mut windows = Windows::default();
    let Some(first) = graphs.first().filter(|graph| graph.rules.is_unbounded()) else { return windows };
    for (band, start) in wanted_bands(first) {
        add(&mut windows.all, band, start, first.grid.size);
    }
    // A string at a constant address gets the rest of its row, unless that row crosses the torus.
    let torus = Area::from(Rect::whole(first.grid.size));
    for &(x, y) in &first.hints.strings {
        if let Some(y) = y.filter(|y| !(torus.min.y..=torus.max.y).contains(y)) {
            add(&mut windows.all, Band { by_rows: false, first: y, last: y }, x, first.grid.size);
        }
    }

    let mut constants = BTreeSet::new();
    for graph in graphs {
        for op in graph.blocks.values().flat_map(|block| block.ops()) {
            if let Op::Load(address) | Op::Store(address, _) = op {
                constants.extend(Some(address).filter(|&address| graph.on_torus(address).is_none()));
            }
        }
    }
    let most = if first.rules.outside == Outside::Space { MAX_SEARCHED_CELLS } else { MAX_FIRST_CELLS };
    for address in constants {
        match windows.all.iter_mut().find_map(|window| Some((window.index(address)?, window))) {
            Some((index, window)) if index < most => window.first_cells = window.first_cells.max(index + 1),
            Some(_) => {}
            None => windows.pinned.push(address),
        }
    }
    windows
}

/// Adds a window for a band. It starts past the torus and past any window that crosses the band, and is dropped if it
/// still overlaps one.
fn add(windows: &mut Vec<Window>, band: Band, start: i64, torus: Size) {
    let mut window = Window::new(band, start);
    let across = windows.iter().filter(|other| other.by_rows != band.by_rows).map(|other| other.area);
    let (torus, by_rows) = (Area::from(Rect::whole(torus)), window.by_rows);
    for obstacle in [torus].into_iter().chain(across) {
        if window.area.meet(obstacle).is_some() {
            window = Window::new(band, place(by_rows, obstacle.max.x, obstacle.max.y).along.saturating_add(1));
        }
    }
    let mut taken = windows.iter().map(|other| other.area).chain([torus]);
    if taken.all(|area| window.area.meet(area).is_none()) && windows.len() < MAX_WINDOWS {
        windows.push(window);
    }
}

/// The band and the area that the warm-up saw a put fill densely. A 2D array is filled line by line, so the longer side
/// seen so far is taken to be a whole line.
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

/// Widens a band of a few columns to hold short strings whole. Otherwise the window's edge would split each string.
fn with_whole_strings(graph: &Graph, band: Band) -> Band {
    let columns = (band.last.saturating_sub(SHORT_STRING - 1), None)..;
    let mut tables =
        graph.hints.strings.range(columns).take_while(|&&(x, _)| x <= band.first).filter(|(_, y)| y.is_none());
    match tables.next() {
        Some(&(first, _)) if band.by_rows => Band { first, last: first.saturating_add(SHORT_STRING - 1), ..band },
        _ => band,
    }
}

/// The bands that computed puts are likely to write in, each with its first line. Bands with more puts come first.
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
                let (puts, start) = bands.entry(with_whole_strings(graph, band)).or_insert((0, i64::MAX));
                *puts += 1;
                *start = place(band.by_rows, area.min.x, area.min.y).along.min(*start);
            }
        }
    }
    let mut bands: Vec<(Band, (usize, i64))> = bands.into_iter().collect();
    bands.sort_by_key(|&(band, (puts, _))| std::cmp::Reverse((puts, band.last - band.first)));
    bands.into_iter().map(|(band, (_, start))| (band, start)).collect()
}
