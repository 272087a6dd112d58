//! The progress of a long compile, on a terminal.

use crate::Build;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// A compile that is over by now shows nothing.
const QUIET_TIME: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);

pub fn with_progress<T>(build: &Build, compile: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() || build.quiet {
        return compile();
    }
    let (running, ended) = mpsc::channel::<()>();
    let show = move || {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
            .with_style(ProgressStyle::default_spinner());
        let mut wait = QUIET_TIME;
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            bar.set_message(match (build.progress.done.load(Relaxed), build.progress.total.load(Relaxed)) {
                (_, 0) => "tracing and optimising".into(),
                (done, total) => format!("compiling region {done} of {total}"),
            });
            bar.tick();
            wait = FRAME;
        }
        bar.finish_and_clear();
    };
    thread::scope(|scope| {
        // Without a thread there is only no progress to see.
        _ = thread::Builder::new().spawn_scoped(scope, show);
        let _running = running;
        compile()
    })
}
