//! Standard input and output, behaving for the interpreter as the runtime's do for executables.

use super::signals::Signals;
use crate::interpret::{Console, LostWrite, Stop, Streams};
use crate::{Error, abi};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

const BUFFER: usize = 1 << 16;
const PAUSE: Duration = Duration::from_millis(10);

/// Waits on a non-blocking descriptor, instead of failing.
pub struct Patient<T>(pub T);

fn patiently<T>(mut transfer: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match transfer() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(PAUSE / 10),
            result => return result,
        }
    }
}

impl<T: Read> Read for Patient<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        patiently(|| self.0.read(buffer))
    }
}

impl<T: Write> Write for Patient<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        patiently(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        patiently(|| self.0.flush())
    }
}

/// Without the standard library's line buffering.
fn stdout() -> io::Result<Patient<File>> {
    Ok(Patient(io::stdout().as_fd().try_clone_to_owned()?.into()))
}

pub fn ignoring_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print(bytes: &[u8]) -> Result<(), Error> {
    ignoring_closed_pipe(stdout().and_then(|mut out| out.write_all(bytes))).map_err(Error::io("write the output"))
}

/// Standard input, read on another thread so that a signal can end the wait.
struct Interruptible<'a> {
    signals: &'a Signals,
    /// Started at the first read.
    reader: Option<Reader>,
}

/// A thread that takes a buffer, and gives it back filled.
type Reader = (Sender<Vec<u8>>, Receiver<io::Result<Vec<u8>>>);

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (requests, replies) = match &mut self.reader {
            Some(reader) => reader,
            none => {
                let ((requests, requested), (reply, replies)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
                std::thread::Builder::new().spawn(move || {
                    for mut bytes in requested {
                        _ = reply.send(Patient(io::stdin()).read(&mut bytes).map(|len| bytes[..len].to_vec()));
                    }
                })?;
                none.insert((requests, replies))
            }
        };
        requests.send(vec![0; buffer.len()]).map_err(io::Error::other)?;
        loop {
            match replies.recv_timeout(PAUSE) {
                Ok(bytes) => return bytes?.as_slice().read(buffer),
                Err(RecvTimeoutError::Timeout) if !self.signals.was_caught() => {}
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }
}

pub struct Stdio<'a> {
    pub streams: Streams<BufReader<Box<dyn Read + 'a>>, BufWriter<Patient<File>>>,
    /// Whether the warning about CRLF may still be given: only the first line's end counts.
    minds_crlf: bool,
    quiet: bool,
}

impl<'a> Stdio<'a> {
    pub fn new(has_input: bool, quiet: bool, signals: &'a Signals) -> Result<Self, Error> {
        let input: Box<dyn Read> =
            if has_input { Box::new(Interruptible { signals, reader: None }) } else { Box::new(io::empty()) };
        let output = BufWriter::with_capacity(BUFFER, stdout().map_err(Error::io("write the output"))?);
        Ok(Self { streams: Streams::new(BufReader::with_capacity(BUFFER, input), output), minds_crlf: !quiet, quiet })
    }
}

impl Console for Stdio<'_> {
    fn peek(&mut self) -> Result<Option<u8>, Stop> {
        let byte = self.streams.peek()?;
        self.minds_crlf &= byte != Some(b'\n');
        Ok(byte)
    }

    fn consume(&mut self) {
        self.streams.consume();
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.streams.write(bytes)
    }

    fn report(&mut self, lost: LostWrite) {
        if !self.quiet {
            super::say(&lost.to_string());
        }
    }

    fn read_character(&mut self) -> Result<Option<u8>, Stop> {
        self.peek()?;
        if self.minds_crlf && self.streams.available()?.starts_with(b"\r\n") {
            super::say(abi::CRLF_WARNING);
        }
        self.streams.read_character()
    }
}
