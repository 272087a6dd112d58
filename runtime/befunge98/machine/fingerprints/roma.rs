//! ROMA: Roman numerals.

use super::{Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    cx.push(value(letter))
}

pub fn value(letter: u8) -> i64 {
    match letter {
        b'I' => 1,
        b'V' => 5,
        b'X' => 10,
        b'L' => 50,
        b'C' => 100,
        b'D' => 500,
        _ => 1000,
    }
}
