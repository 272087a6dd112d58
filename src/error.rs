//! What can go wrong.

use crate::diagnostic::Diagnostic;
use std::io;

/// A failure to read, compile, link or interpret a program.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source is no program.
    #[error("{0}")]
    Source(Box<Diagnostic>),
    /// This option does not apply to Befungulator.
    #[error("the befungulator dialect takes no `{0}`")]
    UnsupportedOption(&'static str),
    /// This option does not apply to Befunge-98.
    #[error("Befunge-98 takes no `{0}`: its space has no edges, and its cells hold 64 bits")]
    NoTorus(&'static str),
    /// befc cannot compile for this target.
    #[error(
        "unsupported target `{0}`: befc compiles for x86_64, aarch64 and riscv64 Linux, and for x86_64-pc-windows-msvc"
    )]
    UnsupportedTarget(String),
    /// The target is macOS.
    #[error("compiling for macOS is not supported yet\n  = help: `befc interpret` runs a program without compiling it")]
    NotSupportedYet,
    /// A tool that befc needs is not installed.
    #[error("{problem}\n  = help: {help}")]
    MissingTool {
        /// What is missing.
        problem: String,
        /// What to install.
        help: String,
    },
    /// The linker or `rustc` failed.
    #[error("`{tool}` failed ({status}){}{}", if output.is_empty() { "" } else { ":\n" }, output)]
    ToolFailed {
        /// Its name.
        tool: String,
        /// How it ended.
        status: String,
        /// What it said.
        output: String,
    },
    /// A file or stream failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// What befc was doing.
        action: String,
        /// The cause.
        source: io::Error,
    },
    /// The interpreted program met a run-time error.
    #[error("{0}")]
    Run(String),
    /// A signal stopped the work.
    #[error("interrupted")]
    Interrupted,
    /// A bug in befc.
    #[error("internal error, a bug in befc: {0}")]
    Internal(String),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: action.into(), source }
    }

    pub(crate) fn internal(cause: impl std::fmt::Debug) -> Self {
        Self::Internal(format!("{cause:?}"))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Source(Box::new(diagnostic))
    }
}
