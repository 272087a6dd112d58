//! The progress of a long compile or a long profile, on a terminal.

use super::terminal;
use crate::Build;
use crate::interpret::Machine;
use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// No progress is shown for work that ends within this time.
const QUIET_TIME: Duration = Duration::from_secs(1);
const FRAMES_A_SECOND: u8 = 10;

fn is_wanted(quiet: bool) -> bool {
    !quiet && io::stderr().is_terminal()
}

fn spinner() -> ProgressBar {
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(FRAMES_A_SECOND))
        .with_style(ProgressStyle::default_spinner())
}

pub fn with_progress<T>(build: &Build, compile: impl FnOnce() -> T) -> T {
    if !is_wanted(build.quiet) {
        return compile();
    }
    let (running, ended) = mpsc::channel::<()>();
    let show = move || {
        let bar = spinner();
        let mut wait = QUIET_TIME;
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            bar.set_message(match (build.progress.done.load(Relaxed), build.progress.total.load(Relaxed)) {
                (_, 0) => "tracing and optimising".into(),
                (done, total) => format!("compiling region {done} of {total}"),
            });
            bar.tick();
            wait = Duration::from_secs(1) / u32::from(FRAMES_A_SECOND);
        }
        bar.finish_and_clear();
    };
    thread::scope(|scope| {
        // If the thread cannot start, the compile just shows no progress.
        _ = thread::Builder::new().spawn_scoped(scope, show);
        let _running = running;
        compile()
    })
}

/// A status line with the steps of a run so far. It stays hidden while the program prints on the terminal.
pub struct StepCount {
    is_wanted: bool,
    printed: u64,
    /// When the run began, or last printed on the terminal.
    quiet_since: Instant,
    shares_terminal: bool,
}

impl StepCount {
    pub fn new(quiet: bool) -> Self {
        Self {
            is_wanted: is_wanted(quiet),
            printed: 0,
            quiet_since: Instant::now(),
            shares_terminal: io::stdout().is_terminal(),
        }
    }

    pub fn show(&mut self, machine: &Machine) {
        if self.shares_terminal && machine.printed != self.printed {
            (self.printed, self.quiet_since) = (machine.printed, Instant::now());
        } else if self.is_wanted && self.quiet_since.elapsed() >= QUIET_TIME {
            let bar = terminal::status_line(spinner);
            bar.set_message(format!("{} steps so far; Ctrl-C gives the report", HumanCount(machine.steps)));
            bar.tick();
        }
    }
}
