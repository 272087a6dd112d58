//! Standard input and output, behaving for the interpreter as the runtime's do for executables.

use super::{inputs, terminal};
use crate::common::messages;
use crate::interpret::{Console, Effect, Reply, Stop, Streams, Warning};
use crate::os::Signals;
use crate::os::{Blocking, Interruptible};
use crate::{Error, os};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

const BUFFER: usize = 1 << 16;

/// Standard output, which keeps track of the terminal's last line.
pub struct Stdout {
    file: Blocking<File>,
    is_terminal: bool,
}

fn stdout() -> io::Result<Stdout> {
    let file = os::stdout()?;
    Ok(Stdout { is_terminal: file.is_terminal(), file: Blocking(file) })
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.file.write(bytes);
        }
        terminal::clear_status();
        let len = self.file.write(bytes)?;
        if let Some(&last) = bytes[..len].last() {
            terminal::set_line_open(last != b'\n');
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The output's buffer, which another thread can flush while the interpreter is stuck in one instruction.
#[derive(Clone)]
pub struct SharedOutput(Arc<Mutex<BufWriter<Stdout>>>);

impl Write for SharedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).flush()
    }
}

pub fn ignoring_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print(bytes: &[u8]) -> Result<(), Error> {
    ignoring_closed_pipe(stdout().and_then(|mut out| out.write_all(bytes))).map_err(Error::io("write the output"))
}

pub struct Stdio<'a> {
    pub streams: Streams<BufReader<Interruptible<'a>>, SharedOutput>,
    pub output: SharedOutput,
    /// Whether the warning about CRLF may still be given: only the first line's end counts.
    minds_crlf: bool,
    has_named_a_minus: bool,
    quiet: bool,
}

impl<'a> Stdio<'a> {
    pub fn new(input: File, quiet: bool, signals: &'a Signals) -> Result<Self, Error> {
        let input = Interruptible::new(input, signals);
        let output = BufWriter::with_capacity(BUFFER, stdout().map_err(Error::io("write the output"))?);
        let output = SharedOutput(Arc::new(Mutex::new(output)));
        let streams = Streams::new(BufReader::with_capacity(BUFFER, input), output.clone());
        Ok(Self { streams, output, minds_crlf: !quiet, has_named_a_minus: false, quiet })
    }

    /// Gives a warning. Output to a terminal is flushed first, so that the two appear in order.
    fn warn(&mut self, text: &str) {
        if io::stdout().is_terminal() {
            // What cannot be written stays in the buffer, and fails again at the next flush.
            _ = self.streams.flush();
        }
        super::say(text);
    }

    /// Seeks the input back to just past the last byte that the program took. This does nothing to a pipe or a
    /// terminal.
    pub fn give_back(&self) {
        let input = self.streams.input();
        _ = (&input.get_ref().reader).seek_relative(-(input.buffer().len() as i64));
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

    fn report(&mut self, warning: Warning) {
        let is_a_repeat =
            matches!(warning, Warning::SkippedMinus) && std::mem::replace(&mut self.has_named_a_minus, true);
        if !self.quiet && !is_a_repeat {
            self.warn(&warning.to_string());
        }
    }

    fn perform(&mut self, effect: Effect) -> Result<Reply, Stop> {
        if !matches!(effect, Effect::ReadClock | Effect::ReadTimeZone(_)) {
            self.streams.flush()?;
        }
        if let Effect::ReadFile(name, _) = effect {
            inputs::note_path(Path::new(&os::name_from(name)), "a file that the program has read");
        }
        effect.perform(true)
    }

    fn read_character(&mut self) -> Result<Option<u8>, Stop> {
        self.peek()?;
        if self.minds_crlf && self.streams.available()?.starts_with(b"\r\n") {
            self.warn(messages::CRLF_WARNING);
        }
        self.streams.read_character()
    }
}
