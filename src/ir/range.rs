//! Intervals of 64-bit values.

use super::Operator;
use crate::dialect::Cells;

/// From `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ANY: Self = Self::new(i64::MIN, i64::MAX);
    pub const ZERO: Self = Self::new(0, 0);
    pub const BOOLEAN: Self = Self::new(0, 1);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub fn exactly(value: i64) -> Self {
        Self::new(value, value)
    }

    pub fn of_cell(cells: Cells) -> Self {
        match cells.bias_and_mask() {
            (_, -1) => Self::ANY,
            (bias, mask) => Self::new(-bias, mask - bias),
        }
    }

    pub fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// Whether it is not zero, if that is known.
    pub fn truth(self) -> Option<bool> {
        if self.contains(0) { self.constant().map(|_| false) } else { Some(true) }
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high))).filter(|range| range.low <= range.high)
    }

    /// Without `value`, as far as an interval can say so.
    pub fn without(self, value: i64) -> Option<Self> {
        match (self.low == value, self.high == value) {
            (true, true) => None,
            (true, false) => Some(Self::new(value + 1, self.high)),
            (false, true) => Some(Self::new(self.low, value - 1)),
            (false, false) => Some(self),
        }
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::BOOLEAN, |truth| Self::exactly(truth.into()))
    }

    /// All that `operator` can give for operands in these ranges.
    pub fn apply(self, operator: Operator, right: Self) -> Self {
        if let (Some(a), Some(b)) = (self.constant(), right.constant()) {
            return Self::exactly(operator.apply(a, b));
        }
        match operator {
            Operator::Add => Self::between(self.low.checked_add(right.low), self.high.checked_add(right.high)),
            Operator::Sub => Self::between(self.low.checked_sub(right.high), self.high.checked_sub(right.low)),
            Operator::Mul => self.corners(right, i64::checked_mul),
            Operator::Div if !right.contains(0) => self.corners(right, i64::checked_div),
            Operator::Div if right.low == 0 => self.join(Self::ZERO),
            Operator::Div => self.corners(Self::new(-1, 1), i64::checked_mul),
            Operator::Rem => {
                let most = right.low.unsigned_abs().max(right.high.unsigned_abs()).saturating_sub(1) as i64;
                Self::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
            }
            Operator::Greater => {
                Self::of_truth((self.low > right.high || self.high <= right.low).then_some(self.low > right.high))
            }
            Operator::Below if right.low >= 0 => {
                let (always, ever) = (Self::new(0, right.low - 1), Self::new(0, right.high - 1));
                Self::of_truth(if self.is_within(always) {
                    Some(true)
                } else {
                    self.meet(ever).is_none().then_some(false)
                })
            }
            Operator::Below => Self::BOOLEAN,
            Operator::Equal => Self::of_truth(self.meet(right).is_none().then_some(false)),
            Operator::And => match [self, right].iter().filter(|range| range.low >= 0).map(|range| range.high).min() {
                Some(most) => Self::new(0, most),
                None => Self::ANY,
            },
        }
    }

    /// An end that overflowed may have wrapped to anything.
    fn between(low: Option<i64>, high: Option<i64>) -> Self {
        low.zip(high).map_or(Self::ANY, |(low, high)| Self::new(low, high))
    }

    fn corners(self, right: Self, operator: fn(i64, i64) -> Option<i64>) -> Self {
        let corner = |a, b| operator(a, b).map_or(Self::ANY, Self::exactly);
        let edge = |a| corner(a, right.low).join(corner(a, right.high));
        edge(self.low).join(edge(self.high))
    }
}

#[test]
fn ranges_hold_every_result() {
    use Operator::*;
    let points = [i64::MIN, i64::MIN + 1, -1 << 32, -7, -2, -1, 0, 1, 2, 7, 1 << 32, i64::MAX - 1, i64::MAX];
    let spans: Vec<&[i64]> = (1..=points.len()).flat_map(|len| points.windows(len)).collect();
    let range = |span: &[i64]| Range::new(span[0], span[span.len() - 1]);
    for operator in [Add, Sub, Mul, Div, Rem, Greater, Below, Equal, And] {
        for (left, right) in spans.iter().flat_map(|left| spans.iter().map(move |right| (left, right))) {
            let result = range(left).apply(operator, range(right));
            for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                assert!(result.contains(operator.apply(a, b)), "{a} {operator:?} {b} is not in {result:?}");
            }
        }
    }
}
