//! The places where blocks start, and the order in which they are traced.
//!
//! A block runs from one join or branch to the next. Where a step depends on a run-time test, the block ends before the
//! step. Each outcome gets an *arm*: a block that starts at the same state and takes the step, given that outcome. So
//! every block starts between two steps, where the fallback could too.

use crate::geometry::{Pos, Size, State};
use crate::ir::{Block, BlockId, Case};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::hash::Hash;

/// How likely a way is to be taken. The search finishes each rank before it begins the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    Likely,
    /// The path on which an instruction has reflected. This rank and `Likely` make up the code that surely runs.
    Unlikely,
    /// A guess at code that nothing else leads to, such as a subroutine that may be called through a pointer.
    Plausible,
    /// Any other guess, such as a `j` into the middle of other code.
    Possible,
}

/// What an arm knows of the volatile cell that its first step runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tested {
    /// The volatile cell holds this value.
    Holding(Pos, i64),
    /// The volatile cell holds none of the values that were tested for, and this test is next.
    Next(Test),
    /// A seek has passed all the cells before this landing, and has stopped on it or reached its end.
    Passing { pos: Pos, has_stopped: bool },
}

/// What is left to test of a volatile cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test {
    /// Test whether the value is of the cell's class. If the cell has no class, the arm leaves.
    Class,
    /// A branch has found that a wildcard's value is of its class. The arm guards that again, so that the fallback can
    /// enter it.
    ClassAgain,
    EveryInstruction,
    /// Test whether a wildcard's value, which matched no instruction, is inert.
    Inert,
    /// A seek has stopped on the cell, so test only its non-blank cases.
    Arrows,
    /// The value has no case, so the arm leaves.
    Unknown,
}

/// Where a block starts. A start with nothing tested or given is a *join*, which any path may lead to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Start<Given> {
    pub state: State,
    pub tested: Option<Tested>,
    /// What else an arm knows, in its language's own terms.
    pub given: Vec<Given>,
}

/// What a block inherits from the first path that reaches it.
#[derive(Clone, Default)]
pub struct Legacy<Guess> {
    pub guess: Guess,
    /// Whether the path has taken a way that is merely possible, so that it must draw no warning.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Waiting(Rank),
    /// A join that was found in the middle of a block. It waits until that block is traced again.
    Late,
    /// The block's cells have been traced before, and it is queued to be traced again.
    Again,
    Traced,
}

pub struct Starts<Given, Guess> {
    /// The rank that is being traced.
    pub rank: Rank,
    /// The cells of the late joins whose blocks the search has not yet queued again.
    pub late_cells: Vec<Pos>,
    all: PrimaryMap<BlockId, (Start<Given>, Legacy<Guess>, Status)>,
    ids: FxHashMap<Start<Given>, BlockId>,
    waiting: [VecDeque<BlockId>; 4],
    late: Vec<BlockId>,
    again: VecDeque<BlockId>,
    torus: Size,
    /// For each cell, a bit for each of its states: in `passed` if a block runs through it, in `joins` if one starts
    /// there.
    passed: Vec<u8>,
    joins: Vec<u8>,
}

impl<Given: Clone + Eq + Hash, Guess: Clone + Default> Starts<Given, Guess> {
    pub fn new(torus: Size) -> Self {
        Self {
            rank: Rank::Likely,
            late_cells: Vec::new(),
            all: PrimaryMap::new(),
            ids: FxHashMap::default(),
            waiting: Default::default(),
            late: Vec::new(),
            again: VecDeque::new(),
            torus,
            passed: vec![0; torus.cells()],
            joins: vec![0; torus.cells()],
        }
    }

    /// The block for a start, which is queued unless it has been traced.
    ///
    /// A join is *late* if a block already runs through its state. In `12>34_`, with a path that comes back to the `>`,
    /// the first block is traced as `12>34_` before that path is found. The join at the `3` then waits, and the first
    /// block is traced again. This time it ends at the join, which takes its legacy, and is traced next.
    pub fn add(&mut self, start: Start<Given>, legacy: &Legacy<Guess>, rank: Rank, is_retracing: bool) -> BlockId {
        let (state, rank) = (start.state, rank.max(self.rank));
        let is_join = start.tested.is_none() && start.given.is_empty();
        let add = |start: &Start<Given>| self.all.push((start.clone(), legacy.clone(), Status::Waiting(rank)));
        let id = *self.ids.entry(start).or_insert_with_key(add);
        let (_, own_legacy, status) = &mut self.all[id];
        own_legacy.is_doubtful &= legacy.is_doubtful;

        if is_join {
            let (cell, bit) = (self.torus.index(state.pos), 1 << state.index_in_cell());
            let is_new = self.joins[cell] & bit == 0;
            if is_new && self.passed[cell] & bit != 0 {
                *status = Status::Late;
                self.late.push(id);
                self.late_cells.push(state.pos);
            }
            self.joins[cell] |= bit;
        }
        match *status {
            Status::Late if is_retracing => {
                (*own_legacy, *status) = (legacy.clone(), Status::Again);
                self.again.push_front(id);
            }
            Status::Waiting(old) if rank <= old => {
                *status = Status::Waiting(rank);
                self.waiting[rank as usize].push_back(id);
            }
            _ => {}
        }
        id
    }

    pub fn skip_an_id(&mut self) {
        let start = Start { state: State::default(), tested: None, given: Vec::new() };
        self.all.push((start, Legacy::default(), Status::Traced));
    }

    /// The next block to trace, with its start and its legacy, and whether its cells have been traced before.
    pub fn next(&mut self) -> Option<(BlockId, Start<Given>, Legacy<Guess>, bool)> {
        loop {
            let id = self.again.pop_front().or_else(|| self.waiting[self.rank as usize].pop_front())?;
            let (start, legacy, status) = &mut self.all[id];
            match std::mem::replace(status, Status::Traced) {
                Status::Traced => {}
                status => return Some((id, start.clone(), legacy.clone(), !matches!(status, Status::Waiting(_)))),
            }
        }
    }

    /// Queues these blocks to be traced again, and then the late joins.
    pub fn retrace(&mut self, blocks: impl Iterator<Item = BlockId>) {
        for id in blocks {
            self.all[id].2 = Status::Again;
            self.again.push_back(id);
        }
        self.again.extend(self.late.drain(..));
    }

    /// How many blocks are queued at the current rank.
    pub fn backlog(&self) -> usize {
        self.waiting[self.rank as usize].len()
    }

    pub fn is_join(&self, state: State) -> bool {
        self.joins[self.torus.index(state.pos)] & 1 << state.index_in_cell() != 0
    }

    /// Notes that a block runs on into a state. Returns whether one did before.
    pub fn pass(&mut self, state: State) -> bool {
        let (bits, bit) = (&mut self.passed[self.torus.index(state.pos)], 1 << state.index_in_cell());
        std::mem::replace(bits, *bits | bit) & bit != 0
    }

    /// From now on, a path into the middle of a finished block gets a copy of the rest of that block, and does not
    /// split it.
    pub fn freeze(&mut self) {
        self.passed = vec![0; self.torus.cells()];
    }
}

impl Tested {
    /// Records in an arm's block what it relies on, so that the fallback enters it only where that holds.
    pub fn restrict(self, block: &mut Block) {
        match self {
            Self::Holding(cell, value) => block.case = block.case.or(Some(Case::Holding(cell, value))),
            Self::Passing { .. } => block.case = Some(Case::Other),
            // This arm tests all that it relies on.
            Self::Next(_) => {}
        }
    }
}
