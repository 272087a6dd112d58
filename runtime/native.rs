//! Crossing between the fallback and native code.

use crate::abi::{self, Entry, Shared};
use crate::finish::{self, STATS};
use crate::stack::{self, Stack};
use crate::zones::Zones;
use crate::{field, image, shared};

unsafe extern "C" {
    fn befc_native();
}

/// Runs the program from its start until it needs the fallback. Returns the state and stack there.
pub fn start(zones: &mut Zones) -> (u32, Stack) {
    call(abi::GATE_START, zones)
}

/// The first of the entries at a state.
pub fn first_entry(state: u32) -> Option<u32> {
    let entries = image::entries();
    let first = entries.partition_point(|entry| entry.state < state);
    (entries.get(first)?.state == state).then_some(first as u32)
}

/// Runs native code, if an entry at the state of entry `first` has all that it assumes.
#[inline(never)]
pub fn resume(first: u32, mut stack: Stack, zones: &mut Zones) -> Option<(u32, Stack)> {
    let entries = &image::entries()[first as usize..];
    let mut candidates = entries.iter().take_while(|entry| entry.state == entries[0].state);
    let chosen = candidates.position(|entry| zones.revalidate(entry.zone) && facts_hold(entry, stack))?;

    for slot in shared::get().handoff[..entries[chosen].held as usize].iter().rev() {
        slot.set(stack.pop());
    }
    stack.give_to_native();
    STATS.leave_fallback();
    Some(call(abi::GATE_START + 1 + first as usize + chosen, zones))
}

fn facts_hold(entry: &Entry, stack: Stack) -> bool {
    image::facts()[entry.first_fact as usize..][..entry.fact_count as usize].iter().all(|fact| {
        let value = if fact.depth == abi::NO_DEPTH {
            field::get_anywhere(fact.x, fact.y)
        } else {
            stack.peek(fact.depth as usize)
        };
        (fact.low..=fact.high).contains(&value)
    })
}

fn call(mut gate: usize, zones: &mut Zones) -> (u32, Stack) {
    type Part = unsafe extern "C" fn(*const Shared, u64) -> u64;
    let shared = shared::get();
    let exit = loop {
        let abi::Gate { offset, row } = image::gates()[gate];
        let code = (befc_native as *const u8).wrapping_add(offset as usize);
        // SAFETY: a gate's offset is that of such a function. Memory is set up, and the gate is the
        // start, an entry whose assumptions hold, or the one that native code asked for.
        match unsafe { core::mem::transmute::<*const u8, Part>(code)(shared, row.into()) } {
            abi::EXIT_END => finish::end(),
            abi::EXIT_STACK_FULL => stack::overflow(),
            next @ abi::EXIT_TO_GATE.. => gate = (next - abi::EXIT_TO_GATE) as usize,
            index => break &image::exits()[index as usize],
        }
    };
    STATS.enter_fallback();

    let mut stack = Stack::take_from_native();
    stack.check_room();
    (0..exit.popped).for_each(|_| _ = stack.pop());
    shared.handoff[..exit.pushed as usize].iter().for_each(|value| stack.push(value.get()));
    // Its cells may have been restored, or written for the first time.
    zones.revalidate(exit.zone);
    (exit.state, stack)
}
