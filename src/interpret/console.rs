//! A program's input and output.

use super::{Effect, Reply, Stop, Warning};
use std::io::{self, BufRead, Write};

pub trait Console {
    /// The next byte of input, left unread.
    fn peek(&mut self) -> Result<Option<u8>, Stop>;

    /// Reads past the byte that `peek` gave.
    fn consume(&mut self);

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop>;

    fn report(&mut self, _: Warning) {}

    fn perform(&mut self, effect: Effect) -> Result<Reply, Stop>;

    /// Reads a byte for `~`. This is separate from `peek` and `consume`, so that a console can tell `~` from `&`.
    fn read_character(&mut self) -> Result<Option<u8>, Stop> {
        let byte = self.peek()?;
        if byte.is_some() {
            self.consume();
        }
        Ok(byte)
    }
}

/// A console over any reader and writer.
pub struct Streams<R, W> {
    input: R,
    output: W,
    /// Bytes that can be read without blocking, or `None` once the input has ended.
    buffered: Option<usize>,
    performs_effects: bool,
}

impl<R: BufRead, W: Write> Streams<R, W> {
    /// A console without effects: a run stops where it would touch a file or run a command, and its clock reads 0.
    pub fn new(input: R, output: W) -> Self {
        Self { input, output, buffered: Some(0), performs_effects: false }
    }

    /// A console that performs effects, for a real run. What a command prints joins the output.
    pub fn with_effects(input: R, output: W) -> Self {
        Self { performs_effects: true, ..Self::new(input, output) }
    }

    pub fn flush(&mut self) -> Result<(), Stop> {
        self.output.flush().map_err(Stop::Output)
    }

    pub fn input(&self) -> &R {
        &self.input
    }

    /// The input that has arrived and is unread. This waits if there is none, and is empty once the input has ended.
    pub fn available(&mut self) -> Result<&[u8], Stop> {
        if self.buffered == Some(0) {
            self.flush()?;
        }
        while self.buffered == Some(0) {
            match self.input.fill_buf() {
                Ok(bytes) => self.buffered = Some(bytes.len()).filter(|&len| len > 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Stop::Input(error)),
            }
        }
        if self.buffered.is_some() { self.input.fill_buf().map_err(Stop::Input) } else { Ok(&[]) }
    }
}

impl<R: BufRead, W: Write> Console for Streams<R, W> {
    fn peek(&mut self) -> Result<Option<u8>, Stop> {
        Ok(self.available()?.first().copied())
    }

    fn consume(&mut self) {
        self.input.consume(1);
        self.buffered = self.buffered.map(|len| len - 1);
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.output.write_all(bytes).map_err(Stop::Output)
    }

    fn perform(&mut self, effect: Effect) -> Result<Reply, Stop> {
        if self.performs_effects { effect.perform(false) } else { Err(Stop::Interrupted) }
    }
}
