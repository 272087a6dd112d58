//! The stack of stacks.

use super::Stop;
use super::memory::{Held, Memory};
use super::pair::Pair;
use crate::common::abi::LEAST_STACK;
use crate::common::limits::MAX_STACK;
use alloc::vec::Vec;

/// One stack. An executable lays it out for native code.
pub trait Stack: Default + Held {
    /// The values, from the bottom up.
    fn values(&self) -> &[i64];
    fn values_mut(&mut self) -> &mut [i64];
    /// Pushes a value if there is room, and returns whether there was.
    fn try_push(&mut self, value: i64) -> bool;
    /// Pushes values. The caller has made room for them all.
    fn append(&mut self, values: impl ExactSizeIterator<Item = i64>);
    /// An empty stack gives 0.
    fn pop(&mut self) -> i64;
    fn truncate(&mut self, len: usize);
    fn capacity(&self) -> usize;
    /// How many more values fit.
    #[inline(always)]
    fn room(&self) -> usize {
        self.capacity() - self.values().len()
    }
    /// How many values that are not 0 lie right under the top `above`.
    #[inline(always)]
    fn string_len(&self, above: usize) -> usize {
        self.values().iter().rev().skip(above).take_while(|&&value| value != 0).count()
    }
    /// Puts the first `count` of some values in place of all but `staying` of the stack's. `None` if they might not fit.
    #[inline(always)]
    fn replace_top(
        &mut self,
        staying: usize,
        values: impl ExactSizeIterator<Item = i64>,
        count: usize,
    ) -> Option<usize> {
        if values.len() > self.capacity() - staying {
            return None;
        }
        self.truncate(staying);
        self.append(values.take(count));
        Some(count)
    }
    /// Makes room for this many values in all.
    fn grow(&mut self, capacity: usize) -> Result<(), Stop>;
}

#[derive(Clone, PartialEq)]
pub struct Stacks<S> {
    /// The stacks, from the bottom up. Any above `level` are spare, and kept for the next `{`.
    pub all: Vec<S>,
    /// How many stacks lie under the top one, which is also its index.
    pub level: usize,
    /// Whether the bottom stack is the program's first, which is not charged to `Memory`.
    has_the_first: bool,
}

impl<S: Stack> Stacks<S> {
    pub fn first(memory: &mut Memory) -> Self {
        Self { all: memory.list_of(S::default()), level: 0, has_the_first: true }
    }

    #[inline(always)]
    pub fn top(&mut self) -> &mut S {
        &mut self.all[self.level]
    }

    /// The stacks in use, from the bottom up.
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

    /// Pushes many values on the top stack, with one test for room.
    #[inline(always)]
    pub fn append(&mut self, values: impl ExactSizeIterator<Item = i64>, memory: &mut Memory) -> Result<(), Stop> {
        self.reserve(self.level, values.len(), memory)?;
        self.top().append(values);
        Ok(())
    }

    /// Makes room for this many more values.
    #[inline(always)]
    pub fn reserve(&mut self, level: usize, more: usize, memory: &mut Memory) -> Result<(), Stop> {
        let (is_charged, stack) = (self.is_charged(level), &mut self.all[level]);
        if stack.room() < more { grow(stack, is_charged, more, memory) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn is_charged(&self, level: usize) -> bool {
        level > 0 || !self.has_the_first
    }

    /// Adds a spare stack with room for `room` values, and at least for the `LEAST_STACK` that native code relies on.
    pub fn add(&mut self, room: usize, memory: &mut Memory) -> Result<(), Stop> {
        memory.push(&mut self.all, S::default())?;
        self.reserve(self.all.len() - 1, room.max(1), memory)
    }

    /// Puts an empty stack on top.
    #[inline(always)]
    pub fn begin(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        if self.level + 1 == self.all.len() {
            self.add(0, memory)?;
        }
        self.level += 1;
        self.top().truncate(0);
        Ok(())
    }

    /// The stack at this level and the one above it, once each has room for so many more values.
    #[inline(always)]
    pub fn pair(&mut self, lower: usize, rooms: [usize; 2], memory: &mut Memory) -> Result<Pair<'_, S>, Stop> {
        self.reserve(lower, rooms[0], memory)?;
        self.reserve(lower + 1, rooms[1], memory)?;
        let (below, above) = self.all.split_at_mut(lower + 1);
        Ok(Pair { lower: &mut below[lower], upper: &mut above[0] })
    }

    pub fn copy(&self, memory: &mut Memory) -> Result<Self, Stop> {
        let mut copy = Self { all: Vec::new(), level: self.level, has_the_first: false };
        for (level, values) in self.live().iter().map(S::values).enumerate() {
            memory.exert(values.len() as u64 + 1)?;
            copy.add(values.len(), memory)?;
            copy.all[level].append(values.iter().copied());
        }
        Ok(copy)
    }

    pub fn free(&mut self, memory: &mut Memory) {
        self.all.iter_mut().skip(self.has_the_first.into()).for_each(|stack| memory.free(stack));
        memory.free(&mut self.all);
    }

    #[cfg(test)]
    pub fn bytes_held(&self) -> usize {
        self.all.bytes() + self.all.iter().skip(self.has_the_first.into()).map(S::bytes).sum::<usize>()
    }
}

/// Makes room for `more` values on a stack that lacks it.
#[cold]
pub fn grow(stack: &mut impl Stack, is_charged: bool, more: usize, memory: &mut Memory) -> Result<(), Stop> {
    let needed = stack.values().len().saturating_add(more);
    // A host that lowers the memory limit, as the warm-up does, bounds the uncharged first stack too.
    if needed > MAX_STACK.min(memory.limit / 8) {
        return Err(Stop::StackOverflow);
    }
    let capacity = (needed + needed / 2).clamp(LEAST_STACK, MAX_STACK);
    if !is_charged {
        return stack.grow(capacity).map_err(|_| Stop::StackOverflow);
    }
    memory.afford(8 * (capacity - stack.capacity()))?;
    memory.change(stack, |stack| stack.grow(capacity))
}
