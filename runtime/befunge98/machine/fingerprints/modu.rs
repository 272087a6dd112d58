//! MODU: three kinds of remainder.

use super::{Cells, Context, Outcome, Stack};
use crate::machine::instructions::{quotient, remainder};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'R' => cx.binary(remainder),
        b'U' => cx.binary(|a, b| remainder(a, b).wrapping_abs()),
        // `M` floors as cfunge does: it adds the divisor whenever the truncated quotient is negative, even if the
        // division is exact.
        _ => cx.binary(|a, b| match quotient(a, b) {
            ..0 if (a, b) != (i64::MIN, -1) => remainder(a, b).wrapping_add(b),
            _ => remainder(a, b),
        }),
    }
}
