//! The command line. Help, completions and the man page are all generated from it.

mod compile;
mod language;

pub use compile::{Compile, Emit, Toolchain};
pub use language::Language;

use super::files::Origin;
use crate::geometry::Address;
use crate::tools::debug::parse_address;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  befc prog.bf -o prog                  Compile
  befc run prog.bf                      Compile and run, leaving no file
  befc run -e '\"!iH\",,,@'               Run a program from the command line
  befc run --dialect codesignal ans.bf  Run as CodeSignal's judge does
  befc run prog.b98 --allow files       Let a Befunge-98 program use files
  befc edit prog.bf                     Write it, and see it run
  befc check prog.bf                    Show what the compiler notices
  befc test prog.bf                     Compare with prog.out and prog.NAME.out
  befc prog.bf --emit asm -o -          Show the machine code

Environment:
  BEFC_SEED=N   Makes `?` repeatable, in executables and in the interpreter
  BEFC_STATS=1  Makes an executable report its steps in the fallback
  CC            The C compiler that links for this system, with its arguments
  EDITOR        The editor that the debugger's `e` opens
  NO_COLOR      Turns colour off, as CLICOLOR=0 does; CLICOLOR_FORCE=1 turns it on
  RUSTC         The rustc that builds the runtime for `--target`

Exit status: 0 for success or a reached limit, 1 for an error, 2 for wrong usage.
A Befunge-98 program can choose its own, with `q`.";

/// An ahead-of-time compiler for Befunge-93 and Befunge-98, self-modifying programs included
#[derive(Parser)]
#[command(name = "befc", version, after_help = EXAMPLES, arg_required_else_help = true, subcommand_negates_reqs = true)]
#[command(override_usage = "befc [OPTIONS] <PROG>\n       befc <COMMAND> [OPTIONS] <PROG>", args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compile: Compile,
    #[command(flatten)]
    pub language: Language,
}

impl Cli {
    pub fn read() -> Self {
        let mut cli = Self::parse();
        match &mut cli.command {
            Some(
                Command::Run { prog, feed, .. }
                | Command::Interpret { prog, feed, .. }
                | Command::Profile { prog, feed, .. }
                | Command::Debug { prog, feed, .. },
            ) if prog.code.is_some() => {
                // With `-e`, the first word is no program but an argument for it.
                feed.arguments.splice(..0, prog.path.take().map(OsString::from));
            }
            None if cli.compile.prog.code.is_some() && cli.compile.prog.path.is_some() => Self::command()
                .error(ErrorKind::ArgumentConflict, "`-e` is given in place of PROG, not beside it")
                .exit(),
            _ => {}
        }
        cli
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile and run a program, leaving no file
    Run {
        #[command(flatten)]
        prog: Prog,
        #[command(flatten)]
        feed: Feed,
        #[command(flatten)]
        toolchain: Toolchain,
    },
    /// Run a program in the reference interpreter, which needs no linker
    Interpret {
        #[command(flatten)]
        prog: Prog,
        #[command(flatten)]
        feed: Feed,
        /// Print a line on standard error for each step that does something
        #[arg(long)]
        trace: bool,
    },
    /// Print every diagnostic and build nothing
    Check(Check),
    /// Run programs against their expected outputs
    Test(Test),
    /// Run a program, then show where it spent its steps
    Profile {
        #[command(flatten)]
        prog: Prog,
        #[command(flatten)]
        feed: Feed,
        /// Also write the heat map as one self-contained page
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Also write the counts as JSON
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Step through a program, forwards and backwards
    Debug {
        #[command(flatten)]
        prog: Prog,
        #[command(flatten)]
        feed: Feed,
        /// Start with a breakpoint on this cell; may be repeated
        #[arg(long = "break", value_name = "X,Y", value_parser = cell)]
        breakpoints: Vec<Address>,
    },
    /// Write a program, typing in any direction, and run it in the debugger
    Edit {
        /// The program, which need not exist yet
        #[arg(value_name = "PROG", value_hint = ValueHint::FilePath)]
        path: PathBuf,
        #[command(flatten)]
        feed: Feed,
        /// Start with a breakpoint on this cell; may be repeated
        #[arg(long = "break", value_name = "X,Y", value_parser = cell)]
        breakpoints: Vec<Address>,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Args, Default, PartialEq)]
pub struct Prog {
    /// The program, or `-` for standard input
    #[arg(value_name = "PROG", required_unless_present = "code", value_hint = ValueHint::FilePath)]
    path: Option<PathBuf>,
    /// The program's text, in place of PROG
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true, value_hint = ValueHint::Other)]
    code: Option<OsString>,
}

impl Prog {
    pub fn origin(&self) -> Origin {
        self.code.clone().map_or_else(|| Origin::Path(self.path.clone().unwrap_or_default()), Origin::Code)
    }
}

#[derive(Args)]
pub struct Feed {
    /// Take the program's input from a file, instead of from standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// After `--`: arguments for a Befunge-98 program, which reads them with `y`
    #[arg(value_name = "ARG")]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Check {
    /// The programs, or `-` for standard input
    #[arg(value_name = "PROG", required_unless_present = "code", value_hint = ValueHint::FilePath)]
    progs: Vec<PathBuf>,
    /// A program's text, in place of PROG
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true, value_hint = ValueHint::Other)]
    code: Option<OsString>,
    /// Exit with 1 if there is a warning
    #[arg(long)]
    pub deny_warnings: bool,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
}

impl Check {
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.code.clone().map(Origin::Code).into_iter().chain(self.progs.iter().cloned().map(Origin::Path))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    /// With the row and a caret, on standard error
    Human,
    /// A JSON object a line, on standard output
    Json,
}

#[derive(Args)]
pub struct Test {
    /// Programs, or folders of them. A case of prog.bf is prog.out or prog.NAME.out, with its input in the .in file
    #[arg(value_name = "PATH", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Let line ends and trailing blanks count
    #[arg(long)]
    pub exact: bool,
    /// Fail a case that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// Write each case's output to its .out file
    #[arg(long)]
    pub bless: bool,
    #[command(flatten)]
    pub toolchain: Toolchain,
}

fn cell(text: &str) -> Result<Address, &'static str> {
    parse_address(text).ok_or("expected a column and a row, counted from 0, such as `3,4`")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
