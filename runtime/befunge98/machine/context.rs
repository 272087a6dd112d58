//! The state that an instruction works on, and the helpers that many instructions share.

use super::memory::{Memory, gather};
use super::{Cause, Cells, Patch, Pointer, Space, Stack, Stop, World};
use crate::common::text::Decimal;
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

pub struct Context<'a, S, C> {
    pub pointer: &'a mut Pointer<S>,
    pub space: &'a mut Space<C>,
    pub globals: &'a mut Globals,
    pub world: &'a mut dyn World,
}

impl<S: Stack, C: Cells> Context<'_, S, C> {
    #[inline(always)]
    pub fn pop(&mut self) -> i64 {
        self.pointer.stacks.top().pop()
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) -> Outcome {
        let stacks = &mut self.pointer.stacks;
        Ok(stacks.push_on(stacks.level, value, &mut self.globals.memory)?)
    }

    /// Pops `N` values, and returns them with the deepest first.
    #[inline(always)]
    pub fn pop_some<const N: usize>(&mut self) -> [i64; N] {
        let (mut values, stack) = ([0; N], self.pointer.stacks.top());
        values.iter_mut().rev().for_each(|value| *value = stack.pop());
        values
    }

    #[inline(always)]
    pub fn push_all(&mut self, values: impl IntoIterator<Item = i64>) -> Outcome {
        Ok(self.pointer.stacks.extend(values.into_iter(), &mut self.globals.memory)?)
    }

    /// The values of the top stack, from the bottom up.
    pub fn values(&self) -> &[i64] {
        self.pointer.stacks.values()
    }

    pub fn peek(&self, depth: usize) -> i64 {
        self.values().iter().nth_back(depth).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        let len = self.values().len().saturating_sub(count);
        self.pointer.stacks.top().truncate(len);
    }

    #[inline(always)]
    pub fn unary(&mut self, operator: impl FnOnce(i64) -> i64) -> Outcome {
        let value = self.pop();
        self.push(operator(value))
    }

    /// The operator takes the deeper value first.
    #[inline(always)]
    pub fn binary(&mut self, operator: impl FnOnce(i64, i64) -> i64) -> Outcome {
        let [left, right] = self.pop_some();
        self.push(operator(left, right))
    }

    #[inline(always)]
    pub fn pop_vector(&mut self) -> Vector {
        let [x, y] = self.pop_some();
        Vector::new(x, y)
    }

    pub fn push_vector(&mut self, vector: Vector) -> Outcome {
        self.push_all([vector.x, vector.y])
    }

    /// Pushes the pointer's cell and its delta, as SUBR's `C` does.
    pub fn push_pointer(&mut self) -> Outcome {
        self.push_vector(self.pointer.at)?;
        self.push_vector(self.pointer.delta)
    }

    pub fn pop_pointer(&mut self) {
        (self.pointer.delta, self.pointer.at, self.pointer.quoted) = (self.pop_vector(), self.pop_vector(), false);
    }

    /// Pops a vector, and adds the storage offset.
    #[inline(always)]
    pub fn pop_address(&mut self) -> Vector {
        self.pop_vector() + self.pointer.offset
    }

    /// Pops a count, and reflects if it is negative.
    pub fn pop_count(&mut self) -> Outcome<u64> {
        u64::try_from(self.pop()).map_err(|_| Break::Reflect(Cause::NegativeCount))
    }

    /// See [`Memory::admit`].
    pub fn admit(&mut self, count: u64) -> Outcome<usize> {
        Ok(self.globals.memory.admit(count)?)
    }

    /// The string on top of the stack, with its first character last, and without its 0.
    #[inline(always)]
    pub fn top_string(&self) -> &[i64] {
        last_string(self.values())
    }

    pub fn pop_string_as<T>(&mut self, character: impl Fn(i64) -> T) -> Outcome<Vec<T>> {
        let string = gather(self.top_string().iter().rev().map(|&value| character(value)))?;
        self.admit(string.len() as u64)?;
        self.discard(string.len() + 1);
        Ok(string)
    }

    /// Pops a string, and returns the low bytes of its characters, up to the first such byte that is 0.
    pub fn pop_text(&mut self) -> Outcome<Vec<u8>> {
        let mut text = self.pop_string_as(|value| value as u8)?;
        text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
        Ok(text)
    }

    #[inline(always)]
    pub fn push_string<T: Copy + Into<i64>>(&mut self, string: &[T]) -> Outcome {
        self.push(0)?;
        Ok(self
            .pointer
            .stacks
            .append(string.iter().rev().map(|&character| character.into()), &mut self.globals.memory)?)
    }

    #[inline(always)]
    pub fn put(&mut self, at: Vector, value: i64) -> Outcome {
        Ok(self.space.set(at, value, &mut self.globals.memory)?)
    }

    pub fn bounds(&mut self) -> Outcome<Patch> {
        Ok(self.space.bounds(&mut self.globals.memory)?)
    }

    /// Pops a value into a cell.
    #[inline(always)]
    pub fn store(&mut self, at: Vector) -> Outcome {
        let value = self.pop();
        self.put(at, value)
    }

    pub fn print(&mut self, bytes: &[u8]) -> Outcome {
        Ok(self.world.write(bytes)?)
    }

    pub fn print_number(&mut self, value: i64, then: &[u8]) -> Outcome {
        self.print(Decimal::new(value).bytes())?;
        self.print(then)
    }
}

/// The values after the last 0, or all if there is none.
#[inline(always)]
pub fn last_string(values: &[i64]) -> &[i64] {
    let mut start = values.len();
    // The loop is unrolled four times, since its own overhead would dominate on a long string.
    while let [.., a, b, c, d] = values[..start]
        && a != 0
        && b != 0
        && c != 0
        && d != 0
    {
        start -= 4;
    }
    &values[values[..start].iter().rposition(|&value| value == 0).map_or(0, |zero| zero + 1)..]
}
