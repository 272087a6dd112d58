//! The standard streams, the console, and reads that can be given up.

use super::Signals;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, PipeReader, Read, Write};
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use windows_sys::Win32::System::Console::{GetConsoleCP, GetConsoleOutputCP, SetConsoleCP, SetConsoleOutputCP};

const CP_UTF8: u32 = 65001;
/// How often a read that waits looks for an interrupt and at its deadline.
const LOOK: Duration = Duration::from_millis(10);
const CHUNK: usize = 1 << 16;

/// The console's code pages for input and output as befc found them.
static CODE_PAGES: OnceLock<[u32; 2]> = OnceLock::new();

fn set_code_pages([input, output]: [u32; 2]) {
    // SAFETY: the calls take only numbers, and without a console they fail.
    unsafe { (SetConsoleCP(input), SetConsoleOutputCP(output)) };
}

pub fn prepare_the_terminal() -> impl Sized {
    struct Prepared;
    impl Drop for Prepared {
        fn drop(&mut self) {
            restore_the_terminal();
        }
    }
    if io::stdin().is_terminal() || io::stdout().is_terminal() {
        // SAFETY: as in `set_code_pages`.
        CODE_PAGES.get_or_init(|| unsafe { [GetConsoleCP(), GetConsoleOutputCP()] });
        set_code_pages([CP_UTF8; 2]);
    }
    // Asking whether the console takes escape codes also turns them on.
    ratatui::crossterm::ansi_support::supports_ansi();
    Prepared
}

pub(super) fn restore_the_terminal() {
    CODE_PAGES.get().copied().map(set_code_pages);
}

pub fn stdin() -> io::Result<File> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

pub fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn keyboard() -> io::Result<File> {
    File::options().read(true).write(true).open("CONIN$")
}

pub fn columns() -> Option<u16> {
    ratatui::crossterm::terminal::size().ok().filter(|_| io::stderr().is_terminal()).map(|(columns, _)| columns)
}

pub fn file_of(pipe: PipeReader) -> File {
    OwnedHandle::from(pipe).into()
}

/// Handles always block here.
pub struct Blocking<T>(pub T);

impl<T: Read> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<T: Write> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // The standard library has no kind for ERROR_PIPE_NOT_CONNECTED, which is one more way for a pipe to be closed.
        let is_closed = |error: &io::Error| error.raw_os_error() == Some(233);
        self.0.write(bytes).map_err(|error| if is_closed(&error) { ErrorKind::BrokenPipe.into() } else { error })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Nothing waits for both a pipe and an event, so a thread does each read. One that is given up serves the next call.
pub struct Interruptible<'a> {
    pub reader: File,
    signals: &'a Signals,
    pub deadline: Option<Instant>,
    under_way: Option<Receiver<io::Result<Vec<u8>>>>,
    arrived: VecDeque<u8>,
}

impl<'a> Interruptible<'a> {
    pub fn new(reader: File, signals: &'a Signals) -> Self {
        Self { reader, signals, deadline: None, under_way: None, arrived: VecDeque::new() }
    }

    fn start_a_read(&self) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
        let (file, (sender, receiver)) = (self.reader.try_clone()?, mpsc::channel());
        std::thread::Builder::new().spawn(move || _ = sender.send(read_a_chunk(file)))?;
        Ok(receiver)
    }
}

fn read_a_chunk(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; CHUNK];
    let len = file.read(&mut bytes)?;
    bytes.truncate(len);
    if file.is_terminal() {
        // A console makes CRLF of the Enter key. Ctrl-C ends a read with no bytes, just before its event comes.
        bytes.retain(|&byte| byte != b'\r');
        std::thread::sleep(if len == 0 { 5 * LOOK } else { Duration::ZERO });
    }
    Ok(bytes)
}

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.arrived.is_empty() {
            if self.signals.was_caught() {
                // Not `ErrorKind::Interrupted`, which callers retry.
                return Err(io::Error::other("interrupted"));
            }
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(ErrorKind::TimedOut.into());
            }
            let read = self.under_way.take().map_or_else(|| self.start_a_read(), Ok)?;
            match read.recv_timeout(LOOK) {
                Ok(bytes) => {
                    self.arrived = bytes?.into();
                    break;
                }
                Err(_) => self.under_way = Some(read),
            }
        }
        self.arrived.read(buffer)
    }
}
