//! The functions that native code calls for a part of an instruction: a cell, input, or room on a stack. `abi`
//! describes each of them.

use super::crossing::{collect, publish};
use super::{Fallback, with};
use crate::abi::CacheName;
use crate::common::vector::Vector;
use crate::machine::{BLANK, Cells, Stop, numbers};
use crate::outside::caches;
use crate::{input, shared};

#[unsafe(no_mangle)]
extern "C" fn befc_get(x: i64, y: i64, cache: CacheName) -> i64 {
    let at = Vector::new(x, y);
    let value = with(|this| this.machine.space.cells.in_source(at).unwrap_or_else(|| this.serve(at, None, cache)));
    shared::get().fetched.set(value);
    value
}

/// Native code has left already if the cell lies on a wrap that is watched.
#[unsafe(no_mangle)]
extern "C" fn befc_put_outside(x: i64, y: i64, value: i64, cache: CacheName) {
    with(|this| this.serve(Vector::new(x, y), Some(value ^ BLANK), cache));
}

#[unsafe(no_mangle)]
extern "C" fn befc_has_byte() -> i64 {
    input::peek_character().is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn befc_has_number() -> i64 {
    with(|this| numbers::skip_to_a_digit(&mut this.world, 10) == Ok(true)).into()
}

#[unsafe(no_mangle)]
extern "C" fn befc_read_number() -> i64 {
    with(|this| numbers::read_number(&mut this.world, 10, this.machine.globals.settings)).ok().flatten().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn befc_grow_stack(level: usize, count: usize) {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.reserve(level, count, memory)
    });
}

#[unsafe(no_mangle)]
extern "C" fn befc_add_stack() {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.add(0, memory)
    });
}

#[unsafe(no_mangle)]
extern "C" fn befc_copy_short_stack(count: usize) {
    with(|this| {
        collect(&mut this.context());
        let top_first = this.machine.pointer().stacks.values().iter().rev().chain(core::iter::repeat(&0));
        shared::get().handoff[..count].iter().rev().zip(top_first).for_each(|(slot, &value)| slot.set(value));
    });
}

fn change_stacks(change: impl FnOnce(&mut Fallback) -> Result<(), Stop>) {
    with(|this| {
        collect(&mut this.context());
        change(this).unwrap_or_else(|stop| this.finish(stop));
        publish(&mut this.context());
    });
}

impl Fallback {
    #[inline(always)]
    fn serve(&mut self, at: Vector, stored: Option<i64>, cache: CacheName) -> i64 {
        let (space, memory) = (&mut self.machine.space, &mut self.machine.globals.memory);
        let served = space.change_store(memory, |store, limit| caches::serve(store, at, stored, cache, limit));
        served.unwrap_or_else(|stop| self.finish(stop)) ^ BLANK
    }
}
