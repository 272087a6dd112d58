//! Buffered input. Native code takes bytes itself while `input_next` is short of `input_end`.

use crate::global::Global;
use crate::os::{File, Stream};
use crate::shared;
use crate::unread::{FILLED, STUCK_AT};
use crate::{abi, image, messages, output, say};
use core::cell::Cell;

const CAPACITY: usize = 1 << 16;

static BUFFER: Global<[Cell<u8>; CAPACITY]> = Global([const { Cell::new(0) }; CAPACITY]);
static HAS_ENDED: Global<Cell<bool>> = Global(Cell::new(false));
static SEEN_LINE_END: Global<Cell<bool>> = Global(Cell::new(false));

#[cold]
fn refill() {
    STUCK_AT.set(core::ptr::null());
    output::flush();
    let len = match File::of(Stream::Input).read_some(&BUFFER.0) {
        Ok(len) => len,
        Err(error) => output::fail(&[b"cannot read the input: ", error.text()]),
    };
    HAS_ENDED.set(len == 0);
    let bytes = &BUFFER[..len];

    // Stopping the inline reads at the first CRLF lets `peek_character` warn about it.
    let mut inline = len;
    if !SEEN_LINE_END.get()
        && let Some(line_feed) = bytes.iter().position(|byte| byte.get() == b'\n')
    {
        SEEN_LINE_END.set(true);
        if line_feed > 0 && bytes[line_feed - 1].get() == b'\r' && !image::has_rule(abi::QUIET) {
            inline = line_feed - 1;
        }
    }
    let start = bytes.as_ptr().cast::<u8>();
    FILLED.set(start.wrapping_add(len));
    shared::get().input_next.set(start);
    shared::get().input_end.set(start.wrapping_add(inline));
}

#[inline]
pub fn peek() -> Option<u8> {
    let next = &shared::get().input_next;
    if next.get() == FILLED.get() && !HAS_ENDED.get() {
        refill();
    }
    // SAFETY: unless the input has ended, `next` is now short of `FILLED`.
    (!HAS_ENDED.get()).then(|| unsafe { *next.get() })
}

/// Lets inline reads take the byte that `peek` saw. Returns whether it is the CR that they had stopped at.
#[inline]
fn lift_the_stop() -> bool {
    let shared = shared::get();
    let at_stop = shared.input_next.get() == shared.input_end.get();
    if at_stop {
        shared.input_end.set(FILLED.get());
    }
    at_stop
}

#[inline]
fn advance() {
    shared::get().input_next.update(|next| next.wrapping_add(1));
}

/// Takes the byte that `peek` saw.
#[inline]
pub fn consume() {
    lift_the_stop();
    advance();
}

/// Like `peek`, for a `~` that is about to take the byte. Native code may then take it without a test.
#[inline]
pub fn peek_character() -> Option<u8> {
    let byte = peek()?;
    if lift_the_stop() {
        output::flush_a_terminal();
        say::parts(&[messages::CRLF_WARNING.as_bytes()]);
    }
    Some(byte)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn befc_read_byte() -> i64 {
    // Many programs go on reading after the end, and this test lets them skip the rest of the call.
    if HAS_ENDED.get() {
        return -1;
    }
    let Some(byte) = peek_character() else { return -1 };
    advance();
    byte.into()
}
