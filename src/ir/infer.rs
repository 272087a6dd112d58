//! The range of every value in a block, given what holds on entry, and what then holds on each edge.

use super::{Block, End, Graph, Op, Operator, Range, Restack, Span, Temp, Unary, Value, is_inert};
use crate::common::abi::{MAY_WRITE_CELLS, Register};
use crate::geometry::{Address, Area, Rect};
use cranelift_entity::PrimaryMap;

/// `likely_area` trusts a lower bound from this value up. A lower one probably means that the analysis gave up.
const CREDIBLE: i64 = -(1 << 16);

/// Ranges for the top of the stack, top first, for [`Graph::variables`], and for the registers. What is missing is
/// unknown.
#[derive(Clone, Default, PartialEq)]
pub struct Facts {
    pub stack: Vec<Range>,
    pub cells: Vec<Range>,
    pub registers: Vec<Range>,
}

impl Facts {
    pub const STACK_DEPTH: usize = 8;

    /// The intersection of two sets of facts. `None` if they contradict each other.
    pub fn meet(mut self, other: &Self) -> Option<Self> {
        for (ranges, others) in
            [(&mut self.stack, &other.stack), (&mut self.cells, &other.cells), (&mut self.registers, &other.registers)]
        {
            ranges.resize(ranges.len().max(others.len()), Range::ANY);
            for (range, &other) in ranges.iter_mut().zip(others) {
                *range = range.meet(other)?;
            }
        }
        Some(self.trimmed())
    }

    /// Drops the trailing `Range::ANY`s, so that equal facts compare equal.
    pub fn trimmed(mut self) -> Self {
        for ranges in [&mut self.stack, &mut self.cells, &mut self.registers] {
            ranges.truncate(ranges.iter().rposition(|&range| range != Range::ANY).map_or(0, |last| last + 1));
            ranges.shrink_to_fit();
        }
        self
    }
}

fn nth(ranges: &[Range], index: usize) -> Range {
    ranges.get(index).copied().unwrap_or(Range::ANY)
}

/// What a variable holds at some point in a block.
#[derive(Clone, Copy)]
enum Content {
    AsOnEntry,
    Value(Value),
    /// Something in this range, after a put that may have hit it.
    Within(Range),
}

#[derive(Clone)]
pub struct Ranges<'a> {
    pub block: &'a Block,
    entry: &'a Facts,
    temps: PrimaryMap<Temp, Range>,
    /// What each variable holds at the block's end.
    variables: Vec<Content>,
    /// What each register holds at the block's end, if the block has read or set it.
    registers: [Option<Value>; Register::ALL.len()],
}

impl<'a> Ranges<'a> {
    /// The ranges that follow from the block's own facts.
    pub fn of(graph: &Graph, block: &'a Block) -> Self {
        Self::given(graph, block, &block.facts, false)
    }

    /// The ranges that follow from `entry`. With `guesses`, each put is taken to write only in its
    /// [`Self::likely_area`].
    pub fn given(graph: &Graph, block: &'a Block, entry: &'a Facts, guesses: bool) -> Self {
        let any_cell = Range::of_cell(graph.rules.cells);
        let variable = |address: Address| graph.variables.iter().position(|&variable| variable == address);
        let variables = vec![Content::AsOnEntry; graph.variables.len()];
        let mut this = Self {
            block,
            entry,
            temps: PrimaryMap::with_capacity(block.insts.len()),
            variables,
            registers: Default::default(),
        };
        for (temp, inst) in &block.insts {
            let range = match inst.op {
                Op::Input(depth) => nth(&entry.stack, depth),
                Op::Load(address) if let Some(variable) = variable(address) => {
                    let range = this.variable(variable).meet(any_cell).unwrap_or(any_cell);
                    this.variables[variable] = Content::Value(Value::Temp(temp));
                    range
                }
                Op::Load(_) | Op::Get(..) => any_cell,
                Op::Store(address, value) if let Some(variable) = variable(address) => {
                    this.variables[variable] = Content::Value(value);
                    Range::ANY
                }
                Op::Put { x, y, value, reach } => {
                    let area = if guesses { this.likely_area(x, y) } else { this.area(x, y) };
                    this.put(graph, area, reach, this.range(value));
                    Range::ANY
                }
                Op::Register(register) => {
                    let range = this.register(register);
                    this.registers[register as usize] = Some(Value::Temp(temp));
                    range
                }
                Op::SetRegister(register, value) => {
                    this.registers[register as usize] = Some(value);
                    Range::ANY
                }
                Op::Depth => Range::of::<0, { 1 << 31 }>(),
                Op::HasByte | Op::HasNumber | Op::Apply(..) => Range::BOOLEAN,
                Op::ReadNumber if graph.rules.reads_reflect => Range::at_least(0),
                Op::ReadByte if graph.rules.reads_reflect => Range::of::<0, 255>(),
                Op::ReadByte => Range::of::<-1, 255>(),
                Op::Seek(cells, _) => Range::spanning(0, Span { cells, is_exact: false }.len().into()),
                Op::Random => Range::of::<0, 3>(),
                op => this.compute(op),
            };
            this.temps.push(range);
        }
        this
    }

