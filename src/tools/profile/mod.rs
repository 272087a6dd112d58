//! Where a run spends its steps, counted in the interpreter.

mod export;
mod text;

pub use export::{html, json};
pub use text::text;

use crate::geometry::{Pos, State};
use crate::interpret::{Console, Machine, Stop};
use crate::ir::Rect;
use crate::source::Source;
use rustc_hash::FxHashMap;

/// How many loops a report lists.
const HOTTEST: usize = 10;

pub struct Profile<'a> {
    source: &'a Source,
    /// The cells that ran or were written, row by row.
    cells: Vec<Counts>,
    /// Hottest first.
    loops: Vec<Loop>,
}

#[derive(Default)]
struct Counts {
    pos: Pos,
    /// By the direction in which the pointer arrived.
    runs: [u64; 4],
    writes: u64,
    /// For each direction and mode: one more than that state's place in the trail, or 0.
    places: [u32; 8],
}

/// The laps that came back to one state.
struct Loop {
    start: State,
    laps: u64,
    /// Without the steps of the loops inside it.
    steps: u64,
    area: Rect,
}

pub struct Profiler<'a> {
    source: &'a Source,
    /// For each cell, one more than its index in `cells`, or 0.
    slots: Vec<u32>,
    cells: Vec<Counts>,
    /// The way from the start to here, with every finished lap cut out, as (index in `cells`, index in `places`).
    trail: Vec<(u32, u8)>,
    loops: FxHashMap<State, Loop>,
}

impl Counts {
    fn total(&self) -> u64 {
        self.runs.iter().sum()
    }
}

impl<'a> Profiler<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            slots: vec![0; source.grid.size.cells()],
            cells: vec![],
            trail: vec![],
            loops: FxHashMap::default(),
        }
    }

    pub fn step(&mut self, machine: &mut Machine, console: &mut impl Console) -> Result<(), Stop> {
        // The most that one step can add.
        self.cells.try_reserve(2)?;
        self.trail.try_reserve(1)?;
        self.loops.try_reserve(1)?;
        let (state, before) = (machine.state, machine.steps);
        let result = machine.step(console);
        if machine.steps > before {
            self.count(state);
            if let Some(pos) = machine.written {
                let slot = self.slot(pos);
                self.cells[slot].writes += 1;
            }
        }
        result
    }

    fn slot(&mut self, pos: Pos) -> usize {
        let slot = &mut self.slots[self.source.grid.size.index(pos)];
        if *slot == 0 {
            self.cells.push(Counts { pos, ..Counts::default() });
            *slot = self.cells.len() as u32;
        }
        *slot as usize - 1
    }

    fn count(&mut self, state: State) {
        let (slot, way) = (self.slot(state.pos), 2 * state.direction as usize + usize::from(state.quoted));
        self.cells[slot].runs[state.direction as usize] += 1;
        if let Some(place) = self.cells[slot].places[way].checked_sub(1) {
            let lap = self.loops.entry(state).or_insert(Loop {
                start: state,
                laps: 0,
                steps: 0,
                area: Rect::cell(state.pos),
            });
            lap.laps += 1;
            for (slot, way) in self.trail.drain(place as usize..) {
                let cell = &mut self.cells[slot as usize];
                cell.places[usize::from(way)] = 0;
                (lap.steps, lap.area) = (lap.steps + 1, lap.area.hull(Rect::cell(cell.pos)));
            }
        }
        self.trail.push((slot as u32, way as u8));
        self.cells[slot].places[way] = self.trail.len() as u32;
    }

    pub fn finish(mut self) -> Profile<'a> {
        self.cells.sort_unstable_by_key(|cell| cell.pos);
        let mut loops: Vec<Loop> = self.loops.into_values().collect();
        loops.sort_unstable_by_key(|lap| (std::cmp::Reverse(lap.steps), lap.start));
        loops.truncate(HOTTEST);
        Profile { source: self.source, cells: self.cells, loops }
    }
}

impl Profile<'_> {
    pub fn steps(&self) -> u64 {
        self.executed().map(Counts::total).sum()
    }

    fn executed(&self) -> impl Iterator<Item = &Counts> {
        self.cells.iter().filter(|cell| cell.total() > 0)
    }

    fn written(&self) -> impl Iterator<Item = &Counts> {
        self.cells.iter().filter(|cell| cell.writes > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpret::Streams;
    use crate::tools::testing::{config, sources};
    use proptest::prelude::*;
    use std::io::sink;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn the_total_is_the_interpreters_step_count((text, options) in sources(), input: Vec<u8>, seed: u64) {
            let source = Source::read(text.as_bytes(), &options).unwrap();
            let mut plain = Machine::new(&source, seed);
            plain.run(&mut Streams::new(&input[..], sink()));

            let (mut machine, mut profiler) = (Machine::new(&source, seed), Profiler::new(&source));
            let mut console = Streams::new(&input[..], sink());
            while profiler.step(&mut machine, &mut console).is_ok() {}
            let profile = profiler.finish();
            let exported: serde_json::Value = serde_json::from_str(&json(&profile)).unwrap();
            prop_assert_eq!(exported["steps"].as_u64(), Some(plain.steps));
            prop_assert!(profile.loops.iter().map(|lap| lap.steps).sum::<u64>() <= plain.steps);
            prop_assert!(!super::text(&profile, 80, false).contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
