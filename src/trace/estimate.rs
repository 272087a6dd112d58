//! Estimates a value from the arithmetic that made it, in a block that may be unfinished. Every guess of the tracer
//! about an operand comes from here, and a wrong one costs only time.

use crate::budgets::Work;
use crate::ir::Value::{self, Const};
use crate::ir::{Block, Op, Operator, Range, Temp};

/// How many operations deep an expression is examined.
const MAX_DEPTH: u32 = 6;

/// For `4%2*1+`, the bounds are -5 and 7, the likely values are 1 to 7, and they leave a rest of 1 from steps of 2.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub bounds: Range,
    /// `None` if the arithmetic gives no clue.
    likely: Option<Range>,
    pub progression: Progression,
}

/// The numbers that leave `rest` when divided by `step`. With a step of 0, that is `rest` alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Progression {
    pub step: u64,
    rest: i64,
}

pub struct Estimator<'a> {
    pub block: &'a Block,
    pub work: &'a mut Work,
    /// What a term is taken to be if its arithmetic does not explain it, or allows more than `most` values.
    pub unexplained: Option<Range>,
    pub most: usize,
}

impl<'a> Estimator<'a> {
    pub fn new(block: &'a Block, work: &'a mut Work) -> Self {
        Self { block, work, unexplained: None, most: usize::MAX }
    }

    pub fn of(&mut self, value: Value) -> Estimate {
        self.within(value, MAX_DEPTH)
    }

    fn within(&mut self, value: Value, depth: u32) -> Estimate {
        self.work.charge(1);
        let estimate = match (value, self.block.op(value).filter(|_| depth > 0)) {
            (Const(n), _) => Estimate {
                bounds: Range::exactly(n),
                likely: Some(Range::exactly(n)),
                progression: Progression { step: 0, rest: n },
            },
            (_, Some(Op::Binary(operator, a, b))) => self.binary(operator, [a, b], depth - 1),
            (Value::Temp(temp), Some(Op::Load(_))) if let Some(stored) = self.last_stored(temp) => {
                Estimate { bounds: Range::ANY, ..self.within(stored, depth - 1) }
            }
            _ => Estimate { bounds: Range::ANY, likely: None, progression: Progression::ANY },
        };
        match self.unexplained {
            _ if estimate.count().is_some_and(|count| count <= self.most as u64) => estimate,
            Some(range) => Estimate { likely: Some(range), progression: Progression::ANY, ..estimate },
            None => Estimate { likely: None, ..estimate },
        }
    }

    fn binary(&mut self, operator: Operator, [a, b]: [Value; 2], depth: u32) -> Estimate {
        let [left, right] = [a, b].map(|operand| self.within(operand, depth));
        let likely = match (operator, b) {
            (Operator::Greater | Operator::Equal | Operator::Below, _) => Some(Range::BOOLEAN),
            // A remainder is taken not to be negative.
            (Operator::Rem, Const(divisor)) => Range::new(0, divisor.saturating_abs() - 1),
            (Operator::And, Const(mask)) => Range::new(0, mask),
            // In `~"0"-` the subtraction makes a character count from 0, so the whole difference is unexplained.
            (Operator::Add, Const(..=-32)) if !matches!(self.block.op(a), Some(Op::Binary(..))) => None,
            _ => left.likely.zip(right.likely).map(|(left, right)| left.apply(operator, right)),
        };
        let progression = left.progression.apply(operator, right.progression);
        Estimate { bounds: left.bounds.apply(operator, right.bounds), likely, progression }
    }

    /// What the block has stored in the cell that a load reads. A `p` in between could change it, but seldom does.
    fn last_stored(&mut self, load: Temp) -> Option<Value> {
        let loaded = self.block.insts[load].op;
        let earlier = self.block.insts.values().take(load.as_u32() as usize).rev();
        earlier.inspect(|_| self.work.charge(1)).find_map(|inst| match inst.op {
            Op::Store(address, value) if Op::Load(address) == loaded => Some(value),
            _ => None,
        })
    }
}

impl Estimate {
    fn count(self) -> Option<u64> {
        let likely = self.likely?;
        Some((likely.low().abs_diff(likely.high()) / self.progression.step.max(1)).saturating_add(1))
    }

    /// The likely values, in order.
    pub fn values(self) -> Option<Vec<i64>> {
        Some(self.progression.across(self.likely?).collect())
    }
}

impl Progression {
    pub const ANY: Self = Self { step: 1, rest: 0 };

    /// Overflow does not matter to a guess.
    fn apply(self, operator: Operator, right: Self) -> Self {
        let step = match operator {
            Operator::Add | Operator::Sub => greatest_common_divisor(self.step, right.step),
            Operator::Mul if right.step == 0 => self.step.wrapping_mul(right.rest.unsigned_abs()),
            _ => return Self::ANY,
        };
        Self { step, rest: operator.apply(self.rest, right.rest) }
    }

    /// Steps through a range whose low end is a member.
    pub fn across(self, range: Range) -> impl Iterator<Item = i64> {
        (range.low()..=range.high()).step_by(self.step.max(1) as usize)
    }

    pub fn contains(self, n: u32) -> bool {
        self.rest.abs_diff(n.into()).is_multiple_of(self.step)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
