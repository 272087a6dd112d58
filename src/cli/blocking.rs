//! Waiting for a descriptor.

use super::signals::Signals;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::time::Instant;

/// Blocks even on a descriptor that another process has made non-blocking.
pub struct Blocking<T>(pub T);

impl<T: AsFd> Blocking<T> {
    fn transfer(
        &mut self,
        ready: PollFlags,
        mut attempt: impl FnMut(&mut T) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match attempt(&mut self.0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    retry_on_intr(|| poll(&mut [PollFd::new(&self.0, ready)], None))?;
                }
                result => return result,
            }
        }
    }
}

impl<T: AsFd + Read> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(PollFlags::IN, |reader| reader.read(buffer))
    }
}

impl<T: AsFd + Write> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(PollFlags::OUT, |writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A reader that gives up at a signal, or with `TimedOut` at a deadline.
pub struct Interruptible<'a, T> {
    pub reader: T,
    pub signals: &'a Signals,
    pub deadline: Option<Instant>,
}

impl<T: AsFd + Read> Read for Interruptible<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut awaited =
            [self.reader.as_fd(), self.signals.wakeup()].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        retry_on_intr(|| {
            let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            poll(&mut awaited, left.and_then(|left| Timespec::try_from(left).ok()).as_ref())
        })?;
        if self.signals.was_caught() {
            // Not `ErrorKind::Interrupted`, which callers retry.
            return Err(io::Error::other("interrupted"));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(ErrorKind::TimedOut.into());
        }
        Blocking(&mut self.reader).read(buffer)
    }
}
