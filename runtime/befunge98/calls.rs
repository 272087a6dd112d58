//! The functions that native code calls to run a whole instruction. `abi` describes each of them.

use super::cells::Torus;
use super::crossing::{collect, on_the_shared_stack, publish, publish_letters, shared_workspace};
use super::stack::RawStack;
use super::{Fallback, count_a_step, with};
use crate::abi::{self, Cause, Exit, Register};
use crate::machine::fingerprints::{Caller, Effect, Fingerprint, FunctionCall, Meaning, Shortcut};
use crate::machine::{Outcome, Workspace};
use crate::shared;
use crate::stats::STATS;

type Procedure = fn(u32) -> u64;

/// The letters' code by their meanings, so that a call takes one load to find it. Most meanings have none, and unlike
/// an address, a `None` costs the executable's start nothing.
static LETTERS: [(Option<FunctionCall>, Option<Procedure>); Meaning::COUNT] = {
    let (mut letters, mut number) = ([(None, None); Meaning::COUNT], 0);
    while number < Meaning::COUNT {
        let meaning = Meaning(number as u16);
        if let Some(procedure) = meaning.fingerprint().direct_code::<Fallback>(meaning.letter()) {
            letters[number] = (meaning.function(), Some(procedure));
        }
        number += 1;
    }
    letters
};

#[unsafe(no_mangle)]
extern "C" fn befc_function(a: i64, b: i64, c: i64, d: i64, meaning: usize) -> i64 {
    let (Some(function), _) = LETTERS[meaning] else { return 0 };
    let Ok(results) = with(|this| function(&mut this.world, [a, b, c, d])) else { return 0 };
    shared::get().results.iter().zip(results).for_each(|(slot, result)| slot.set(result));
    1
}

#[unsafe(no_mangle)]
extern "C" fn befc_procedure(state: u32, meaning: usize) -> u64 {
    // SAFETY: the compiler calls this only for a meaning whose row has direct code.
    let procedure = unsafe { LETTERS.get_unchecked(meaning).1.unwrap_unchecked() };
    procedure(state)
}

impl Caller for Fallback {
    type Stack = RawStack;
    type Cells = Torus;

    #[inline(always)]
    fn call(state: u32, effect: Effect, letter: impl FnOnce(&mut Workspace<RawStack, Torus>) -> Outcome) -> u64 {
        with(
            #[inline(always)]
            |this| {
                let outcome = on_the_shared_stack(this, effect, letter);
                if outcome.is_err() || effect == Effect::Writes && this.machine.space.cells.has_changed_code {
                    return this.end_unusually(state, outcome);
                }
                Exit::at_a_cell(state)
            },
        )
    }

    #[inline(always)]
    fn attempt(
        state: u32,
        shortcut: impl FnOnce(&mut Workspace<RawStack, Torus>) -> Shortcut,
        otherwise: Procedure,
    ) -> u64 {
        // SAFETY: native code is running, so nothing else uses the fallback.
        match shortcut(&mut shared_workspace(unsafe { super::fallback() })) {
            Some(_) => Exit::at_a_cell(state),
            None => otherwise(state),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn befc_load(state: u32, fingerprint: usize) -> u64 {
    with(|this| {
        let mut cx = this.context();
        let result = cx.pointer.bindings.load(Fingerprint::ALL[fingerprint], &mut cx.globals.memory);
        publish_letters(&mut cx);
        this.or_finish(result);
    });
    Exit::at_a_cell(state)
}

#[unsafe(no_mangle)]
extern "C" fn befc_unload(state: u32, fingerprint: usize) -> u64 {
    with(|this| {
        let mut cx = this.context();
        cx.pointer.bindings.unload(Fingerprint::ALL[fingerprint], &mut cx.globals.memory);
        publish_letters(&mut cx);
    });
    Exit::at_a_cell(state)
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn befc_call(state: u32, instruction: u8, may: u64) -> u64 {
    STATS.count_a_slow_call(instruction);
    with(|this| this.call(instruction, state, may))
}

impl Fallback {
    /// Ends a call that has reflected, failed or changed code.
    #[cold]
    pub(super) fn end_unusually(&mut self, state: u32, outcome: Outcome) -> u64 {
        collect(&mut self.context());
        self.move_to(state);
        let result = self.machine.end_step(outcome);
        self.or_finish(result);
        self.end_call(state, if self.machine.space.cells.has_changed_code { Err(Cause::CodeChanged) } else { Ok(()) })
    }

    fn call(&mut self, instruction: u8, state: u32, may: u64) -> u64 {
        count_a_step();
        collect(&mut self.context());
        self.move_to(state);
        let (before, writes) = (self.machine.pointer().registers(), self.machine.space.writes);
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
        } else if self.machine.space.cells.has_changed_code {
            Err(if instruction == b'i' { Cause::Loaded } else { Cause::CodeChanged })
        } else if !Register::ALL.iter().all(is_kept)
            || self.machine.space.writes != writes && may & abi::MAY_WRITE_CELLS == 0
        {
            Err(Cause::Binding)
        } else {
            Ok(())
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
            Ok(state) => Exit::at_a_cell(state),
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
