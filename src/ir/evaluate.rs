//! The range of every value in a block, given what holds on entry, and what then holds on each edge.

use super::{Block, End, Graph, Op, Operator, Range, Rect, Value};
use crate::geometry::Pos;

/// Ranges for the top of the stack, top first, and for [`Graph::variables`]. What is missing is unknown.
#[derive(Clone, Default, PartialEq)]
pub struct Facts {
    pub stack: Vec<Range>,
    pub cells: Vec<Range>,
}

impl Facts {
    pub const STACK_DEPTH: usize = 8;
}

fn nth(ranges: &[Range], index: usize) -> Range {
    ranges.get(index).copied().unwrap_or(Range::ANY)
}

/// What a variable holds at some point in a block.
#[derive(Clone, Copy)]
enum Held {
    AsOnEntry,
    Value(Value),
    /// Something in this range, after a put that may have hit it.
    Within(Range),
}

#[derive(Clone)]
pub struct Evaluation<'a> {
    block: &'a Block,
    entry: &'a Facts,
    ranges: Vec<Range>,
    /// At the block's end.
    variables: Vec<Held>,
}

impl<'a> Evaluation<'a> {
    pub fn new(graph: &Graph, block: &'a Block, entry: &'a Facts) -> Self {
        Self::with_reach(graph, block, entry, |_, _, _, reach| reach)
    }

    /// `narrow` may shrink a put's reach, given the evaluation so far and the put's x and y.
    pub fn with_reach(
        graph: &Graph,
        block: &'a Block,
        entry: &'a Facts,
        narrow: impl Fn(&Self, Value, Value, Rect) -> Rect,
    ) -> Self {
        let any_cell = Range::of_cell(graph.source.rules.cells);
        let variable = |pos: Pos| graph.variables.iter().position(|&variable| variable == pos);
        let variables = vec![Held::AsOnEntry; graph.variables.len()];
        let mut this = Self { block, entry, ranges: Vec::with_capacity(block.insts.len()), variables };
        for (index, op) in block.ops().enumerate() {
            let range = match op {
                Op::Input(depth) => nth(&entry.stack, depth),
                Op::Load(pos) => variable(pos).map_or(any_cell, |variable| {
                    let range = this.variable(variable).meet(any_cell).unwrap_or(any_cell);
                    this.variables[variable] = Held::Value(Value::Temp(index));
                    range
                }),
                Op::Get(..) => any_cell,
                Op::Store(pos, value) => {
                    variable(pos).into_iter().for_each(|variable| this.variables[variable] = Held::Value(value));
                    Range::ANY
                }
                Op::Put { x, y, value, reach } => {
                    let reach = narrow(&this, x, y, reach).clip(this.range(x), this.range(y));
                    for variable in (0..graph.variables.len()).filter(|&n| reach.contains(graph.variables[n])) {
                        this.variables[variable] = Held::Within(this.variable(variable).join(this.range(value)));
                    }
                    Range::ANY
                }
                Op::ReadByte => Range::of::<-1, 255>(),
                Op::Random => Range::of::<0, 3>(),
                _ => this.compute(op),
            };
            this.ranges.push(range);
        }
        this
    }

    fn compute(&self, op: Op) -> Range {
        match op {
            Op::Binary(Operator::Mul, a, b) if a == b => self.range(a).squared(),
            Op::Binary(operator, a, b) => self.range(a).apply(operator, self.range(b)),
            Op::Select(test, a, b) => match self.range(test).truth() {
                Some(truth) => self.range(if truth { a } else { b }),
                None => self.range(a).join(self.range(b)),
            },
            Op::IsInert(value) => {
                let range = self.range(value);
                let known = range.constant().map(super::simplify::is_inert);
                Range::of_truth(
                    known.or(range.meet(Range::spanning(b'!'.into(), b'~'.into())).is_none().then_some(true)),
                )
            }
            _ => Range::ANY,
        }
    }

