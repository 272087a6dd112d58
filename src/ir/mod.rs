//! The graph that the tracer builds, the passes rewrite and the back end lowers.
//!
//! Values are local to a block. A block reads the stack through [`Op::Input`] and changes it once, at
//! its end, so all that crosses an edge is the machine's own state. That is what lets any block be
//! copied, appended to another, left for the fallback, or entered from it.

mod assumption;
mod block;
mod builder;
mod hints;
mod infer;
mod loops;
mod op;
mod print;
mod range;
mod sealed;
mod simplify;
mod verify;

pub use crate::machine::operators::{Operator, Unary};
pub use assumption::{Assumption, AssumptionId, CellSet, Line, Span};
pub use block::{Block, BlockId, Case, End, Exit, Inst, RegionId, Restack, Routine, StackEffect, ZoneId};
pub use builder::Builder;
pub use hints::{Footprint, Hints, Odds};
pub use infer::{Facts, Ranges};
pub use loops::Loops;
pub use op::{Expected, Hazard, Op, Temp, Value, is_inert};
pub use range::Range;
pub use sealed::{Sealed, Zones};

use crate::budgets::Budgets;
use crate::common::abi;
use crate::dialect::Rules;
use crate::geometry::{Address, Direction, Pos, State};
use crate::grid::Grid;
use crate::machine::COMMENT;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Graph<'a> {
    pub grid: &'a Grid,
    pub rules: Rules,
    pub budgets: Budgets,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The loop headers, sorted. Every cycle has one. The fallback may return to any for which
    /// [`Block::can_be_entered`] holds.
    pub entries: Vec<BlockId>,
    pub assumptions: PrimaryMap<AssumptionId, Assumption>,
    /// The cells that are traced as what the program is expected to write there.
    pub patched: FxHashMap<Pos, u8>,
    /// The cells that [`Facts`] speak of.
    pub variables: Vec<Address>,
    pub hints: Hints,
    pub role: Role,
    /// Whether the budget left out some code, or some guess.
    pub is_over_budget: bool,
}

/// Which version of the program a graph is. That decides what the passes may guess.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The first version makes every guess that pays. If it can leave for the fallback, a general version follows.
    First,
    /// The only version of a program that is too large for a general one. It guesses too, but the analysis carries no
    /// facts into an entry: if such a fact broke, the entry's loop would stay in the fallback for good.
    Only,
    /// The passes guess nothing: a put may write anywhere, and the analysis carries nothing into an entry.
    General,
}

impl<'a> Graph<'a> {
    pub fn new(grid: &'a Grid, rules: Rules, blocks: PrimaryMap<BlockId, Block>) -> Self {
        Self {
            grid,
            rules,
            budgets: Budgets::default(),
            blocks,
            entries: Vec::new(),
            assumptions: PrimaryMap::new(),
            patched: FxHashMap::default(),
            variables: Vec::new(),
            hints: Hints::default(),
            role: Role::First,
            is_over_budget: false,
        }
    }

    /// The number by which the runtime knows a state.
    pub fn number(&self, state: State) -> u32 {
        let cell = self.grid.size.index(state.pos) as u32;
        if state.is_jumping { abi::IN_A_JUMP } else { abi::state(cell, state.direction as u32, state.quoted) }
    }

    /// Whether a cell that is not assumed exactly may hold this value. In Befunge-98 those are the cells of comments.
    pub fn may_pass(&self, value: i64) -> bool {
        if self.rules.has_inert_cells { is_inert(value) } else { value != COMMENT }
    }

    pub fn on_torus(&self, address: Address) -> Option<Pos> {
        self.grid.size.locate(address.x, address.y)
    }

    /// A cell's value before the program has run.
    pub fn initial(&self, address: Address) -> i64 {
        self.on_torus(address)
            .map_or(self.rules.outside.blank(), |pos| self.rules.cells.narrow(self.grid.byte(pos).into()))
    }

