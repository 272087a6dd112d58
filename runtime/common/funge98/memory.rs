//! The account of what space, the stacks and the pointers take. Nothing grows without asking here.

use super::Stop;
use crate::common::limits::MAX_OUTSIDE_BYTES;
use crate::common::pages::{Refusal, Words};
use alloc::collections::TryReserveError;
use alloc::vec::Vec;

#[derive(Clone)]
pub struct Memory {
    pub used: usize,
    pub limit: usize,
    /// How many cells and values have been handled in bulk, for a host that must bound its time.
    pub effort: u64,
    /// An instruction that would take the effort past this stops the run instead.
    pub effort_limit: u64,
}

/// The counts are no part of a run's state: a clone's lists have other capacities.
impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        self.limit == other.limit
    }
}

impl Memory {
    pub fn new() -> Self {
        Self { used: 0, limit: MAX_OUTSIDE_BYTES, effort: 0, effort_limit: u64::MAX }
    }

    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used)
    }

    pub fn afford(&self, bytes: usize) -> Result<(), Stop> {
        if bytes <= self.room() { Ok(()) } else { Err(Stop::MemoryLimit) }
    }

    /// For an instruction that is about to handle this many cells. More than could ever be stored is an error at once.
    pub fn admit(&mut self, count: u64) -> Result<usize, Stop> {
        if count > self.limit as u64 / 8 {
            return Err(Stop::MemoryLimit);
        }
        self.exert(count).map(|()| count as usize)
    }

    #[inline(always)]
    pub fn exert(&mut self, effort: u64) -> Result<(), Stop> {
        self.effort += effort;
        if self.effort <= self.effort_limit { Ok(()) } else { Err(Stop::MemoryLimit) }
    }

    pub fn push<T>(&mut self, list: &mut Vec<T>, item: T) -> Result<(), Stop> {
        if list.len() == list.capacity() {
            let (before, more) = (list.capacity(), list.len() / 2 + 1);
            self.afford(more * size_of::<T>())?;
            list.try_reserve_exact(more)?;
            self.used += (list.capacity() - before) * size_of::<T>();
        }
        list.push(item);
        Ok(())
    }

    /// Frees a list that `push` has filled.
    pub fn free<T>(&mut self, list: &mut Vec<T>) {
        self.used = self.used.saturating_sub(core::mem::take(list).capacity() * size_of::<T>());
    }
}

/// Collects what one instruction needs for a moment, without aborting if the system refuses.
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

impl Words for Vec<i64> {
    fn words(&self) -> &[i64] {
        self
    }

    fn words_mut(&mut self) -> &mut [i64] {
        self
    }

    fn grow(&mut self, len: usize) -> Result<(), Refusal> {
        self.try_reserve_exact(len - self.len()).map_err(|_| Refusal::ByTheSystem)?;
        self.resize(len, 0);
        Ok(())
    }
}
