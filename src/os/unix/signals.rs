//! Lets befc finish tidying up, or flushing, before a signal ends it.

use crate::os::timing::{ECHO, TIME_TO_ANSWER};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, iterator, low_level};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Instant;

pub struct Signals {
    caught: Arc<AtomicUsize>,
    /// Whether a signal ends befc at once.
    fatal: Arc<AtomicBool>,
    handled: Vec<i32>,
    wakeup: PipeReader,
    /// The write end of `wakeup`. It stays open even if no signal is handled, since a closed pipe is always readable.
    waker: PipeWriter,
}

impl Signals {
    pub fn install() -> io::Result<Self> {
        let ignored = ignored_signals();
        let handled = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0).collect();
        let (wakeup, waker) = io::pipe()?;
        let signals = Self { caught: Arc::default(), fatal: Arc::new(true.into()), handled, wakeup, waker };
        for &signal in &signals.handled {
            flag::register_conditional_default(signal, signals.fatal.clone())?;
            flag::register_usize(signal, signals.caught.clone(), signal as usize)?;
            low_level::pipe::register(signal, signals.waker.try_clone()?)?;
        }
        // With SIGXFSZ handled, a file size limit makes a write fail, as a full disk does.
        flag::register(SIGXFSZ, Arc::default())?;
        // If befc inherited an ignored SIGCHLD, the system would discard the linker's exit status.
        flag::register(SIGCHLD, Arc::default())?;
        Ok(signals)
    }

    /// Defers signals: from now until `release`, a signal is only recorded.
    pub fn hold(&self) {
        self.fatal.store(false, SeqCst);
    }

    /// Like `hold`, but a second signal is fatal: for work that may block on a full pipe.
    pub fn hold_once(&self) -> io::Result<()> {
        let mut arrivals = iterator::Signals::new(&self.handled)?;
        std::thread::Builder::new().spawn(move || {
            let mut first = None;
            for signal in &mut arrivals {
                if first.get_or_insert_with(Instant::now).elapsed() >= ECHO {
                    _ = low_level::emulate_default_handler(signal);
                }
            }
        })?;
        self.hold();
        Ok(())
    }

    /// Starts a watchdog for work that may be too busy to notice a signal. If a signal comes, and the returned sender
    /// is not dropped soon after, another thread runs `last_act`, and the signal then ends befc.
    pub fn watch_over(&self, last_act: impl FnOnce() + Send + 'static) -> io::Result<Sender<()>> {
        let (mut arrivals, (sender, answer)) = (iterator::Signals::new(&self.handled)?, mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            if let Some(signal) = arrivals.forever().next()
                && answer.recv_timeout(TIME_TO_ANSWER) == Err(RecvTimeoutError::Timeout)
            {
                last_act();
                _ = low_level::emulate_default_handler(signal);
            }
        })?;
        Ok(sender)
    }

    pub fn was_caught(&self) -> bool {
        self.caught.load(SeqCst) != 0
    }

    pub fn was_ctrl_c(&self) -> bool {
        self.caught.load(SeqCst) == SIGINT as usize
    }

    pub fn forget_ctrl_c(&self) {
        _ = self.caught.compare_exchange(SIGINT as usize, 0, SeqCst, SeqCst);
    }

    /// A descriptor that is readable once a signal was caught, so that `poll` can wait for signals too.
    pub(super) fn wakeup(&self) -> BorrowedFd<'_> {
        self.wakeup.as_fd()
    }

    /// Ends befc by the deferred signal, if there is one, and makes later signals fatal at once.
    pub fn release(&self) {
        self.fatal.store(true, SeqCst);
        if self.was_caught() {
            _ = low_level::emulate_default_handler(self.caught.load(SeqCst) as i32);
        }
    }
}

/// A bit for each signal that befc was started to ignore, as under `nohup`.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
