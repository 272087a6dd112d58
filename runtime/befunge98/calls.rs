//! The functions that native code calls. `abi` describes each of them.

use super::cells::Arrays;
use super::crossing::{collect, publish, publish_letters, publish_top};
use super::{Context, Fallback, count_a_step, fallback, strings};
use crate::abi::{self, Cause, Exit, Register};
use crate::common::vector::Vector;
use crate::machine::fingerprints::Fingerprint;
use crate::machine::{Outcome, Space, Stop, numbers};
use crate::{input, shared};

#[inline(always)]
fn with<T>(work: impl FnOnce(&mut Fallback) -> T) -> T {
    // SAFETY: native code is running, so nothing else uses the fallback.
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
extern "C" fn befc_grow_stack(level: usize, count: usize) {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.reserve(level, count, memory)
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_add_stack() {
    change_stacks(|this| {
        let (stacks, memory) = this.machine.stacks();
        stacks.add(0, memory)
    });
}

fn change_stacks(change: impl FnOnce(&mut Fallback) -> Result<(), Stop>) {
    with(|this| {
        collect(&mut this.context());
        change(this).unwrap_or_else(|stop| this.finish(stop));
        publish(&mut this.context());
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_call(instruction: u8, state: u32, may: u64) -> u64 {
    match instruction {
        b'(' | b')' if may >= abi::NAMES_A_FINGERPRINT => with(|this| this.call_to_bind(instruction, state, may)),
        b'C' => call_if_strn::<b'C'>(state, may),
        b'G' => call_if_strn::<b'G'>(state, may),
        b'N' => call_if_strn::<b'N'>(state, may),
        b'P' => call_if_strn::<b'P'>(state, may),
        b'S' => call_if_strn::<b'S'>(state, may),
        b'V' => call_if_strn::<b'V'>(state, may),
        _ => with(|this| this.call(instruction, state, may)),
    }
}

/// Each letter has its own copy of this function. Under any other binding than STRN's, it goes on to `call`.
#[inline(never)]
fn call_if_strn<const LETTER: u8>(state: u32, may: u64) -> u64 {
    if with(
        #[inline(always)]
        |this| strings::run_directly(this, LETTER, may),
    ) {
        return Exit::at(state).encode();
    }
    with(|this| this.call(LETTER, state, may))
}

/// Takes the stack from native code and counts the step. Returns the count of writes so far, for [`check_writes`].
#[inline(always)]
fn begin_call(cx: &mut Context) -> u64 {
    collect(cx);
    count_a_step();
    cx.space.cells.has_changed_code = false;
    cx.space.writes
}

#[inline(always)]
fn check_writes(space: &Space<Arrays>, before: u64, may: u64) -> Result<(), Cause> {
    if space.cells.has_changed_code {
        Err(Cause::CodeChanged)
    } else if space.writes != before && may & abi::MAY_WRITE_CELLS == 0 {
        Err(Cause::Binding)
    } else {
        Ok(())
    }
}

impl Fallback {
    /// Runs a letter that uses only values and cells, so the machine's pointer need not be moved to its cell first.
    #[inline(always)]
    fn call_in_place(&mut self, fingerprint: Fingerprint, letter: u8, state: u32, may: u64) -> u64 {
        let mut cx = self.context();
        let writes = begin_call(&mut cx);
        let outcome = fingerprint.run(&mut cx, letter);
        let verdict = check_writes(cx.space, writes, may);
        if outcome.is_err() || verdict.is_err() {
            return self.end_in_place(state, outcome, verdict);
        }
        publish_top(&mut cx);
        Exit::at(state).encode()
    }

    /// Runs a `(` or `)` whose fingerprint native code has named. The pointer and the stack stay with native code.
    #[inline(never)]
    fn call_to_bind(&mut self, instruction: u8, state: u32, may: u64) -> u64 {
        count_a_step();
        let (fingerprint, mut cx) = (Fingerprint::named_in(may), self.context());
        let (bindings, memory) = (&mut cx.pointer.bindings, &mut cx.globals.memory);
        if instruction == b')' {
            bindings.unload(fingerprint, memory);
        } else if let Err(stop) = bindings.load(fingerprint, memory) {
            self.finish(stop);
        }
        publish_letters(&mut cx);
        Exit::at(state).encode()
    }

    /// The slow end of a call that did not move the pointer, but reflected, failed or did more than `may` allows.
    #[cold]
    fn end_in_place(&mut self, state: u32, outcome: Outcome, verdict: Result<(), Cause>) -> u64 {
        self.move_to(state);
        let result = self.machine.end_step(outcome);
        self.or_finish(result);
        self.end_call(state, verdict)
    }

    #[inline(never)]
    fn call(&mut self, instruction: u8, state: u32, may: u64) -> u64 {
        let letters = &self.machine.pointer().bindings.letters;
        match instruction.is_ascii_uppercase().then(|| letters.get(instruction)).flatten() {
            Some(fingerprint) if !fingerprint.steers() && may & abi::MAY_JUMP == 0 => {
                self.call_in_place(fingerprint, instruction, state, may)
            }
            _ => self.call_on_its_cell(instruction, state, may),
        }
    }

    #[inline(never)]
    fn call_on_its_cell(&mut self, instruction: u8, state: u32, may: u64) -> u64 {
        let writes = begin_call(&mut self.context());
        self.move_to(state);
        let before = self.machine.pointer().registers();
        let outcome = self.context().run_rare(instruction);
        let result = self.machine.end_step(outcome);
        self.or_finish(result);
        if self.machine.is_repeating() {
            self.finish_repeats();
        }

        let now = self.machine.pointer().registers();
        let is_kept =
            |register: &Register| now[*register as usize] == before[*register as usize] || may & register.bit() != 0;
        let verdict = if !self.machine.has_one_pointer() {
            Err(Cause::Threads)
        } else if !Register::ALL.iter().all(is_kept) {
            Err(Cause::Binding)
        } else {
            check_writes(&self.machine.space, writes, may)
                .map_err(|cause| if instruction == b'i' { Cause::Loaded } else { cause })
        };
        if verdict.is_ok() && may & abi::MAY_JUMP != 0 {
            let outcome = self.context().push_pointer();
            let result = self.machine.end_step(outcome);
            self.or_finish(result);
            publish(&mut self.context());
            return Exit::at(abi::IN_A_JUMP).encode();
        }
        self.end_call(state, verdict)
    }

    #[inline(never)]
    fn end_call(&mut self, from: u32, verdict: Result<(), Cause>) -> u64 {
        publish(&mut self.context());
        match verdict.and_then(|()| self.state()) {
            Ok(state) => Exit::at(state).encode(),
            Err(cause) => {
                self.cause_after_a_call = cause;
                Exit { state: from, ..Exit::of(Cause::AfterACall) }.encode()
            }
        }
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
