//! What native code calls. `abi` describes each function.

use super::{Fallback, count_a_step, fallback};
use crate::abi::{self, Cause, Register};
use crate::common::funge98::{Stop, numbers};
use crate::common::vector::Vector;
use crate::{input, shared};

fn with<T>(work: impl FnOnce(&mut Fallback) -> T) -> T {
    // SAFETY: native code is running, so nothing else uses it.
    work(unsafe { fallback() })
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_get(x: i64, y: i64) -> i64 {
    let value = with(|this| this.machine.space.get(Vector::new(x, y)));
    shared::get().fetched.set(value);
    value
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_put_outside(x: i64, y: i64, value: i64) {
    with(|this| this.machine.put(Vector::new(x, y), value).unwrap_or_else(|stop| this.finish(stop)));
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_has_byte() -> i64 {
    input::peek().is_some().into()
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_has_number() -> i64 {
    with(|this| numbers::skip_to_a_digit(&mut this.world, 10) == Ok(true)).into()
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_read_number() -> i64 {
    with(|this| numbers::read_number(&mut this.world, 10, this.machine.globals.settings)).ok().flatten().unwrap_or(0)
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_grow_stack(level: i64) {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.reserve(level as usize, 1, memory)
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_add_stack() {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.add_spare(memory)
    });
}

fn change_stacks(change: impl FnOnce(&mut Fallback) -> Result<(), Stop>) {
    with(|this| {
        this.collect();
        change(this).unwrap_or_else(|stop| this.finish(stop));
        this.publish();
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_call(instruction: u64, x: i64, y: i64, direction: usize, may: u64) -> u64 {
    with(|this| this.call(instruction as u8, Vector::new(x, y), Vector::CARDINAL[direction % 4], may))
}

impl Fallback {
    /// As a function of its own, it is known to have the only reference, and keeps more in registers.
    #[inline(never)]
    fn call(&mut self, instruction: u8, at: Vector, delta: Vector, may: u64) -> u64 {
        self.collect();
        let pointer = self.machine.pointer_mut();
        (pointer.at, pointer.delta, pointer.quoted) = (at, delta, false);
        let (registers, writes) = (pointer.registers(), self.machine.space.writes);
        self.machine.space.cells.has_changed_code = false;
        count_a_step();
        let result = self.machine.step_here(instruction, &mut self.world);
        self.or_finish(result);
        if self.machine.is_repeating() {
            self.finish_repeats();
        }

        let (space, now) = (&self.machine.space, self.machine.pointer().registers());
        let is_kept =
            |register: &Register| now[*register as usize] == registers[*register as usize] || may & register.bit() != 0;
        let state = if !self.machine.has_one_pointer() {
            Err(Cause::Threads)
        } else if space.cells.has_changed_code {
            Err(Cause::CodeChanged)
        } else if !Register::ALL.iter().all(is_kept) || space.writes != writes && may & abi::MAY_WRITE_CELLS == 0 {
            Err(Cause::Binding)
        } else {
            self.state()
        };
        self.publish();
        // The graph may have no block for the state.
        self.after_a_call = state.err().unwrap_or(Cause::UnknownCode);
        state.map_or(abi::NOWHERE, u64::from)
    }

    #[inline(never)]
    fn finish_repeats(&mut self) {
        while self.machine.is_repeating() {
            count_a_step();
            let result = self.machine.step(&mut self.world);
            self.or_finish(result);
        }
    }
}