    /// The byte that an assumed cell was traced as.
    pub fn traced_byte(&self, pos: Pos) -> u8 {
        self.patched.get(&pos).copied().unwrap_or_else(|| self.grid.byte(pos))
    }

    /// Roughly, how much work it is to compile.
    pub fn size(&self) -> usize {
        self.blocks.values().map(Block::size).sum()
    }

    /// Whether anything but a step limit can send a run to the fallback.
    pub fn may_leave(&self) -> bool {
        let may_leave =
            |block: &Block| block.exits().next().is_some() || matches!(block.end, End::Leave(_) | End::Call { .. });
        !self.patched.is_empty() || self.blocks.values().any(may_leave)
    }

    /// Drops unreachable blocks, numbers the rest in reverse postorder, and picks the entries.
    /// Every pass that changes an edge ends with this.
    pub fn tidy(&mut self) {
        // In a general graph, the fallback may be the only way to a loop.
        let order = loops::reverse_postorder(self, if self.role == Role::General { &self.entries } else { &[] });
        let mut old = std::mem::take(&mut self.blocks);
        let mut renumbered = SecondaryMap::with_default(BlockId::START);
        for id in order {
            let vacant = Block::leaving(old[id].start);
            renumbered[id] = self.blocks.push(std::mem::replace(&mut old[id], vacant));
        }

        self.entries.clear();
        for (id, block) in &mut self.blocks {
            block.end.update_targets(|target| renumbered[target]);
            self.entries.extend(block.end.targets().filter(|&target| target <= id));
        }
        // The fallback cannot enter in the middle of a computed jump. So where a loop's header is a table, the table's
        // targets become entries too.
        let mut in_a_jump: Vec<BlockId> =
            self.entries.iter().copied().filter(|&id| self.blocks[id].start.is_jumping).collect();
        let mut seen = EntitySet::new();
        while let Some(id) = in_a_jump.pop() {
            for target in self.blocks[id].end.targets().filter(|&target| seen.insert(target)) {
                if self.blocks[target].start.is_jumping { in_a_jump.push(target) } else { self.entries.push(target) }
            }
        }
        self.entries.sort_unstable();
        self.entries.dedup();
    }

    pub fn is_entry(&self, block: BlockId) -> bool {
        self.entries.binary_search(&block).is_ok()
    }

    /// How many edges lead to each block. The start and the entries count one more.
    pub fn predecessor_counts(&self) -> SecondaryMap<BlockId, u32> {
        let mut counts = SecondaryMap::with_capacity(self.blocks.len());
        let targets = self.blocks.values().flat_map(|block| block.end.targets());
        for target in targets.chain([BlockId::START]).chain(self.entries.iter().copied()) {
            counts[target] += 1;
        }
        counts
    }

    /// The cells that some block assumes. No pass adds to them.
    pub fn assumed_cells(&self) -> CellSet {
        self.cells_of(self.blocks.values().flat_map(Block::assumptions))
    }

    /// The cells of each seek, with its direction.
    pub fn lanes(&self) -> impl Iterator<Item = (Span, Direction)> {
        self.blocks.values().flat_map(Block::ops).filter_map(|op| match op {
            Op::Seek(cells, direction) => Some((Span { cells, is_exact: false }, direction)),
            _ => None,
        })
    }

    /// The cells of all seeks in one direction, if there are any.
    pub fn lane_cells(&self, direction: Direction) -> Option<CellSet> {
        let spans: Vec<Span> = self.lanes().filter(|&(_, way)| way == direction).map(|(span, _)| span).collect();
        (!spans.is_empty())
            .then(|| CellSet::new(self.grid.size, [&Assumption { spans, ..Assumption::default() }].into_iter()))
    }

    fn cells_of(&self, assumptions: impl Iterator<Item = AssumptionId>) -> CellSet {
        let mut distinct = EntitySet::new();
        distinct.extend(assumptions);
        CellSet::new(self.grid.size, distinct.iter().map(|assumption| &self.assumptions[assumption]))
    }
}
