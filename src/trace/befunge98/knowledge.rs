//! What the tracer knows in Befunge-98 alone: of an arm, of a path, and of the whole program.

use crate::common::vector::Vector;
use crate::geometry::{Area, Direction, Pos};
use crate::ir::{Block, BlockId, Case, Facts, Range};
use crate::machine::fingerprints::{Fingerprint, Letters};
use crate::trace::starts::Rank;
use crate::trace::tracer;
use std::collections::{BTreeMap, BTreeSet};

pub type Tracer<'p, 'a> = tracer::Tracer<'p, 'a, Befunge98>;

#[derive(Default)]
pub struct Befunge98 {
    /// The targets of each table.
    pub tables: BTreeMap<Table, BTreeMap<Pointer, BlockId>>,
    /// The areas that hold more targets, by the rank at which to add them. The guess becomes `None` once they are
    /// added.
    pub wanted: BTreeMap<(Rank, Table, Area), Option<Guess>>,
    /// The meanings that the program can give each letter.
    pub loadable: BTreeSet<(u8, Option<Fingerprint>)>,
    /// Whether the code has a `(` whose name is computed, and so may bind any letter.
    pub loads_any: bool,
    /// The cells whose code depends on the meanings of a letter, or with `{` on `has_blocks`.
    pub askers: BTreeSet<(u8, Pos)>,
    /// Whether the warm-up, or code that surely runs, has begun a block.
    pub has_blocks: bool,
}

impl Befunge98 {
    pub fn meanings(&self, letter: u8) -> impl Iterator<Item = Option<Fingerprint>> {
        self.loadable.range((letter, None)..(letter + 1, None)).map(|&(_, meaning)| meaning)
    }
}

/// What an arm knows of its first step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Given {
    /// The stack holds this value, this far below its top.
    Operand(usize, i64),
    /// The operands are none of those that were tested for.
    OtherOperands,
    /// The letter has this meaning. `None` stands for all that were not tested for.
    Binding(u8, Option<Fingerprint>),
    /// The outcome of a test: whether there is input to read, a `j` lands within the source, or a `k` has a valid count.
    Outcome(bool),
    /// The count of a `k`, on top of the stack, is 2 or more.
    Repeating,
    /// The step before has changed these registers.
    Changed(u64),
    /// The step before has reflected.
    Reflected,
    /// The block is this table itself.
    Table(Table),
    /// The block is a table's arm for this pointer, which is still on the stack.
    Target(Pointer),
    /// A table leads here, perhaps into the middle of other code.
    Entrance,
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

impl Given {
    /// Records in an arm's block what it relies on, so that the fallback enters it only where that holds.
    pub fn restrict(self, block: &mut Block) {
        let mut require = |depth: usize, range: Range| {
            let stack = &mut block.facts.stack;
            stack.resize(stack.len().max(depth + 1), Range::ANY);
            stack[depth] = range;
            debug_assert!(depth < Facts::STACK_DEPTH);
        };
        match self {
            Self::Operand(depth, value) => require(depth, Range::exactly(value)),
            Self::Repeating => require(0, Range::at_least(2)),
            Self::Outcome(_) => block.case = Some(Case::Other),
            // These arms start in the middle of a computed jump, where the fallback never enters.
            Self::Table(_) | Self::Target(_) => {}
            // These arms test all that they rely on.
            Self::OtherOperands | Self::Binding(..) | Self::Changed(_) | Self::Reflected | Self::Entrance => {}
        }
    }
}
