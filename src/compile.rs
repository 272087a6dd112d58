//! The pipeline, from a source to an object file.

use crate::Build;
use crate::error::Error;
use crate::ir::Graph;
use crate::lower::{self, Object};
use crate::passes::{self, Pass};
use crate::profile::Profile;
use crate::source::Source;
use crate::trace;

pub fn warm_up(source: &Source, build: &Build) -> Profile {
    if !build.optimise {
        return Profile::default();
    }
    let mut profile = Profile::new(source.grid.size);
    profile.warm_up(source, b"", build.budgets.warm_up);
    profile
}

pub fn passes(build: &Build) -> &'static [Pass] {
    if build.optimise { passes::OPTIMISED } else { passes::UNOPTIMISED }
}

/// The graph after these passes.
pub fn graph<'a>(source: &'a Source, profile: &Profile, build: &Build, passes: &[Pass]) -> Result<Graph<'a>, Error> {
    let mut graph = trace::trace(source, profile, &build.budgets)?.graph;
    passes::run(passes, &mut graph)?;
    Ok(graph)
}

pub fn object(source: &Source, profile: &Profile, build: &Build) -> Result<Object, Error> {
    lower::object(&graph(source, profile, build, passes(build))?, build)
}
