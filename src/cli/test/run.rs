//! Runs one case, as an executable or in the interpreter, within the bounds on its time and output.

use crate::cli::blocking::Interruptible;
use crate::cli::interpret::BATCH;
use crate::cli::signals::Signals;
use crate::common::random;
use crate::interpret::{Machine, Streams};
use crate::{Error, Program};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// An endless loop prints gigabytes before its time is up.
const MAX_OUTPUT: u64 = 256 << 20;

/// Why a case failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the program did not compile")]
    NotBuilt,
    #[error("it took more than {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("it printed more than {} MiB", MAX_OUTPUT >> 20)]
    TooMuchOutput,
    #[error("it ended with {0}")]
    Status(std::process::ExitStatus),
    #[error("the output (+) is not {reference} (-)\n{difference}")]
    Differs { reference: String, difference: String },
    #[error("in the interpreter, {0}")]
    InInterpreter(Box<Failure>),
    #[error(transparent)]
    Error(#[from] Error),
}

pub struct Runner<'a> {
    /// As `BEFC_SEED` spells it.
    pub seed: String,
    pub timeout: Duration,
    pub signals: &'a Signals,
}

impl Runner<'_> {
    /// Returns the output, and leaves the standard error in `said`.
    pub fn execute(&self, executable: &Path, input: File, said: &mut Vec<u8>) -> Result<Vec<u8>, Failure> {
        let failed = || Error::io("run the program");
        let (reader, writer) = io::pipe().map_err(failed())?;
        let mut child = Command::new(executable)
            .env("BEFC_SEED", &self.seed)
            .stdin(input)
            .stdout(writer)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed())?;

        let mut output = Vec::new();
        let reader =
            Interruptible { reader, signals: self.signals, deadline: Instant::now().checked_add(self.timeout) };
        let cut_short = match reader.take(MAX_OUTPUT + 1).read_to_end(&mut output) {
            Ok(len) => (len as u64 > MAX_OUTPUT).then_some(Failure::TooMuchOutput),
            Err(error) if error.kind() == ErrorKind::TimedOut => Some(Failure::TimedOut(self.timeout)),
            Err(error) => Some(failed()(error).into()),
        };
        if cut_short.is_some() {
            _ = child.kill();
        }
        // A program says a few lines at most, so that pipe never fills.
        let ended = child.wait_with_output().map_err(failed())?;
        *said = ended.stderr;
        match cut_short {
            Some(failure) => Err(failure),
            None if ended.status.success() => Ok(output),
            None => Err(Failure::Status(ended.status)),
        }
    }

    pub fn interpret(&self, program: &Program, input: File) -> Result<Vec<u8>, Failure> {
        let (start, mut output) = (Instant::now(), Vec::new());
        let mut machine = Machine::new(&program.source, random::seed(Some(self.seed.as_bytes()), || 0));
        let mut console = Streams::new(BufReader::new(input), &mut output);
        let stop = loop {
            match (0..BATCH).try_for_each(|_| machine.step(&mut console)) {
                Err(stop) => break stop,
                _ if self.signals.was_caught() => return Err(Error::Interrupted.into()),
                _ if machine.printed > MAX_OUTPUT => return Err(Failure::TooMuchOutput),
                _ if start.elapsed() > self.timeout => return Err(Failure::TimedOut(self.timeout)),
                Ok(()) => {}
            }
        };
        stop.into_ending()?;
        Ok(output)
    }
}
