//! FPDP: doubles, each as two values of 32 bits, the low half under the high one.

use super::floating;
use super::{Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let Some(result) = floating::run(cx, letter, pop)? else { return Ok(()) };
    let bits = result.to_bits() as i64;
    cx.push_all([(bits as i32).into(), bits >> 32])
}

fn pop(cx: &mut Context<impl Stack, impl Cells>) -> f64 {
    let [low, high] = cx.pop_some();
    f64::from_bits((high as u64) << 32 | u64::from(low as u32))
}
