//! A straight stretch of cells, and the ways in which it can end.

use super::{AssumptionId, Facts, Odds, Op, Operator, Temp, Value};
use crate::common::abi;
use crate::geometry::{Address, Pos, State};
use crate::machine::fingerprints::{Fingerprint, Meaning};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};

/// After `Graph::tidy`, blocks are in reverse postorder: an edge to the same or a lower number closes a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

impl BlockId {
    pub const START: Self = Self(0);
}

/// Blocks that share one stale flag.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ZoneId(u32);
entity_impl!(ZoneId, "zone ");

/// Blocks that are lowered together, as one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegionId(u32);
entity_impl!(RegionId, "region ");

#[derive(Clone, PartialEq)]
pub struct Block {
    pub start: State,
    /// Set if the block is specialised, and so is right for only some of the runs that reach `start`.
    pub case: Option<Case>,
    /// What holds on entry. Passes rely on it, so the fallback checks it before it enters.
    pub facts: Facts,
    pub insts: PrimaryMap<Temp, Inst>,
    pub stack: StackEffect,
    pub steps: u32,
    pub end: End,
    pub end_pos: Pos,
    /// The source text of the block's first cells, with each run of blanks shortened to one. Only people read it.
    pub text: Vec<u8>,
    /// The zone and the region are assigned when the graph is sealed.
    pub zone: Option<ZoneId>,
    pub region: RegionId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    /// The block is for runs in which the volatile cell that it starts with holds this value.
    Holding(Pos, i64),
    /// The block relies on a test in its predecessors, such as a ladder's switch. The fallback cannot repeat that test,
    /// so it never enters such a block.
    Other,
}

#[derive(Clone, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub pos: Pos,
    /// Guards have an exit, and so do the puts and stores that may leave for the fallback.
    pub exit: Option<Box<Exit>>,
}

/// A change to the stack, relative to the block's start. Befunge-98 can ask how deep the stack is, so there the pops
/// are exactly those that the program makes, even of values that it puts back.
#[derive(Clone, Default, PartialEq)]
pub struct StackEffect {
    pub popped: usize,
    /// Deepest first.
    pub pushed: Vec<Value>,
}

/// All that the fallback needs to take over just before an instruction.
#[derive(Clone, PartialEq)]
pub struct Exit {
    pub state: State,
    pub stack: StackEffect,
    /// The block's steps so far.
    pub steps: u32,
}

#[derive(Clone, PartialEq)]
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
    /// The fallback runs one instruction. Each case has the number of a state that may follow.
    /// After any other state, or if the instruction does more than `may` allows, the run stays in the fallback.
    Call {
        /// The state that follows if the instruction does not move the pointer.
        onwards: State,
        routine: Routine,
        /// See [`abi::CALL`].
        may: u64,
        cases: Vec<(i64, BlockId)>,
    },
    Restack(Restack, BlockId),
    /// Hands the run to the fallback, at this state.
    Leave(State),
    Halt,
}

/// The function of the runtime that a call goes to.
#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    /// The slow call, which runs any instruction on the whole machine.
    Machine(u8),
    /// A letter that works on the top stack and on space. The block has made sure of its meaning.
    Procedure(Meaning),
    /// `{` with the storage offset that it sets, `}`, and `u`.
    Begin(Address),
    Finish,
    Under,
    /// `(` and `)`, whose work on the stack the block has done.
    Load(Fingerprint),
    Unload(Fingerprint),
    /// A field of `?`, which starts at `onwards`. The run stays in the fallback, so the cases only keep the code behind
    /// the field in the graph.
    Field,
}

impl Routine {
    /// Whether its one step is among the block's. The slow call counts its own, since a `k` may take any number.
    pub fn counts_no_steps(self) -> bool {
        !matches!(self, Self::Machine(_))
    }
}

/// A change of Befunge-98's current stack. The count says how many of the block's pushed values move to the new one.
#[derive(Clone, Copy, PartialEq)]
pub enum Restack {
    /// `{` starts a new stack.
    Begin(usize),
    /// `}` returns to the stack underneath, which must exist.
    Finish(usize),
    Clear,
}

impl Restack {
    pub fn carried(self) -> usize {
        if let Self::Begin(count) | Self::Finish(count) = self { count } else { 0 }
    }

    /// What it adds to [`abi::Register::Level`].
    pub fn rise(self) -> i64 {
        match self {
            Self::Begin(_) => 1,
            Self::Finish(_) => -1,
            Self::Clear => 0,
        }
    }
}

