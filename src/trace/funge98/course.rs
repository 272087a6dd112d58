//! What the tracer learns of a program's ways, and what it guesses along them.

use crate::common::funge98::fingerprints::Letters;
use crate::common::vector::Vector;
use crate::geometry::{Pos, State};
use crate::source::Source;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What the pointer is likely to have at some point. Code that relies on it has a guard.
#[derive(Clone, Default)]
pub struct Guess {
    pub offset: Vector,
    /// The offsets that `}` will restore, the latest last.
    pub saved: Vec<Vector>,
    pub letters: Letters,
}

pub struct Course {
    /// The states at which this round has begun a block.
    pub joins: FxHashSet<State>,
    earlier_joins: FxHashSet<State>,
    /// For each state that this round has run on into, the one before it.
    came_from: FxHashMap<State, State>,
    /// The cells that any round has assumed or loaded on its way, and whether that way was vertical.
    pub walked: FxHashSet<(Pos, bool)>,
    /// Where SUBR's calls return to.
    pub returns: BTreeSet<State>,
    earlier_returns: usize,
    /// A bit for each letter that some `(` may bind.
    bound: u32,
    /// Whether the source has a `{`.
    pub has_blocks: bool,
}

impl Course {
    pub fn new(source: &Source) -> Self {
        let (joins, earlier_joins, came_from, walked, returns) = Default::default();
        let has_blocks = source.grid.bytes.contains(&b'{');
        Self { joins, earlier_joins, came_from, walked, returns, earlier_returns: 0, bound: 0, has_blocks }
    }

    /// As far as is known yet. A join that is found late costs a copy of the code after it, until the next round.
    pub fn is_only_way(&mut self, from: State, to: State) -> bool {
        *self.came_from.entry(to).or_insert(from) == from
            && !self.joins.contains(&to)
            && !self.earlier_joins.contains(&to)
    }

    /// Returns whether the last found nothing new.
    pub fn next_round(&mut self) -> bool {
        let is_settled = self.joins.is_subset(&self.earlier_joins) && self.returns.len() == self.earlier_returns;
        (self.earlier_joins, self.earlier_returns) = (std::mem::take(&mut self.joins), self.returns.len());
        self.came_from.clear();
        is_settled
    }

    pub fn note_bound(&mut self, letters: &[u8]) {
        letters.iter().for_each(|letter| self.bound |= 1 << (letter - b'A'));
    }

    pub fn may_bind(&self, letter: u8) -> bool {
        self.bound >> (letter - b'A') & 1 == 1
    }
}