    fn put(&mut self, graph: &Graph, area: Area, reach: Option<Rect>, value: Range) {
        for (variable, &address) in graph.variables.iter().enumerate() {
            let is_in_reach = graph.on_torus(address).is_none_or(|pos| reach.is_some_and(|reach| reach.contains(pos)));
            if area.contains(address) && is_in_reach {
                self.variables[variable] = Content::Within(self.variable(variable).join(value));
            }
        }
    }

    fn compute(&self, op: Op) -> Range {
        match op {
            Op::Binary(Operator::Mul, a, b) if a == b => self.range(a).squared(),
            Op::Binary(operator, a, b) => self.range(a).apply(operator, self.range(b)),
            Op::Unary(Unary::ToSingle, _) => Range::spanning(i32::MIN.into(), i32::MAX.into()),
            Op::Select(test, a, b) => match self.range(test).truth() {
                Some(truth) => self.range(if truth { a } else { b }),
                None => self.range(a).join(self.range(b)),
            },
            Op::IsInert(value) => {
                let range = self.range(value);
                let is_never_visible = range.meet(Range::spanning(b'!'.into(), b'~'.into())).is_none();
                Range::of_truth(range.constant().map(is_inert).or(is_never_visible.then_some(true)))
            }
            _ => Range::ANY,
        }
    }

    pub fn range(&self, value: Value) -> Range {
        match value {
            Value::Temp(temp) => self.temps[temp],
            Value::Const(n) => Range::exactly(n),
        }
    }

    /// The addresses that two coordinates can make.
    pub fn area(&self, x: Value, y: Value) -> Area {
        let (x, y) = (self.range(x), self.range(y));
        Area { min: Address { x: x.low(), y: y.low() }, max: Address { x: x.high(), y: y.high() } }
    }

    /// A guess at the part of `area` that is used: arrays are addressed as an offset plus something that is not
    /// negative.
    pub fn likely_area(&self, x: Value, y: Value) -> Area {
        const DEPTH: u32 = 4;
        let [least_x, least_y] = [x, y].map(|value| {
            let range = self.range(value);
            self.likely_least(value, DEPTH).clamp(range.low(), range.high())
        });
        Area { min: Address { x: least_x, y: least_y }, ..self.area(x, y) }
    }

    fn likely_least(&self, value: Value, depth: u32) -> i64 {
        let low = self.range(value).low();
        match self.block.op(value) {
            Some(Op::Binary(Operator::Add, a, b)) if depth > 0 => {
                self.likely_least(a, depth - 1).saturating_add(self.likely_least(b, depth - 1))
            }
            Some(Op::Binary(Operator::Div | Operator::Rem, ..)) => low.max(0),
            _ if low < CREDIBLE => 0,
            _ => low,
        }
    }

    fn variable(&self, variable: usize) -> Range {
        match self.variables[variable] {
            Content::AsOnEntry => nth(&self.entry.cells, variable),
            Content::Value(value) => self.range(value),
            Content::Within(range) => range,
        }
    }

    fn register(&self, register: Register) -> Range {
        self.registers[register as usize]
            .map_or(nth(&self.entry.registers, register as usize), |value| self.range(value))
    }

