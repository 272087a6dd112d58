//! A stack that native code can work on.
//!
//! Native code reads a few values without asking how many there are, so zeros lie below the floor.

use crate::abi::{Register, StackState, ZEROS_UNDER_A_STACK};
use crate::machine::memory::{Held, OVERHEAD};
use crate::machine::{Stack, Stop};
use crate::os::c::{free, realloc};
use crate::shared;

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

    #[inline(always)]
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

    #[inline(always)]
    fn pop(&mut self) -> i64 {
        if self.0.top == self.0.floor {
            return 0;
        }
        self.0.top = self.0.top.wrapping_sub(1);
        // SAFETY: as in `values`.
        unsafe { self.0.top.read() }
    }

    #[inline(always)]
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
        if core::ptr::from_mut(self).addr() == shared::address().addr() {
            // This is native code's copy of the top stack, so the original must follow.
            let level = shared::get().registers[Register::Level as usize].get() as usize;
            // SAFETY: the list has a stack at each level, and no reference to it is in use while a letter runs.
            unsafe { shared::get().stacks.get().add(level).write(StackState { ..self.0 }) };
        }
        Ok(())
    }

    #[inline(always)]
    fn append(&mut self, values: impl ExactSizeIterator<Item = i64>) {
        assert!(values.len() <= self.room());
        let mut top = self.0.top;
        for value in values {
            // SAFETY: the callers' iterators are the standard library's, whose lengths are right, and there is room.
            unsafe { top.write(value) };
            top = top.wrapping_add(1);
        }
        self.0.top = top;
    }

    #[inline(always)]
    fn string_len(&self, above: usize) -> usize {
        if self.len() <= above {
            return 0;
        }
        let (first, mut len) = (self.0.top.wrapping_sub(above + 1), 0);
        loop {
            // Several values are tested in a turn, since the loop's own work would take longer than the tests.
            for place in 0..8 {
                // SAFETY: the stack has values, and so zeros under its floor, the first of which ends the search.
                if unsafe { first.sub(len + place).read() } == 0 {
                    return len + place;
                }
            }
            len += 8;
        }
    }

    #[inline(always)]
    fn replace_top(
        &mut self,
        staying: usize,
        values: impl ExactSizeIterator<Item = i64>,
        count: usize,
    ) -> Option<usize> {
        let first = self.0.floor.wrapping_add(staying);
        if first.wrapping_add(values.len()) > self.0.limit {
            return None;
        }
        assert!(first <= self.0.top && count <= values.len());
        for (index, value) in values.enumerate() {
            // SAFETY: as in `append`.
            unsafe { first.add(index).write(value) };
        }
        self.0.top = first.wrapping_add(count);
        Some(count)
    }
}
