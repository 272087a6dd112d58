//! The graph that the tracer builds, the passes rewrite and the back end lowers.
//!
//! Values are local to a block. A block reads the stack through [`Op::Input`] and changes it once, at
//! its end, so all that crosses an edge is the machine's own state. That is what lets any block be
//! copied, appended to another, left for the fallback, or entered from it.

mod builder;
mod evaluate;
mod flow;
mod print;
mod range;
mod region;
mod simplify;
mod verify;

pub use builder::Builder;
pub use evaluate::{Evaluation, Facts};
pub use flow::Flow;
pub use range::Range;
pub use region::{CellSet, Rect};

use crate::geometry::{Pos, State};
use crate::source::Source;
use rustc_hash::FxHashMap;

pub struct Graph<'a> {
    pub source: &'a Source,
    /// The program starts at the first.
    pub blocks: Vec<Block>,
    /// The blocks at which the fallback may come back. Every cycle has one.
    pub entries: Vec<BlockId>,
    pub paths: Vec<Path>,
    /// The cells that [`Facts`] speak of.
    pub variables: Vec<Pos>,
    /// What the warm-up saw each `/` and `%` divide. Only a guess at what they will.
    pub dividends: FxHashMap<Pos, Range>,
    /// Whether the fallback is expected to run code that the graph lacks. If so, nothing is assumed
    /// about the state in which it comes back.
    pub open: bool,
}

pub type BlockId = usize;
pub type PathId = usize;

/// A stretch of cells, with the values that they were traced as.
#[derive(Default)]
pub struct Path {
    pub cells: Vec<(Pos, i64)>,
    /// It wraps, or the warm-up wrote on it: it may well be a way never taken, through data.
    pub doubtful: bool,
}

#[derive(Clone)]
pub struct Block {
    pub start: State,
    /// For one case of a volatile cell: the value that the cell at `start` holds.
    pub premise: Option<i64>,
    /// What holds on entry. Passes rely on it, so the fallback checks it before it enters.
    pub facts: Facts,
    pub insts: Vec<Inst>,
    pub stack: StackEffect,
    pub steps: u32,
    pub end: End,
    pub end_pos: Pos,
    /// Its first cells as the source spells them, each run of blanks as one, for people.
    pub text: Vec<u8>,
    /// The zone whose stale flag covers this block's paths.
    pub zone: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// The result of the block's instruction with this index.
    Temp(usize),
    Const(i64),
}

/// A change to the stack, relative to the block's start.
#[derive(Clone, Default)]
pub struct StackEffect {
    pub popped: usize,
    /// Deepest first.
    pub pushed: Vec<Value>,
}

/// All that the fallback needs to take over just before an instruction.
#[derive(Clone)]
pub struct Exit {
    pub state: State,
    pub stack: StackEffect,
    /// The block's steps so far.
    pub steps: u32,
}

#[derive(Clone)]
pub struct Inst {
    pub op: Op,
    pub pos: Pos,
    /// Guards and puts have one, and so does a store to a cell that may be watched.
    pub exit: Option<Box<Exit>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The value this deep in the stack at the block's start.
    Input(usize),
    Binary(Operator, Value, Value),
    /// The second if the first is not zero, else the third.
    Select(Value, Value, Value),
    /// 1 if a cell with this value does nothing, else 0.
    IsInert(Value),
    Load(Pos),
    Get(Value, Value),
    /// The value already fits a cell, here and in `Put`.
    Store(Pos, Value),
    /// Leaves if the cell is watched, or on the torus but out of `reach`.
    Put {
        x: Value,
        y: Value,
        value: Value,
        reach: Rect,
    },
    /// 0 to 255, or -1.
    ReadByte,
    ReadNumber,
    /// A direction's number.
    Random,
    PrintByte(Value),
    /// A decimal, then the byte.
    PrintNumber(Value, u8),
    /// Leaves if the value is zero.
    Guard(Value, Hazard),
    /// What follows is right only while this path is as it was traced.
    Assume(PathId),
    /// Gives back steps that the block counts but did not take.
    Refund(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    /// Truncates, and gives 0 for a divisor of 0, as does `Rem`.
    Div,
    Rem,
    Greater,
    /// Less than, with both taken as unsigned.
    Below,
    Equal,
    And,
}

/// What a guard keeps out of native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    UnknownCode,
    ZeroDivisor,
}

#[derive(Clone)]
pub enum End {
    Jump(BlockId),
    /// To the first target on zero, else to the second.
    Branch {
        value: Value,
        targets: [BlockId; 2],
        odds: Odds,
    },
    Switch {
        value: Value,
        cases: Vec<(i64, BlockId)>,
        default: BlockId,
    },
    /// To the fallback.
    Leave(State),
    Halt,
}