impl StackEffect {
    /// Follows this effect with another.
    pub fn then(&mut self, popped: usize, pushed: impl IntoIterator<Item = Value>) {
        self.popped += popped.saturating_sub(self.pushed.len());
        self.pushed.truncate(self.pushed.len().saturating_sub(popped));
        self.pushed.extend(pushed);
    }

    pub fn growth(&self) -> i64 {
        self.pushed.len() as i64 - self.popped as i64
    }
}

impl End {
    pub fn targets(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let (cases, rest): (&[(i64, BlockId)], &[BlockId]) = match self {
            Self::Call { cases, .. } => (cases, &[]),
            Self::Jump(target) | Self::Restack(_, target) => (&[], std::slice::from_ref(target)),
            Self::Branch { targets, .. } => (&[], targets),
            Self::Switch { cases, default, .. } => (cases, std::slice::from_ref(default)),
            Self::Leave(_) | Self::Halt => (&[], &[]),
        };
        cases.iter().map(|&(_, target)| target).chain(rest.iter().copied())
    }

    /// Visits the targets in the order of `targets`.
    pub fn update_targets(&mut self, mut f: impl FnMut(BlockId) -> BlockId) {
        match self {
            Self::Call { cases, .. } => cases.iter_mut().for_each(|(_, target)| *target = f(*target)),
            Self::Jump(target) | Self::Restack(_, target) => *target = f(*target),
            Self::Branch { targets, .. } => *targets = targets.map(f),
            Self::Switch { cases, default, .. } => {
                cases.iter_mut().for_each(|(_, target)| *target = f(*target));
                *default = f(*default);
            }
            Self::Leave(_) | Self::Halt => {}
        }
    }

    /// Whether the end has a side effect, so that a pass cannot skip it even if its target is known.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Call { .. } | Self::Restack(..))
    }

    pub fn may_write_cells(&self) -> bool {
        matches!(self, Self::Call { may, .. } if may & abi::MAY_WRITE_CELLS != 0)
    }

    /// Whether it is a switch so wide that it stands for an indirect jump. Its cases are sorted.
    /// Facts and loops do not extend through one.
    pub fn is_table(&self) -> bool {
        matches!(self, Self::Switch { cases, .. } if cases.len() > 64)
    }

    /// Whether this many cases are dense enough for a jump table. `spread` is the greatest case minus the least.
    pub fn is_dense(cases: usize, spread: u64) -> bool {
        spread / 8 < cases as u64
    }

    /// Where a switch leads for this value.
    pub fn target_for(&self, value: i64) -> Option<BlockId> {
        let Self::Switch { cases, default, .. } = self else { return None };
        let index = match self.is_table() {
            true => cases.binary_search_by_key(&value, |&(case, _)| case).ok(),
            false => cases.iter().position(|&(case, _)| case == value),
        };
        Some(index.map_or(*default, |index| cases[index].1))
    }

    /// The value that it tests.
    pub fn value(&self) -> Option<Value> {
        match *self {
            Self::Branch { value, .. } | Self::Switch { value, .. } => Some(value),
            _ => None,
        }
    }

    pub(super) fn update_value(&mut self, f: impl FnOnce(Value) -> Value) {
        if let Self::Branch { value, .. } | Self::Switch { value, .. } = self {
            *value = f(*value);
        }
    }
}

impl Inst {
    /// Whether it may write on a cell that some block assumes.
    pub fn may_change_code(&self) -> bool {
        matches!(self.op, Op::Put { .. } | Op::Store(..)) && self.exit.is_some()
    }
}

impl Block {
    /// The most instructions, exits and stack slots that a block may grow to before it is ended.
    /// They keep exits small and recursion shallow.
    pub(super) const MAX_INSTS: usize = 200;
    pub(super) const MAX_EXITS: usize = 16;
    pub(super) const MAX_SLOTS: usize = 64;
    /// No block reads, pops or pushes this many values, however it was joined from others.
    pub const STACK_BOUND: usize = 8 * Self::MAX_SLOTS;
    pub const MAX_TEXT: usize = 72;

    /// A block that hands `state` straight to the fallback.
    pub fn leaving(state: State) -> Self {
        Self {
            start: state,
            case: None,
            facts: Facts::default(),
            insts: PrimaryMap::new(),
            stack: StackEffect::default(),
            steps: 0,
            end: End::Leave(state),
            end_pos: state.pos,
            text: Vec::new(),
            zone: None,
            region: RegionId(0),
        }
    }

    /// Whether the fallback can check everything that this block relies on, and so may enter it.
    pub fn can_be_entered(&self) -> bool {
        self.case != Some(Case::Other) && !self.start.is_jumping
    }

