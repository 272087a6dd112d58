//! The warm-up: what interpreted runs did, cell by cell, which the compiler takes as hints.

use crate::budgets::MAX_CASES;
use crate::common::vector::Vector;
use crate::geometry::{Address, Area, Pos, Rect, Size, State};
use crate::interpret::{Console, Funge, Machine, Stop, Streams, Upcoming};
use crate::ir::{Footprint, Hints, Odds, Range};
use crate::machine::Cause;
use crate::machine::fingerprints::{Fingerprint, Letters};
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::io;

/// The most memory that a warm-up of Befunge-98 takes, where one instruction can ask for gigabytes.
const WARM_UP_BYTES: usize = 256 << 20;
/// In a warm-up, this many cells that are crossed or copied in bulk count as one step.
const EFFORT_A_STEP: u64 = 8;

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
    /// In Befunge-98, the storage offset and the bindings after the first run of each cell that uses or changes them.
    pub contexts: FxHashMap<Pos, (Vector, Letters)>,
    /// For each `j` its distances, and for each `x`, `C` and `J` its vectors, y first.
    pub operands: FxHashMap<Pos, Vec<[i64; 2]>>,
    /// The steps of the warm-up, with its bulk work counted as steps too.
    pub steps: u64,
    /// Whether the user chose the warm-up's input.
    pub is_trained: bool,
    /// For each cell of the torus, one more than its index in `cells`, or 0.
    slots: Vec<u32>,
    torus: Size,
}

#[derive(Default)]
pub struct Counts {
    /// How often the cell ran, by the direction in which the pointer arrived.
    pub runs: [u64; 4],
    pub writes: u64,
    /// Whether the cell ran with its source value, or in Befunge-98 got that value back after it had run. Such a cell
    /// cannot be patched.
    pub needs_source_value: bool,
    /// Whether a `_` or `|` here last found something other than zero.
    last_taken: bool,
}

/// The cell's value and the operands, as they were before a step.
#[derive(Clone, Copy)]
struct Before {
    value: i64,
    /// Top first.
    top: [i64; 3],
    address: Address,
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
        }
    }
}

impl Profile {
    pub fn new(torus: Size) -> Self {
        Self { slots: vec![0; torus.cells()], torus, ..Self::default() }
    }

    /// Adds the first steps of a run on this input. Its seed is fixed, so that builds repeat, and its output is
    /// dropped.
    pub fn warm_up(&mut self, source: &Source, input: &[u8], steps: u64) {
        let (mut machine, mut console) = (Machine::new(source, 0), Streams::new(input, io::sink()));
        if let Some(funge) = &mut machine.funge {
            let memory = &mut funge.machine.globals.memory;
            (memory.limit, memory.effort_limit) = (WARM_UP_BYTES, steps.saturating_mul(EFFORT_A_STEP));
        }
        let spent = |machine: &Machine| {
            machine.steps + machine.funge.as_ref().map_or(0, |funge| funge.effort() / EFFORT_A_STEP)
        };
        while spent(&machine) < steps && self.step(&mut machine, &mut console, !input.is_empty()).is_ok() {}
        self.steps += spent(&machine).min(steps);
    }

    /// Takes a step, and records it.
    #[inline]
    fn step(&mut self, machine: &mut Machine, console: &mut impl Console, had_input: bool) -> Result<(), Stop> {
        // One step adds at most two cells: the one that runs and the one that is written.
        self.cells.try_reserve(2)?;
        let mut seen = None;
        let result = machine.step_with(console, |machine, next| {
            let top = [machine.peek(0), machine.peek(1), machine.peek(2)];
            seen = Some((next, Before { value: next.value, top, address: machine.address_on_top() }));
            Ok(())
        });
        let Some((ran, before)) = seen else { return result };
        if has_run_out_of_input(machine, ran, had_input) {
            return Err(Stop::End);
        }
        if let Some(state) = ran.state(self.torus) {
            self.record(machine, state, before);
        }
        if let Some(target) = machine.written.and_then(|address| self.torus.locate(address.x, address.y)) {
            let slot = self.add_cell(target);
            let (counts, is_restored) =
                (&mut self.cells[slot], machine.read(target.into()) == machine.field.source.initial(target));
            counts.writes += 1;
            // Befunge-98 never runs a blank, so only the write that restores one shows that an arrow there is
            // temporary.
            counts.needs_source_value |= is_restored && counts.total() > 0 && !machine.rules().has_inert_cells;
        }
        result
    }

