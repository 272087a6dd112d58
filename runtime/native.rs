//! Crossing between the fallback and native code.

use crate::abi::{self, Cause, Entry, Exit, Port, Shared};
use crate::stack::{self, Stack};
use crate::stats::STATS;
use crate::zones::Zones;
use crate::{image, output, outside, shared};

unsafe extern "C" {
    fn befc_native(shared: *const Shared, region: *const u8, port: u64) -> u64;
}

/// How often an entry is passed by before it is tried again.
#[derive(Clone, Copy)]
pub struct Backoff {
    left: u8,
    next: u8,
}

impl Backoff {
    pub const NONE: Self = Self { left: 0, next: 0 };

    pub fn is_due(&mut self) -> bool {
        let is_due = self.left == 0;
        self.left = self.left.saturating_sub(1);
        is_due
    }

    pub fn lengthen(&mut self) {
        *self = Self { left: self.next, next: (2 * self.next + 1).min(63) };
    }
}

/// Runs the program from its start until it needs the fallback. Returns its exit, and the stack there.
pub fn start(zones: &mut Zones) -> (Exit, Stack) {
    shared::get().code.set(befc_native as *const u8);
    // The first block may hold values too, and `handoff` starts as the zeros that they are.
    call(image::version().start, zones)
}

/// The first of the entries at a state.
pub fn first_entry(state: u32) -> Option<u32> {
    let entries = image::entries();
    let first = entries.partition_point(|entry| entry.state < state);
    (entries.get(first)?.state == state).then_some(first as u32)
}

/// Runs native code, if an entry at the state of entry `first` has all that it assumes.
#[inline(never)]
pub fn resume(first: u32, mut stack: Stack, zones: &mut Zones) -> Option<(Exit, Stack)> {
    let entries = &image::entries()[first as usize..];
    let mut candidates = entries.iter().take_while(|entry| entry.state == entries[0].state);
    let entry = candidates.find(|entry| zones.revalidate(entry.zone) && facts_hold(entry, stack))?;

    for slot in shared::get().handoff[..entry.held as usize].iter().rev() {
        slot.set(stack.pop());
    }
    stack.give_to_native();
    STATS.leave_fallback();
    Some(call(entry.port, zones))
}

fn facts_hold(entry: &Entry, stack: Stack) -> bool {
    stack.publish();
    image::facts()[entry.first_fact as usize..][..entry.fact_count as usize].iter().all(|fact| {
        let is_of_cell = fact.depth == abi::NO_DEPTH;
        let value = if is_of_cell { outside::get_anywhere(fact.x, fact.y) } else { stack.peek(fact.depth as usize) };
        (fact.low..=fact.high).contains(&value)
    })
}

fn call(port: Port, zones: &mut Zones) -> (Exit, Stack) {
    let shared = shared::get();
    shared.jump_table.set(image::jump_table().as_ptr());
    // SAFETY: a port's offset is that of a region. Memory is set up, and the port is the start, or that of an
    // entry whose facts hold.
    let exit = Exit::decode(unsafe {
        befc_native(shared, shared.code.get().wrapping_add(port.offset as usize), port.index.into())
    });
    match exit.cause {
        Cause::End => output::end(0),
        Cause::StackFull => stack::overflow(),
        _ => STATS.enter_fallback(exit),
    }

    let mut stack = Stack::take_from_native();
    stack.check_room();
    (0..exit.popped).for_each(|_| _ = stack.pop());
    shared.handoff[..exit.pushed].iter().for_each(|value| stack.push(value.get()));
    if exit.cause == Cause::Stale {
        // Its cells may have been restored, or written for the first time.
        zones.revalidate(shared.stale_zone.get() as u32);
    }
    (exit, stack)
}
