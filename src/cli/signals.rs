//! Lets befc finish tidying up, or flushing, before a signal ends it.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub struct Signals {
    caught: Arc<AtomicUsize>,
    /// Whether a signal ends befc at once.
    fatal: Arc<AtomicBool>,
    handled: Vec<i32>,
}

impl Signals {
    pub fn install() -> Self {
        let ignored = ignored_signals();
        let handled = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0).collect();
        let signals = Self { caught: Arc::default(), fatal: Arc::new(true.into()), handled };
        // Where a handler cannot be installed, the signal keeps its default.
        for &signal in &signals.handled {
            _ = flag::register_conditional_default(signal, signals.fatal.clone());
            _ = flag::register_usize(signal, signals.caught.clone(), signal as usize);
        }
        // A file size limit then makes a write fail, like a full disk.
        _ = flag::register(SIGXFSZ, Arc::default());
        signals
    }

    /// From now on a signal is only noted.
    pub fn hold(&self) {
        self.fatal.store(false, SeqCst);
    }

    /// Like `hold`, but a second signal is fatal: for work that may block on a full pipe.
    pub fn hold_once(&self) {
        self.hold();
        self.handled.iter().for_each(|&signal| _ = flag::register(signal, self.fatal.clone()));
    }

    pub fn was_caught(&self) -> bool {
        self.caught.load(SeqCst) != 0
    }

    /// Ends befc as a noted signal would have, and lets later ones do so at once.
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
