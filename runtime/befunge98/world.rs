//! The streams, files, commands, the clock and libm.

use crate::common::vector::Vector;
use crate::machine::{Function, Stop, World};
use crate::stats::STATS;
use crate::{abi, image, input, messages, output, say, sys};
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{c_char, c_int};

const SIGCHLD: c_int = 17;
const READ: c_int = 0;
const WRITE_CREATE_TRUNCATE: c_int = 0o1101;
/// The size of C's `struct tm` on 64-bit Linux, and the index of its `tm_gmtoff`, in words.
const TM_WORDS: usize = 7;
const TM_GMTOFF: usize = 5;

unsafe extern "C" {
    static environ: *const *const c_char;
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
    safe fn close(fd: c_int) -> c_int;
    fn posix_spawn(
        child: *mut c_int,
        path: *const c_char,
        actions: usize,
        attributes: usize,
        arguments: *const *const u8,
        variables: *const *const c_char,
    ) -> c_int;
    safe fn waitpid(child: c_int, status: &mut c_int, options: c_int) -> c_int;
    fn localtime_r(seconds: *const i64, fields: *mut [i64; TM_WORDS]) -> *mut [i64; TM_WORDS];
    safe fn sin(x: f64) -> f64;
    safe fn cos(x: f64) -> f64;
    safe fn tan(x: f64) -> f64;
    safe fn asin(x: f64) -> f64;
    safe fn acos(x: f64) -> f64;
    safe fn atan(x: f64) -> f64;
    safe fn exp(x: f64) -> f64;
    safe fn log(x: f64) -> f64;
    safe fn log10(x: f64) -> f64;
    safe fn sqrt(x: f64) -> f64;
    safe fn round(x: f64) -> f64;
    safe fn pow(x: f64, y: f64) -> f64;
}

pub struct System {
    arguments: Vec<Vec<u8>>,
    variables: Vec<Vec<u8>>,
}

impl System {
    /// In `arguments`, the source's name takes the place of the executable's.
    pub fn new(arguments: impl Iterator<Item = &'static [u8]>) -> Self {
        // SAFETY: `environ` is a null-terminated array of C strings, and nothing here changes the environment.
        let variables = unsafe { sys::strings(environ) }.take_while(|_| image::has_rule(abi::ALLOWS_ENVIRONMENT));
        Self {
            arguments: [image::name()].into_iter().chain(arguments.skip(1)).map(Vec::from).collect(),
            variables: variables.map(Vec::from).collect(),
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
    flags: c_int,
    work: impl FnOnce(c_int) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    output::flush();
    STATS.rule_out_training();
    // SAFETY: the name ends with a zero.
    let fd = unsafe { open(with_a_zero(name)?.as_ptr(), flags, 0o666) };
    if fd < 0 {
        return Ok(None);
    }
    let result = work(fd);
    if close(fd) == 0 { result } else { Ok(None) }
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

    fn read_file(&mut self, name: &[u8], limit: usize) -> Result<Option<Vec<u8>>, Stop> {
        with_file(name, READ, |fd| {
            let mut bytes = Vec::new();
            loop {
                let (len, more) = (bytes.len(), (limit - bytes.len()).min(1 << 16));
                bytes.try_reserve(more)?;
                bytes.resize(len + more, 0);
                let Ok(read) = sys::read_some(fd, Cell::from_mut(&mut bytes[len..]).as_slice_of_cells()) else {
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
        Ok(with_file(name, WRITE_CREATE_TRUNCATE, |fd| Ok(sys::write_all(fd, bytes).ok()))?.is_some())
    }

    fn run_command(&mut self, command: &[u8]) -> Result<Option<i32>, Stop> {
        output::flush();
        STATS.rule_out_training();
        let command = with_a_zero(command)?;
        let arguments = [c"sh".as_ptr().cast(), c"-c".as_ptr().cast(), command.as_ptr(), core::ptr::null()];
        // The command would inherit ignored signals, and an ignored SIGCHLD would discard its exit status.
        [sys::SIGPIPE, sys::SIGXFSZ, SIGCHLD].into_iter().for_each(sys::restore_default);
        let (mut child, mut status) = (0, 0);
        // SAFETY: the strings end with zeros, and both lists with null. Unlike `system`, this lets SIGINT end the
        // program.
        let error = unsafe { posix_spawn(&mut child, c"/bin/sh".as_ptr(), 0, 0, arguments.as_ptr(), environ) };
        [sys::SIGPIPE, sys::SIGXFSZ].into_iter().for_each(sys::ignore);
        Ok((error == 0 && waitpid(child, &mut status, 0) == child).then_some(status))
    }

    fn microseconds(&mut self) -> i64 {
        sys::nanoseconds(sys::CLOCK_REALTIME) / 1000
    }

    fn seconds_east_of_utc(&mut self, at: i64) -> i64 {
        let mut fields = [0; TM_WORDS];
        // SAFETY: the array is as large as a `struct tm`. On failure it stays 0, which is UTC.
        unsafe { localtime_r(&at, &mut fields) };
        fields[TM_GMTOFF]
    }

    fn arguments(&self) -> &[Vec<u8>] {
        &self.arguments
    }

    fn variables(&self) -> &[Vec<u8>] {
        &self.variables
    }

    fn apply(&self, function: Function, x: f64, y: f64) -> f64 {
        match function {
            Function::Sin => sin(x),
            Function::Cos => cos(x),
            Function::Tan => tan(x),
            Function::Asin => asin(x),
            Function::Acos => acos(x),
            Function::Atan => atan(x),
            Function::Exp => exp(x),
            Function::Ln => log(x),
            Function::Log10 => log10(x),
            Function::Sqrt => sqrt(x),
            Function::Round => round(x),
            Function::Pow => pow(x, y),
        }
    }
}
