//! What native code calls. `abi` describes each function.

use super::{Fallback, fallback};
use crate::abi::{self, Cause};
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
extern "C" fn befc_call(state: u64, may: u64) -> u64 {
    with(|this| match this.call(state as u32, may) {
        Ok(state) => {
            // If the graph has no block for that state.
            this.after_a_call = Cause::UnknownCode;
            this.publish();
            state.into()
        }
        Err(cause) => {
            this.after_a_call = cause;
            abi::NOWHERE
        }
    })
}

impl Fallback {
    #[inline(always)]
    fn call(&mut self, state: u32, may: u64) -> Result<u32, Cause> {
        self.collect();
        self.move_to(state);
        let pointer = self.machine.pointer_mut();
        pointer.at = pointer.at - pointer.delta;
        let (registers, writes) = (pointer.registers(), self.machine.space.writes);
        self.machine.space.cells.has_changed_code = false;
        loop {
            self.step();
            if !self.machine.is_repeating() {
                break;
            }
        }

        let (space, now) = (&self.machine.space, self.machine.pointer().registers());
        let mut changes = if space.writes == writes { 0 } else { abi::MAY_WRITE_CELLS };
        for register in abi::Register::ALL {
            changes |= if now[register as usize] == registers[register as usize] { 0 } else { register.bit() };
        }
        if !self.machine.has_one_pointer() {
            Err(Cause::Threads)
        } else if space.cells.has_changed_code {
            Err(Cause::CodeChanged)
        } else if changes & !may != 0 {
            Err(Cause::Binding)
        } else {
            self.state()
        }
    }
}
