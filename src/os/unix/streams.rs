//! The standard streams, and waiting for a descriptor.

use super::signals::Signals;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Instant;

/// Readies the terminal for UTF-8 and colour until the result is dropped. Here it always is ready.
pub fn prepare_the_terminal() -> impl Sized {}

/// Standard input, without the standard library's buffer.
pub fn stdin() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Standard output, without the standard library's line buffering.
pub fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// The terminal, even if standard input is redirected.
pub fn keyboard() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

/// The width of the terminal that standard error shows on.
pub fn columns() -> Option<u16> {
    rustix::termios::tcgetwinsize(io::stderr()).ok().map(|size| size.ws_col)
}

pub fn file_of(pipe: PipeReader) -> File {
    OwnedFd::from(pipe).into()
}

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
pub struct Interruptible<'a> {
    pub reader: File,
    signals: &'a Signals,
    pub deadline: Option<Instant>,
}

impl<'a> Interruptible<'a> {
    pub fn new(reader: File, signals: &'a Signals) -> Self {
        Self { reader, signals, deadline: None }
    }
}

impl Read for Interruptible<'_> {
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
