//! Profile data from the warm-up. The passes see it only through the graph, where the tracer puts it.
//!
//! Hints only choose between equivalent forms of the code, so a wrong hint costs only time.

use super::Range;
use crate::geometry::{Area, Pos, Rect};
use rustc_hash::FxHashMap;

/// How often a branch must have been seen for its odds to count.
const ENOUGH: u64 = 16;

/// An instruction's hints are keyed by the cell that it came from.
#[derive(Clone, Default)]
pub struct Hints {
    /// For each `/` and `%`, the range of its dividends.
    pub dividends: FxHashMap<Pos, Range>,
    /// For each `g` and `p`, the addresses that it used.
    pub footprints: FxHashMap<Pos, Footprint>,
}

impl Hints {
    /// Whether the warm-up ran this `g` or `p`, and never saw it leave the torus.
    pub fn stays_on_torus(&self, pos: Pos) -> bool {
        self.footprints.get(&pos).is_some_and(|seen| seen.outside.is_none())
    }
}

/// The addresses that one `g` or `p` used.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub on_torus: Option<Rect>,
    pub outside: Option<Area>,
}

/// How a branch went.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Odds {
    /// How often each target was taken.
    pub taken: [u64; 2],
    /// How often it went the other way than the time before.
    pub flips: u64,
}

impl Odds {
    /// For a branch that the warm-up cannot have seen, and that is expected to go to this target.
    pub fn mostly(side: usize) -> Self {
        Self { taken: std::array::from_fn(|index| if index == side { 100 } else { 1 }), flips: 1 }
    }

    pub fn seen(self) -> u64 {
        self.taken[0] + self.taken[1]
    }

    pub fn are_known(self) -> bool {
        self.seen() >= ENOUGH
    }

    /// Whether the branch ran often, and rarely changed direction.
    pub fn are_predictable(self) -> bool {
        self.seen() >= 2 * ENOUGH && self.flips < self.seen() / 16
    }
}
