//! Ending the process, once the output has been flushed or has failed.

use crate::stats::STATS;
use crate::{os, say, unread};

#[cold]
pub fn with_status(status: u8) -> ! {
    STATS.report();
    unread::give_back();
    os::exit(status)
}

#[cold]
pub fn with_error(cause: &[&[u8]]) -> ! {
    say::parts(&[b"error: "]);
    say::parts(cause);
    say::parts(&[b"\n"]);
    with_status(1)
}
