//! All of Befunge-98. The tracer has quicker forms of the commonest instructions, which are tested against this code.
//!
//! befc's interpreter and an executable's fallback both run this [`Machine`], and native code calls it for rare work.
//! Each of those two *hosts* brings its own [`Stack`], its own arrays of [`Cells`], and its own [`World`].
//!
//! A pointer rests on the cell that it last ran. A step moves it to the next instruction, and runs that.
#![forbid(unsafe_code)]
#![allow(dead_code, unused_imports, reason = "each host uses a part")]

mod calendar;
mod context;
mod files;
pub mod fingerprints;
pub mod info;
mod instructions;
pub mod memory;
pub mod numbers;
pub mod operators;
pub mod pair;
mod pointer;
mod reflection;
mod runs;
mod search;
mod space;
mod stacks;
mod workspace;
mod world;

pub use context::{Break, Context, Outcome, Settings};
#[cfg(test)]
use memory::Held;
pub use pointer::{COMMENT, Pointer};
pub use reflection::Cause;
pub use space::{BLANK, Cells, Space};
pub use stacks::Stack;
pub use workspace::Workspace;
pub use world::{Function, World};

use crate::common::vector::Vector;
use alloc::vec::Vec;
use context::{Globals, Repeat};

/// Why there is no next step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The last pointer has met `@`.
    End,
    Quit(u8),
    /// The current pointer's line holds no instruction.
    Lost,
    StackOverflow,
    OutOfMemory,
    MemoryLimit,
    /// The [`World`] has stopped the run, and keeps the reason.
    ByTheWorld,
}

#[derive(Clone, PartialEq)]
pub struct Machine<S, C: Cells> {
    pub space: Space<C, C::Words>,
    pub globals: Globals,
    /// Why the latest reflection happened. A host that wants to know clears it before each step.
    pub reflected: Option<Cause>,
    /// Live pointers form a ring through `Pointer::next`. The slots of dead ones form a free list, from `vacant`.
    pointers: Vec<Pointer<S>>,
    current: usize,
    /// The index of the pointer before the current one in the ring.
    previous: usize,
    vacant: Option<usize>,
    last_id: i64,
}

impl<S: Stack, C: Cells> Machine<S, C> {
    /// `random` is the generator's first state.
    pub fn new(cells: C, settings: Settings, random: u64) -> Self {
        let (space, mut globals) = (Space::new(cells), Globals::new(settings, random));
        let first = Pointer::first(&mut globals.memory);
        let pointers = globals.memory.list_of(first);
        Self { space, globals, reflected: None, pointers, current: 0, previous: 0, vacant: None, last_id: 0 }
    }

    /// The pointer that takes the next step.
    #[inline(always)]
    pub fn pointer(&self) -> &Pointer<S> {
        &self.pointers[self.current]
    }

    #[inline(always)]
    pub fn pointer_mut(&mut self) -> &mut Pointer<S> {
        &mut self.pointers[self.current]
    }

    /// The live pointers, in the order of their next steps.
    pub fn pointers(&self) -> impl Iterator<Item = &Pointer<S>> {
        let next = |&index: &usize| Some(self.pointers[index].next).filter(|&next| next != self.current);
        core::iter::successors(Some(self.current), next).map(|index| &self.pointers[index])
    }

    #[inline(always)]
    pub fn has_one_pointer(&self) -> bool {
        self.previous == self.current
    }

    /// Whether a `k` has repeats left.
    #[inline(always)]
    pub fn is_repeating(&self) -> bool {
        !self.globals.repeats.is_empty()
    }

    /// The cell that the next step runs, and its value. `None` if the pointer is lost.
    pub fn upcoming(&self) -> Option<(Vector, i64)> {
        match self.globals.repeats.last() {
            Some(repeat) => Some((repeat.cell, repeat.instruction)),
            None => self.pointer().upcoming(&self.space),
        }
    }

    /// The cell and the delta for the error message of [`Stop::Lost`].
    pub fn lost_pointer(&self) -> (Vector, Vector) {
        let Pointer { at, delta, .. } = *self.pointer();
        (self.space.way_back_in(at, delta).unwrap_or(at), delta)
    }

    /// Runs one instruction of one pointer, or one repeat of a `k`.
    #[inline(always)]
    pub fn step(&mut self, world: &mut dyn World) -> Result<(), Stop> {
        let (_, value) = self.fetch()?;
        self.execute(value, world)
    }

    /// The first half of a step: moves the pointer on, or uses up a repeat. Returns what `upcoming` would have.
    #[inline(always)]
    pub fn fetch(&mut self) -> Result<(Vector, i64), Stop> {
        let pointer = &mut self.pointers[self.current];
        if let Some(repeat) = self.globals.repeats.last_mut() {
            return Ok((repeat.cell, repeat.take(pointer)));
        }
        let value = pointer.advance(&mut self.space)?;
        Ok((pointer.at, value))
    }

