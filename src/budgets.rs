//! Bounds on the compiler's work. Past each, code is slower but still right. Tests shrink the [`Budgets`], to get
//! there with small programs.

/// The most values of one cell that the warm-up remembers, and that get a case: more than there are instructions.
pub const MAX_CASES: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// Steps of the warm-up.
    pub warm_up: u64,
    /// Traced (cell, direction, mode) states. The rest run in the fallback.
    pub states: usize,
    /// The graph, by `Block::size`. The rest runs in the fallback.
    pub graph: usize,
    /// One region, by the same measure.
    pub region: usize,
    /// The largest graph that gets a general version too.
    pub general_version: usize,
    /// How often the first version may leave, or refuse to be entered, before a run turns to the general one.
    pub misses: u64,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            warm_up: 300_000,
            states: 1 << 26,
            graph: 24_000_000,
            region: 6000,
            general_version: 100_000,
            misses: 2000,
        }
    }
}
