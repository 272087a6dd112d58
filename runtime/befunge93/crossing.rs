//! Handing the stack to native code, and taking it back.

use super::pointer::Pointer;
use super::stack::{self, Stack};
use super::{Fallback, NO_LINES, outside};
use crate::abi::{self, Cause, Exit, Fact};
use crate::native::{self, Backoff};
use crate::stats::STATS;
use crate::{image, shared};

impl Fallback {
    /// Runs the program from its start until it needs the fallback.
    pub(super) fn start(&mut self) -> (Pointer, Stack) {
        // SAFETY: this is the start port. Any values that its block expects in `handoff` are zeros, as that is now.
        let exit = unsafe { native::call(image::version().start) };
        self.native.review(exit.cause, &mut { Backoff::NONE }, NO_LINES);
        self.take_over(exit)
    }

    /// Runs native code from the entry at a path's start, and returns the pointer and the stack with which it exits.
    /// Returns `None` if the entry is refused, and the fallback is to run the path.
    #[inline(never)]
    pub(super) fn try_native(&mut self, id: u32, mut stack: Stack) -> Option<(Pointer, Stack)> {
        let path = &mut self.paths.paths.rows[id as usize];
        stack.publish();
        let value_of = |fact: &Fact| match fact.depth {
            abi::OF_A_CELL => outside::get_anywhere(fact.x, fact.y),
            depth => stack.peek(depth as usize),
        };
        let Some(entry) = self.native.admit(path.entry - 1, &mut path.backoff, NO_LINES, value_of) else {
            return self.native.has_given_up().then_some((path.start, stack));
        };
        for slot in shared::get().handoff[..entry.held as usize].iter().rev() {
            slot.set(stack.pop());
        }
        stack.give_to_native();
        // SAFETY: the entry was just admitted, and the values that it expects are in `handoff`.
        let exit = unsafe { native::call(entry.port) };
        self.native.review(exit.cause, &mut path.backoff, NO_LINES);
        // Native code may have written decoded cells unnoticed, so every path must check its cells again.
        self.paths.epoch += 1;
        Some(self.take_over(exit))
    }

    #[inline(never)]
    fn take_over(&self, exit: Exit) -> (Pointer, Stack) {
        if exit.cause == Cause::StackFull {
            stack::overflow();
        }
        STATS.enter_fallback(exit.cause, || abi::split_state(exit.state).0);
        let mut stack = Stack::take_from_native();
        stack.check_room();
        (0..exit.popped).for_each(|_| _ = stack.pop());
        shared::get().handoff[..exit.pushed].iter().for_each(|value| stack.push(value.get()));
        (Pointer::from_state(exit.state, &self.field), stack)
    }
}
