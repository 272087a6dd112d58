//! BOOL: bitwise logic.

use super::{Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => cx.binary(|a, b| a & b),
        b'O' => cx.binary(|a, b| a | b),
        b'X' => cx.binary(|a, b| a ^ b),
        _ => cx.unary(|a| !a),
    }
}