    /// The second half of a step: runs the value that was fetched.
    #[inline(always)]
    pub fn execute(&mut self, value: i64, world: &mut dyn World) -> Result<(), Stop> {
        let outcome = self.context(world).run(value);
        self.end_step(outcome)
    }

    /// Takes steps until `pauses`, which is called after each, returns true. `pauses` is given the pointer only if
    /// there is just one, and no `k` is in progress.
    #[inline(always)]
    pub fn run(
        &mut self,
        world: &mut dyn World,
        mut pauses: impl FnMut(Option<&Pointer<S>>) -> bool,
    ) -> Result<(), Stop> {
        loop {
            let (is_alone, mut current) = (self.has_one_pointer(), self.current);
            let (_, mut value) = self.fetch()?;
            let mut pointer = &mut self.pointers[current];
            // This inner loop is the fast path, for steps that need no `end_step` but only pass the turn on.
            let outcome = loop {
                let outcome = Context { pointer, space: &mut self.space, globals: &mut self.globals, world }.run(value);
                if outcome.is_err() || !self.globals.repeats.is_empty() {
                    break outcome;
                }
                if !is_alone {
                    (self.previous, self.current, current) = (current, pointer.next, pointer.next);
                    pointer = &mut self.pointers[current];
                }
                if pauses(is_alone.then_some(pointer)) {
                    return Ok(());
                }
                value = pointer.advance(&mut self.space)?;
            };
            self.end_step(outcome)?;
            if pauses((self.has_one_pointer() && !self.is_repeating()).then(|| self.pointer())) {
                return Ok(());
            }
        }
    }

    /// What the current pointer's instructions work on.
    #[inline(always)]
    pub fn context<'a>(&'a mut self, world: &'a mut dyn World) -> Context<'a, S, C> {
        Context { pointer: &mut self.pointers[self.current], space: &mut self.space, globals: &mut self.globals, world }
    }

    /// Finishes a step: reflects, forks or retires the pointer as `outcome` asks, and passes the turn on unless a `k`
    /// has repeats left.
    #[inline(always)]
    pub fn end_step(&mut self, outcome: Outcome) -> Result<(), Stop> {
        match outcome {
            Ok(()) => {}
            Err(Break::Reflect(cause)) => {
                self.reflected = Some(cause);
                self.pointer_mut().reflect();
            }
            Err(Break::Fork) => self.fork()?,
            Err(Break::Retire) => return self.retire(),
            Err(Break::Stop(stop)) => return Err(stop),
        }
        if !self.is_repeating() || Repeat::finish(&mut self.globals.repeats, &mut self.pointers[self.current]) {
            (self.previous, self.current) = (self.current, self.pointer().next);
        }
        Ok(())
    }

    /// Gives the current pointer's stacks and the memory that they are charged to.
    pub fn stacks(&mut self) -> (&mut stacks::Stacks<S>, &mut memory::Memory) {
        (&mut self.pointers[self.current].stacks, &mut self.globals.memory)
    }

    pub fn put(&mut self, at: Vector, value: i64) -> Result<(), Stop> {
        self.space.set(at, value, &mut self.globals.memory)
    }

    /// Adds up afresh what the memory's count should be.
    #[cfg(test)]
    pub fn bytes_held(&self) -> usize {
        let pointers = self.pointers.iter().map(|pointer| pointer.stacks.bytes_held() + pointer.bindings.bytes_held());
        let lists = self.pointers.bytes() + self.globals.repeats.bytes() + self.globals.references.bytes();
        pointers.sum::<usize>() + lists + self.space.store.bytes()
    }

    /// Runs `t`. The child takes a step before its parent takes the next.
    #[cold]
    fn fork(&mut self) -> Result<(), Stop> {
        self.last_id += 1;
        let mut child = self.pointers[self.current].child(self.last_id, &mut self.globals.memory)?;
        child.next = self.current;
        let index = match self.vacant {
            Some(index) => {
                self.vacant = Some(self.pointers[index].next).filter(|&next| next != index);
                self.pointers[index] = child;
                index
            }
            None => {
                self.globals.memory.push(&mut self.pointers, child)?;
                self.pointers.len() - 1
            }
        };
        self.pointers[self.previous].next = index;
        self.previous = index;
        Ok(())
    }

    /// Runs `@`, which ends the current pointer.
    #[cold]
    fn retire(&mut self) -> Result<(), Stop> {
        self.globals.repeats.clear();
        if self.has_one_pointer() {
            return Err(Stop::End);
        }
        let pointer = &mut self.pointers[self.current];
        pointer.free(&mut self.globals.memory);
        let next = core::mem::replace(&mut pointer.next, self.vacant.unwrap_or(self.current));
        self.pointers[self.previous].next = next;
        (self.vacant, self.current) = (Some(self.current), next);
        Ok(())
    }
}