    /// What holds on each edge, in the order of [`End::targets`]. `None` for one that is never taken.
    pub fn edges(&self) -> Vec<Option<Facts>> {
        let always_leaves =
            self.block.ops().any(|op| matches!(op, Op::Guard(value, _) if self.range(value) == Range::ZERO));
        let given = |condition: &dyn Fn(&mut Self) -> Option<()>| {
            let mut refined = self.clone();
            condition(&mut refined)?;
            refined.recompute()?;
            Some(refined.at_end())
        };
        match self.block.end {
            ref end if always_leaves => end.targets().map(|_| None).collect(),
            ref end if end.is_table() => end.targets().map(|_| Some(Facts::default())).collect(),
            End::Jump(_) => vec![Some(self.at_end())],
            End::Branch { value, .. } => {
                vec![given(&|this| this.narrow(value, Range::ZERO)), given(&|this| this.narrow_to_nonzero(value))]
            }
            End::Switch { value, ref cases, .. } => {
                let mut sorted: Vec<i64> = cases.iter().map(|&(case, _)| case).collect();
                sorted.sort_unstable();
                let rest = sorted.into_iter().try_fold(self.range(value), Range::without);
                let cases = cases.iter().map(|&(case, _)| given(&|this| this.narrow(value, Range::exactly(case))));
                cases.chain([rest.map(|_| self.at_end())]).collect()
            }
            End::Call { may, ref cases, .. } => vec![Some(self.after_call(may)); cases.len()],
            End::Restack(change, _) => vec![Some(self.after_restack(change))],
            End::Leave(_) | End::Halt => Vec::new(),
        }
    }

    fn after_call(&self, may: u64) -> Facts {
        let Facts { mut cells, mut registers, .. } = self.at_end();
        cells.retain(|_| may & MAY_WRITE_CELLS == 0);
        for (range, register) in registers.iter_mut().zip(Register::ALL) {
            *range = if may & register.bit() == 0 { *range } else { Range::ANY };
        }
        Facts { stack: Vec::new(), cells, registers }.trimmed()
    }

    fn after_restack(&self, change: Restack) -> Facts {
        let mut facts = self.at_end();
        facts.stack.resize(change.carried().min(Facts::STACK_DEPTH), Range::ANY);
        facts
            .stack
            .resize(Facts::STACK_DEPTH, if matches!(change, Restack::Finish(_)) { Range::ANY } else { Range::ZERO });
        if let Some(level) = facts.registers.get_mut(Register::Level as usize) {
            *level = level.apply(Operator::Add, Range::exactly(change.rise()));
        }
        facts.trimmed()
    }

    /// What holds before the end has had any effect.
    pub fn at_end(&self) -> Facts {
        let pushed = self.block.stack.pushed.iter().rev().map(|&value| self.range(value));
        let mut below: Vec<Range> = self.entry.stack.clone();
        for (temp, inst) in &self.block.insts {
            if let Op::Input(depth @ ..Facts::STACK_DEPTH) = inst.op {
                below.resize(below.len().max(depth + 1), Range::ANY);
                below[depth] = self.temps[temp];
            }
        }
        let stack = pushed.chain(below.into_iter().skip(self.block.stack.popped)).take(Facts::STACK_DEPTH).collect();
        let cells = (0..self.variables.len()).map(|variable| self.variable(variable)).collect();
        let has_registers = !self.entry.registers.is_empty() || self.registers != [None; Register::ALL.len()];
        let registers =
            Register::ALL.iter().filter(|_| has_registers).map(|&register| self.register(register)).collect();
        Facts { stack, cells, registers }.trimmed()
    }

    /// Narrows a value and what it was computed from. `None` if it cannot lie in `range`.
    fn narrow(&mut self, value: Value, range: Range) -> Option<()> {
        let range = self.range(value).meet(range)?;
        let Value::Temp(temp) = value else { return Some(()) };
        self.temps[temp] = range;
        match (self.block.insts[temp].op, range.truth()) {
            (Op::Binary(Operator::Add, a, b @ Value::Const(_)), _) => {
                self.narrow(a, range.apply(Operator::Sub, self.range(b)))
            }
            (Op::Binary(Operator::Sub, a, b), Some(false)) | (Op::Binary(Operator::Equal, a, b), Some(true)) => {
                self.narrow_both(a, self.range(b), b, self.range(a))
            }
            (Op::Binary(Operator::Equal, a, b), Some(false)) => self.narrow_to_different(a, b),
            (Op::Binary(Operator::Greater, a, b), Some(truth)) => {
                let (large, small, gap) = if truth { (a, b, 1) } else { (b, a, 0) };
                let above = Range::at_least(self.range(small).low().checked_add(gap)?);
                let below = Range::at_most(self.range(large).high().checked_sub(gap)?);
                self.narrow_both(large, above, small, below)
            }
            _ => Some(()),
        }
    }

