//! Direct calls for the letters of STRN that run in inner loops.
//!
//! A direct call works on native code's own stack, so the pointer is not handed over and back. It serves only the common
//! case, in which the stack has room and a string lies in one slice. The machine runs every other case.

use super::Fallback;
use super::cells::Arrays;
use super::stack::RawStack;
use crate::abi::{self, Register, Shared, StackState};
use crate::common::vector::Vector;
use crate::machine::fingerprints::{Fingerprint, Letters, strn};
use crate::machine::rows::SHORT_STRING;
use crate::machine::{BLANK, Run, Space, Stack};
use crate::shared;
use core::mem::ManuallyDrop;

/// Runs a letter and counts its step. Returns false if the machine must run it instead.
#[inline(always)]
pub fn run_directly(this: &mut Fallback, letter: u8, may: u64) -> bool {
    let shared = shared::get();
    let letters = Letters(Register::LETTERS.map(|register| shared.registers[register as usize].get()));
    let (top, floor, limit) = (shared.stack_top.get(), shared.stack_floor.get(), shared.stack_limit.get());
    // The stack is only borrowed, so it must not be freed.
    let stack = &mut *ManuallyDrop::new(RawStack(StackState { top, floor, limit }));
    let steps = shared.steps.get();
    if !letters.is(letter, Fingerprint::Strn) || steps <= 0 {
        return false;
    }
    let has_run = match letter {
        b'G' => get(stack, &this.machine.space, shared),
        b'P' => may & abi::MAY_WRITE_CELLS != 0 && put(stack, &mut this.machine.space, shared),
        _ => strn::try_on_values(stack, letter, this.machine.globals.settings),
    };
    if has_run {
        shared.stack_top.set(stack.0.top);
        shared.steps.set(steps - 1);
    }
    has_run
}

#[inline(always)]
fn pop_address(stack: &mut RawStack, shared: &Shared) -> Vector {
    let offset = |register: Register| shared.registers[register as usize].get();
    let (y, x) = (stack.pop(), stack.pop());
    Vector::new(x, y) + Vector::new(offset(Register::OffsetX), offset(Register::OffsetY))
}

/// A string that starts with a blank may lie outside the bounds, which only the machine finds out.
#[inline(always)]
fn get(stack: &mut RawStack, space: &Space<Arrays>, shared: &Shared) -> bool {
    let Run { stored, mask } = space.run(pop_address(stack, shared));
    if stored.first().is_none_or(|first| first ^ mask == BLANK) {
        return false;
    }
    let len = strn::before_the_first(stored, mask);
    // The room is tested first, since the string overwrites the address, which the machine would need.
    len < stored.len().min(stack.room()) && stored[..=len].iter().rev().all(|&stored| stack.try_push(stored ^ mask))
}

/// If only the start of the string could be written, the machine writes that again, which does no harm.
#[inline(always)]
fn put(stack: &mut RawStack, space: &mut Space<Arrays>, shared: &Shared) -> bool {
    let (first, values) = (pop_address(stack, shared), stack.values());
    let near_the_top = &values[values.len().saturating_sub(SHORT_STRING)..];
    let Some(zero) = near_the_top.iter().rposition(|&value| value == 0) else { return false };
    let string = &near_the_top[zero..];
    let is_written = space.set_run(first, string) == string.len();
    stack.truncate(values.len() - string.len());
    is_written
}
