//! Buffered input. Native code takes bytes itself while `input_next` is short of `input_end`.

use crate::shared::{self, Global};
use crate::sys::{self, Errno};
use crate::{abi, finish, image, messages, output};
use core::cell::Cell;

const BUFFER: usize = 1 << 16;

struct Input {
    buffer: [Cell<u8>; BUFFER],
    /// The end of the bytes in the buffer.
    filled: Cell<*const u8>,
    ended: Cell<bool>,
    seen_line_end: Cell<bool>,
    /// The byte of the buffer that `&` could not get past, or null.
    stuck_at: Cell<*const u8>,
}

static INPUT: Global<Input> = Global(Input {
    buffer: [const { Cell::new(0) }; BUFFER],
    filled: Cell::new(core::ptr::null()),
    ended: Cell::new(false),
    seen_line_end: Cell::new(false),
    stuck_at: Cell::new(core::ptr::null()),
});

#[cold]
fn refill() {
    INPUT.stuck_at.set(core::ptr::null());
    output::flush();
    let len = match sys::read_some(sys::STDIN, &INPUT.buffer) {
        Ok(len) => len,
        Err(Errno::BAD_DESCRIPTOR) => 0,
        Err(error) => finish::fail(&[b"cannot read the input: ", error.text()]),
    };
    INPUT.ended.set(len == 0);
    let bytes = &INPUT.buffer[..len];

    // Stopping the inline reads at the first CRLF lets `befc_read_byte` warn about it.
    let mut inline = len;
    if !INPUT.seen_line_end.get()
        && let Some(line_feed) = bytes.iter().position(|byte| byte.get() == b'\n')
    {
        INPUT.seen_line_end.set(true);
        if line_feed > 0 && bytes[line_feed - 1].get() == b'\r' && !image::has_rule(abi::QUIET) {
            inline = line_feed - 1;
        }
    }
    let start = bytes.as_ptr().cast::<u8>();
    shared::get().input_next.set(start);
    shared::get().input_end.set(start.wrapping_add(inline));
    INPUT.filled.set(start.wrapping_add(len));
}

/// Leaves a file just past the last byte that the program took, for whoever reads it next.
pub fn give_back() {
    // Before the first read, the shared memory may not exist.
    if !INPUT.filled.get().is_null() {
        sys::seek_back(sys::STDIN, INPUT.filled.get().addr() - shared::get().input_next.get().addr());
    }
}

#[cold]
#[inline(never)]
pub fn warn_if_stuck() {
    let at = INPUT.stuck_at.replace(core::ptr::null());
    if !at.is_null() && at == shared::get().input_next.get() && !image::has_rule(abi::QUIET) {
        // SAFETY: it points into the buffer.
        messages::stuck(unsafe { *at }, finish::say);
    }
}

fn peek() -> Option<u8> {
    let next = &shared::get().input_next;
    if next.get() == INPUT.filled.get() && !INPUT.ended.get() {
        refill();
    }
    // SAFETY: until the input ends, `next` is now short of `filled`.
    (!INPUT.ended.get()).then(|| unsafe { *next.get() })
}

/// Takes the byte that `peek` saw. Returns whether it is the CR that inline reads stop at.
fn consume() -> bool {
    let shared = shared::get();
    let at_stop = shared.input_next.get() == shared.input_end.get();
    if at_stop {
        shared.input_end.set(INPUT.filled.get());
    }
    shared.input_next.set(shared.input_next.get().wrapping_add(1));
    at_stop
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn befc_read_byte() -> i64 {
    let Some(byte) = peek() else { return -1 };
    if consume() {
        output::flush_a_terminal();
        finish::say(&[messages::CRLF_WARNING.as_bytes()]);
    }
    byte.into()
}

#[inline(never)]
pub fn number() -> Option<i64> {
    while let Some(b' ' | b'\t'..=b'\r') = peek() {
        consume();
    }
    let negative = peek() == Some(b'-');
    if let Some(b'-' | b'+') = peek() {
        consume();
    }
    let mut value = None;
    while let Some(digit @ b'0'..=b'9') = peek() {
        consume();
        let digit = i64::from(digit - b'0');
        value = Some(value.unwrap_or(0i64).saturating_mul(10).saturating_add(if negative { -digit } else { digit }));
    }
    // After a lone sign, the next `&` may still get on.
    if value.is_none() && !matches!(peek(), None | Some(b' ' | b'\t'..=b'\r' | b'-' | b'+')) {
        INPUT.stuck_at.set(shared::get().input_next.get());
    }
    value
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_read_number() -> i64 {
    number().unwrap_or(-1)
}
