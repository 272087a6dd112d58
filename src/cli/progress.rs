//! The progress of a long compile or a long profile, on a terminal.

use super::stdio;
use crate::Build;
use crate::interpret::Machine;
use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// Work that is over by now shows nothing.
const QUIET_TIME: Duration = Duration::from_secs(1);
const FRAMES_A_SECOND: u8 = 10;

fn spinner() -> ProgressBar {
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(FRAMES_A_SECOND))
        .with_style(ProgressStyle::default_spinner())
}

pub fn with_progress<T>(build: &Build, compile: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() || build.quiet {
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
            wait = Duration::from_secs(1) / FRAMES_A_SECOND.into();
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

/// The steps of a run so far. It keeps out of the way of the program's own output.
pub struct StepCount {
    bar: Option<ProgressBar>,
    printed: u64,
    /// When the run began, or last printed on the terminal.
    quiet_since: Instant,
    shares_terminal: bool,
}

impl StepCount {
    pub fn new() -> Self {
        Self { bar: None, printed: 0, quiet_since: Instant::now(), shares_terminal: io::stdout().is_terminal() }
    }

    pub fn show(&mut self, machine: &Machine) {
        if self.shares_terminal && machine.printed != self.printed {
            (self.printed, self.quiet_since) = (machine.printed, Instant::now());
            self.hide();
        } else if self.quiet_since.elapsed() >= QUIET_TIME && io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| {
                // Drawing clears the line, which may hold the end of the output.
                stdio::end_open_line();
                spinner()
            });
            bar.set_message(format!("{} steps so far; Ctrl-C gives the report", HumanCount(machine.steps)));
            bar.tick();
        }
    }

    pub fn hide(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}
