//! The places where blocks start, and the order in which they are traced.
//!
//! A block runs from one join or branch to the next. Where a step depends on a run-time test, the block ends before the
//! step. Each outcome gets an *arm*: a block that starts at the same state and takes the step, given that outcome. So
//! every block starts between two steps, where the fallback could too.

use crate::common::vector::Vector;
use crate::geometry::{Direction, Pos, Size, State};
use crate::ir::{Block, BlockId, Case, Facts, Range};
use crate::machine::fingerprints::{Fingerprint, Letters};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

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

/// What an arm knows of its first step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Given {
    /// The volatile cell holds this value.
    Holding(Pos, i64),
    /// The volatile cell holds none of the values that were tested for, and this test is next.
    Next(Test),
    /// A seek has passed all the cells before this landing, and has stopped on it or reached its end.
    Passing { pos: Pos, has_stopped: bool },
    /// The stack holds this value, this far below its top.
    Operand(usize, i64),
    /// The operands are none of those that were tested for.
    OtherOperands,
    /// The letter has this meaning. `None` stands for all that were not tested for.
    Binding(u8, Option<Fingerprint>),
    /// The outcome of a test: whether there is input to read, or whether a `j` lands within the source.
    Outcome(bool),
    /// The step before has changed these registers.
    Changed(u64),
    /// The step before has reflected.
    Reflected,
    /// The block is this table itself.
    Table(Table),
    /// The block is a table's arm for this pointer, which is still on the stack.
    Landing(Pointer),
    /// A table leads here, perhaps into the middle of other code.
    Entrance,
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

/// The jumps that share one table of targets.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Table {
    /// The jumps in this direction along the row, or the column, of this number.
    Line(Direction, u32),
    /// `x`.
    Arrows,
    /// SUBR's `C` and `J`.
    Routines,
    /// SUBR's `R`.
    Returns,
}

/// The cell that a Befunge-98 pointer rests on, and its delta.
pub type Pointer = [Vector; 2];

/// What a Befunge-98 pointer is likely to have at some point. Code that relies on it has a guard.
#[derive(Clone, Default)]
pub struct Guess {
    pub offset: Vector,
    pub letters: Letters,
    /// The offsets that `}` will restore, and the fingerprints that `)` may uncover. The latest is last.
    pub saved: Vec<Vector>,
    pub loaded: Vec<Fingerprint>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Start {
    pub state: State,
    pub given: Vec<Given>,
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

pub struct Starts {
    /// The rank that is being traced.
    pub rank: Rank,
    /// The cells of the late joins whose blocks the search has not yet queued again.
    pub late_cells: Vec<Pos>,
    all: PrimaryMap<BlockId, (Start, Guess, Status)>,
    ids: FxHashMap<Start, BlockId>,
    waiting: [VecDeque<BlockId>; 4],
    late: Vec<BlockId>,
    again: VecDeque<BlockId>,
    torus: Size,
    /// For each cell, a bit for each of its states: in `passed` if a block runs through it, in `joins` if one starts
    /// there.
    passed: Vec<u8>,
    joins: Vec<u8>,
}

impl Starts {
    pub fn new(torus: Size) -> Self {
        let (late_cells, all, ids, waiting, late, again) = Default::default();
        let (passed, joins) = (vec![0; torus.cells()], vec![0; torus.cells()]);
        Self { rank: Rank::Likely, late_cells, all, ids, waiting, late, again, torus, passed, joins }
    }

    /// The block for a start, which is queued unless it has been traced. It takes the guess of the first path to reach
    /// it.
    pub fn add(&mut self, start: Start, guess: &Guess, rank: Rank, is_retracing: bool) -> BlockId {
        let (state, is_join, rank) = (start.state, start.given.is_empty(), rank.max(self.rank));
        let id = *self
            .ids
            .entry(start)
            .or_insert_with_key(|start| self.all.push((start.clone(), guess.clone(), Status::Waiting(rank))));
        let (cell, bit) = (self.torus.index(state.pos), 1 << state.index_in_cell());
        let (_, own_guess, status) = &mut self.all[id];
        if is_join && self.passed[cell] & !self.joins[cell] & bit != 0 {
            *status = Status::Late;
            self.late.push(id);
            self.late_cells.push(state.pos);
        }
        self.joins[cell] |= if is_join { bit } else { 0 };
        match *status {
            Status::Late if is_retracing => {
                (*own_guess, *status) = (guess.clone(), Status::Again);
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
        self.all.push((Start::default(), Guess::default(), Status::Traced));
    }

    /// The next block to trace, with its start and its guess, and whether its cells have been traced before.
    pub fn next(&mut self) -> Option<(BlockId, Start, Guess, bool)> {
        loop {
            let id = self.again.pop_front().or_else(|| self.waiting[self.rank as usize].pop_front())?;
            let (start, guess, status) = &mut self.all[id];
            match std::mem::replace(status, Status::Traced) {
                Status::Traced => {}
                status => return Some((id, start.clone(), guess.clone(), !matches!(status, Status::Waiting(_)))),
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

impl Given {
    /// Records in an arm's block what it relies on, so that the fallback enters it only where that holds.
    pub fn restrict(self, block: &mut Block) {
        match self {
            Self::Holding(cell, value) => block.case = block.case.or(Some(Case::Holding(cell, value))),
            Self::Operand(depth, value) => {
                let stack = &mut block.facts.stack;
                stack.resize(stack.len().max(depth + 1), Range::ANY);
                stack[depth] = Range::exactly(value);
                debug_assert!(depth < Facts::STACK_DEPTH);
            }
            Self::Outcome(_) | Self::Passing { .. } => block.case = Some(Case::Other),
            // These arms start in the middle of a computed jump, where the fallback never enters.
            Self::Table(_) | Self::Landing(_) => {}
            // These arms test all that they rely on.
            Self::Next(_)
            | Self::OtherOperands
            | Self::Binding(..)
            | Self::Changed(_)
            | Self::Reflected
            | Self::Entrance => {}
        }
    }
}
