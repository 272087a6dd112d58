//! What the compiler sees in the text that is being edited.

use super::Spot;
use crate::geometry::Size;
use crate::trace::{Met, Reach};
use crate::{Diagnostic, Error, Options, Program, lint};
use std::path::Path;

#[derive(Default)]
pub struct Survey {
    /// `None` if the text is no program.
    reach: Option<(Size, Reach)>,
    /// What `befc check` would say.
    pub diagnostics: Vec<Diagnostic>,
}

impl Survey {
    /// This takes about as long as compiling.
    pub fn of(path: &Path, bytes: &[u8], options: &Options) -> Self {
        let survey = || {
            let program = Program::read_named(path, bytes, options)?;
            let trace = program.trace_sure_code()?;
            let diagnostics = [program.warnings(), &lint::notes(&trace)].concat();
            Ok(Self { reach: Some((program.source.grid.size, trace.reach)), diagnostics })
        };
        survey().unwrap_or_else(|error| {
            let diagnostic =
                if let Error::Source(diagnostic) = error { *diagnostic } else { Diagnostic::error(error.to_string()) };
            Self { reach: None, diagnostics: vec![diagnostic] }
        })
    }

    /// `None` if that is not known.
    pub fn met(&self, Spot { x, y }: Spot) -> Option<Met> {
        let (size, reach) = self.reach.as_ref()?;
        Some(size.locate(x as i64, y as i64).map_or(Met::Never, |pos| reach.at(size.index(pos))))
    }
}

pub fn spot_of(diagnostic: &Diagnostic) -> Option<Spot> {
    diagnostic.cell().map(|pos| Spot { x: pos.x as usize, y: pos.y as usize })
}