    /// Recurses only where a range shrinks, or a chain of comparisons would take exponential time.
    fn narrow_both(&mut self, a: Value, a_range: Range, b: Value, b_range: Range) -> Option<()> {
        for (value, range) in [(a, a_range), (b, b_range)] {
            if !self.range(value).is_within(range) {
                self.narrow(value, range)?;
            }
        }
        Some(())
    }

    fn narrow_to_nonzero(&mut self, value: Value) -> Option<()> {
        self.narrow(value, self.range(value).without(0)?)?;
        match self.block.op(value) {
            Some(Op::Binary(Operator::Sub, a, b)) => self.narrow_to_different(a, b),
            Some(Op::Binary(Operator::Add, a, Value::Const(n))) => {
                self.narrow_to_different(a, Value::Const(n.wrapping_neg()))
            }
            _ => Some(()),
        }
    }

    fn narrow_to_different(&mut self, a: Value, b: Value) -> Option<()> {
        let apart = |one: Range, other: Range| other.constant().map_or(Some(one), |n| one.without(n));
        self.narrow_both(a, apart(self.range(a), self.range(b))?, b, apart(self.range(b), self.range(a))?)
    }

    /// Carries narrowed ranges forward to the values computed from them.
    fn recompute(&mut self) -> Option<()> {
        for (temp, inst) in self.block.insts.iter().filter(|(_, inst)| inst.op.is_pure()) {
            self.temps[temp] = self.temps[temp].meet(self.compute(inst.op))?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::range::tests::samples;
    use super::*;
    use cranelift_entity::EntityRef;

    #[test]
    fn contradictory_facts_have_no_meet() {
        let top = |low, high| Facts { stack: vec![Range::spanning(low, high)], ..Facts::default() };
        assert!(top(0, 5).meet(&top(3, 9)) == Some(top(3, 5)));
        assert!(top(0, 2).meet(&top(3, 9)).is_none());
    }

    /// Each kind of test that narrows its operands, on values at the edges of 32 and 64 bits.
    #[test]
    fn the_edge_that_is_taken_admits_the_operands() {
        use super::super::{BlockId, Builder};
        use Operator::*;
        let source = crate::testing::source("@", &Default::default());
        let (graph, samples) = (crate::testing::traced(&source), samples());
        for (operator, offset) in
            [Add, Sub, Greater, Equal].into_iter().flat_map(|op| [0, 1, i64::MAX].map(|n| (op, n)))
        {
            let mut builder = Builder::replacing(&graph, &Block::leaving(Default::default()));
            let (a, b) = (builder.peek(0), builder.peek(1));
            let shifted = builder.binary(Add, a, Value::Const(offset));
            let value = builder.binary(operator, shifted, if operator == Add { Value::Const(7) } else { b });
            let block =
                builder.finish(End::Branch { value, targets: [0, 1].map(BlockId::new), odds: Default::default() });
            for ((left, a), (right, b)) in samples.iter().flat_map(|a| samples.iter().step_by(7).map(move |b| (a, b))) {
                let facts = Facts { stack: vec![*left, *right], ..Facts::default() };
                let edges = Ranges::given(&graph, &block, &facts, false).edges();
                for (&a, &b) in a.iter().flat_map(|a| b.iter().map(move |b| (a, b))) {
                    let result = operator.apply(a.wrapping_add(offset), if operator == Add { 7 } else { b });
                    let taken = edges[usize::from(result != 0)].as_ref().unwrap();
                    assert!(
                        nth(&taken.stack, 0).contains(a) && nth(&taken.stack, 1).contains(b),
                        "{a} {operator:?} {b}"
                    );
                }
            }
        }
    }
}
