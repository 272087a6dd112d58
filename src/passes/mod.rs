//! The optimisations, each from graph to graph. docs/optimisations.md shows them as before and after.

mod analysis;
mod duplicate;
mod merge;
mod propagate;
mod reach;
mod select;
#[cfg(test)]
mod tests;
mod unwatch;
mod zones;

use crate::error::Error;
use crate::ir::Graph;
use crate::profile::Profile;

pub type Pass = (&'static str, fn(&mut Graph, &Profile));

pub const OPTIMISED: &[Pass] = &[
    ("unwatch", |graph, _| unwatch::run(graph)),
    ("merge", |graph, _| merge::run(graph)),
    ("reach", reach::run),
    ("propagate", |graph, _| propagate::run(graph)),
    ("unwatch", |graph, _| unwatch::run(graph)),
    ("merge", |graph, _| merge::run(graph)),
    ("select", |graph, _| select::run(graph)),
    ("merge", |graph, _| merge::run(graph)),
    ("duplicate", |graph, _| duplicate::run(graph)),
    ("propagate", |graph, _| propagate::run(graph)),
    ("merge", |graph, _| merge::run(graph)),
    ("unwatch", |graph, _| unwatch::run(graph)),
    ("zones", |graph, _| zones::share(graph)),
];

/// Only what lowering cannot do without.
pub const UNOPTIMISED: &[Pass] = &[("zones", |graph, _| zones::one_for_each_block(graph))];

pub fn run(passes: &[Pass], graph: &mut Graph, hints: &Profile) -> Result<(), Error> {
    let verify = |graph: &Graph, after: &str| match cfg!(debug_assertions) {
        true => graph.verify().map_err(|fault| Error::Internal(format!("after {after}: {fault}"))),
        false => Ok(()),
    };
    verify(graph, "tracing")?;
    for (name, pass) in passes {
        pass(graph, hints);
        verify(graph, name)?;
    }
    Ok(())
}
