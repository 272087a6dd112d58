//! Arguments, files and the terminal. Outside this module, only `link` and a program's effects touch the system,
//! and all go through the standard library or `os`.

mod args;
mod check;
mod compile;
mod completions;
mod debug;
mod files;
mod inputs;
mod interpret;
mod man;
mod progress;
mod stdio;
mod terminal;
mod test;

use crate::os::{self, Signals};
use crate::{Diagnostic, Error, Program, printable};
use anstream::{AutoStream, ColorChoice};
use args::{Cli, Command, Compile, Language};
use clap::CommandFactory;
use clap::error::ErrorKind;
use files::{Origin, SourceFile};
use std::io::{self, Write};
use std::process::ExitCode;

/// What every command works with.
struct Job<'a> {
    file: SourceFile,
    program: Program,
    quiet: bool,
    signals: &'a Signals,
}

/// Runs the `befc` command.
pub fn main() -> ExitCode {
    if let Some(error) = os::become_a_dependent() {
        return report(&error);
    }
    let cli = Cli::read();
    if cli.command.is_some() && cli.compile != Compile::default() {
        let message = "a command comes before PROG and before its own options; a file named like one is `./run`";
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    if let Some(message) = cli.compile.misuse_of_after() {
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    let _terminal = os::prepare_the_terminal();
    let result = Signals::install().map_err(Error::io("handle signals")).and_then(|signals| {
        let result = dispatch(&cli, &signals);
        signals.release();
        result
    });
    result.unwrap_or_else(|error| report(&error))
}

fn dispatch(cli: &Cli, signals: &Signals) -> Result<ExitCode, Error> {
    let with = |origin: Origin, work: &dyn Fn(Job) -> Result<ExitCode, Error>| {
        let result = Job::open(&origin, &cli.language, signals).and_then(work);
        // An interrupted command dies of its signal, without a message.
        signals.release();
        Ok(result.unwrap_or_else(|error| report_on(&origin, &error)))
    };
    let success = |()| ExitCode::SUCCESS;
    let print = |text: &[u8]| stdio::print(text).map(success);
    match &cli.command {
        None => with(cli.compile.prog.origin(), &|job| job.compile(&cli.compile).map(success)),
        Some(Command::Run { prog, feed, toolchain }) => with(prog.origin(), &|job| job.run(feed, toolchain)),
        Some(Command::Interpret { prog, feed, trace }) => with(prog.origin(), &|job| job.interpret(feed, *trace)),
        Some(Command::Check(args)) => check::run(args, &cli.language),
        Some(Command::Test(args)) => test::run(args, &cli.language, signals),
        Some(Command::Profile { prog, feed, html, json }) => {
            with(prog.origin(), &|job| job.profile(feed, html.as_deref(), json.as_deref()))
        }
        Some(Command::Debug { prog, feed, breakpoints }) => {
            with(prog.origin(), &|job| job.debug(feed, breakpoints, &cli.language).map(success))
        }
        Some(Command::Edit { path, feed, breakpoints }) => {
            debug::edit(path, feed, breakpoints, &cli.language, signals).map(success)
        }
        Some(Command::Completions { shell }) => print(completions::script(*shell).as_bytes()),
        Some(Command::Man) => print(&man::page().map_err(Error::internal)?),
    }
}

/// Reports an error, with an excerpt of the source if the error points into it.
fn report_on(origin: &Origin, error: &Error) -> ExitCode {
    let Error::Source(diagnostic) = error else { return report(error) };
    show(diagnostic, &origin.name());
    ExitCode::FAILURE
}

fn report(error: &Error) -> ExitCode {
    let label = if has_colour() { "\x1b[1;91merror\x1b[0m" } else { "error" };
    say(&format!("{label}: {}\n", printable::lines(&error.to_string())));
    ExitCode::from(exit_status(error))
}

fn exit_status(error: &Error) -> u8 {
    if matches!(error, Error::UnsupportedOption(_) | Error::NoTorus(_)) { 2 } else { 1 }
}

impl<'a> Job<'a> {
    fn open(origin: &Origin, language: &Language, signals: &'a Signals) -> Result<Self, Error> {
        let (file, program) = origin.read(&language.options())?;
        let job = Self { file, program, quiet: language.quiet, signals };
        if !job.quiet {
            job.program.warnings().iter().for_each(|warning| show(warning, &origin.name()));
        }
        Ok(job)
    }
}

fn show(diagnostic: &Diagnostic, file_name: &str) {
    let text = diagnostic.render(file_name, has_colour());
    say(&format!("{text}\n{}", if text.contains('\n') { "\n" } else { "" }));
}

/// Writes to standard error. Unlike `eprint!`, it does not panic where that is closed or full.
fn say(text: &str) {
    terminal::start_line();
    _ = io::stderr().write_all(text.as_bytes());
}

/// Whether standard error takes colour, by the rules that clap's own messages follow.
fn has_colour() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}