/// How a branch went in the warm-up.
#[derive(Clone, Copy, Default)]
pub struct Odds {
    /// For each target.
    pub taken: [u64; 2],
    /// How often it went the other way than the time before.
    pub flips: u64,
}

impl Odds {
    pub fn seen(self) -> u64 {
        self.taken[0] + self.taken[1]
    }
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Const(n) => Some(n),
            Self::Temp(_) => None,
        }
    }
}

impl Operator {
    pub fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::Div | Self::Rem if right == 0 => 0,
            Self::Div => left.wrapping_div(right),
            Self::Rem => left.wrapping_rem(right),
            Self::Greater => (left > right).into(),
            Self::Below => ((left as u64) < right as u64).into(),
            Self::Equal => (left == right).into(),
            Self::And => left & right,
        }
    }
}

impl Op {
    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Binary(operator, a, b) => Self::Binary(operator, f(a), f(b)),
            Self::Select(test, a, b) => Self::Select(f(test), f(a), f(b)),
            Self::IsInert(value) => Self::IsInert(f(value)),
            Self::Get(x, y) => Self::Get(f(x), f(y)),
            Self::Store(pos, value) => Self::Store(pos, f(value)),
            Self::Put { x, y, value, reach } => Self::Put { x: f(x), y: f(y), value: f(value), reach },
            Self::PrintByte(value) => Self::PrintByte(f(value)),
            Self::PrintNumber(value, then) => Self::PrintNumber(f(value), then),
            Self::Guard(value, hazard) => Self::Guard(f(value), hazard),
            Self::Refund(value) => Self::Refund(f(value)),
            Self::Input(_) | Self::Load(_) | Self::ReadByte | Self::ReadNumber | Self::Random | Self::Assume(_) => self,
        }
    }

    /// Whether its result depends on its operands alone.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Input(_) | Self::Binary(..) | Self::Select(..) | Self::IsInert(_))
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        !self.is_pure() && !matches!(self, Self::Load(_) | Self::Get(..))
    }

    pub fn has_result(self) -> bool {
        !self.has_effect() || matches!(self, Self::ReadByte | Self::ReadNumber | Self::Random)
    }
}

impl Inst {
    /// Replaces every value that it uses, in its exit too.
    pub fn update_uses(&mut self, mut f: impl FnMut(Value) -> Value) {
        self.op = self.op.map(&mut f);
        self.exit.iter_mut().flat_map(|exit| &mut exit.stack.pushed).for_each(|value| *value = f(*value));
    }
}

impl End {
    pub fn targets(&self) -> impl Iterator<Item = BlockId> {
        let (cases, rest): (&[(i64, BlockId)], &[BlockId]) = match self {
            Self::Jump(target) => (&[], std::slice::from_ref(target)),
            Self::Branch { targets, .. } => (&[], targets),
            Self::Switch { cases, default, .. } => (cases, std::slice::from_ref(default)),
            Self::Leave(_) | Self::Halt => (&[], &[]),
        };
        cases.iter().map(|&(_, target)| target).chain(rest.iter().copied())
    }

    fn update_targets(&mut self, f: impl Fn(BlockId) -> BlockId) {
        match self {
            Self::Jump(target) => *target = f(*target),
            Self::Branch { targets, .. } => *targets = targets.map(f),
            Self::Switch { cases, default, .. } => {
                cases.iter_mut().for_each(|(_, target)| *target = f(*target));
                *default = f(*default);
            }
            Self::Leave(_) | Self::Halt => {}
        }
    }

    fn update_value(&mut self, f: impl FnOnce(Value) -> Value) {
        if let Self::Branch { value, .. } | Self::Switch { value, .. } = self {
            *value = f(*value);
        }
    }
}

impl Block {
    /// The most instructions, exits and stack slots that a block may grow to before it is ended.
    /// They keep exits small and recursion shallow, and a block's reach within the stack's slack.
    const MAX_INSTS: usize = 200;
    const MAX_EXITS: usize = 16;
    const MAX_SLOTS: usize = 64;
    pub const MAX_TEXT: usize = 72;

    /// A block that hands `state` straight to the fallback.
    pub fn leaving(state: State) -> Self {
        Self {
            start: state,
            premise: None,
            facts: Facts::default(),
            insts: Vec::new(),
            stack: StackEffect::default(),
            steps: 0,
            end: End::Leave(state),
            end_pos: state.pos,
            text: Vec::new(),
            zone: None,
        }
    }

