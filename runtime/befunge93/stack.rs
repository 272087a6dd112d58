//! Befunge-93's stack: one mapping that never moves, whose pages appear as it grows into them.
//!
//! No instruction can ask the stack's depth, so an empty stack equals an endless pile of zeros. Real zeros lie below
//! the floor, so code can read deep values without a test, and clamp the top pointer afterwards.

use crate::abi::STACK_SLACK;
use crate::limits::MAX_STACK;
use crate::{messages, os, output, shared};

/// Reserves room for as many values as the system allows.
pub fn reserve() {
    let mut values = MAX_STACK;
    let start = loop {
        // An eighth is handed back, so that under a limit the C stack and libc always have some room left.
        let bytes = ((values + 4 * STACK_SLACK) * 8).next_multiple_of(1 << 16);
        match os::reserve(bytes + bytes / 8) {
            Some(start) => {
                // SAFETY: this part of the new mapping is never used.
                unsafe { os::release(start.wrapping_add(bytes), bytes / 8) };
                break start;
            }
            None if values > STACK_SLACK => values -= values / 8,
            None => overflow(),
        }
    };
    // A shallow stack should not pay for a huge page.
    if let Some(deep) = (values * 8).checked_sub(4 * os::HUGE_PAGE) {
        os::choose_pages(start.wrapping_add(4 * os::HUGE_PAGE), deep, true);
    }
    let floor = start.cast::<i64>().wrapping_add(STACK_SLACK);
    let shared = shared::get();
    shared.stack_floor.set(floor);
    shared.stack_top.set(floor);
    shared.stack_limit.set(floor.wrapping_add(values));
}

pub fn overflow() -> ! {
    output::fail(&[messages::STACK_OVERFLOW_ERROR.as_bytes()])
}

/// The fallback's view of the stack, small enough to live in registers.
#[derive(Clone, Copy)]
pub struct Stack {
    pub top: i64,
    /// One past the value under `top`.
    rest: *mut i64,
    floor: *mut i64,
}

impl Stack {
    pub fn take_from_native() -> Self {
        let shared = shared::get();
        let mut stack = Self { top: 0, rest: shared.stack_top.get(), floor: shared.stack_floor.get() };
        stack.pop();
        stack
    }

    pub fn give_to_native(mut self) {
        self.push(0);
        shared::get().stack_top.set(self.rest);
    }

    /// Stores the top pointer in `Shared`, so that `outside::allocator` can see how much of the stack is in use.
    #[inline(always)]
    pub fn publish(self) {
        shared::get().stack_top.set(self.rest);
    }

    /// Must be called at least once in every `STACK_SLACK` pushes.
    #[inline(always)]
    pub fn check_room(self) {
        if self.rest > shared::get().stack_limit.get() {
            overflow();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) {
        // SAFETY: `check_room` keeps `rest` within the slack above the limit.
        unsafe { self.rest.write(self.top) };
        self.rest = self.rest.wrapping_add(1);
        self.top = value;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> i64 {
        let below = self.peek(1);
        if self.rest > self.floor {
            self.rest = self.rest.wrapping_sub(1);
        } else {
            // Keeps this a branch: a conditional move would delay every later access.
            core::hint::black_box(());
        }
        core::mem::replace(&mut self.top, below)
    }

    #[inline(always)]
    pub fn swap(&mut self) {
        if self.rest > self.floor {
            // SAFETY: a value lies between the floor and `rest`.
            self.top = unsafe { self.rest.sub(1).replace(self.top) };
        } else {
            self.push(0);
        }
    }

    /// The value `depth` below the top.
    #[inline(always)]
    pub fn peek(self, depth: usize) -> i64 {
        assert!(depth < STACK_SLACK);
        // SAFETY: `rest` is never below the floor, and the slack below that is mapped.
        if depth == 0 { self.top } else { unsafe { self.rest.sub(depth).read() } }
    }
}
