//! The optimisations, each from graph to graph. docs/optimisations.md shows them as before and after.

mod analysis;
mod chains;
mod duplicate;
mod ladders;
mod merge;
mod propagate;
mod reach;
mod regions;
mod select;
#[cfg(test)]
mod tests;
mod thread;
mod unroll;
mod unwatch;
mod zones;

use crate::error::Error;
use crate::ir::Graph;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Graph),
}

macro_rules! passes {
    ($($name:ident),*) => { &[$(Pass { name: stringify!($name), run: $name::run }),*] };
}

#[rustfmt::skip]
pub const OPTIMISED: &[Pass] = passes![
    // Find the real jumps, and so the real loops.
    unwatch, merge, ladders, merge, thread, merge,
    // Fold what is known.
    reach, propagate, unwatch, merge,
    // Straighten the loops.
    select, merge, duplicate, propagate, thread, merge, unwatch, unroll,
    regions, zones
];

/// Only what lowering cannot do without.
pub const UNOPTIMISED: &[Pass] =
    &[Pass { name: "regions", run: regions::run }, Pass { name: "zones", run: zones::one_for_each_block }];

pub fn chosen(optimise: bool) -> &'static [Pass] {
    if optimise { OPTIMISED } else { UNOPTIMISED }
}

/// The name of the step before the passes.
pub const TRACE: &str = "trace";

/// `inspect` sees the graph before the passes and after each, with that step's name.
pub fn run(passes: &[Pass], graph: &mut Graph, inspect: &mut dyn FnMut(&str, &Graph)) -> Result<(), Error> {
    inspect(TRACE, graph);
    verify(graph, TRACE)?;
    for pass in passes {
        (pass.run)(graph);
        inspect(pass.name, graph);
        verify(graph, pass.name)?;
    }
    Ok(())
}

fn verify(graph: &Graph, after: &str) -> Result<(), Error> {
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    graph.verify().map_err(|fault| Error::Internal(format!("after {after}: {fault}")))
}
