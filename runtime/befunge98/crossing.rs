//! Handing the one pointer to native code, and taking it back.

use super::cells::{Torus, is_clear};
use super::stack::RawStack;
use super::{Context, Fallback, Machine, fallback};
use crate::abi::{self, Cause, Exit, Fact, Port, Register, StackState};
use crate::common::vector::Vector;
use crate::machine::fingerprints::Effect;
use crate::machine::{Outcome, Stack, Workspace};
use crate::native::{self, Backoff};
use crate::outside::{caches, plans};
use crate::stats::STATS;
use crate::{image, shared};

/// The most steps that the fallback takes before it looks for an entry. A round trip costs about 30 steps.
const MAX_PATIENCE: i64 = 1000;
/// A fallback that has looked for an entry more often than this since an exit is in a loop that the version lacks.
const FREE_LOOKS: u64 = 16;

pub fn start() {
    // SAFETY: the reference is not used once native code runs.
    let this = unsafe { fallback() };
    let (stacks, memory) = this.machine.stacks();
    let result = stacks.reserve(0, abi::LEAST_STACK, memory);
    this.or_finish(result);
    let result = this.machine.space.change_store(&mut this.machine.globals.memory, |store, _| plans::lay_all(store));
    this.or_finish(result);
    this.machine.space.cells.native.borrow_mut().set_up(&|_| true);
    this.reset_backoffs();
    enter(image::version().start, 0, None);
}

/// Runs native code, if it has an entry at this state that may be taken.
pub fn try_native(state: u32) {
    // SAFETY: the reference is not used once native code runs.
    let this = unsafe { fallback() };
    let first = native::first_entry(state);
    this.looks += 1;
    if first.is_none() && this.looks <= FREE_LOOKS {
        return;
    }
    let (space, pointer) = (&this.machine.space, this.machine.pointer());
    let values = pointer.stacks.values();
    let value_of = |fact: &Fact| match fact.depth {
        abi::OF_A_CELL => space.get(Vector::new(fact.x, fact.y)),
        abi::OF_A_REGISTER => pointer.registers()[fact.x as usize],
        abi::OF_THE_DEPTH => values.len() as i64,
        depth => values.iter().nth_back(depth as usize).copied().unwrap_or(0),
    };
    let (mut native, is_clear) = (space.cells.native.borrow_mut(), |line| is_clear(space, line));
    let entry = first.and_then(|first| native.admit(first, &mut this.backoffs[first as usize], &is_clear, value_of));
    if first.is_none() {
        native.pass_by();
    }
    let has_given_up = native.has_given_up();
    if has_given_up {
        native.turn_to_general_version(&is_clear);
    }
    drop(native);
    match entry {
        Some(entry) => enter(entry.port, entry.held as usize, first),
        None if has_given_up => this.reset_backoffs(),
        None => {}
    }
}

fn enter(port: Port, held: usize, entry: Option<u32>) {
    // SAFETY: the reference is not used once native code runs.
    let this = unsafe { fallback() };
    for slot in shared::get().handoff[..held].iter().rev() {
        slot.set(this.machine.pointer_mut().stacks.top().pop());
    }
    publish(&mut this.context());
    (this.is_forked, this.machine.space.cells.has_changed_code) = (this.machine.pointer().stacks.is_charged(0), false);
    // SAFETY: the callers have the start or an admitted entry, whose values are now handed off.
    let exit = unsafe { native::call(port) };

    // SAFETY: native code has returned.
    let this = unsafe { fallback() };
    let (cause, mut unused) = (this.take_over(exit), Backoff::NONE);
    this.looks = 0;
    // A loop that makes an excursion on each lap is faster in the fallback.
    this.excursions = if cause.is_an_excursion() { this.excursions + 1 } else { 0 };
    this.patience = (this.excursions / 16).min(MAX_PATIENCE);
    let (space, backoff) = (&this.machine.space, entry.map_or(&mut unused, |entry| &mut this.backoffs[entry as usize]));
    space.cells.native.borrow_mut().review(cause, backoff, &|line| is_clear(space, line));
}

/// Copies what native code needs of the pointer to the shared memory.
#[inline(always)]
pub fn publish(cx: &mut Context) {
    caches::void_if_moved(&cx.space.store);
    shared::get().random.set(cx.globals.random);
    publish_letters(cx);
    publish_stacks(cx);
}

#[inline(always)]
pub fn publish_letters(cx: &mut Context) {
    let (registers, words) = (&shared::get().registers, cx.pointer.bindings.letters.0);
    Register::LETTERS.into_iter().zip(words).for_each(|(register, word)| registers[register as usize].set(word));
}

