//! Where a run spends its steps, counted in the interpreter.

mod export;
mod suspects;
mod text;

pub use export::{html, json};
pub use text::text;

use crate::geometry::{Area, Pos, Rect, State};
use crate::interpret::{Console, Machine, Reflection, Stop, Upcoming};
use crate::printable;
use crate::profile::{Counts, Profile};
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use suspects::Suspect;

/// How many loops a report lists.
const HOTTEST: usize = 10;

pub struct Report<'a> {
    source: &'a Source,
    /// The cells that ran or were written, row by row.
    cells: Vec<Counts>,
    /// The cells that were both written and executed, each with the values, other than the source's, that it ran with.
    rewritten: BTreeMap<Pos, Vec<i64>>,
    /// The steps of pointers that flew or were outside the source, which belong to no cell here.
    steps_elsewhere: u64,
    /// The hottest loops, hottest first.
    loops: Vec<Loop>,
    /// The `p`s that wrote outside the torus, busiest first.
    outside: Vec<OutsideWrites>,
    /// The suspect steps, sorted by kind and then with the most frequent first.
    suspects: Vec<Suspect>,
    /// The cells that reflected, with how often. The most frequent is first.
    reflections: Vec<(Reflection, u64)>,
    /// The cells that a `'` pushed, with how often. They take no step, but the maps show them as used.
    fetched: BTreeMap<Pos, u64>,
}

/// Where one `p` wrote outside the torus.
struct OutsideWrites {
    put: Pos,
    area: Area,
    writes: u64,
}

/// The laps that came back to one state.
struct Loop {
    start: State,
    laps: u64,
    /// Without the steps of the loops inside it.
    steps: u64,
    area: Rect,
}

/// Collects a profile, and finds the loops as they are run.
pub struct Profiler<'a> {
    source: &'a Source,
    profile: Profile,
    /// The path from the start to the present state, with every finished lap cut out.
    trail: Vec<Visit>,
    /// For each of the profile's cells and each of its eight states: one more than the state's index in `trail`, or 0.
    places: Vec<[u32; 8]>,
    loops: FxHashMap<State, Loop>,
    suspects: FxHashMap<(suspects::Kind, Pos), u64>,
    reflections: FxHashMap<Reflection, u64>,
    fetched: FxHashMap<Pos, u64>,
}

/// One state on the trail, as its indices in `Profiler::places`.
struct Visit {
    slot: u32,
    way: u8,
    /// One step, and one more for each repeat if the cell is a `k`.
    steps: u64,
}

