//! The stack of stacks.

use super::Stop;
use super::memory::Memory;
use crate::common::limits::MAX_STACK;
use alloc::vec::Vec;

/// One stack. An executable lays it out for native code.
pub trait Stack: Default {
    /// The top is last.
    fn values(&self) -> &[i64];
    fn values_mut(&mut self) -> &mut [i64];
    /// Returns whether there was room.
    fn try_push(&mut self, value: i64) -> bool;
    /// Pushes for as long as there is room, and returns the value that found none.
    fn try_extend(&mut self, values: &mut impl Iterator<Item = i64>) -> Option<i64> {
        values.find(|&value| !self.try_push(value))
    }
    /// An empty stack gives 0.
    fn pop(&mut self) -> i64;
    fn truncate(&mut self, len: usize);
    fn capacity(&self) -> usize;
    /// Makes room for this many values in all.
    fn grow(&mut self, capacity: usize) -> Result<(), Stop>;
    fn bytes(&self) -> usize;
    /// An empty stack that is laid out as this one is.
    fn another(&self) -> Result<Self, Stop>;
}

/// What the allocator takes for each stack, beside its values.
const OVERHEAD: usize = 16;

#[derive(Clone, PartialEq)]
pub struct Stacks<S> {
    /// From the bottom. Those above `level` are spare.
    pub all: Vec<S>,
    /// How many lie under the top one.
    pub level: usize,
    /// Whether the bottom one is the program's first, which is not charged.
    has_the_first: bool,
}

impl<S: Stack> Stacks<S> {
    pub fn first() -> Self {
        Self { all: alloc::vec![S::default()], level: 0, has_the_first: true }
    }

    #[inline(always)]
    pub fn top(&mut self) -> &mut S {
        &mut self.all[self.level]
    }

    /// From the bottom.
    pub fn live(&self) -> &[S] {
        &self.all[..=self.level]
    }

    #[inline(always)]
    pub fn values(&self) -> &[i64] {
        self.all[self.level].values()
    }

    #[inline(always)]
    pub fn push_on(&mut self, level: usize, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        if !self.all[level].try_push(value) {
            self.reserve(level, 1, memory)?;
            self.all[level].try_push(value);
        }
        Ok(())
    }

    /// Pushes on the top one.
    #[inline(always)]
    pub fn extend(&mut self, mut values: impl Iterator<Item = i64>, memory: &mut Memory) -> Result<(), Stop> {
        while let Some(value) = self.top().try_extend(&mut values) {
            self.push_on(self.level, value, memory)?;
        }
        Ok(())
    }

    /// Makes room for this many more values.
    #[inline(never)]
    pub fn reserve(&mut self, level: usize, more: usize, memory: &mut Memory) -> Result<(), Stop> {
        let (is_charged, stack) = (self.is_charged(level), &mut self.all[level]);
        let needed = stack.values().len().saturating_add(more);
        if needed <= stack.capacity() {
            return Ok(());
        }
        // A host that lowers the limit means it for every stack.
        if needed > MAX_STACK.min(memory.limit / 8) {
            return Err(Stop::StackOverflow);
        }
        let (before, capacity) = (stack.bytes(), (needed + needed / 2 + 6).min(MAX_STACK));
        memory.afford(if is_charged { 8 * (capacity - stack.capacity()) } else { 0 })?;
        stack.grow(capacity).map_err(|_| Stop::StackOverflow)?;
        memory.used += if is_charged { stack.bytes() - before } else { 0 };
        Ok(())
    }

    fn is_charged(&self, level: usize) -> bool {
        level > 0 || !self.has_the_first
    }

    fn add(&mut self, stack: S, memory: &mut Memory) -> Result<(), Stop> {
        memory.afford(stack.bytes() + OVERHEAD)?;
        memory.used += stack.bytes() + OVERHEAD;
        memory.push(&mut self.all, stack)
    }

    pub fn add_spare(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        self.add(self.all[self.level].another()?, memory)
    }

    /// Puts an empty stack on top.
    pub fn begin(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        if self.level + 1 == self.all.len() {
            self.add_spare(memory)?;
        }
        self.level += 1;
        self.top().truncate(0);
        Ok(())
    }

    /// Moves the top values of one stack to another, in their order, with zeros for those that it lacks.
    pub fn carry(&mut self, from: usize, to: usize, count: usize, memory: &mut Memory) -> Result<(), Stop> {
        self.reserve(to, count, memory)?;
        let len = self.all[from].values().len();
        for depth in (1..=count).rev() {
            let value = len.checked_sub(depth).map_or(0, |index| self.all[from].values()[index]);
            self.all[to].try_push(value);
        }
        self.all[from].truncate(len.saturating_sub(count));
        Ok(())
    }

    pub fn copy(&self, memory: &mut Memory) -> Result<Self, Stop> {
        let mut copy = Self { all: Vec::new(), level: self.level, has_the_first: false };
        for (level, stack) in self.live().iter().enumerate() {
            copy.add(S::default(), memory)?;
            let count = memory.admit(stack.values().len() as u64 + 1)? - 1;
            copy.reserve(level, count, memory)?;
            stack.values().iter().for_each(|&value| _ = copy.all[level].try_push(value));
        }
        Ok(copy)
    }

    pub fn free(&mut self, memory: &mut Memory) {
        for (_, stack) in self.all.iter().enumerate().filter(|&(level, _)| self.is_charged(level)) {
            memory.used = memory.used.saturating_sub(stack.bytes() + OVERHEAD);
        }
        memory.free(&mut self.all);
    }
}
