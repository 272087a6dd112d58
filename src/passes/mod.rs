//! The optimisations, each from graph to graph. docs/optimisations.md shows them as before and after.
//!
//! Each needs only a graph that the verifier accepts, and leaves one, so any order is right. What depends on the
//! finished graph is decided by [`seal`], whose result no pass can take.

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
use crate::ir::{Graph, Sealed};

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
    select, merge, duplicate, propagate, thread, merge, unwatch, unroll
];

pub fn chosen(optimise: bool) -> &'static [Pass] {
    if optimise { OPTIMISED } else { &[] }
}

/// The names of the steps that run at every level: the one before the passes, and those of [`seal`].
pub const TRACE: &str = "trace";
pub const SEALING: [&str; 2] = ["regions", "zones"];

/// Sees a graph after each step, with that step's name.
pub type Inspect<'a> = &'a mut dyn FnMut(&str, &Graph);

pub fn run(passes: &[Pass], graph: &mut Graph, inspect: Inspect) -> Result<(), Error> {
    inspect(TRACE, graph);
    verify(TRACE, || graph.verify())?;
    for pass in passes {
        (pass.run)(graph);
        inspect(pass.name, graph);
        verify(pass.name, || graph.verify())?;
    }
    Ok(())
}

/// Cuts the graph into regions, and decides which cells need a watch.
pub fn seal<'a>(mut graph: Graph<'a>, inspect: Inspect) -> Result<Sealed<'a>, Error> {
    regions::run(&mut graph);
    inspect(SEALING[0], &graph);
    let zones = zones::assign(&mut graph);
    inspect(SEALING[1], &graph);
    let sealed = Sealed::new(graph, zones);
    verify(SEALING[1], || sealed.verify_watches())?;
    Ok(sealed)
}

/// Only builds with debug assertions run the check.
pub fn verify(after: &str, check: impl FnOnce() -> Result<(), String>) -> Result<(), Error> {
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    check().map_err(|fault| Error::Internal(format!("after {after}: {fault}")))
}