/// Copies the part that `{`, `}` and `u` may change.
#[inline(always)]
pub fn publish_stacks(cx: &mut Context) {
    let (shared, offset, stacks) = (shared::get(), cx.pointer.offset, &mut cx.pointer.stacks);
    let changed =
        [(Register::OffsetX, offset.x), (Register::OffsetY, offset.y), (Register::Level, stacks.level as i64)];
    changed.into_iter().for_each(|(register, value)| shared.registers[register as usize].set(value));
    shared.stack_count.set(stacks.all.len() as i64);
    shared.stacks.set(stacks.all.as_mut_ptr().cast());
    let StackState { top, floor, limit } = stacks.top().0;
    shared.stack_top.set(top);
    shared.stack_floor.set(floor);
    shared.stack_limit.set(limit);
}

/// Runs a letter on the top stack where native code has it, which saves `collect` and `publish`.
#[inline(always)]
pub fn on_the_shared_stack(
    this: &mut Fallback,
    effect: Effect,
    letter: impl FnOnce(&mut Workspace<RawStack, Torus>) -> Outcome,
) -> Outcome {
    if effect == Effect::Draws {
        this.machine.globals.random = shared::get().random.get();
    }
    let outcome = letter(&mut shared_workspace(this));
    if effect == Effect::Draws {
        shared::get().random.set(this.machine.globals.random);
    }
    caches::void_if_moved(&this.machine.space.store);
    outcome
}

#[inline(always)]
pub fn shared_workspace(this: &mut Fallback) -> Workspace<'_, RawStack, Torus> {
    let Machine { space, globals, .. } = &mut this.machine;
    let register = |register: Register| shared::get().registers[register as usize].get();
    let offset = Vector::new(register(Register::OffsetX), register(Register::OffsetY));
    let is_charged = this.is_forked | (register(Register::Level) > 0);
    // SAFETY: `Shared` starts with the three pointers of a `StackState`, and nothing else uses them during the letter.
    let stack = unsafe { &mut *shared::address().cast::<RawStack>() };
    Workspace { stack, is_charged, offset, space, globals, world: &mut this.world }
}

/// The reverse of [`publish`]: copies back what native code can have changed.
#[inline(always)]
pub fn collect(cx: &mut Context) {
    let shared = shared::get();
    let register = |register: Register| shared.registers[register as usize].get();
    cx.globals.random = shared.random.get();
    cx.pointer.offset = Vector::new(register(Register::OffsetX), register(Register::OffsetY));
    cx.pointer.stacks.level = register(Register::Level) as usize;
    cx.pointer.stacks.top().0.top = shared.stack_top.get();
}

impl Fallback {
    fn reset_backoffs(&mut self) {
        self.backoffs = alloc::vec![Backoff::NONE; image::entries().len()];
    }

    pub(super) fn move_to(&mut self, state: u32) {
        let ((_, direction, quoted), (x, y)) = (abi::split_state(state), self.machine.space.cells.field.before(state));
        let pointer = self.machine.pointer_mut();
        pointer.at = Vector::new(x.into(), y.into());
        (pointer.delta, pointer.quoted) = (Vector::CARDINAL[direction as usize], quoted);
    }

    /// Moves the machine's pointer to where native code exited, and returns the cause.
    fn take_over(&mut self, exit: Exit) -> Cause {
        let field = self.machine.space.cells.field;
        if exit.cause == Cause::AfterACall {
            let (x, y) = field.before(exit.state);
            STATS.enter_fallback(self.cause_after_a_call, || y * field.width + x);
            return self.cause_after_a_call;
        }
        collect(&mut self.context());
        let (stacks, memory) = self.machine.stacks();
        (0..exit.popped).for_each(|_| _ = stacks.top().pop());
        let mut pushed = shared::get().handoff[..exit.pushed].iter();
        let result = pushed.try_for_each(|value| stacks.push_on(stacks.level, value.get(), memory));
        self.or_finish(result);

        let mut cause = exit.cause;
        if exit.state == abi::IN_A_JUMP {
            self.context().pop_pointer();
            // A SUBR call to column 0 rests at column -1, outside the source, but its next step is inside.
            let ahead = self.machine.pointer().ahead();
            let is_astray = |&why: &Cause| why == Cause::Flying || field.index(ahead.x, ahead.y).is_none();
            cause = self.state().err().filter(is_astray).unwrap_or(cause);
        } else {
            self.move_to(exit.state);
        }
        let (at, next) = (self.machine.pointer().at, || self.machine.upcoming().map(|(cell, _)| cell));
        let nearest =
            Vector::new(at.x.clamp(0, i64::from(field.width) - 1), at.y.clamp(0, i64::from(field.height) - 1));
        STATS.enter_fallback(cause, || {
            next().into_iter().chain([nearest]).find_map(|cell| field.index(cell.x, cell.y)).unwrap_or(0)
        });
        cause
    }
}
