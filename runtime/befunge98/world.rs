//! The streams, files, commands, the clock and libm.

use crate::common::vector::Vector;
use crate::machine::{Function, Stop, World};
use crate::os::{File, c};
use crate::stats::STATS;
use crate::{abi, image, input, messages, os, output, say};
use alloc::vec::Vec;
use core::cell::Cell;

pub struct System {
    arguments: Vec<Vec<u8>>,
    variables: Vec<Vec<u8>>,
    /// Whether the warning about a minus sign may still be given.
    minds_a_minus: bool,
}

impl System {
    /// In `arguments`, the source's name takes the place of the executable's.
    pub fn new(arguments: Vec<Vec<u8>>) -> Self {
        Self {
            arguments: [image::name().into()].into_iter().chain(arguments.into_iter().skip(1)).collect(),
            variables: if image::has_rule(abi::ALLOWS_ENVIRONMENT) { os::variables() } else { Vec::new() },
            minds_a_minus: !image::has_rule(abi::QUIET),
        }
    }
}

fn with_a_zero(text: &[u8]) -> Result<Vec<u8>, Stop> {
    let mut string = Vec::new();
    string.try_reserve_exact(text.len() + 1)?;
    string.extend(text.iter().chain(&[0]));
    Ok(string)
}

/// Opens a file for `work`, and returns `None` if it cannot be opened or closed. The output is flushed first, since the
/// file may be standard output under another name.
fn with_file<T>(
    name: &[u8],
    for_writing: bool,
    work: impl FnOnce(&File) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    output::flush();
    STATS.rule_out_training();
    let Some(file) = File::open(&with_a_zero(name)?, for_writing) else { return Ok(None) };
    let result = work(&file);
    if file.close() { result } else { Ok(None) }
}

impl World for System {
    #[inline(always)]
    fn peek(&mut self) -> Result<Option<u8>, Stop> {
        Ok(input::peek())
    }

    #[inline(always)]
    fn consume(&mut self) {
        input::consume();
    }

    fn read_character(&mut self) -> Result<Option<u8>, Stop> {
        Ok(u8::try_from(input::befc_read_byte()).ok())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        output::bytes(bytes);
        Ok(())
    }

    fn refuse(&mut self, instruction: u8, cell: Vector) {
        if !image::has_rule(abi::QUIET) {
            output::flush_a_terminal();
            let [before, between, after] = messages::refusal(instruction);
            say::numbers(&[(before, cell.x), (between, cell.y)], after);
        }
    }

    #[cold]
    fn note_a_skipped_minus(&mut self) {
        if core::mem::take(&mut self.minds_a_minus) {
            output::flush_a_terminal();
            say::parts(&[messages::MINUS_WARNING.as_bytes()]);
        }
    }

    fn read_file(&mut self, name: &[u8], limit: usize) -> Result<Option<Vec<u8>>, Stop> {
        with_file(name, false, |file| {
            let mut bytes = Vec::new();
            loop {
                let (len, more) = (bytes.len(), (limit - bytes.len()).min(1 << 16));
                bytes.try_reserve(more)?;
                bytes.resize(len + more, 0);
                let Ok(read) = file.read_some(Cell::from_mut(&mut bytes[len..]).as_slice_of_cells()) else {
                    return Ok(None);
                };
                bytes.truncate(len + read);
                if read == 0 {
                    return Ok(Some(bytes));
                }
            }
        })
    }

    fn write_file(&mut self, name: &[u8], bytes: &[u8]) -> Result<bool, Stop> {
        Ok(with_file(name, true, |file| Ok(file.write_all(bytes).ok()))?.is_some())
    }

    fn run_command(&mut self, command: &[u8]) -> Result<Option<i32>, Stop> {
        output::flush();
        STATS.rule_out_training();
        Ok(os::run_command(&with_a_zero(command)?))
    }

    fn microseconds(&mut self) -> i64 {
        os::microseconds_since_1970()
    }

    fn seconds_east_of_utc(&mut self, at: i64) -> i64 {
        os::seconds_east_of_utc(at)
    }

    fn arguments(&self) -> &[Vec<u8>] {
        &self.arguments
    }

    fn variables(&self) -> &[Vec<u8>] {
        &self.variables
    }

    fn apply(&self, function: Function, x: f64, y: f64) -> f64 {
        match function {
            Function::Sin => c::sin(x),
            Function::Cos => c::cos(x),
            Function::Tan => c::tan(x),
            Function::Asin => c::asin(x),
            Function::Acos => c::acos(x),
            Function::Atan => c::atan(x),
            Function::Exp => c::exp(x),
            Function::Ln => c::log(x),
            Function::Log10 => c::log10(x),
            Function::Sqrt => c::sqrt(x),
            Function::Round => c::round(x),
            Function::Pow => c::pow(x, y),
        }
    }
}
