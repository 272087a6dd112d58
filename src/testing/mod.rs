//! The compiler's checks of itself on random programs, and what its other tests share.

mod befunge98;
mod budget;
mod cases;
mod differential;
mod effects;
pub mod evaluator;
pub mod generator;
mod idioms;
mod operands;
mod soundness;

use crate::budgets::Budgets;
use crate::ir::Graph;
use crate::profile::Profile;
use crate::source::Source;
use crate::{Options, trace};
use proptest::test_runner::{Config, RngSeed};

/// A proptest configuration with a fixed seed. `PROPTEST_CASES` makes a run longer, and `PROPTEST_RNG_SEED` different.
pub fn config() -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(93);
    }
    config
}

pub fn source(text: &str, options: &Options) -> Source {
    Source::read("".as_ref(), text.as_bytes(), options).unwrap()
}

pub fn traced(source: &Source) -> Graph<'_> {
    trace::trace(source, &Profile::default(), &Budgets::default(), trace::Goal::Findings, &mut source.work.clone())
        .unwrap()
        .graph
}
