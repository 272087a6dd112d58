//! Ending the process, once the output has been flushed or has failed.

use crate::stats::STATS;
use crate::{say, sys, unread};

#[cold]
pub fn with_status(status: core::ffi::c_int) -> ! {
    STATS.report();
    unread::give_back();
    sys::_exit(status)
}

#[cold]
pub fn with_error(cause: &[&[u8]]) -> ! {
    say::parts(&[b"error: "]);
    say::parts(cause);
    say::parts(&[b"\n"]);
    with_status(1)
}
