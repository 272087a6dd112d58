//! The machine's interface to all that lies outside a program: streams, files, commands, the clock and libm.

use super::Stop;
use crate::common::vector::Vector;
use alloc::vec::Vec;

/// The machine asks only for what its [`super::Settings`] allow.
pub trait World {
    /// The next byte of input, left unread.
    fn peek(&mut self) -> Result<Option<u8>, Stop>;

    /// Reads past the byte that `peek` gave.
    fn consume(&mut self);

    /// Reads a byte for `~`. This is separate from `peek` and `consume`, so that a world can warn about CRLF.
    fn read_character(&mut self) -> Result<Option<u8>, Stop>;

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop>;

    /// Reports the first instruction of a run that is not allowed.
    fn refuse(&mut self, instruction: u8, cell: Vector);

    /// Reports that a number is read without the minus sign before it.
    fn note_a_skipped_minus(&mut self);

    /// The first `limit` bytes of a file, or `None` if it cannot be read.
    fn read_file(&mut self, name: &[u8], limit: usize) -> Result<Option<Vec<u8>>, Stop>;

    /// Returns whether the file was written.
    fn write_file(&mut self, name: &[u8], bytes: &[u8]) -> Result<bool, Stop>;

    /// Flushes, runs a shell command, and returns the status that `=` pushes. `None` if it cannot start.
    fn run_command(&mut self, command: &[u8]) -> Result<Option<i32>, Stop>;

    /// The time since the start of 1970.
    fn microseconds(&mut self) -> i64;

    /// The local time zone's offset at the Unix time `at`.
    fn seconds_east_of_utc(&mut self, at: i64) -> i64;

    /// The program's arguments, starting with the source file's name.
    fn arguments(&self) -> &[Vec<u8>];

    /// The environment's variables, each spelled `NAME=value`.
    fn variables(&self) -> &[Vec<u8>];

    /// Computes a function of libm. Only `Pow` uses `y`.
    fn apply(&self, function: Function, x: f64, y: f64) -> f64;
}

#[derive(Clone, Copy)]
pub enum Function {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Exp,
    Ln,
    Log10,
    Sqrt,
    Round,
    Pow,
}
