//! The terminal's last line, which a program's output, befc's messages and a run's progress share.

use indicatif::ProgressBar;
use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};

thread_local! {
    /// Whether the output, or the echo of Ctrl-C, stops in the middle of the line.
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    static STATUS: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

pub fn set_line_open(is_open: bool) {
    IS_OPEN.set(is_open);
}

/// Keeps a message from running on from whatever the line holds.
pub fn start_line() {
    clear_status();
    if IS_OPEN.take() && io::stderr().is_terminal() {
        _ = io::stderr().write_all(b"\n");
    }
}

/// The progress bar that occupies the last line until anything else is written. `new` makes it if there is none.
pub fn status_line(new: impl FnOnce() -> ProgressBar) -> ProgressBar {
    let bar = STATUS.take().unwrap_or_else(|| {
        start_line();
        new()
    });
    STATUS.set(Some(bar.clone()));
    bar
}

pub fn clear_status() {
    if let Some(bar) = STATUS.take() {
        bar.finish_and_clear();
    }
}
