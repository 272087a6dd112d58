//! What interpreted runs did, cell by cell. `befc profile` reports it, and the compiler takes it as hints.

use crate::budgets::MAX_CASES;
use crate::geometry::{Address, Area, Direction, Pos, Rect, Size, State};
use crate::interpret::{Console, Machine, Stop, Streams};
use crate::ir::{Footprint, Hints, Odds, Range};
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::io;

#[derive(Default)]
pub struct Profile {
    /// The cells that ran or were written, in the order in which that first happened.
    pub cells: Vec<Counts>,
    /// For each cell that ran with another value than the source gave it: those values, and how often.
    pub changed_code: FxHashMap<Pos, Vec<(i64, u64)>>,
    /// For each `_` and `|`.
    pub branches: FxHashMap<Pos, Odds>,
    /// For each `/` and `%`, what it divided.
    pub dividends: FxHashMap<Pos, Range>,
    /// For each `g`, where it read.
    pub gets: FxHashMap<Pos, Footprint>,
    /// For each `p`, where it wrote.
    pub puts: FxHashMap<Pos, Footprint>,
    /// For each cell of the torus, one more than its index in `cells`, or 0.
    slots: Vec<u32>,
    torus: Size,
}

#[derive(Default)]
pub struct Counts {
    pub pos: Pos,
    /// By the direction in which the pointer arrived.
    pub runs: [u64; 4],
    pub writes: u64,
    /// Whether it ran with the value that the source gave it.
    pub ran_unchanged: bool,
    /// Whether a `_` or `|` here last found something other than zero.
    last_taken: bool,
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.runs.iter().sum()
    }
}

impl Footprint {
    fn add(&mut self, address: Address, torus: Size) {
        if let Some(cell) = torus.locate(address.x, address.y).map(Rect::cell) {
            self.on_torus = Some(self.on_torus.map_or(cell, |rect| rect.hull(cell)));
        } else {
            let cell = Area::cell(address);
            self.outside = Some(self.outside.map_or(cell, |area| area.hull(cell)));
            self.times_outside += 1;
        }
    }
}

impl Profile {
    pub fn new(torus: Size) -> Self {
        Self { slots: vec![0; torus.cells()], torus, ..Self::default() }
    }

    /// Adds the first steps of a run on this input. Its seed is fixed, so that builds repeat, and its output is dropped.
    pub fn warm_up(&mut self, source: &Source, input: &[u8], steps: u64) {
        let (mut machine, mut console) = (Machine::new(source, 0), Streams::new(input, io::sink()));
        while machine.steps < steps && self.step(&mut machine, &mut console).is_ok() {}
    }

    /// Takes a step, and records it.
    #[inline]
    pub fn step(&mut self, machine: &mut Machine, console: &mut impl Console) -> Result<(), Stop> {
        // The most that one step can add.
        self.cells.try_reserve(2)?;
        let (state, steps) = (machine.state, machine.steps);
        let value = machine.field.get(state.pos);
        let dividend = machine.stack.iter().nth_back(1).copied().unwrap_or(0);
        let result = machine.step(console);
        if machine.steps > steps {
            self.record(machine, state, value, dividend);
        }
        result
    }

    /// `machine` has just executed `value` at `state`.
    #[inline]
    fn record(&mut self, machine: &Machine, state: State, value: i64, dividend: i64) {
        let (pos, torus, slot) = (state.pos, self.torus, self.add_cell(state.pos));
        let counts = &mut self.cells[slot];
        counts.runs[state.direction as usize] += 1;
        if counts.writes == 0 || value == machine.field.source.initial(pos) {
            counts.ran_unchanged = true;
        } else {
            count_value(self.changed_code.entry(pos).or_default(), value);
        }

        match (u8::try_from(value).ok().filter(|_| !state.quoted), machine.accessed) {
            (Some(b'_' | b'|'), _) => {
                let taken = matches!(machine.state.direction, Direction::Left | Direction::Up);
                let odds = self.branches.entry(pos).or_default();
                odds.flips += u64::from(odds.seen() > 0 && counts.last_taken != taken);
                odds.taken[usize::from(taken)] += 1;
                counts.last_taken = taken;
            }
            (Some(b'/' | b'%'), _) => {
                let seen = self.dividends.entry(pos).or_insert(Range::ZERO);
                *seen = seen.join(Range::exactly(dividend));
            }
            (Some(b'g'), Some(address)) => self.gets.entry(pos).or_default().add(address, torus),
            (Some(b'p'), Some(address)) => {
                self.puts.entry(pos).or_default().add(address, torus);
                if let Some(target) = torus.locate(address.x, address.y) {
                    let slot = self.add_cell(target);
                    self.cells[slot].writes += 1;
                }
            }
            _ => {}
        }
    }

    /// A cell's index in `cells`, where it is added if need be.
    pub fn add_cell(&mut self, pos: Pos) -> usize {
        let slot = &mut self.slots[self.torus.index(pos)];
        if *slot == 0 {
            self.cells.push(Counts { pos, ..Counts::default() });
            *slot = self.cells.len() as u32;
        }
        *slot as usize - 1
    }

    pub fn counts(&self, pos: Pos) -> Option<&Counts> {
        let slot = self.slots.get(self.torus.index(pos))?.checked_sub(1)?;
        Some(&self.cells[slot as usize])
    }

    /// What the passes make use of.
    pub fn hints(&self) -> Hints {
        let footprints = self.gets.iter().chain(&self.puts).map(|(&pos, &footprint)| (pos, footprint)).collect();
        Hints { dividends: self.dividends.clone(), footprints }
    }

    pub fn was_written(&self, pos: Pos) -> bool {
        self.counts(pos).is_some_and(|counts| counts.writes > 0)
    }
}

fn count_value(values: &mut Vec<(i64, u64)>, value: i64) {
    match values.iter().position(|&(known, _)| known == value) {
        Some(index) => values[index].1 += 1,
        None if values.len() < MAX_CASES => values.push((value, 1)),
        None => {}
    }
}
