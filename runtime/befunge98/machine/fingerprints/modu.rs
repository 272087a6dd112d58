//! MODU: three kinds of remainder.

use super::{Cells, Context, Outcome, Stack};
use crate::machine::instructions::{quotient, remainder};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'R' => cx.binary(remainder),
        b'U' => cx.binary(|a, b| remainder(a, b).wrapping_abs()),
        // As in cfunge, a quotient is rounded down only if it is negative once truncated, and then always.
        _ => cx.binary(|a, b| match quotient(a, b) {
            ..0 if (a, b) != (i64::MIN, -1) => remainder(a, b).wrapping_add(b),
            _ => remainder(a, b),
        }),
    }
}
