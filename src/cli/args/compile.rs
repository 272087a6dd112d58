//! The options of compiling and linking.

use super::Prog;
use crate::cli::{files, inputs};
use crate::{Build, Error, Target, passes};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, ValueHint};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args, Default, PartialEq)]
pub struct Compile {
    #[command(flatten)]
    pub prog: Prog,
    /// The file to write, or `-` for standard output [default: PROG's name less its extension, for Windows with .exe]
    #[arg(short, long, value_name = "OUT", allow_hyphen_values = true)]
    pub output: Option<PathBuf>,
    /// What to write [default: exe]
    #[arg(long, value_name = "KIND")]
    pub emit: Option<Emit>,
    /// With `--emit ir`, show the graph after each run of this pass
    #[arg(long, value_name = "PASS", value_parser = steps())]
    pub after: Option<String>,
    /// The system to compile for: x86_64, aarch64 or riscv64 Linux, as a triple or by that name, or x86_64-pc-windows-msvc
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
    /// The C compiler to link with, or for Windows the LLD [default: $CC or cc, for another Linux its gcc]
    #[arg(long, value_name = "CC", value_hint = ValueHint::CommandName)]
    linker: Option<OsString>,
    /// On Linux, link libc statically
    #[arg(long = "static")]
    link_statically: bool,
    /// Run the warm-up on this input, and for longer; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    train: Vec<PathBuf>,
    /// How many steps the warm-up takes [default: 100000000 on each such input, or 300000 without one]
    #[arg(long, value_name = "N")]
    train_steps: Option<u64>,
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

impl Compile {
    /// Why `--after` would show nothing, if it would.
    pub fn misuse_of_after(&self) -> Option<String> {
        let step = self.after.as_deref()?;
        if self.emit != Some(Emit::Ir) {
            return Some("`--after` needs `--emit ir`".into());
        }
        let is_pass = passes::OPTIMISED.iter().any(|pass| pass.name == step);
        let runs = !is_pass || self.toolchain.optimises();
        (!runs).then(|| format!("`-O0` does not run `{step}`"))
    }
}

impl Toolchain {
    fn optimises(&self) -> bool {
        self.level != Some(0)
    }

    pub fn note_inputs(&self) {
        self.train.iter().for_each(|path| inputs::note_path(path, "the input of `--train`"));
        if let Some(linker) = self.linker.as_ref().map(Path::new).filter(|path| path.components().count() > 1) {
            inputs::note_path(linker, "the linker");
        }
    }

    pub fn build(&self, target: Target, quiet: bool) -> Result<Build, Error> {
        Ok(Build {
            training: self
                .train
                .iter()
                .map(|path| std::fs::read(path).map_err(files::cannot_read(path)))
                .collect::<Result<_, _>>()?,
            training_steps: self.train_steps,
            optimise: self.optimises(),
            target,
            linker: self.linker.clone(),
            link_statically: self.link_statically,
            quiet,
            ..Build::default()
        })
    }
}

/// The names of the steps after which the IR can be shown.
fn steps() -> PossibleValuesParser {
    let mut names = vec![passes::TRACE];
    for pass in passes::OPTIMISED {
        names.extend((!names.contains(&pass.name)).then_some(pass.name));
    }
    names.extend(passes::SEALING);
    names.into()
}

impl Emit {
    pub fn extension(self, target: Target) -> &'static str {
        match self {
            Self::Exe if target.is_windows() => ".exe",
            Self::Obj if target.is_windows() => ".obj",
            Self::Runtime if target.is_windows() => ".runtime.lib",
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
