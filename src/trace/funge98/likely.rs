//! The values that an operand is likely to have. Each gets an arm, and any other a call, so a wrong list costs only time.

use super::Lack;
use crate::ir::{Builder, Op, Operator, Value};
use crate::trace::blocks::{Given, Tracer};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MAX_VALUES: usize = 64;
/// How far back the making of a value is followed.
const MAX_DEPTH: u32 = 6;

impl Tracer<'_, '_> {
    /// The constant this deep in the stack, if there is one or this arm was given one.
    pub(super) fn constant(&self, builder: &mut Builder, depth: usize) -> Option<i64> {
        let given = |given: &Given| {
            if let &Given::Operand(at, value) = given
                && at == depth
            {
                Some(value)
            } else {
                None
            }
        };
        builder.peek(depth).constant().or_else(|| self.given.iter().find_map(given))
    }

    /// Where the block does not show how a value is made, it is taken to be among `unknown`, if that is given.
    pub(super) fn operand(
        &self,
        builder: &mut Builder,
        depth: usize,
        unknown: Option<RangeInclusive<i64>>,
    ) -> Result<i64, Lack> {
        self.constant(builder, depth).ok_or_else(|| {
            let value = builder.peek(depth);
            let mut likely = values(builder, value, &unknown, MAX_DEPTH).unwrap_or_default();
            // Where only seen values are known, a count could be anything.
            if unknown.is_some() {
                likely.extend(
                    self.profile.operands.get(&builder.pos).into_iter().flatten().filter_map(|top| top.get(depth)),
                );
            }
            Lack::Operand(depth, likely.into_iter().collect())
        })
    }

    /// A constant on top of the stack that lies in a range.
    pub(super) fn count(&self, builder: &mut Builder, allowed: RangeInclusive<i64>) -> Result<i64, Lack> {
        match self.operand(builder, 0, None) {
            Ok(count) if allowed.contains(&count) => Ok(count),
            Err(Lack::Operand(_, likely)) if likely.iter().all(|count| allowed.contains(count)) => {
                Err(Lack::Operand(0, likely))
            }
            _ => Err(Lack::Form),
        }
    }
}

/// For `n % 4 * 2 + 1` they are 1, 3, 5 and 7: a remainder is taken not to be negative.
fn values(builder: &Builder, value: Value, unknown: &Option<RangeInclusive<i64>>, depth: u32) -> Option<BTreeSet<i64>> {
    let of = |operand: Value| values(builder, operand, unknown, depth - 1);
    let few = |most: i64| (0..MAX_VALUES as i64).contains(&most).then(|| (0..=most).collect());
    let found: Option<BTreeSet<i64>> = match builder.op(value).filter(|_| depth > 0) {
        _ if let Value::Const(n) = value => Some([n].into()),
        Some(Op::Binary(Operator::Greater | Operator::Equal | Operator::Below, ..)) => few(1),
        Some(Op::Binary(Operator::Rem, _, Value::Const(divisor))) => few(divisor.saturating_abs() - 1),
        Some(Op::Binary(Operator::And, _, Value::Const(mask))) => few(mask),
        // Whatever comes from a cell or the input is likely to have had this taken off to start it at 0.
        Some(Op::Binary(Operator::Add, term, Value::Const(..=-32)))
            if !matches!(builder.op(term), Some(Op::Binary(..))) =>
        {
            None
        }
        Some(Op::Binary(operator, a, b)) => of(a)
            .zip(of(b))
            .map(|(a, b)| a.iter().flat_map(|&a| b.iter().map(move |&b| operator.apply(a, b))).collect()),
        _ => None,
    };
    found.filter(|found| found.len() <= MAX_VALUES).or_else(|| unknown.clone().map(BTreeSet::from_iter))
}
