//! The `BEFC_STATS` report: how much of the run the fallback took, what sent it there, and the slow calls.

use crate::abi::{self, Cause};
use crate::global::Global;
use crate::shared;
use crate::{image, messages, os, say, unread};
use core::cell::Cell;

/// How many places of exit are counted at a time. A new place replaces the rarest.
const COUNTED: usize = 16;
const SHOWN: usize = 5;
/// Fewer steps than this in the fallback are not worth advice.
const MANY_STEPS: i64 = 50_000;

#[derive(Clone, Copy)]
struct Culprit {
    cell: u32,
    cause: Cause,
    count: i64,
}

pub struct Stats {
    is_wanted: Cell<bool>,
    exits: Cell<i64>,
    steps: Cell<i64>,
    /// How many of the fallback's steps followed a wrong guess.
    steps_after_guesses: Cell<i64>,
    can_be_trained: Cell<bool>,
    /// While the fallback runs: the step counter when it was entered, and the cause.
    entered_with: Cell<Option<(i64, Cause)>>,
    culprits: [Cell<Culprit>; COUNTED],
}

/// For each instruction of Befunge-98, how often native code has made a slow call for it.
static SLOW_CALLS: Global<[Cell<i64>; 128]> = Global([const { Cell::new(0) }; 128]);

pub static STATS: Global<Stats> = Global(Stats {
    is_wanted: Cell::new(false),
    exits: Cell::new(0),
    steps: Cell::new(0),
    steps_after_guesses: Cell::new(0),
    can_be_trained: Cell::new(true),
    entered_with: Cell::new(None),
    culprits: [const { Cell::new(Culprit { cell: 0, cause: Cause::End, count: 0 }) }; COUNTED],
});

impl Stats {
    pub fn open(&self) {
        self.is_wanted.set(!matches!(os::variable(c"BEFC_STATS"), None | Some(b"" | b"0")));
    }

    #[inline]
    pub fn enter_fallback(&self, cause: Cause, cell: impl FnOnce() -> u32) {
        if self.is_wanted.get() {
            self.exits.set(self.exits.get() + 1);
            self.entered_with.set(Some((shared::get().steps.get(), cause)));
            self.blame(cell(), cause);
        }
    }

    #[inline(always)]
    pub fn count_a_slow_call(&self, instruction: u8) {
        SLOW_CALLS[usize::from(instruction & 127)].update(|count| count + 1);
    }

    pub fn leave_fallback(&self) {
        if let Some((before, cause)) = self.entered_with.take() {
            let steps = before - shared::get().steps.get();
            self.steps.update(|sum| sum + steps);
            self.steps_after_guesses.update(|sum| sum + if is_a_wrong_guess(cause) { steps } else { 0 });
        }
    }

    /// Suppresses the advice to train, which would not help: a warm-up stops at a file or a command, and code outside
    /// the source is never compiled.
    pub fn rule_out_training(&self) {
        self.can_be_trained.set(false);
    }

    #[cold]
    fn blame(&self, cell: u32, cause: Cause) {
        let is_same = |culprit: Culprit| (culprit.cell, culprit.cause) == (cell, cause);
        let slot = self.least_by(&|culprit| if is_same(culprit) { -1 } else { culprit.count });
        slot.set(Culprit { cell, cause, count: if is_same(slot.get()) { slot.get().count + 1 } else { 1 } });
    }

    #[inline(never)]
    fn least_by(&self, key: &dyn Fn(Culprit) -> i64) -> &Cell<Culprit> {
        self.culprits.iter().min_by_key(|slot| key(slot.get())).unwrap_or(&self.culprits[0])
    }

    #[cold]
    pub fn report(&self) {
        if !self.is_wanted.get() {
            return;
        }
        self.leave_fallback();
        say::numbers(&[("fallback: ", self.exits.get()), (" exits, ", self.steps.get())], " steps\n");
        let width = i64::from(image::program().width);
        for _ in 0..SHOWN {
            let slot = self.least_by(&|culprit| -culprit.count);
            let Culprit { cell, cause, count } = slot.replace(Culprit { count: 0, ..slot.get() });
            if count > 0 {
                say::numbers(
                    &[("  ", count), (" at (", i64::from(cell) % width), (", ", i64::from(cell) / width)],
                    explain(cause),
                );
            }
        }
        if cfg!(not(befunge93)) {
            report_slow_calls();
        }
        if image::is_at_general_version() {
            say::parts(&[b"  the guesses kept failing, so the run went on in slower, general code\n"]);
        }
        let has_guessed_badly = self.steps_after_guesses.get() >= MANY_STEPS;
        if has_guessed_badly && image::has_rule(abi::OVER_BUDGET) {
            say::parts(&[b"  some code was left out, since compiling it would have passed the budget for a source of this size\n"]);
        }
        if has_guessed_badly && self.can_be_trained.get() && !image::has_rule(abi::TRAINED) {
            say::parts(&[match unread::has_read() {
                true => b"  = help: compile with `--train FILE`, where FILE is an input like this one\n",
                false => b"  = help: compile with `--train-steps N`, so that the warm-up sees more of this run\n",
            }]);
        }
    }
}

/// Lists the instructions that took slow calls, the commonest first.
fn report_slow_calls() {
    while let Some((instruction, count)) = (0..128).zip(&SLOW_CALLS.0).max_by_key(|(_, count)| count.get())
        && count.get() > 0
    {
        say::numbers(&[("  slow calls: ", count.take())], " of `");
        say::parts(&[messages::escape(instruction, &mut [0; 4]), b"`\n"]);
    }
}

fn is_a_wrong_guess(cause: Cause) -> bool {
    use Cause::*;
    matches!(cause, UnknownCode | Stale | CodeChanged | OutOfReach | Offset | Binding)
}

fn explain(cause: Cause) -> &'static str {
    match cause {
        Cause::UnknownCode => "): the code there was not compiled\n",
        Cause::Stale => "): the code that starts there is not as it was compiled\n",
        Cause::CodeChanged if cfg!(befunge98) => "): this instruction changed compiled code\n",
        Cause::CodeChanged => "): this `p` changed compiled code\n",
        Cause::OutOfReach => "): this `p` wrote outside the area that was guessed\n",
        Cause::LostWrite => "): this `p` lost a value\n",
        Cause::ZeroDivisor => "): a division by zero\n",
        Cause::Field => "): a field of `?`, which the fallback crosses faster\n",
        // Only Befunge-98 has these causes. The `cfg!` keeps their text out of Befunge-93's runtime.
        Cause::Offset if cfg!(befunge98) => "): the storage offset was not the one that was guessed\n",
        Cause::Binding if cfg!(befunge98) => "): this letter did not have the meaning that was guessed\n",
        Cause::Stacks if cfg!(befunge98) => "): there were fewer stacks or values than this instruction takes\n",
        Cause::WrapBlocked if cfg!(befunge98) => {
            "): this `p` wrote outside the source, in the way of code that wraps\n"
        }
        Cause::Loaded if cfg!(befunge98) => "): this `i` loaded code, which is never compiled\n",
        Cause::Threads if cfg!(befunge98) => "): this `t` started a thread\n",
        Cause::Flying if cfg!(befunge98) => "): the pointer flew\n",
        Cause::OffTheSource if cfg!(befunge98) => "): the pointer left the source\n",
        // Of the remaining causes, only `StepLimit` is ever reported.
        _ => "): the step limit was near\n",
    }
}
