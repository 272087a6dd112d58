//! ORTH: the instructions of the language Orthogonal. Its addresses have x on top, and no storage offset.

use super::{Cells, Context, Outcome, Stack};
use crate::common::vector::Vector;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => cx.binary(|a, b| a & b)?,
        b'O' => cx.binary(|a, b| a | b)?,
        b'E' => cx.binary(|a, b| a ^ b)?,
        b'G' => {
            let [y, x] = cx.pop_some();
            cx.push(cx.space.get(Vector::new(x, y)))?;
        }
        b'P' => {
            let [y, x] = cx.pop_some();
            cx.store(Vector::new(x, y))?;
        }
        b'S' => cx.pop_text().and_then(|text| cx.print(&text))?,
        b'V' => cx.pointer.delta.x = cx.pop(),
        b'W' => cx.pointer.delta.y = cx.pop(),
        b'X' => cx.pointer.at.x = cx.pop(),
        b'Y' => cx.pointer.at.y = cx.pop(),
        _ => {
            let is_zero = cx.pop() == 0;
            cx.skip(is_zero.into())?;
        }
    }
    Ok(())
}