    /// `machine` has just executed the cell at `state`.
    #[inline]
    fn record(&mut self, machine: &Machine, state: State, Before { value, top, address }: Before) {
        let (pos, torus, slot) = (state.pos, self.torus, self.add_cell(state.pos));
        let counts = &mut self.cells[slot];
        counts.runs[state.direction as usize] += 1;
        if value == machine.field.source.initial(pos) {
            counts.needs_source_value = true;
        } else {
            count_value(self.changed_code.entry(pos).or_default(), value);
        }

        let has_cells = machine.rules().full_instruction_set;
        let instruction = u8::try_from(value).ok().filter(|_| !state.quoted).unwrap_or(0);
        match instruction {
            b'_' | b'|' => {
                let (odds, taken) = (self.branches.entry(pos).or_default(), top[0] != 0);
                odds.flips += u64::from(odds.seen() > 0 && counts.last_taken != taken);
                odds.taken[usize::from(taken)] += 1;
                counts.last_taken = taken;
            }
            b'/' | b'%' => {
                let seen = self.dividends.entry(pos).or_insert(Range::ZERO);
                *seen = seen.join(Range::exactly(top[1]));
            }
            b'g' if has_cells => self.gets.entry(pos).or_default().add(address, torus),
            b'p' if has_cells => self.puts.entry(pos).or_default().add(address, torus),
            _ => {}
        }
        if let Some(funge) = &machine.funge {
            self.record_befunge98(funge, pos, instruction, top);
        }
    }

    fn record_befunge98(&mut self, funge: &Funge, pos: Pos, instruction: u8, top: [i64; 3]) {
        let pointer = funge.machine.pointer();
        if matches!(instruction, b'g' | b'p' | b'}' | b'(' | b')' | b'A'..=b'Z') && funge.machine.has_one_pointer() {
            self.contexts.entry(pos).or_insert((pointer.offset, pointer.bindings.letters));
        }
        let is_subr = || pointer.bindings.letters.get(instruction) == Some(Fingerprint::Subr);
        let operands = match instruction {
            b'j' => [top[0], 0],
            b'x' => [top[0], top[1]],
            b'J' if is_subr() => [top[0], top[1]],
            b'C' if is_subr() => [top[1], top[2]],
            _ => return,
        };
        let seen = self.operands.entry(pos).or_default();
        seen.extend((seen.len() < MAX_CASES && !seen.contains(&operands)).then_some(operands));
    }

    /// A cell's index in `cells`, where it is added if need be.
    pub fn add_cell(&mut self, pos: Pos) -> usize {
        let slot = &mut self.slots[self.torus.index(pos)];
        if *slot == 0 {
            self.cells.push(Counts::default());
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

/// Whether a read has just reflected at the end of the input, which ends the warm-up. A read behind a bridge, as in
/// `#v~`, does not count if there was real input: that program expects the end, and has work left.
#[inline]
fn has_run_out_of_input(machine: &Machine, ran: Upcoming, had_input: bool) -> bool {
    let has_reflected = machine.reflection(ran).is_some_and(|reflection| reflection.cause == Cause::EndOfInput);
    has_reflected && !(had_input && machine.is_bridged(ran))
}

fn count_value(values: &mut Vec<(i64, u64)>, value: i64) {
    match values.iter().position(|&(known, _)| known == value) {
        Some(index) => values[index].1 += 1,
        None if values.len() < MAX_CASES => values.push((value, 1)),
        None => {}
    }
}
