//! Befunge-98: the machine that executables have too, over plain memory and a console.

use super::effects::Effect;
use super::{Console, Machine, Playfield, Stop, Upcoming, Warning};
use crate::common::patch::Patch;
use crate::common::vector::Vector;
use crate::geometry::{Area, Pos, Rect};
use crate::machine::fingerprints::Fingerprint;
use crate::machine::{self, Cells, Function, Stack, World};
use crate::source::Source;
use std::rc::Rc;

type Core<'a> = machine::Machine<Vec<i64>, Playfield<'a>>;

#[derive(Clone, PartialEq)]
pub struct Funge<'a> {
    pub machine: Core<'a>,
    /// Whether a step has ended the run.
    pub(super) has_ended: bool,
    pub(super) arguments: Rc<[Vec<u8>]>,
    pub(super) variables: Rc<[Vec<u8>]>,
}

impl<'a> Funge<'a> {
    pub fn new(source: &'a Source, random: u64) -> Self {
        let machine = machine::Machine::new(Playfield::new(source), source.rules.settings(), random);
        Self { machine, has_ended: false, arguments: [source.name.clone()].into(), variables: [].into() }
    }

    /// The fingerprints that give a letter its meaning now, for the pointer that runs next.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let letters = self.machine.pointer().bindings.letters;
        let is_bound =
            |&fingerprint: &Fingerprint| (b'A'..=b'Z').any(|letter| letters.get(letter) == Some(fingerprint));
        Fingerprint::ALL.iter().copied().filter(is_bound).collect()
    }

    /// Roughly how much work the run has done beside its steps, in cells searched or copied.
    pub fn effort(&self) -> u64 {
        self.machine.globals.memory.effort + self.machine.space.effort.get()
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn step_befunge98<T>(
        &mut self,
        console: &mut impl Console,
        look: impl FnOnce(&Self, Upcoming) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let Some(funge) = &mut self.funge else { return Err(Stop::End) };
        let fetched = funge.machine.fetch();
        let pointer = funge.machine.pointer();
        let (cell, value) = fetched.unwrap_or((pointer.ahead(), machine::BLANK));
        let next = Upcoming { cell, delta: pointer.delta, quoted: pointer.quoted, value };
        let seen = look(self, next)?;
        self.with_world(console, |machine, world| fetched.and_then(|_| execute(machine, value, world)))?;
        Ok(seen)
    }

    /// Runs `work` on Befunge-98's machine with a `World` over `console`, and converts the reason for a stop.
    #[inline(always)]
    pub fn with_world<T>(
        &mut self,
        console: &mut impl Console,
        work: impl FnOnce(&mut Core, &mut dyn World) -> Result<T, machine::Stop>,
    ) -> Result<T, Stop> {
        let max_output = self.rules().max_output;
        let Some(Funge { machine, has_ended, arguments, variables }) = self.funge.as_deref_mut() else {
            return Err(Stop::End);
        };
        let (writes, printed) = (machine.space.writes, &mut self.printed);
        let mut world = Surroundings { console, printed, max_output, arguments, variables, stop: None };
        let result = work(machine, &mut world);
        self.written = (machine.space.writes != writes).then_some(machine.space.last_written);
        *has_ended = result.is_err();
        result.map_err(|stop| match stop {
            machine::Stop::End => Stop::End,
            machine::Stop::Quit(status) => Stop::Quit(status),
            machine::Stop::Lost => {
                let (cell, delta) = machine.lost_pointer();
                Stop::Lost { cell, delta }
            }
            machine::Stop::StackOverflow => Stop::StackOverflow,
            machine::Stop::OutOfMemory => Stop::OutOfMemory,
            machine::Stop::MemoryLimit => Stop::SpaceLimit,
            machine::Stop::ByTheWorld => world.stop.unwrap_or(Stop::Interrupted),
        })
    }
}

/// This function is not generic, so that one copy of the machine's code serves every kind of console.
#[inline(never)]
fn execute(machine: &mut Core, value: i64, world: &mut dyn World) -> Result<(), machine::Stop> {
    machine.reflected = None;
    machine.execute(value, world)
}

struct Surroundings<'s, C> {
    console: &'s mut C,
    printed: &'s mut u64,
    max_output: Option<u64>,
    arguments: &'s [Vec<u8>],
    variables: &'s [Vec<u8>],
    /// Why the console stopped the run.
    stop: Option<Stop>,
}

