//! The ways in which a program ends, and the `BEFC_STATS` report.

use crate::shared::{self, Global};
use crate::text::Decimal;
use crate::{input, output, sys};
use core::cell::Cell;

pub struct Stats {
    entries: Cell<i64>,
    steps: Cell<i64>,
    /// While the fallback runs, the step counter as it found it.
    entered_with: Cell<Option<i64>>,
}

pub static STATS: Global<Stats> =
    Global(Stats { entries: Cell::new(0), steps: Cell::new(0), entered_with: Cell::new(None) });

impl Stats {
    pub fn enter_fallback(&self) {
        self.entries.set(self.entries.get() + 1);
        self.entered_with.set(Some(shared::get().steps.get()));
    }

    pub fn leave_fallback(&self) {
        if let Some(before) = self.entered_with.take() {
            self.steps.set(self.steps.get() + (before - shared::get().steps.get()));
        }
    }
}

#[inline(never)]
pub fn say(parts: &[&[u8]]) {
    for part in parts {
        // There is nowhere left to report this failure.
        _ = sys::write_all(sys::STDERR, part);
    }
}

/// Ends the program without flushing.
#[cold]
pub fn exit(status: core::ffi::c_int) -> ! {
    if !matches!(sys::variable(c"BEFC_STATS"), None | Some(b"" | b"0")) {
        STATS.leave_fallback();
        let [entries, steps] = [&STATS.entries, &STATS.steps].map(|count| Decimal::new(count.get()));
        say(&[b"fallback: ", entries.bytes(), b" entries, ", steps.bytes(), b" steps\n"]);
    }
    input::give_back();
    sys::_exit(status)
}

#[inline(never)]
fn wind_down() {
    output::flush();
    input::warn_if_stuck();
}

#[cold]
pub fn end() -> ! {
    wind_down();
    exit(0)
}

#[cold]
pub fn limit_reached(what: &[u8], limit: u64) -> ! {
    wind_down();
    say(&[b"stopped: the ", what, b" limit of ", Decimal::new(limit as i64).bytes(), b" was reached\n"]);
    exit(0)
}

/// A run-time error, after the output so far.
#[cold]
pub fn fail(cause: &[&[u8]]) -> ! {
    wind_down();
    abort(cause)
}

/// A run-time error where output cannot be flushed.
#[cold]
pub fn abort(cause: &[&[u8]]) -> ! {
    say(&[b"error: "]);
    say(cause);
    say(&[b"\n"]);
    exit(1)
}
