//! Arguments, files and the terminal. With `link`, this is the only code that does I/O of its own.

mod args;
mod blocking;
mod compile;
mod debug;
mod files;
mod interpret;
mod signals;
mod stdio;

use crate::{Diagnostic, Error, Program, printable};
use args::{Cli, Command, Compile, Language};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use files::Input;
use signals::Signals;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

/// What every command works with.
struct Job<'a> {
    input: Input,
    program: Program,
    quiet: bool,
    signals: &'a Signals,
}

/// Runs the `befc` command.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    if cli.command.is_some() && cli.compile != Compile::default() {
        let message = "a command comes before PROG and before its own options; a file named like one is `./run`";
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    let result = Signals::install().map_err(Error::io("handle signals")).and_then(|signals| {
        let result = dispatch(&cli, &signals);
        signals.release();
        result
    });
    let Err(error) = result else { return ExitCode::SUCCESS };
    match &error {
        Error::Source(diagnostic) => show(diagnostic, &files::name(source_path(&cli).unwrap_or(Path::new("-")))),
        _ => {
            let label = if has_colour() { "\x1b[1;91merror\x1b[0m" } else { "error" };
            say(&format!("{label}: {}\n", printable::lines(&error.to_string())));
        }
    }
    ExitCode::from(if matches!(error, Error::UnsupportedOption(_)) { 2 } else { 1 })
}

fn source_path(cli: &Cli) -> Option<&Path> {
    match &cli.command {
        None => cli.compile.prog.as_deref(),
        Some(Command::Interpret(prog) | Command::Check(prog)) => Some(&prog.path),
        Some(Command::Run { prog, .. } | Command::Profile { prog, .. } | Command::Debug { prog, .. }) => {
            Some(&prog.path)
        }
        Some(Command::Completions { .. } | Command::Man) => None,
    }
}

fn dispatch(cli: &Cli, signals: &Signals) -> Result<(), Error> {
    let job = || Job::open(source_path(cli).unwrap_or(Path::new("-")), &cli.language, signals);
    let mut text = Vec::new();
    match &cli.command {
        None => job()?.compile(&cli.compile),
        Some(Command::Run { toolchain, .. }) => job()?.run(toolchain),
        Some(Command::Interpret(_)) => job()?.interpret(),
        Some(Command::Check(_)) => job()?.check(),
        Some(Command::Profile { html, json, .. }) => job()?.profile(html.as_deref(), json.as_deref()),
        Some(Command::Debug { input, .. }) => job()?.debug(input.as_deref()),
        Some(Command::Completions { shell }) => {
            clap_complete::generate(*shell, &mut Cli::command(), "befc", &mut text);
            stdio::print(&text)
        }
        Some(Command::Man) => {
            clap_mangen::Man::new(Cli::command()).render(&mut text).map_err(Error::internal)?;
            stdio::print(&text)
        }
    }
}

impl<'a> Job<'a> {
    fn open(path: &Path, language: &Language, signals: &'a Signals) -> Result<Self, Error> {
        let (input, bytes) = Input::read(path)?;
        let job = Self { program: Program::read(&bytes, &language.options())?, input, quiet: language.quiet, signals };
        job.warn(job.program.warnings());
        Ok(job)
    }

    fn warn(&self, diagnostics: &[Diagnostic]) {
        diagnostics
            .iter()
            .filter(|_| !self.quiet)
            .for_each(|diagnostic| show(diagnostic, &files::name(&self.input.path)));
    }

    fn check(&self) -> Result<(), Error> {
        self.warn(&self.program.findings()?);
        Ok(())
    }
}

fn show(diagnostic: &Diagnostic, file_name: &str) {
    say(&format!("{}\n\n", diagnostic.render(file_name, has_colour())));
}

/// Writes to standard error. Unlike `eprint!`, it does not panic where that is closed or full.
fn say(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

fn colour_is_allowed() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn has_colour() -> bool {
    io::stderr().is_terminal() && colour_is_allowed()
}
