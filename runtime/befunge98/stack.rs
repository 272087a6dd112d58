//! A stack that native code can work on.
//!
//! Native code reads a few values without asking how many there are, so zeros lie below the floor.

use super::allocator::{free, realloc};
use crate::abi::{StackState, ZEROS_UNDER_A_STACK};
use crate::machine::memory::{Held, OVERHEAD};
use crate::machine::{Stack, Stop};
use core::mem::MaybeUninit;

/// A stack in native code's layout. Its three pointers dangle, and are equal, until it has an allocation.
#[repr(transparent)]
pub struct RawStack(pub StackState);

impl RawStack {
    fn len(&self) -> usize {
        (self.0.top.addr() - self.0.floor.addr()) / 8
    }

    fn allocation(&self) -> *mut u8 {
        if self.capacity() == 0 { core::ptr::null_mut() } else { self.0.floor.wrapping_sub(ZEROS_UNDER_A_STACK).cast() }
    }
}

impl Held for RawStack {
    fn bytes(&self) -> usize {
        if self.capacity() == 0 { 0 } else { 8 * (ZEROS_UNDER_A_STACK + self.capacity()) + OVERHEAD }
    }
}

impl Default for RawStack {
    fn default() -> Self {
        let nowhere = core::ptr::dangling_mut();
        Self(StackState { top: nowhere, floor: nowhere, limit: nowhere })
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

    /// Pushes through a local copy of the three pointers, which can stay in registers.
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

    #[inline(always)]
    fn room(&self) -> usize {
        (self.0.limit.addr() - self.0.top.addr()) / 8
    }

    fn grow(&mut self, capacity: usize) -> Result<(), Stop> {
        // SAFETY: the allocation is this stack's own, or null.
        let start = unsafe { realloc(self.allocation(), 8 * (ZEROS_UNDER_A_STACK + capacity)) }.cast::<i64>();
        if start.is_null() {
            return Err(Stop::OutOfMemory);
        }
        // SAFETY: the allocation starts with room for these zeros.
        unsafe { start.write_bytes(0, ZEROS_UNDER_A_STACK) };
        let floor = start.wrapping_add(ZEROS_UNDER_A_STACK);
        self.0 = StackState { top: floor.wrapping_add(self.len()), floor, limit: floor.wrapping_add(capacity) };
        Ok(())
    }

    #[inline(always)]
    fn append(&mut self, values: impl ExactSizeIterator<Item = i64>) {
        // SAFETY: all from the top to the limit is allocated, and nothing else refers to it.
        let slots = unsafe { core::slice::from_raw_parts_mut(self.0.top.cast::<MaybeUninit<i64>>(), self.room()) };
        let count = slots.iter_mut().zip(values).map(|(slot, value)| _ = slot.write(value)).count();
        self.0.top = self.0.top.wrapping_add(count);
    }
}
