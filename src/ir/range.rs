//! Intervals of 64-bit values.

use super::Operator;
use crate::dialect::Cells;

/// From `low` to `high`, both included. It is never empty: what could be empty is an `Option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    low: i64,
    high: i64,
}

impl Range {
    pub const ANY: Self = Self::of::<{ i64::MIN }, { i64::MAX }>();
    pub const ZERO: Self = Self::of::<0, 0>();
    pub const BOOLEAN: Self = Self::of::<0, 1>();

    /// `None` if no value lies between the two.
    pub fn new(low: i64, high: i64) -> Option<Self> {
        (low <= high).then_some(Self { low, high })
    }

    pub const fn of<const LOW: i64, const HIGH: i64>() -> Self {
        const { assert!(LOW <= HIGH) };
        Self { low: LOW, high: HIGH }
    }

    pub fn exactly(value: i64) -> Self {
        Self { low: value, high: value }
    }

    pub fn at_least(low: i64) -> Self {
        Self { low, high: i64::MAX }
    }

    pub fn at_most(high: i64) -> Self {
        Self { low: i64::MIN, high }
    }

    /// The smallest range that holds both values.
    pub fn spanning(a: i64, b: i64) -> Self {
        Self::exactly(a).join(Self::exactly(b))
    }

    pub fn of_cell(cells: Cells) -> Self {
        match cells {
            Cells::I64 => Self::ANY,
            Cells::I8 => Self::of::<-128, 127>(),
            Cells::U8 => Self::of::<0, 255>(),
        }
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::BOOLEAN, |truth| Self::exactly(truth.into()))
    }

    pub fn low(self) -> i64 {
        self.low
    }

    pub fn high(self) -> i64 {
        self.high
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

    /// Whether all values are nonzero (`true`) or all are zero (`false`), if either holds.
    pub fn truth(self) -> Option<bool> {
        if self.contains(0) { self.constant().map(|_| false) } else { Some(true) }
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Removes `value` if it is one of the bounds, since an interval cannot have a hole.
    pub fn without(self, value: i64) -> Option<Self> {
        let low = if self.low == value { value.checked_add(1)? } else { self.low };
        let high = if self.high == value { value.checked_sub(1)? } else { self.high };
        Self::new(low, high)
    }

    /// All that `operator` can give for operands in these ranges.
    pub fn apply(self, operator: Operator, right: Self) -> Self {
        if let (Some(a), Some(b)) = (self.constant(), right.constant()) {
            return Self::exactly(operator.apply(a, b));
        }
        match operator {
            Operator::Add => self.corners(right, i64::checked_add),
            Operator::Sub => self.corners(right, i64::checked_sub),
            Operator::Mul => self.corners(right, i64::checked_mul),
            Operator::Div if !right.contains(0) => self.corners(right, i64::checked_div),
            Operator::Div if right.low == 0 => self.join(Self::ZERO),
            Operator::Div => self.corners(Self::of::<-1, 1>(), i64::checked_mul),
            Operator::Rem => {
                let most = right.low.unsigned_abs().max(right.high.unsigned_abs()).saturating_sub(1) as i64;
                Self::spanning(self.low.clamp(-most, 0), self.high.clamp(0, most))
            }
            Operator::Greater if self.low > right.high => Self::exactly(1),
            Operator::Greater if self.high <= right.low => Self::ZERO,
            Operator::Below if self.low >= 0 && self.high < right.low => Self::exactly(1),
            Operator::Below if right.low >= 0 && (self.high < 0 || self.low >= right.high) => Self::ZERO,
            Operator::Equal if self.meet(right).is_none() => Self::ZERO,
            Operator::Greater | Operator::Below | Operator::Equal => Self::BOOLEAN,
            Operator::And => match (self.low >= 0, right.low >= 0) {
                (true, true) => Self::spanning(0, self.high.min(right.high)),
                (true, false) => Self::spanning(0, self.high),
                (false, true) => Self::spanning(0, right.high),
                (false, false) => Self::ANY,
            },
            Operator::Or | Operator::Xor if self.low >= 0 && right.low >= 0 => {
                Self::spanning(0, i64::MAX >> ((self.high | right.high).leading_zeros() - 1))
            }
            Operator::ShiftLeft if let Some(count @ 0..63) = right.constant() => {
                self.corners(Self::exactly(1 << count), i64::checked_mul)
            }
            Operator::ShiftRight if right.constant().is_some() => {
                self.corners(right, |a, b| Some(operator.apply(a, b)))
            }
            Operator::ShiftRight => self.join(Self::ZERO),
            _ => Self::ANY,
        }
    }

    /// All that a value in this range gives when multiplied by itself. A square that wraps may be negative.
    pub fn squared(self) -> Self {
        match (self.low.checked_mul(self.low), self.high.checked_mul(self.high)) {
            (Some(a), Some(b)) if self.contains(0) => Self::spanning(0, a.max(b)),
            (Some(a), Some(b)) => Self::spanning(a, b),
            _ => self.apply(Operator::Mul, self),
        }
    }

    /// The result range of an operator whose extremes lie at the operands' bounds. An overflow may wrap to anything.
    fn corners(self, right: Self, operator: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let corner = |a, b| operator(a, b).map_or(Self::ANY, Self::exactly);
        let edge = |a| corner(a, right.low).join(corner(a, right.high));
        edge(self.low).join(edge(self.high))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use Operator::*;

    /// Values at the edges of 32 and 64 bits, and where their squares start to wrap.
    fn edges() -> Vec<i64> {
        let sizes = [0, 7, 1 << 31, 3_037_000_499, 1 << 32, i64::MAX];
        let near = sizes.into_iter().flat_map(|n: i64| [n - 1, n, n.wrapping_add(1)]);
        let mut edges: Vec<i64> = near.flat_map(|n| [n, n.wrapping_neg()]).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// Every range between two edges, with its ends and some values inside it.
    pub fn samples() -> Vec<(Range, Vec<i64>)> {
        let (edges, mut samples) = (edges(), Vec::new());
        for span in (1..=edges.len()).flat_map(|len| edges.windows(len)) {
            let (low, high) = (span[0], span[span.len() - 1]);
            let mut values = vec![low, high, span[span.len() / 2], 0.clamp(low, high), (-1).clamp(low, high)];
            values.sort_unstable();
            values.dedup();
            samples.push((Range::new(low, high).unwrap(), values));
        }
        samples
    }

    #[test]
    fn operators_hold_every_result() {
        let samples = samples();
        for operator in [Add, Sub, Mul, Div, Rem, Greater, Below, Equal, And, Or, Xor, ShiftLeft, ShiftRight] {
            for ((left, a), (right, b)) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
                let result = left.apply(operator, *right);
                for (&a, &b) in a.iter().flat_map(|a| b.iter().map(move |b| (a, b))) {
                    assert!(result.contains(operator.apply(a, b)), "{a} {operator:?} {b} is not in {result:?}");
                }
            }
        }
    }

    #[test]
    fn squares_hold_every_result() {
        for (range, values) in samples() {
            assert!(values.iter().all(|&n| range.squared().contains(n.wrapping_mul(n))), "{range:?}");
        }
    }

    #[test]
    fn set_operations_keep_every_member() {
        let (samples, edges) = (samples(), edges());
        for (range, values) in &samples {
            for &n in values {
                assert!(range.truth().is_none_or(|truth| truth == (n != 0)));
                for &other in edges.iter().filter(|&&other| other != n) {
                    assert!(range.without(other).unwrap().contains(n));
                }
                for (other, _) in &samples {
                    assert!(range.join(*other).contains(n));
                    assert_eq!(range.meet(*other).is_some_and(|both| both.contains(n)), other.contains(n));
                }
            }
        }
    }

    #[test]
    fn an_empty_range_cannot_be_built() {
        assert_eq!(Range::new(1, 0), None);
        assert!(edges().into_iter().all(|n| Range::exactly(n).without(n).is_none()));
    }
}
