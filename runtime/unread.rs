//! The input that has been buffered and not taken, which matters when the run ends.

use crate::global::Global;
use crate::os::{File, Stream};
use crate::{abi, image, messages, say, shared};
use core::cell::Cell;

/// The end of the bytes in the buffer.
pub static FILLED: Global<Cell<*const u8>> = Global(Cell::new(core::ptr::null()));
/// The byte of the buffer that `&` could not get past, or null.
pub static STUCK_AT: Global<Cell<*const u8>> = Global(Cell::new(core::ptr::null()));

pub fn has_read() -> bool {
    !FILLED.get().is_null()
}

/// Leaves a file just past the last byte that the program took, for whoever reads it next.
pub fn give_back() {
    // The subtraction saturates, since a signal may come while a refill has moved only one of the two pointers.
    let unread = FILLED.replace(core::ptr::null()).addr().saturating_sub(shared::get().input_next.get().addr());
    if unread > 0 {
        File::of(Stream::Input).seek_back(unread);
    }
}

#[cold]
#[inline(never)]
pub fn warn_if_stuck() {
    let at = STUCK_AT.replace(core::ptr::null());
    if !at.is_null() && at == shared::get().input_next.get() && !image::has_rule(abi::QUIET) {
        // SAFETY: `at` points into the input's buffer.
        messages::stuck(unsafe { *at }, say::parts);
    }
}
