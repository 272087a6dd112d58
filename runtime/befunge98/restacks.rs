//! The functions that native code calls for `{`, `}` and `u`. They work on copies of its stacks' pointers. Where a stack
//! is missing or must grow, they drop the copies, and the machine runs the instruction.

use super::crossing::{collect, publish_stacks};
use super::stack::RawStack;
use super::{Context, with};
use crate::abi::{Exit, Register, StackState};
use crate::common::vector::Vector;
use crate::machine::pair::{self, Pair};
use crate::machine::{Outcome, Stack};
use crate::shared;
use core::cell::Cell;
use core::mem::ManuallyDrop;

#[unsafe(no_mangle)]
extern "C" fn befc_begin(state: u32, x: i64, y: i64) -> u64 {
    let (level, mut lower) = (register(Register::Level).get(), top_stack());
    if let Some(spare) = listed_stack(level + 1) {
        let (count, mut upper) = (lower.pop(), copy(spare));
        upper.truncate(0);
        let pair = Pair { lower: &mut *lower, upper: &mut *upper };
        if pair.has_room(pair::room_to_begin(count)) {
            pair.begin(
                count,
                Vector::new(register(Register::OffsetX).replace(x), register(Register::OffsetY).replace(y)),
            );
            listed_stack(level).into_iter().for_each(|listed| listed.top = lower.0.top);
            set_top_stack(level + 1, &upper);
            return Exit::at_a_cell(state);
        }
    }
    on_the_machine(state, move |cx| cx.begin_block(Vector::new(x, y)))
}

#[unsafe(no_mangle)]
extern "C" fn befc_finish(state: u32) -> u64 {
    let (level, mut upper) = (register(Register::Level).get(), top_stack());
    if let Some(listed) = listed_stack(level - 1) {
        let (count, mut lower) = (upper.pop(), copy(listed));
        let pair = Pair { lower: &mut *lower, upper: &mut *upper };
        if pair.has_room(pair::room_to_finish(count)) {
            let offset = pair.finish(count);
            register(Register::OffsetX).set(offset.x);
            register(Register::OffsetY).set(offset.y);
            set_top_stack(level - 1, &lower);
            return Exit::at_a_cell(state);
        }
    }
    on_the_machine(state, |cx| cx.end_block())
}

#[unsafe(no_mangle)]
extern "C" fn befc_under(state: u32) -> u64 {
    let (level, mut upper) = (register(Register::Level).get(), top_stack());
    if let Some(listed) = listed_stack(level - 1) {
        let (count, mut lower) = (upper.pop(), copy(listed));
        let pair = Pair { lower: &mut *lower, upper: &mut *upper };
        if pair.has_room(pair::room_to_transfer(count)) {
            pair.transfer(count);
            listed.top = lower.0.top;
            shared::get().stack_top.set(upper.0.top);
            return Exit::at_a_cell(state);
        }
    }
    on_the_machine(state, |cx| cx.under())
}

#[cold]
#[inline(never)]
fn on_the_machine(state: u32, instruction: impl FnOnce(&mut Context) -> Outcome) -> u64 {
    with(|this| {
        let mut cx = this.context();
        collect(&mut cx);
        let outcome = instruction(&mut cx);
        publish_stacks(&mut cx);
        if outcome.is_ok() { Exit::at_a_cell(state) } else { this.end_unusually(state, outcome) }
    })
}

#[inline(always)]
fn register(register: Register) -> &'static Cell<i64> {
    &shared::get().registers[register as usize]
}

/// A stack's row in native code's list, if it has one.
#[inline(always)]
fn listed_stack(level: i64) -> Option<&'static mut StackState> {
    let shared = shared::get();
    // SAFETY: the list has `stack_count` rows, and each caller takes a row once, while nothing else uses the list.
    ((level as u64) < shared.stack_count.get() as u64).then(|| unsafe { &mut *shared.stacks.get().add(level as usize) })
}

#[inline(always)]
fn copy(stack: &StackState) -> ManuallyDrop<RawStack> {
    ManuallyDrop::new(RawStack(StackState { ..*stack }))
}

#[inline(always)]
fn top_stack() -> ManuallyDrop<RawStack> {
    let shared = shared::get();
    copy(&StackState { top: shared.stack_top.get(), floor: shared.stack_floor.get(), limit: shared.stack_limit.get() })
}

#[inline(always)]
fn set_top_stack(level: i64, RawStack(stack): &RawStack) {
    let shared = shared::get();
    register(Register::Level).set(level);
    shared.stack_top.set(stack.top);
    shared.stack_floor.set(stack.floor);
    shared.stack_limit.set(stack.limit);
}
