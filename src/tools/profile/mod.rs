//! Where a run spends its steps, counted in the interpreter.

mod export;
mod profiler;
mod suspects;
mod text;
mod writes;

pub use export::{html, json};
pub use profiler::Profiler;
pub use text::text;

use crate::geometry::{Area, Pos, Rect, State};
use crate::interpret::Reflection;
use crate::printable;
use crate::source::Source;
use std::collections::BTreeMap;
use suspects::Suspect;
use writes::Writes;

pub struct Report<'a> {
    source: &'a Source,
    /// The cells that ran, row by row.
    cells: Vec<Counts>,
    writes: Writes,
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

struct Counts {
    pos: Pos,
    /// How often the cell ran, by the direction in which the pointer arrived.
    runs: [u64; 4],
}

impl Counts {
    fn total(&self) -> u64 {
        self.runs.iter().sum()
    }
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
        self.cells.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpret::{Machine, Streams};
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
