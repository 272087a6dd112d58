//! FPSP: single-precision numbers, each as one value of 32 bits.

use super::floating;
use super::{Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let Some(result) = floating::run(cx, letter, pop)? else { return Ok(()) };
    cx.push(((result as f32).to_bits() as i32).into())
}

fn pop(cx: &mut Context<impl Stack, impl Cells>) -> f64 {
    f32::from_bits(cx.pop() as u32).into()
}
