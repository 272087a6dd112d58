//! The ways in which a program ends.

use crate::stats::STATS;
use crate::text::Decimal;
use crate::{input, messages, output, sys};

#[inline(never)]
pub fn say(parts: &[&[u8]]) {
    output::end_open_line();
    for part in parts {
        // There is nowhere left to report this failure.
        _ = sys::write_all(sys::STDERR, part);
    }
}

/// Says some words before each number, and then `end`.
#[inline(never)]
pub fn say_numbers(parts: &[(&str, i64)], end: &str) {
    for &(words, number) in parts {
        say(&[words.as_bytes(), Decimal::new(number).bytes()]);
    }
    say(&[end.as_bytes()]);
}

/// Ends the program without flushing.
#[cold]
pub fn exit(status: core::ffi::c_int) -> ! {
    STATS.report();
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
    let [stopped, limit_of, reached] = messages::LIMIT_REACHED.map(str::as_bytes);
    say(&[stopped, what, limit_of, Decimal::new(limit as i64).bytes(), reached, b"\n"]);
    exit(0)
}

/// A run-time error, after the output so far.
#[cold]
pub fn fail(cause: &[&[u8]]) -> ! {
    wind_down();
    abort(cause)
}

#[cold]
pub fn out_of_memory() -> ! {
    abort(&[messages::OUT_OF_MEMORY_ERROR.as_bytes()])
}

/// A run-time error where output cannot be flushed.
#[cold]
pub fn abort(cause: &[&[u8]]) -> ! {
    say(&[b"error: "]);
    say(cause);
    say(&[b"\n"]);
    exit(1)
}
