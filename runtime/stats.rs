//! The `BEFC_STATS` report: how much of the run the fallback took, and what sent it there.

use crate::abi::{self, Cause};
use crate::global::Global;
use crate::shared;
use crate::{image, say, sys, unread};
use core::cell::Cell;

/// How many cells are counted at a time. A new one takes the place of the rarest.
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
    /// While the fallback runs, the step counter as it found it.
    entered_with: Cell<Option<i64>>,
    culprits: [Cell<Culprit>; COUNTED],
}

pub static STATS: Global<Stats> = Global(Stats {
    is_wanted: Cell::new(false),
    exits: Cell::new(0),
    steps: Cell::new(0),
    entered_with: Cell::new(None),
    culprits: [const { Cell::new(Culprit { cell: 0, cause: Cause::End, count: 0 }) }; COUNTED],
});

impl Stats {
    pub fn open(&self) {
        self.is_wanted.set(!matches!(sys::variable(c"BEFC_STATS"), None | Some(b"" | b"0")));
    }

    #[inline]
    pub fn enter_fallback(&self, cause: Cause, cell: impl FnOnce() -> u32) {
        if self.is_wanted.get() {
            self.exits.set(self.exits.get() + 1);
            self.entered_with.set(Some(shared::get().steps.get()));
            self.blame(cell(), cause);
        }
    }

    pub fn leave_fallback(&self) {
        if let Some(before) = self.entered_with.take() {
            self.steps.set(self.steps.get() + (before - shared::get().steps.get()));
        }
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
        let (width, mut is_guess) = (i64::from(image::program().width), false);
        for _ in 0..SHOWN {
            let slot = self.least_by(&|culprit| -culprit.count);
            let Culprit { cell, cause, count } = slot.replace(Culprit { count: 0, ..slot.get() });
            if count > 0 {
                say::numbers(
                    &[("  ", count), (" at (", i64::from(cell) % width), (", ", i64::from(cell) / width)],
                    explain(cause),
                );
                is_guess |= matches!(
                    cause,
                    Cause::UnknownCode
                        | Cause::Stale
                        | Cause::CodeChanged
                        | Cause::OutOfReach
                        | Cause::Offset
                        | Cause::Binding
                );
            }
        }
        if image::is_at_general_version() {
            say::parts(&[b"  the guesses kept failing, so the run went on in slower, general code\n"]);
        }
        if is_guess && self.steps.get() >= MANY_STEPS && !image::has_rule(abi::TRAINED) {
            say::parts(&[match unread::has_read() {
                true => b"  = help: compile with `--train FILE`, where FILE is an input like this one\n",
                false => b"  = help: compile with `--train-steps N`, so that the warm-up sees more of this run\n",
            }]);
        }
    }
}

fn explain(cause: Cause) -> &'static str {
    match cause {
        Cause::UnknownCode => "): the code there was not compiled\n",
        Cause::Stale => "): the code that starts there is not as it was compiled\n",
        Cause::CodeChanged => "): this `p` changed compiled code\n",
        Cause::OutOfReach => "): this `p` wrote outside the area that was guessed\n",
        Cause::LostWrite => "): this `p` lost a value\n",
        Cause::ZeroDivisor => "): a division by zero\n",
        // These are Befunge-98's, and the other runtime need not carry their text.
        Cause::Offset if cfg!(befunge98) => "): the storage offset was not the one that was guessed\n",
        Cause::Binding if cfg!(befunge98) => "): this letter did not have the meaning that was guessed\n",
        Cause::Stacks if cfg!(befunge98) => "): there were fewer stacks or values than this instruction takes\n",
        Cause::Threads if cfg!(befunge98) => "): this `t` started a thread\n",
        Cause::Flying if cfg!(befunge98) => "): the pointer flew\n",
        Cause::OffTheSource if cfg!(befunge98) => "): the pointer left the source\n",
        // The other causes never come to the fallback.
        _ => "): the step limit was near\n",
    }
}