impl<C: Console> Surroundings<'_, C> {
    fn ask<T>(&mut self, request: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, machine::Stop> {
        request(self).map_err(|stop| {
            self.stop = Some(stop);
            machine::Stop::ByTheWorld
        })
    }
}

impl<C: Console> World for Surroundings<'_, C> {
    fn peek(&mut self) -> Result<Option<u8>, machine::Stop> {
        self.ask(|this| this.console.peek())
    }

    fn consume(&mut self) {
        self.console.consume();
    }

    fn read_character(&mut self) -> Result<Option<u8>, machine::Stop> {
        self.ask(|this| this.console.read_character())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), machine::Stop> {
        self.ask(|this| super::print(bytes, this.printed, this.max_output, this.console))
    }

    fn refuse(&mut self, instruction: u8, cell: Vector) {
        self.console.report(Warning::Refused(instruction, cell));
    }

    fn note_a_skipped_minus(&mut self) {
        self.console.report(Warning::SkippedMinus);
    }

    fn read_file(&mut self, name: &[u8], limit: usize) -> Result<Option<Vec<u8>>, machine::Stop> {
        let reply = self.ask(|this| this.console.perform(Effect::ReadFile(name, limit)))?;
        Ok(reply.number.map(|_| reply.bytes))
    }

    fn write_file(&mut self, name: &[u8], bytes: &[u8]) -> Result<bool, machine::Stop> {
        Ok(self.ask(|this| this.console.perform(Effect::WriteFile(name, bytes)))?.number.is_some())
    }

    fn run_command(&mut self, command: &[u8]) -> Result<Option<i32>, machine::Stop> {
        let reply = self.ask(|this| this.console.perform(Effect::RunCommand(command)))?;
        self.ask(|this| this.console.write(&reply.bytes))?;
        Ok(reply.number.map(|status| status as i32))
    }

    fn microseconds(&mut self) -> i64 {
        self.console.perform(Effect::ReadClock).ok().and_then(|reply| reply.number).unwrap_or(0)
    }

    fn seconds_east_of_utc(&mut self, at: i64) -> i64 {
        self.console.perform(Effect::ReadTimeZone(at)).ok().and_then(|reply| reply.number).unwrap_or(0)
    }

    fn arguments(&self) -> &[Vec<u8>] {
        self.arguments
    }

    fn variables(&self) -> &[Vec<u8>] {
        self.variables
    }

    fn apply(&self, function: Function, x: f64, y: f64) -> f64 {
        match function {
            Function::Sin => x.sin(),
            Function::Cos => x.cos(),
            Function::Tan => x.tan(),
            Function::Asin => x.asin(),
            Function::Acos => x.acos(),
            Function::Atan => x.atan(),
            Function::Exp => x.exp(),
            Function::Ln => x.ln(),
            Function::Log10 => x.log10(),
            Function::Sqrt => x.sqrt(),
            Function::Round => x.round(),
            Function::Pow => x.powf(y),
        }
    }
}

impl Cells for Playfield<'_> {
    type Words = Vec<i64>;

    fn source(&self) -> Patch {
        let Area { min, max } = Rect::whole(self.size()).into();
        Patch { min, max }
    }

    #[inline]
    fn in_source(&self, at: Vector) -> Option<i64> {
        self.size().locate(at.x, at.y).map(|pos| self.get(pos))
    }

    fn set_in_source(&mut self, at: Vector, value: i64) -> Result<(), machine::Stop> {
        self.set(Pos { x: at.x as u32, y: at.y as u32 }, value).map_err(|_| machine::Stop::OutOfMemory)
    }
}

impl Stack for Vec<i64> {
    fn values(&self) -> &[i64] {
        self
    }

    fn values_mut(&mut self) -> &mut [i64] {
        self
    }

    #[inline]
    fn try_push(&mut self, value: i64) -> bool {
        (self.len() < self.capacity()).then(|| self.push(value)).is_some()
    }

    #[inline]
    fn pop(&mut self) -> i64 {
        Vec::pop(self).unwrap_or(0)
    }

    fn truncate(&mut self, len: usize) {
        Vec::truncate(self, len);
    }

    fn capacity(&self) -> usize {
        Vec::capacity(self)
    }

    fn grow(&mut self, capacity: usize) -> Result<(), machine::Stop> {
        Ok(self.try_reserve_exact(capacity - self.len())?)
    }

    fn append(&mut self, values: impl ExactSizeIterator<Item = i64>) {
        self.extend(values);
    }
}