    pub fn op(&self, value: Value) -> Option<Op> {
        op_of(&self.insts, value)
    }

    /// `value` as something plus a constant.
    pub fn split_offset(&self, value: Value) -> (Value, i64) {
        split_offset(&self.insts, value)
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.insts.iter().map(|inst| inst.op)
    }

    /// How many of its instructions cost machine instructions.
    pub fn cost(&self) -> usize {
        self.ops().filter(|op| !matches!(op, Op::Input(_) | Op::Assume(_))).count()
    }

    /// Roughly, how much work it is to compile.
    pub fn size(&self) -> usize {
        const EDGE: usize = 6;
        let exits = self.insts.iter().filter_map(|inst| inst.exit.as_ref()).map(|exit| EDGE + exit.stack.pushed.len());
        self.insts.len() + self.stack.pushed.len() + EDGE * self.end.targets().count().max(1) + exits.sum::<usize>()
    }

    /// How deep into the stack it reads or pops.
    pub fn depth(&self) -> usize {
        let read = self.ops().map(|op| if let Op::Input(depth) = op { depth + 1 } else { 0 });
        read.max().unwrap_or(0).max(self.stack.popped)
    }

    /// Whether it is too large to take another block, or to be appended to one.
    pub fn is_full(&self) -> bool {
        let exits = || self.insts.iter().filter_map(|inst| inst.exit.as_ref());
        let mut effects = exits().map(|exit| &exit.stack).chain([&self.stack]);
        self.insts.len() >= Self::MAX_INSTS
            || exits().count() >= Self::MAX_EXITS
            || self.depth() >= Self::MAX_SLOTS
            || effects.any(|stack| stack.popped.max(stack.pushed.len()) >= Self::MAX_SLOTS)
    }

    pub fn paths(&self) -> impl Iterator<Item = PathId> {
        self.ops().filter_map(|op| if let Op::Assume(path) = op { Some(path) } else { None })
    }
}

fn op_of(insts: &[Inst], value: Value) -> Option<Op> {
    match value {
        Value::Temp(index) => Some(insts[index].op),
        Value::Const(_) => None,
    }
}

fn split_offset(insts: &[Inst], value: Value) -> (Value, i64) {
    match op_of(insts, value) {
        Some(Op::Binary(Operator::Add, term, Value::Const(offset))) => (term, offset),
        _ => (value, 0),
    }
}

impl<'a> Graph<'a> {
    pub fn new(source: &'a Source, blocks: Vec<Block>) -> Self {
        Self {
            source,
            blocks,
            entries: vec![],
            paths: vec![],
            variables: vec![],
            dividends: FxHashMap::default(),
            open: false,
        }
    }

    /// Drops unreachable blocks, numbers the rest in reverse postorder, and picks the entries.
    /// Every pass that changes an edge ends with this.
    pub fn tidy(&mut self) {
        // In an open graph, the fallback may be the only way to a loop.
        let order = flow::reverse_postorder(self, if self.open { &self.entries } else { &[] });
        let mut number = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| number[old] = new);
        let mut old: Vec<Option<Block>> = self.blocks.drain(..).map(Some).collect();
        self.blocks = order.iter().filter_map(|&id| old[id].take()).collect();
        self.blocks.iter_mut().for_each(|block| block.end.update_targets(|target| number[target]));

        let backward = |(id, block): (BlockId, &Block)| block.end.targets().filter(|&to| to <= id).collect::<Vec<_>>();
        self.entries = self.blocks.iter().enumerate().flat_map(backward).collect();
        self.entries.sort_unstable();
        self.entries.dedup();
    }

    pub fn is_entry(&self, block: BlockId) -> bool {
        self.entries.binary_search(&block).is_ok()
    }

    /// How many edges lead to each block. The start and the entries count one more.
    pub fn predecessor_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.blocks.len()];
        let targets = self.blocks.iter().flat_map(|block| block.end.targets());
        targets.chain([0]).chain(self.entries.iter().copied()).for_each(|target| counts[target] += 1);
        counts
    }

    /// The cells that some block assumes, and that the runtime therefore watches.
    pub fn watched_cells(&self) -> CellSet {
        let mut assumed = vec![false; self.paths.len()];
        self.blocks.iter().flat_map(Block::paths).for_each(|path| assumed[path] = true);
        let paths = self.paths.iter().zip(assumed).filter(|(_, assumed)| *assumed);
        paths.flat_map(|(path, _)| &path.cells).map(|&(pos, _)| pos).collect()
    }
}