    pub fn block(&self) -> &'a Block {
        self.block
    }

    pub fn range(&self, value: Value) -> Range {
        match value {
            Value::Temp(index) => self.ranges[index],
            Value::Const(n) => Range::exactly(n),
        }
    }

    fn variable(&self, variable: usize) -> Range {
        match self.variables[variable] {
            Held::AsOnEntry => nth(&self.entry.cells, variable),
            Held::Value(value) => self.range(value),
            Held::Within(range) => range,
        }
    }

    /// What holds on each edge, in the order of [`End::targets`]. `None` for one that is never taken.
    pub fn edges(&self) -> Vec<Option<Facts>> {
        let always_leaves =
            self.block.ops().any(|op| matches!(op, Op::Guard(value, _) if self.range(value) == Range::ZERO));
        let given = |assumption: &dyn Fn(&mut Self) -> Option<()>| {
            let mut refined = self.clone();
            assumption(&mut refined)?;
            refined.recompute()?;
            Some(refined.at_end())
        };
        match self.block.end {
            ref end if always_leaves => end.targets().map(|_| None).collect(),
            End::Jump(_) => vec![Some(self.at_end())],
            End::Branch { value, .. } => {
                vec![given(&|this| this.assume(value, Range::ZERO)), given(&|this| this.assume_nonzero(value))]
            }
            End::Switch { value, ref cases, .. } => {
                let mut sorted: Vec<i64> = cases.iter().map(|&(case, _)| case).collect();
                sorted.sort_unstable();
                let rest = sorted.into_iter().try_fold(self.range(value), Range::without);
                let cases = cases.iter().map(|&(case, _)| given(&|this| this.assume(value, Range::exactly(case))));
                cases.chain([rest.map(|_| self.at_end())]).collect()
            }
            End::Leave(_) | End::Halt => Vec::new(),
        }
    }

    fn at_end(&self) -> Facts {
        let pushed = self.block.stack.pushed.iter().rev().map(|&value| self.range(value));
        let mut below: Vec<Range> = self.entry.stack.clone();
        for (index, op) in self.block.ops().enumerate() {
            if let Op::Input(depth @ ..Facts::STACK_DEPTH) = op {
                below.resize(below.len().max(depth + 1), Range::ANY);
                below[depth] = self.ranges[index];
            }
        }
        Facts {
            stack: pushed.chain(below.into_iter().skip(self.block.stack.popped)).take(Facts::STACK_DEPTH).collect(),
            cells: (0..self.variables.len()).map(|variable| self.variable(variable)).collect(),
        }
    }

    /// Narrows a value and what it was computed from. `None` if it cannot lie in `range`.
    fn assume(&mut self, value: Value, range: Range) -> Option<()> {
        let range = self.range(value).meet(range)?;
        let Value::Temp(index) = value else { return Some(()) };
        self.ranges[index] = range;
        match (self.block.insts[index].op, range.truth()) {
            (Op::Binary(Operator::Add, a, b @ Value::Const(_)), _) => {
                self.assume(a, range.apply(Operator::Sub, self.range(b)))
            }
            (Op::Binary(Operator::Sub, a, b), Some(false)) | (Op::Binary(Operator::Equal, a, b), Some(true)) => {
                self.assume_both(a, self.range(b), b, self.range(a))
            }
            (Op::Binary(Operator::Equal, a, b), Some(false)) => self.assume_different(a, b),
            (Op::Binary(Operator::Greater, a, b), Some(truth)) => {
                let (large, small, gap) = if truth { (a, b, 1) } else { (b, a, 0) };
                let above = Range::at_least(self.range(small).low().checked_add(gap)?);
                let below = Range::at_most(self.range(large).high().checked_sub(gap)?);
                self.assume_both(large, above, small, below)
            }
            _ => Some(()),
        }
    }

    /// Follows only what is news, or a chain of comparisons would take exponential time.
    fn assume_both(&mut self, a: Value, a_range: Range, b: Value, b_range: Range) -> Option<()> {
        for (value, range) in [(a, a_range), (b, b_range)] {
            if !self.range(value).is_within(range) {
                self.assume(value, range)?;
            }
        }
        Some(())
    }

    fn assume_nonzero(&mut self, value: Value) -> Option<()> {
        self.assume(value, self.range(value).without(0)?)?;
        match self.block.op(value) {
            Some(Op::Binary(Operator::Sub, a, b)) => self.assume_different(a, b),
            Some(Op::Binary(Operator::Add, a, Value::Const(n))) => {
                self.assume_different(a, Value::Const(n.wrapping_neg()))
            }
            _ => Some(()),
        }
    }

    fn assume_different(&mut self, a: Value, b: Value) -> Option<()> {
        let apart = |one: Range, other: Range| other.constant().map_or(Some(one), |n| one.without(n));
        self.assume_both(a, apart(self.range(a), self.range(b))?, b, apart(self.range(b), self.range(a))?)
    }

    /// Carries narrowed ranges forward to the values computed from them.
    fn recompute(&mut self) -> Option<()> {
        for (index, op) in self.block.ops().enumerate().filter(|(_, op)| op.is_pure()) {
            self.ranges[index] = self.ranges[index].meet(self.compute(op))?;
        }
        Some(())
    }
}
