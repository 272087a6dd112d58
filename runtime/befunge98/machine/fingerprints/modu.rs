//! MODU: three kinds of remainder.

use super::formula::{Calculator, Term};
use crate::machine::operators::Operator::Equal;

letters! {
    M: Formula(floored),
    R: Formula(|_, [a, b]| [a % b]),
    U: Formula(|_, [a, b]| [(a % b).abs()]),
}

/// `M` floors as cfunge does: it adds the divisor whenever the truncated quotient is negative, even if the division is
/// exact. The one quotient that is negative only because it wraps does not count.
#[inline(always)]
fn floored<'a>(_: Calculator, [a, b]: [Term<'a>; 2]) -> [Term<'a>; 1] {
    let (quotient, wraps) = (a / b, a.with(Equal, i64::MIN) & b.with(Equal, -1));
    [a % b + (quotient.is_negative() - wraps).select(b, 0)]
}
