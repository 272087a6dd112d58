//! The state that an instruction works on.

use super::memory::Memory;
use super::workspace::Workspace;
use super::{Cause, Cells, Pointer, Space, Stack, Stop, World};
use crate::common::vector::Vector;
use alloc::vec::Vec;

/// What is fixed when a program is compiled.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub allows_files: bool,
    pub allows_commands: bool,
    pub allows_environment: bool,
    /// Whether the dialect is `cfunge`.
    pub follows_cfunge: bool,
}

/// The state that all pointers share, beside space.
#[derive(Clone, PartialEq)]
pub struct Globals {
    pub settings: Settings,
    pub memory: Memory,
    pub random: u64,
    /// The `k`s that the current pointer is in, the innermost last.
    pub(super) repeats: Vec<Repeat>,
    /// The vectors that REFC's `R` has stored. A reference is an index into this list, plus 1.
    pub(super) references: Vec<Vector>,
    /// Whether TIME gives UTC, and not the local time.
    pub(super) uses_utc: bool,
    /// The first instruction that was not allowed, and its cell.
    pub refused: Option<(u8, Vector)>,
}

impl Globals {
    pub(super) fn new(settings: Settings, random: u64) -> Self {
        Self {
            settings,
            memory: Memory::new(),
            random,
            repeats: Vec::new(),
            references: Vec::new(),
            uses_utc: false,
            refused: None,
        }
    }
}

/// A `k` that is in progress.
#[derive(Clone, PartialEq)]
pub struct Repeat {
    pub instruction: i64,
    /// The cell that holds the repeated instruction.
    pub cell: Vector,
    /// The cell of the `k`.
    pub from: Vector,
    pub left: u64,
}

impl Repeat {
    /// Uses up one repeat, and returns the instruction to run. In `kk`, the second `k` seeks its operand from its own
    /// cell, so the pointer moves there.
    pub fn take<S>(&mut self, pointer: &mut Pointer<S>) -> i64 {
        self.left -= 1;
        if self.instruction == i64::from(b'k') {
            pointer.at = self.cell;
        }
        self.instruction
    }

    /// Pops the `k`s that have no repeats left. Returns whether none remains.
    #[inline(never)]
    pub fn finish<S>(repeats: &mut Vec<Self>, pointer: &mut Pointer<S>) -> bool {
        while let Some(done) = repeats.pop_if(|repeat| repeat.left == 0) {
            if done.instruction == i64::from(b'k') && pointer.at == done.cell {
                pointer.at = done.from;
            }
        }
        repeats.is_empty()
    }
}

/// How an instruction ends, if it does not just go on.
#[derive(Clone, Copy)]
pub enum Break {
    Reflect(Cause),
    Fork,
    Retire,
    Stop(Stop),
}

impl From<Stop> for Break {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub type Outcome<T = ()> = Result<T, Break>;

pub struct Context<'a, S, C: Cells> {
    pub pointer: &'a mut Pointer<S>,
    pub space: &'a mut Space<C>,
    pub globals: &'a mut Globals,
    pub world: &'a mut dyn World,
}

impl<S: Stack, C: Cells> Context<'_, S, C> {
    #[inline(always)]
    pub fn workspace(&mut self) -> Workspace<'_, S, C> {
        let (stacks, offset) = (&mut self.pointer.stacks, self.pointer.offset);
        let is_charged = stacks.is_charged(stacks.level);
        Workspace {
            stack: stacks.top(),
            is_charged,
            offset,
            space: self.space,
            globals: self.globals,
            world: self.world,
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> i64 {
        self.pointer.stacks.top().pop()
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) -> Outcome {
        let stacks = &mut self.pointer.stacks;
        Ok(stacks.push_on(stacks.level, value, &mut self.globals.memory)?)
    }

    /// Pushes the pointer's cell and its delta, as SUBR's `C` does.
    pub fn push_pointer(&mut self) -> Outcome {
        let Pointer { at, delta, .. } = *self.pointer;
        self.workspace().push_all([at.x, at.y, delta.x, delta.y])
    }

    pub fn pop_pointer(&mut self) {
        let [x, y, dx, dy] = self.workspace().pop_some();
        (self.pointer.at, self.pointer.delta, self.pointer.quoted) = (Vector::new(x, y), Vector::new(dx, dy), false);
    }
}
