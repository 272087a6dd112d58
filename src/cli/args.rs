//! The command line. Help, completions and the man page are all generated from it.

use crate::{Build, Cells, Dialect, GridSize, Limit, Memory, Options, Target};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use std::ffi::OsString;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  befc prog.bf -o prog                  Compile
  befc run prog.bf                      Compile and run, leaving no file
  echo '\"!iH\",,,@' | befc run -         Run a program from standard input
  befc run --dialect codesignal ans.bf  Run as CodeSignal's judge does
  befc check prog.bf                    Show what the compiler notices
  befc prog.bf --emit asm -o -          Show the machine code

Environment:
  BEFC_SEED=N   Makes `?` repeatable, in executables and in the interpreter
  BEFC_STATS=1  Makes an executable report its time in the fallback
  CC            The C compiler that links for this system, with its arguments
  NO_COLOR      Turns colour off, as CLICOLOR=0 does; CLICOLOR_FORCE=1 turns it on
  RUSTC         The rustc that builds the runtime for `--target`

Exit status: 0 for success or a reached limit, 1 for an error, 2 for wrong usage.";

/// An ahead-of-time compiler for Befunge-93, self-modifying programs included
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
    },
    /// Print every diagnostic and build nothing
    Check(Prog),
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
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct Prog {
    /// The program, or `-` for standard input
    #[arg(value_name = "PROG", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
}

#[derive(Args)]
pub struct Feed {
    /// Take the program's input from a file, instead of from standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
}

#[derive(Args, Default, PartialEq)]
pub struct Compile {
    /// The program to compile, or `-` for standard input
    #[arg(value_name = "PROG", required = true, value_hint = ValueHint::FilePath)]
    pub prog: Option<PathBuf>,
    /// The file to write, or `-` for standard output [default: PROG's name less its extension]
    #[arg(short, long, value_name = "OUT", allow_hyphen_values = true)]
    pub output: Option<PathBuf>,
    /// What to write [default: exe]
    #[arg(long, value_name = "KIND")]
    pub emit: Option<Emit>,
    /// The system to compile for: x86_64, aarch64 or riscv64 Linux, as a triple or by that name
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<Target>,
    /// Add line tables, so that gdb and perf point into PROG
    #[arg(short = 'g')]
    pub debug_info: bool,
    #[command(flatten)]
    pub toolchain: Toolchain,
}

#[derive(Args, Default, PartialEq)]
pub struct Toolchain {
    /// 0 turns befc's own passes off; 1, 2 and 3 are all the default
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
    /// The C compiler to link with [default: $CC or cc, or for another target its gcc]
    #[arg(long, value_name = "CC", value_hint = ValueHint::CommandName)]
    linker: Option<OsString>,
    /// Link libc statically
    #[arg(long = "static")]
    link_statically: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Emit {
    /// An executable
    Exe,
    /// The program's object file
    Obj,
    /// The runtime's object file, which that one is linked with
    Runtime,
    /// befc's IR
    Ir,
    /// Cranelift's IR
    Clif,
    /// Machine code, with the cells that it came from
    Asm,
    /// The control-flow graph, for Graphviz
    Dot,
}

#[derive(Args)]
#[command(next_help_heading = "Language options")]
pub struct Language {
    /// The language [default: by the file's form, else befunge93]
    #[arg(long, global = true)]
    dialect: Option<Dialect>,
    /// Stop after this many steps
    #[arg(long, global = true, value_name = "N|none", value_parser = limit)]
    max_steps: Option<Limit>,
    /// Stop after this many bytes of output
    #[arg(long, global = true, value_name = "N|none", value_parser = limit)]
    max_output: Option<Limit>,
    /// The torus: pads or crops the source
    #[arg(long, global = true, value_name = "WxH|source", value_parser = grid)]
    grid: Option<GridSize>,
    /// What a cell keeps of a value
    #[arg(long, global = true)]
    cells: Option<Cells>,
    /// Whether addresses outside the torus are cells too [default: torus, with a warning at the first lost write]
    #[arg(long, global = true)]
    memory: Option<Memory>,
    /// Print no warnings
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

fn limit(text: &str) -> Result<Limit, &'static str> {
    if text == "none" {
        Ok(Limit::None)
    } else {
        text.parse().map(Limit::At).map_err(|_| "expected a number, or `none`")
    }
}

fn grid(text: &str) -> Result<GridSize, &'static str> {
    let fixed = || {
        let (width, height) = text.split_once(['x', 'X', '×'])?;
        Some(GridSize::Fixed(width.parse().ok()?, height.parse().ok()?))
    };
    if text == "source" {
        Ok(GridSize::Source)
    } else {
        fixed().ok_or("expected `source`, or a size such as `80x25`, at least `1x1`")
    }
}

impl Language {
    pub fn options(&self) -> Options {
        let Self { dialect, max_steps, max_output, grid, cells, memory, quiet: _ } = *self;
        Options { dialect, max_steps, max_output, grid, cells, memory }
    }
}

impl Toolchain {
    pub fn build(&self, target: Target, quiet: bool) -> Build {
        Build {
            optimise: self.level != Some(0),
            target,
            linker: self.linker.clone(),
            link_statically: self.link_statically,
            quiet,
            ..Build::default()
        }
    }
}

impl Emit {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Exe => "",
            Self::Obj => ".o",
            Self::Runtime => ".runtime.o",
            Self::Ir => ".ir",
            Self::Clif => ".clif",
            Self::Asm => ".s",
            Self::Dot => ".dot",
        }
    }
}
