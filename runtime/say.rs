//! Messages on standard error.

use crate::messages;
use crate::os::{self, File, Stream};
use crate::text::Decimal;
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Whether the output, or the echo of Ctrl-C, stops in the middle of the terminal's line.
pub static IS_LINE_OPEN: AtomicBool = AtomicBool::new(false);

/// Writes a message. If a terminal shows the output too, the message starts on a line of its own.
#[inline(never)]
pub fn parts(parts: &[&[u8]]) {
    let must_end_line = IS_LINE_OPEN.swap(false, SeqCst) && File::of(Stream::Error).is_terminal();
    for part in must_end_line.then_some(&b"\n"[..]).iter().chain(parts) {
        // There is nowhere left to report this failure.
        _ = File::of(Stream::Error).write_all(part);
    }
}

/// Writes each text with its number after it, and then `end`.
#[inline(never)]
pub fn numbers(numbers: &[(&str, i64)], end: &str) {
    for &(words, number) in numbers {
        parts(&[words.as_bytes(), Decimal::new(number).bytes()]);
    }
    parts(&[end.as_bytes()]);
}

/// Ends the process when memory is refused at start-up, before there is any output to flush.
#[cold]
pub fn cannot_start() -> ! {
    parts(&[b"error: ", messages::OUT_OF_MEMORY_ERROR.as_bytes(), b"\n"]);
    os::exit(1)
}
