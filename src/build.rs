//! The settings of one compilation.

use crate::budgets::Budgets;
use crate::parallel::Progress;
use crate::target::Target;
use std::ffi::OsString;
use std::sync::Arc;

/// How to compile and link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Build {
    /// Whether befc's own passes run. They do by default.
    pub optimise: bool,
    /// The system to compile for.
    pub target: Target,
    /// The C compiler that links. The default is `$CC` or `cc`, or for another Linux its `gcc`. For Windows this
    /// names LLD, by default `lld-link` or else the one that comes with Rust.
    pub linker: Option<OsString>,
    /// Whether libc is linked statically, on Linux.
    pub link_statically: bool,
    /// Whether the executable keeps its warnings to itself.
    pub quiet: bool,
    /// The source's path, if there are to be DWARF line tables that point into it.
    pub line_tables: Option<String>,
    /// Inputs to run the warm-up on. They are only hints: the executable is right on any input.
    pub training: Vec<Vec<u8>>,
    /// How many steps the warm-up takes on each training input. The default is 100 million, or 300,000 if there are no
    /// inputs.
    pub training_steps: Option<u64>,
    pub(crate) budgets: Budgets,
    /// Counts the regions as they are compiled.
    pub(crate) progress: Arc<Progress>,
}

impl Default for Build {
    fn default() -> Self {
        Self {
            optimise: true,
            target: Target::default(),
            linker: None,
            link_statically: false,
            quiet: false,
            line_tables: None,
            training: Vec::new(),
            training_steps: None,
            budgets: Budgets::default(),
            progress: Arc::default(),
        }
    }
}
