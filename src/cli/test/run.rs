//! Runs one case, as an executable or in the interpreter, within the bounds on its time and output.

use super::stopwatch::{Stopwatch, TICK};
use crate::cli::files;
use crate::cli::interpret::BATCH;
use crate::common::random;
use crate::geometry::Address;
use crate::interpret::{Machine, Reflection, Stop, Streams};
use crate::os::Interruptible;
use crate::os::Signals;
use crate::{Error, Program, os};
use indicatif::HumanCount;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, PipeReader, Read, Seek};
use std::path::Path;
use std::time::{Duration, Instant};

/// The bound on a case's output, since an endless loop prints gigabytes before its time is up.
const MAX_OUTPUT: u64 = 256 << 20;
/// How much of a case's standard error is shown.
const MAX_SAID: u64 = 4096;
/// How long the interpreter looks for the place of a failure.
const SEARCH: Duration = Duration::from_secs(1);

/// Why a case failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the program did not compile")]
    NotBuilt,
    #[error("it took more than {} s{}", .0.as_secs_f64(), .1.as_ref().map_or(String::new(), Place::to_string))]
    TimedOut(Duration, Option<Place>),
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

#[derive(Debug)]
pub struct Place {
    steps: u64,
    cell: Address,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "; after {} steps it was at {}", HumanCount(self.steps), self.cell)
    }
}

pub struct Runner<'a> {
    /// The seed, as `BEFC_SEED` spells it.
    pub seed: String,
    pub timeout: Duration,
    pub signals: &'a Signals,
}

impl Runner<'_> {
    /// Returns the output, and leaves the standard error in `said`.
    pub fn execute(
        &self,
        executable: &Path,
        arguments: &[OsString],
        input: File,
        said: &mut Vec<u8>,
    ) -> Result<Vec<u8>, Failure> {
        let failed = || Error::io("run the program");
        let (reader, writer) = io::pipe().map_err(failed())?;
        let mut log = tempfile::tempfile_in(files::folder_of(executable)).map_err(failed())?;
        let mut child = os::dependent(executable)
            .args(arguments)
            .env("BEFC_SEED", &self.seed)
            .stdin(input)
            .stdout(writer)
            .stderr(log.try_clone().map_err(failed())?)
            .spawn()
            .map_err(failed())?;

        let output = self.read_output(reader);
        if output.is_err() {
            _ = child.kill();
        }
        let status = child.wait().map_err(failed())?;
        log.rewind().and_then(|()| log.take(MAX_SAID).read_to_end(said)).map_err(failed())?;
        let output = output?;
        // A status other than 0 passes if `q` chose it, which shows in the lack of an error message.
        let has_error = said.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"error: "));
        if status.success() || status.code().is_some() && !has_error {
            Ok(output)
        } else {
            Err(Failure::Status(status))
        }
    }

    fn read_output(&self, reader: PipeReader) -> Result<Vec<u8>, Failure> {
        let (mut output, mut stopwatch) = (Vec::new(), Stopwatch::start());
        let mut reader = Interruptible::new(os::file_of(reader), self.signals).take(MAX_OUTPUT + 1);
        while let Some(left) = self.timeout.checked_sub(stopwatch.read()) {
            reader.get_mut().deadline = Some(Instant::now() + TICK.min(left));
            match reader.read_to_end(&mut output) {
                Ok(_) if reader.limit() == 0 => return Err(Failure::TooMuchOutput),
                Ok(_) => return Ok(output),
                Err(error) if error.kind() == ErrorKind::TimedOut => {}
                Err(error) => return Err(Error::io("run the program")(error).into()),
            }
        }
        Err(Failure::TimedOut(self.timeout, None))
    }

    pub fn interpret(&self, program: &Program, arguments: &[OsString], input: File) -> Result<Vec<u8>, Failure> {
        let mut output = Vec::new();
        let mut console = Streams::with_effects(BufReader::new(input), &mut output);
        self.interpret_within(self.timeout, program, arguments, |machine| machine.step(&mut console))?;
        Ok(output)
    }

    /// Finds where a case that timed out is after a while. Native code cannot tell, so the interpreter runs the case
    /// again, and gives up at any effect.
    pub fn locate(&self, program: &Program, arguments: &[OsString], input: File) -> Option<Place> {
        let mut console = Streams::new(BufReader::new(input), io::sink());
        match self.interpret_within(self.timeout.min(SEARCH), program, arguments, |machine| machine.step(&mut console))
        {
            Err(Failure::TimedOut(_, place)) => place,
            _ => None,
        }
    }

    /// Finds the first reflection that has no bridge before it, and its step, by running the case as `locate` does.
    pub fn first_stray_reflection(
        &self,
        program: &Program,
        arguments: &[OsString],
        input: File,
    ) -> Option<(u64, Reflection)> {
        if !program.source.rules.is_befunge98() {
            return None;
        }
        let (mut console, mut found) = (Streams::new(BufReader::new(input), io::sink()), None);
        _ = self.interpret_within(self.timeout.min(SEARCH), program, arguments, |machine| {
            let next = machine.upcoming();
            machine.step(&mut console)?;
            let stray = machine.reflection(next).filter(|_| !machine.is_bridged(next));
            found = stray.map(|reflection| (machine.steps, reflection));
            if found.is_some() { Err(Stop::End) } else { Ok(()) }
        });
        found
    }

    fn interpret_within(
        &self,
        time: Duration,
        program: &Program,
        arguments: &[OsString],
        mut step: impl FnMut(&mut Machine) -> Result<(), Stop>,
    ) -> Result<(), Failure> {
        let random = random::seed(Some(self.seed.as_bytes()), || 0);
        let (mut machine, mut stopwatch) =
            (Machine::new(&program.source, random).invoked_with(arguments), Stopwatch::start());
        let stop = loop {
            match (0..BATCH).try_for_each(|_| step(&mut machine)) {
                Err(stop) => break stop,
                _ if self.signals.was_caught() => return Err(Error::Interrupted.into()),
                _ if machine.printed > MAX_OUTPUT => return Err(Failure::TooMuchOutput),
                _ if stopwatch.read() > time => {
                    let place = Place { steps: machine.steps, cell: machine.upcoming().cell };
                    return Err(Failure::TimedOut(time, Some(place)));
                }
                Ok(()) => {}
            }
        };
        stop.into_ending()?;
        Ok(())
    }
}
