//! A short run at compile time, for hints: which cells change, to what, which way branches go, and what is divided.
//!
//! It has a fixed seed and no input, so that builds repeat. Its output is thrown away, and the
//! executable is right whatever it saw.

use crate::geometry::{Direction, Pos};
use crate::interpret::{Machine, Streams};
use crate::ir::{Odds, Range, Rect};
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::io;

const STEPS: u32 = 300_000;
/// The most values remembered for one cell: more than there are instructions.
const MAX_VALUES: usize = 48;

/// Bits of `Hints::cells`.
const WRITTEN: u8 = 1;
const RAN_UNCHANGED: u8 = 2;

#[derive(Default)]
pub struct Hints {
    /// For each cell that ran with another value than the source gave it: those values, and how often.
    pub ran_changed: FxHashMap<Pos, Vec<(i64, u32)>>,
    /// For each `_` and `|`, with the way that it went last.
    branches: FxHashMap<Pos, (Odds, usize)>,
    /// For each `p`, where it wrote.
    pub puts: FxHashMap<Pos, Rect>,
    /// For each `/` and `%`, what it divided.
    pub dividends: FxHashMap<Pos, Range>,
    cells: Vec<u8>,
}

impl Hints {
    pub fn gather(source: &Source) -> Self {
        let size = source.grid.size;
        let mut hints = Self { cells: vec![0; size.cells()], ..Self::default() };
        let mut machine = Machine::new(source, 0);
        let mut console = Streams::new(io::empty(), io::sink());
        for _ in 0..STEPS {
            let (state, value) = (machine.state, machine.field.get(machine.state.pos));
            let flags = &mut hints.cells[size.index(state.pos)];
            if *flags & WRITTEN == 0 || value == source.initial(state.pos) {
                *flags |= RAN_UNCHANGED;
            } else {
                hints.note_change(state.pos, value);
            }
            let instruction = u8::try_from(value).ok().filter(|_| !state.quoted);
            if let (Some(b'/' | b'%'), &[.., dividend, _]) = (instruction, &machine.stack[..]) {
                let seen = hints.dividends.entry(state.pos).or_insert(Range::ZERO);
                *seen = seen.join(Range::exactly(dividend));
            }
            if machine.step(&mut console).is_err() {
                break;
            }
            if let Some(target) = machine.written {
                hints.cells[size.index(target)] |= WRITTEN;
                let area = hints.puts.entry(state.pos).or_insert(Rect::cell(target));
                *area = area.hull(Rect::cell(target));
            } else if let Some(b'_' | b'|') = instruction {
                let way = usize::from(matches!(machine.state.direction, Direction::Left | Direction::Up));
                let (odds, last) = hints.branches.entry(state.pos).or_insert((Odds::default(), way));
                odds.taken[way] += 1;
                odds.flips += u32::from(std::mem::replace(last, way) != way);
            }
        }
        hints
    }

    fn note_change(&mut self, pos: Pos, value: i64) {
        let values = self.ran_changed.entry(pos).or_default();
        match values.iter().position(|&(known, _)| known == value) {
            Some(index) => values[index].1 += 1,
            None if values.len() < MAX_VALUES => values.push((value, 1)),
            None => {}
        }
    }

    pub fn odds(&self, branch: Pos) -> Odds {
        self.branches.get(&branch).map(|&(odds, _)| odds).unwrap_or_default()
    }

    pub fn was_written(&self, cell: usize) -> bool {
        self.cells.get(cell).is_some_and(|flags| flags & WRITTEN != 0)
    }

    pub fn ran_unchanged(&self, cell: usize) -> bool {
        self.cells.get(cell).is_some_and(|flags| flags & RAN_UNCHANGED != 0)
    }
}
