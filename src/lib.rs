//! An ahead-of-time compiler for Befunge-93 and Befunge-98, self-modifying programs included.
//!
//! ```
//! use befc::{Build, Ending, Options, Program};
//!
//! let program = Program::read(b"&:*.@", &Options::default())?;
//!
//! let mut output = Vec::new();
//! assert_eq!(program.interpret(&b"12"[..], &mut output, 0)?, Ending::Finished);
//! assert_eq!(output, b"144 ");
//!
//! let executable = program.executable(&Build::default())?;
//! assert!(executable.starts_with(b"\x7fELF") || executable.starts_with(b"MZ"));
//! # Ok::<(), befc::Error>(())
//! ```

#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]
#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "some items serve only the tools"))]

extern crate alloc;

mod budgets;
mod build;
#[cfg(feature = "cli")]
mod cli;
#[path = "../runtime/common/mod.rs"]
mod common;
mod compile;
mod diagnostic;
mod dialect;
mod error;
mod geometry;
mod grid;
mod instruction;
mod interpret;
mod ir;
mod link;
mod lint;
mod lower;
#[path = "../runtime/befunge98/machine/mod.rs"]
mod machine;
mod os;
mod parallel;
mod passes;
mod printable;
mod profile;
mod source;
mod target;
#[cfg(test)]
mod testing;
#[cfg(feature = "cli")]
mod tools;
mod trace;

pub use build::Build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use diagnostic::{Diagnostic, Severity};
pub use dialect::{Allow, Cells, Dialect, GridSize, Limit, Memory, Options};
pub use error::Error;
pub use interpret::Ending;
pub use target::Target;

use common::random;
use std::io::{BufRead, Write};
use std::path::Path;

/// A program that has been read and found well formed.
pub struct Program {
    source: source::Source,
}

impl Program {
    /// Reads the bytes of a source file, in any of the forms that befc knows.
    pub fn read(file: &[u8], options: &Options) -> Result<Self, Error> {
        Self::read_named(Path::new(""), file, options)
    }

    /// Like [`Self::read`], for a file whose name is known. Without a dialect, a file named `.b98` is Befunge-98,
    /// unless an option is about the torus. Befunge-98's `y` gives the name, without its
    /// folder.
    pub fn read_named(path: &Path, file: &[u8], options: &Options) -> Result<Self, Error> {
        let mut source = source::Source::read(path, file, options)?;
        let mut work = source.work;
        let warnings = work.share(lint::SHARE, |work| lint::warnings(&source, work))?;
        source.work = work;
        source.warnings.extend(warnings);
        Ok(Self { source })
    }

    /// Warnings where the file probably does not mean what its author intended.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.source.warnings
    }

    /// What `befc check` adds to the warnings. It traces the program, so it costs about as much as compiling.
    pub fn findings(&self) -> Result<Vec<Diagnostic>, Error> {
        Ok(lint::notes(&self.trace_sure_code()?))
    }

    /// The dialect that the options chose, or else the file's form.
    pub fn dialect(&self) -> Dialect {
        self.source.rules.dialect
    }

    /// Runs the reference interpreter. With `seed` as `BEFC_SEED`, an executable makes the same choices at `?`.
    ///
    /// The program does what [`Options::allow`] lets it. What its commands print joins `output`.
    pub fn interpret(&self, input: impl BufRead, output: impl Write, seed: u64) -> Result<Ending, Error> {
        let mut console = interpret::Streams::with_effects(input, output);
        let stop =
            interpret::Machine::new(&self.source, random::seed(None, || seed)).invoked_with(&[]).run(&mut console);
        console.flush().err().unwrap_or(stop).into_ending()
    }

    /// Compiles and links, and returns the executable's bytes.
    pub fn executable(&self, build: &Build) -> Result<Vec<u8>, Error> {
        let object = self.object(build)?;
        link::Scratch::new(build.target, self.source.rules, &|| false)?.link(&object, build)
    }

    /// The runtime's object file, which [`Self::object`] is linked with. On Linux, Befunge-98 also needs libm.
    /// For Windows it is a static library. Building the runtime for another target needs `rustc`.
    pub fn runtime_object(&self, build: &Build) -> Result<Vec<u8>, Error> {
        Ok(link::Scratch::new(build.target, self.source.rules, &|| false)?.runtime()?.into_owned())
    }

    /// Compiles to an object file, without the runtime.
    pub fn object(&self, build: &Build) -> Result<Vec<u8>, Error> {
        let mut object = self.assemble(build)?;
        if let Some(path) = &build.line_tables {
            lower::add_line_table(&mut object, &self.source.line_numbers(), path)?;
        }
        object.file.write().map_err(Error::internal)
    }

    /// befc's own IR, as text for people. It may change in any release.
    pub fn ir(&self, build: &Build) -> Result<String, Error> {
        compile::dump(&self.source, build, None)
    }

    /// Cranelift's IR, as text for people. It may change in any release.
    pub fn clif(&self, build: &Build) -> Result<String, Error> {
        let versions = self.versions(build)?;
        lower::clif(&versions, build)
    }

    fn trace_sure_code(&self) -> Result<trace::Trace<'_>, Error> {
        let build = Build::default();
        let profile = compile::warm_up(&self.source, &build);
        let mut work = compile::work_for_tracing(&self.source, &profile, &build.budgets);
        Ok(trace::trace(&self.source, &profile, &build.budgets, trace::Goal::Findings, &mut work)?)
    }

    fn versions(&self, build: &Build) -> Result<Vec<ir::Sealed<'_>>, Error> {
        compile::versions(&self.source, &compile::warm_up(&self.source, build), build, &mut |_, _| ())
    }

    fn assemble(&self, build: &Build) -> Result<lower::Object, Error> {
        compile::object(&self.source, &compile::warm_up(&self.source, build), build)
    }
}
