//! A stack that native code can work on.
//!
//! That reads a little below the floor, where it needs zeros, and writes a little above the limit before it asks for
//! room. A thread's stacks get this slack only if it comes to run native code.

use super::allocator::{free, realloc};
use crate::abi::StackState;
use crate::common::funge98::{Stack, Stop};

/// Its pointers dangle, and are equal, until it has an allocation.
#[repr(transparent)]
pub struct RawStack(pub StackState);

impl RawStack {
    fn len(&self) -> usize {
        (self.0.top.addr() - self.0.floor.addr()) / 8
    }

    fn allocation(&self) -> *mut u8 {
        if self.bytes() == 0 { core::ptr::null_mut() } else { self.0.floor.wrapping_sub(self.0.slack).cast() }
    }

    /// Neither the capacity nor the slack may shrink.
    pub fn reallocate(&mut self, capacity: usize, slack: usize) -> Result<(), Stop> {
        // Native code that pops as many values as it pushes does not ask for room, even if there were none to pop.
        let (len, capacity) = (self.len(), capacity.max(slack).max(1));
        // SAFETY: the allocation is this stack's own, or null.
        let start = unsafe { realloc(self.allocation(), 8 * (capacity + 2 * slack)) }.cast::<i64>();
        if start.is_null() {
            return Err(Stop::OutOfMemory);
        }
        let floor = start.wrapping_add(slack);
        if slack != self.0.slack {
            // SAFETY: the values were carried over, and both places for them lie in the new allocation.
            unsafe {
                floor.copy_from(start.add(self.0.slack), len);
                start.write_bytes(0, slack);
            }
        }
        self.0 = StackState { top: floor.wrapping_add(len), floor, limit: floor.wrapping_add(capacity), slack };
        Ok(())
    }
}

impl Default for RawStack {
    fn default() -> Self {
        let nowhere = core::ptr::dangling_mut();
        Self(StackState { top: nowhere, floor: nowhere, limit: nowhere, slack: 0 })
    }
}

impl Drop for RawStack {
    fn drop(&mut self) {
        // SAFETY: the allocation is this stack's own, or null.
        unsafe { free(self.allocation()) }
    }
}

impl Stack for RawStack {
    #[inline(always)]
    fn values(&self) -> &[i64] {
        // SAFETY: all from the floor to the top has been written.
        unsafe { core::slice::from_raw_parts(self.0.floor, self.len()) }
    }

    fn values_mut(&mut self) -> &mut [i64] {
        // SAFETY: as in `values`.
        unsafe { core::slice::from_raw_parts_mut(self.0.floor, self.len()) }
    }

    #[inline(always)]
    fn try_push(&mut self, value: i64) -> bool {
        let has_room = self.0.top < self.0.limit;
        if has_room {
            // SAFETY: all below the limit is allocated.
            unsafe { self.0.top.write(value) };
            self.0.top = self.0.top.wrapping_add(1);
        }
        has_room
    }

    /// On a copy, which stays in registers.
    #[inline(always)]
    fn try_extend(&mut self, values: &mut impl Iterator<Item = i64>) -> Option<i64> {
        let mut copy = core::mem::ManuallyDrop::new(Self(StackState { ..self.0 }));
        let left = values.find(|&value| !copy.try_push(value));
        self.0.top = copy.0.top;
        left
    }

    #[inline(always)]
    fn pop(&mut self) -> i64 {
        if self.0.top == self.0.floor {
            return 0;
        }
        self.0.top = self.0.top.wrapping_sub(1);
        // SAFETY: as in `values`.
        unsafe { self.0.top.read() }
    }

    fn truncate(&mut self, len: usize) {
        self.0.top = self.0.floor.wrapping_add(len.min(self.len()));
    }

    fn capacity(&self) -> usize {
        (self.0.limit.addr() - self.0.floor.addr()) / 8
    }

    fn grow(&mut self, capacity: usize) -> Result<(), Stop> {
        self.reallocate(capacity, self.0.slack)
    }

    fn bytes(&self) -> usize {
        8 * (self.capacity() + 2 * self.0.slack)
    }

    fn another(&self) -> Result<Self, Stop> {
        let mut stack = Self::default();
        stack.reallocate(0, self.0.slack)?;
        Ok(stack)
    }
}