impl<'a> Profiler<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            profile: Profile::new(source.grid.size),
            trail: vec![],
            places: vec![],
            loops: FxHashMap::default(),
            suspects: FxHashMap::default(),
            reflections: FxHashMap::default(),
            fetched: FxHashMap::default(),
        }
    }

    pub fn step(&mut self, machine: &mut Machine, console: &mut impl Console) -> Result<(), Stop> {
        // Reserving all that one step can add turns a lack of memory into an error instead of an abort.
        self.places.try_reserve(2)?;
        self.trail.try_reserve(1)?;
        self.loops.try_reserve(1)?;
        self.suspects.try_reserve(2)?;
        self.reflections.try_reserve(1)?;
        self.fetched.try_reserve(1)?;
        let (next, before) = (machine.upcoming(), machine.steps);
        let (kinds, fetched) = (suspects::of_next_step(machine, next), fetched_by(machine, next));
        // Loops are not tracked while several threads interleave their steps.
        let is_alone = machine.funge.as_ref().is_none_or(|funge| funge.machine.has_one_pointer());
        let is_repeat = machine.funge.as_ref().is_some_and(|funge| funge.machine.is_repeating());
        let result = self.profile.step(machine, console);
        if machine.steps == before {
            return result;
        }
        if let Some(reflection) = machine.reflection(next) {
            *self.reflections.entry(reflection).or_default() += 1;
        }
        if let Some(pos) = fetched {
            *self.fetched.entry(pos).or_default() += 1;
        }
        if let Some(state) = next.state(self.source.grid.size) {
            self.places.resize(self.profile.cells.len(), [0; 8]);
            match self.trail.last_mut() {
                _ if !is_alone => {}
                // The repeats of a `k` are no laps. They count towards the loop that the `k` is in.
                Some(visit) if is_repeat => visit.steps += 1,
                _ => self.follow(state),
            }
            for kind in kinds.into_iter().flatten() {
                *self.suspects.entry((kind, state.pos)).or_default() += 1;
            }
        }
        result
    }

    /// Adds a state to the trail, after cutting out the lap that it closes, if it does.
    fn follow(&mut self, state: State) {
        let (slot, way) = (self.profile.add_cell(state.pos), state.index_in_cell());
        if let Some(place) = self.places[slot][way].checked_sub(1) {
            let lap = self.loops.entry(state).or_insert(Loop {
                start: state,
                laps: 0,
                steps: 0,
                area: Rect::cell(state.pos),
            });
            lap.laps += 1;
            for Visit { slot, way, steps } in self.trail.drain(place as usize..) {
                self.places[slot as usize][usize::from(way)] = 0;
                lap.steps += steps;
                lap.area = lap.area.hull(Rect::cell(self.profile.cells[slot as usize].pos));
            }
        }
        self.trail.push(Visit { slot: slot as u32, way: way as u8, steps: 1 });
        self.places[slot][way] = self.trail.len() as u32;
    }

    pub fn finish(self) -> Report<'a> {
        let mut cells = self.profile.cells;
        cells.sort_unstable_by_key(|cell| cell.pos);
        let mut rewritten = BTreeMap::new();
        for cell in cells.iter().filter(|cell| cell.writes > 0 && cell.total() > 0) {
            rewritten.insert(cell.pos, Vec::new());
        }
        for (&pos, values) in &self.profile.changed_code {
            rewritten.insert(pos, values.iter().map(|&(value, _)| value).collect());
        }
        let mut loops: Vec<Loop> = self.loops.into_values().collect();
        loops.sort_unstable_by_key(|lap| (Reverse(lap.steps), lap.start));
        loops.truncate(HOTTEST);

        let mut outside = Vec::new();
        for (&put, footprint) in &self.profile.puts {
            outside.extend(footprint.outside.map(|area| OutsideWrites { put, area, writes: footprint.times_outside }));
        }
        outside.sort_unstable_by_key(|writes| (Reverse(writes.writes), writes.put));
        let mut suspects: Vec<Suspect> =
            self.suspects.into_iter().map(|((kind, pos), count)| Suspect { kind, pos, count }).collect();
        suspects.sort_unstable_by_key(|suspect| (suspect.kind, Reverse(suspect.count), suspect.pos));
        let steps_elsewhere = self.profile.steps_elsewhere;
        let mut reflections = Vec::from_iter(self.reflections);
        reflections.sort_unstable_by_key(|&(reflection, count)| (Reverse(count), reflection));
        let fetched = self.fetched.into_iter().collect();
        Report {
            source: self.source,
            cells,
            rewritten,
            steps_elsewhere,
            loops,
            outside,
            suspects,
            reflections,
            fetched,
        }
    }
}

/// The cell of the source that the next step pushes, if that step is a `'`.
fn fetched_by(machine: &Machine, next: Upcoming) -> Option<Pos> {
    let core = &machine.funge.as_ref().filter(|_| next.value == i64::from(b'\'') && !next.quoted)?.machine;
    // Under a `k`, the pointer is not on the instruction that it runs.
    let operand = if core.is_repeating() { core.pointer().ahead() } else { next.cell + next.delta };
    machine.field.size().locate(operand.x, operand.y)
}

impl Report<'_> {
    pub fn steps(&self) -> u64 {
        self.executed().map(Counts::total).sum::<u64>() + self.steps_elsewhere
    }

    fn counts(&self, pos: Pos) -> Option<&Counts> {
        self.cells.binary_search_by_key(&pos, |cell| cell.pos).ok().map(|index| &self.cells[index])
    }

    /// How often a cell ran, or was pushed by a `'`.
    fn uses(&self, pos: Pos) -> u64 {
        self.counts(pos).map_or(0, Counts::total) + self.fetched.get(&pos).unwrap_or(&0)
    }

    /// A cell as it is drawn: as it first ran after a write, or else as the source has it.
    fn picture(&self, pos: Pos) -> char {
        let written = self.rewritten.get(&pos).and_then(|values| values.first());
        printable::cell(written.copied().unwrap_or(self.source.initial(pos)))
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
    use crate::testing::config;
    use crate::tools::testing::sources;
    use proptest::prelude::*;
    use std::io::sink;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn the_total_is_the_interpreters_step_count((text, options) in sources(), input: Vec<u8>, seed: u64) {
            let source = Source::read("".as_ref(), text.as_bytes(), &options).unwrap();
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
