//! Time that has passed, less any for which befc was suspended.

use std::time::{Duration, Instant};

/// A stopwatch must be read at least this often.
pub const TICK: Duration = Duration::from_millis(50);
/// A longer gap between two readings was a suspension.
const LONGEST_GAP: Duration = Duration::from_millis(200);

pub struct Stopwatch {
    last_read: Instant,
    elapsed: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { last_read: Instant::now(), elapsed: Duration::ZERO }
    }

    pub fn read(&mut self) -> Duration {
        self.elapsed += std::mem::replace(&mut self.last_read, Instant::now()).elapsed().min(LONGEST_GAP);
        self.elapsed
    }
}
