//! Counts the memory that space, the stacks and the pointers take, and the effort of instructions that work in bulk.
//!
//! Lists, stacks and the store are charged by measuring them before and after each change. Three things are not
//! counted: the source's rectangle, the program's first stack, which has a limit of its own, and the temporaries of one
//! instruction.

use super::Stop;
use crate::common::limits::MAX_OUTSIDE_BYTES;
use crate::common::store::{Refusal, Store, Words};
use alloc::collections::TryReserveError;
use alloc::vec::Vec;

/// The allocator's overhead for each allocation, in bytes.
pub const OVERHEAD: usize = 16;

/// A value that owns heap memory, and knows how much.
pub trait Held {
    fn bytes(&self) -> usize;
}

impl<T> Held for Vec<T> {
    fn bytes(&self) -> usize {
        if self.capacity() == 0 { 0 } else { self.capacity() * size_of::<T>() + OVERHEAD }
    }
}

impl<W: Words> Held for Store<W> {
    fn bytes(&self) -> usize {
        self.bytes()
    }
}

#[derive(Clone)]
pub struct Memory {
    counted: usize,
    pub limit: usize,
    /// How many cells and values have been handled in bulk, for a host that must bound its time.
    pub effort: u64,
    /// An instruction that would take the effort past this stops the run instead.
    pub effort_limit: u64,
}

/// Only the limit is compared. The counts are no part of a run's state, since a clone's lists have other capacities.
impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        self.limit == other.limit
    }
}

impl Memory {
    pub fn new() -> Self {
        Self { counted: 0, limit: MAX_OUTSIDE_BYTES, effort: 0, effort_limit: u64::MAX }
    }

    pub fn used(&self) -> usize {
        self.counted
    }

    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used())
    }

    pub fn afford(&self, bytes: usize) -> Result<(), Stop> {
        if self.used() + bytes <= self.limit { Ok(()) } else { Err(Stop::MemoryLimit) }
    }

    /// Lets an owner grow or shrink, and counts the difference.
    #[inline(always)]
    pub fn change<T: Held, R>(&mut self, owner: &mut T, change: impl FnOnce(&mut T) -> R) -> R {
        let before = owner.bytes();
        let result = change(owner);
        self.counted = self.counted + owner.bytes() - before;
        result
    }

    /// Charges the effort of an instruction that is about to handle `count` cells. Fails at once if so many cells could
    /// never be stored.
    #[inline(always)]
    pub fn admit(&mut self, count: u64) -> Result<usize, Stop> {
        if count > self.limit as u64 / 8 {
            return Err(Stop::MemoryLimit);
        }
        self.exert(count).map(|()| count as usize)
    }

    #[inline(always)]
    pub fn exert(&mut self, effort: u64) -> Result<(), Stop> {
        // An executable sets no limit on effort, and counting it would slow every letter.
        if cfg!(befunge98) {
            return Ok(());
        }
        self.effort += effort;
        if self.effort <= self.effort_limit { Ok(()) } else { Err(Stop::MemoryLimit) }
    }

    #[inline(always)]
    pub fn push<T>(&mut self, list: &mut Vec<T>, item: T) -> Result<(), Stop> {
        if list.len() == list.capacity() {
            self.lengthen(list)?;
        }
        list.push(item);
        Ok(())
    }

    #[cold]
    fn lengthen<T>(&mut self, list: &mut Vec<T>) -> Result<(), Stop> {
        let more = list.len() / 2 + 1;
        self.afford(more * size_of::<T>())?;
        Ok(self.change(list, |list| list.try_reserve_exact(more))?)
    }

    /// Makes a list of one item, and charges it.
    pub fn list_of<T>(&mut self, item: T) -> Vec<T> {
        let mut list = Vec::new();
        self.change(&mut list, |list| *list = alloc::vec![item]);
        list
    }

    pub fn free<T: Held + Default>(&mut self, owner: &mut T) {
        self.change(owner, core::mem::take);
    }
}

/// Collects a temporary list, which is not charged. Unlike `collect`, this does not abort if memory runs out.
pub fn gather<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Stop> {
    let mut list = Vec::new();
    list.try_reserve_exact(items.len())?;
    list.extend(items);
    Ok(list)
}

impl From<TryReserveError> for Stop {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::PastTheLimit => Self::MemoryLimit,
            Refusal::ByTheSystem => Self::OutOfMemory,
        }
    }
}
