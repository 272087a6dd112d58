//! Judges one case, and words the result.

use super::cases::Case;
use super::compare;
use super::run::{Failure, Runner};
use crate::cli::args::{Language, Test};
use crate::cli::files::Origin;
use crate::cli::{Job, files, inputs, report_on};
use crate::link::Scratch;
use crate::{Error, Program, Target, printable};
use indicatif::HumanCount;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A program under test. The first of its cases to start compiles it.
pub struct Subject {
    path: PathBuf,
    flags: Option<PathBuf>,
    built: OnceLock<Option<Built>>,
}

struct Built {
    program: Program,
    language: Language,
    arguments: Vec<OsString>,
    executable: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Tester<'a> {
    pub args: &'a Test,
    pub language: &'a Language,
    pub runner: Runner<'a>,
}

pub struct Verdict {
    pub passed: bool,
    pub report: String,
}

impl Subject {
    pub fn new(path: PathBuf, flags: Option<PathBuf>) -> Self {
        Self { path, flags, built: OnceLock::new() }
    }
}

impl Tester<'_> {
    pub fn judge(&self, subject: &Subject, case: &Case) -> Verdict {
        let origin = Origin::Path(subject.path.clone());
        let built = subject.built.get_or_init(|| {
            self.build(&origin, subject.flags.as_deref()).map_err(|error| report_on(&origin, &error)).ok()
        });
        let mut said = Vec::new();
        let result = built.as_ref().ok_or(Failure::NotBuilt).and_then(|built| self.try_case(built, case, &mut said));

        let name = case.name.as_ref().map_or(String::new(), |name| format!(" [{name}]"));
        let title = printable::line(&format!("{}{name}", subject.path.display()));
        let failure = match result {
            Ok(remark) => return Verdict { passed: true, report: format!("ok    {title}{remark}\n") },
            Err(failure) => failure,
        };
        let mut details = format!("{failure}\n{}", String::from_utf8_lossy(&said));
        if let Some(built) = built {
            let search = |input| self.runner.first_stray_reflection(&built.program, &built.arguments, input);
            if let Some((step, reflection)) = reopen_input(case).and_then(search) {
                details += &format!("at step {}, with no bridge before it, {reflection}\n", HumanCount(step));
            }
            details += &format!("debug it: {}\n", self.debug_command(&subject.path, built, case));
        }
        let indented: String = details.lines().map(|line| format!("      {}\n", printable::line(line))).collect();
        Verdict { passed: false, report: format!("FAIL  {title}\n{indented}") }
    }

    /// The command line's options over those in `prog.flags`, and the arguments that the file gives the program.
    fn read_flags(&self, flags: Option<&Path>) -> Result<(Language, Vec<OsString>), Error> {
        let Some(path) = flags else { return Ok((self.language.clone(), Vec::new())) };
        let parse = |bytes: Vec<u8>| self.language.over(&encoding_rs::UTF_8.decode(&bytes).0).map_err(io::Error::other);
        File::open(path).and_then(|file| files::read_bounded(&file)).and_then(parse).map_err(files::cannot_read(path))
    }

    fn build(&self, origin: &Origin, flags: Option<&Path>) -> Result<Built, Error> {
        let (language, arguments) = self.read_flags(flags)?;
        let Job { program, quiet, signals, .. } = Job::open(origin, &language, self.runner.signals)?;
        let build = self.args.toolchain.build(Target::default(), quiet)?;
        let (object, is_interrupted) = (program.object(&build)?, || signals.was_caught());
        // The executable runs where the linker wrote it. A copy written by this process could be held open by another
        // thread's child, and would then fail to start with ETXTBSY.
        let scratch = Scratch::new(build.target, program.source.rules, &is_interrupted)?;
        let executable = scratch.link_file(&object, &build)?;
        Ok(Built { program, language, arguments, executable, _folder: scratch.into_folder() })
    }

    /// Runs and checks a case. Returns the remark to print after its name if it passes.
    fn try_case(&self, built: &Built, case: &Case, said: &mut Vec<u8>) -> Result<&'static str, Failure> {
        let input = || File::open(input_of(case)).map_err(files::cannot_read(input_of(case)));
        let output = match self.runner.execute(&built.executable, &built.arguments, input()?, said) {
            Err(Failure::TimedOut(time, _)) => {
                let place =
                    reopen_input(case).and_then(|input| self.runner.locate(&built.program, &built.arguments, input));
                return Err(Failure::TimedOut(time, place));
            }
            result => result?,
        };
        if self.args.bless {
            if fs::read(&case.expected).is_ok_and(|expected| expected == output) {
                return Ok("");
            }
            inputs::check_output(&case.expected)?;
            files::replace(&case.expected, &output, false)?;
            return Ok(" (blessed)");
        }

        let (expected, reference) = if case.has_expected {
            let expected = fs::read(&case.expected).map_err(files::cannot_read(&case.expected))?;
            (expected, format!("`{}`", case.expected.display()))
        } else {
            let interpreted = self.runner.interpret(&built.program, &built.arguments, input()?);
            (interpreted.map_err(|failure| Failure::InInterpreter(failure.into()))?, "the interpreter's".into())
        };
        // A comparison with the interpreter is always exact.
        match compare::difference(&expected, &output, self.args.exact || !case.has_expected) {
            Some(difference) => Err(Failure::Differs { reference, difference }),
            None => Ok(if case.has_expected { "" } else { " (same as the interpreter)" }),
        }
    }

    fn debug_command(&self, program: &Path, built: &Built, case: &Case) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let argument = |path: &Path| {
            let name = path.to_string_lossy();
            quote(&if name.starts_with('-') { format!("./{name}") } else { name.into() })
        };
        let (seed, mut flags) = (quote(&self.runner.seed), built.language.flags());
        for (index, word) in built.arguments.iter().enumerate() {
            flags += if index == 0 { " -- " } else { " " };
            flags += &quote(&word.to_string_lossy());
        }
        format!("BEFC_SEED={seed} befc debug {} --input {}{flags}", argument(program), argument(input_of(case)))
    }
}

fn input_of(case: &Case) -> &Path {
    case.input.as_deref().unwrap_or(Path::new(crate::os::NO_INPUT))
}

/// The input for a second run of a failed case. A pipe cannot be read again, and may be what the case was waiting for.
fn reopen_input(case: &Case) -> Option<File> {
    let can_be_read_again = case.input.as_deref().is_none_or(Path::is_file);
    can_be_read_again.then(|| File::open(input_of(case)).ok())?
}