    /// The operation that a value is the result of.
    pub fn op(&self, value: Value) -> Option<Op> {
        value.temp().map(|temp| self.insts[temp].op)
    }

    /// `value` as something plus a constant.
    pub fn split_offset(&self, value: Value) -> (Value, i64) {
        match self.op(value) {
            Some(Op::Binary(Operator::Add, term, Value::Const(offset))) => (term, offset),
            _ => (value, 0),
        }
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.insts.values().map(|inst| inst.op)
    }

    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        self.insts.values().filter_map(|inst| inst.exit.as_deref())
    }

    pub fn assumptions(&self) -> impl Iterator<Item = AssumptionId> {
        self.ops().filter_map(|op| if let Op::Assume(assumption) = op { Some(assumption) } else { None })
    }

    /// How many of its instructions cost machine instructions.
    pub fn cost(&self) -> usize {
        // Counting steps is left out, so that a step limit does not change what the passes decide.
        let refunds = self.ops().filter(|op| matches!(op, Op::Refund(Value::Temp(_)))).count();
        self.ops()
            .filter(|op| !matches!(op, Op::Input(_) | Op::Assume(_) | Op::Refund(_)))
            .count()
            .saturating_sub(refunds)
    }

    /// Roughly, how much work it is to compile.
    pub fn size(&self) -> usize {
        const EDGE: usize = 6;
        let exits: usize = self.exits().map(|exit| EDGE + exit.stack.pushed.len()).sum();
        self.insts.len() + self.stack.pushed.len() + EDGE * self.end.targets().count().max(1) + exits
    }

    /// How deep into the stack it reads or pops.
    pub fn depth(&self) -> usize {
        let read = self.ops().map(|op| if let Op::Input(depth) = op { depth + 1 } else { 0 });
        read.max().unwrap_or(0).max(self.stack.popped)
    }

    /// Whether it is too large to take another block, or to be appended to one.
    pub fn is_full(&self) -> bool {
        let mut effects = self.exits().map(|exit| &exit.stack).chain([&self.stack]);
        self.insts.len() >= Self::MAX_INSTS
            || self.exits().count() >= Self::MAX_EXITS
            || self.depth() >= Self::MAX_SLOTS
            || effects.any(|stack| stack.popped.max(stack.pushed.len()) >= Self::MAX_SLOTS)
    }

    /// Drops the results that nothing uses, and the stores that are overwritten before anything can see them.
    pub fn remove_unused(&mut self) {
        let needed = self.needed_insts();
        if self.insts.keys().all(|temp| needed.contains(temp)) {
            return;
        }
        let mut renumbered = SecondaryMap::with_default(Value::Const(0));
        let translate =
            |renumbered: &SecondaryMap<Temp, Value>, value: Value| value.temp().map_or(value, |temp| renumbered[temp]);
        for (temp, mut inst) in std::mem::take(&mut self.insts) {
            if needed.contains(temp) {
                inst.op = inst.op.map(|value| translate(&renumbered, value));
                for value in inst.exit.iter_mut().flat_map(|exit| &mut exit.stack.pushed) {
                    *value = translate(&renumbered, *value);
                }
                renumbered[temp] = Value::Temp(self.insts.push(inst));
            }
        }
        self.stack.pushed.iter_mut().for_each(|value| *value = translate(&renumbered, *value));
        self.end.update_value(|value| translate(&renumbered, value));
    }

    fn needed_insts(&self) -> EntitySet<Temp> {
        let mut needed = EntitySet::with_capacity(self.insts.len());
        needed.extend(self.stack.pushed.iter().copied().chain(self.end.value()).filter_map(Value::temp));
        let mut overwritten: Vec<Address> = Vec::new();
        for (temp, inst) in self.insts.iter().rev() {
            let is_dead_store =
                inst.exit.is_none() && matches!(inst.op, Op::Store(address, _) if overwritten.contains(&address));
            if !needed.contains(temp) && (is_dead_store || !inst.op.has_effect()) {
                continue;
            }
            needed.insert(temp);
            inst.op.for_each_operand(|value| needed.extend(value.temp()));
            needed.extend(inst.exit.iter().flat_map(|exit| &exit.stack.pushed).filter_map(|value| value.temp()));
            match inst.op {
                _ if inst.exit.is_some() => overwritten.clear(),
                Op::Get(..) | Op::Seek(..) => overwritten.clear(),
                Op::Load(address) => overwritten.retain(|&other| other != address),
                Op::Store(address, _) => overwritten.push(address),
                _ => {}
            }
        }
        needed
    }
}
