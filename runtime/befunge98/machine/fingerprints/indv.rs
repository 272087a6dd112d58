//! INDV: cells that other cells point to. A vector is stored as its y, with its x to the right.

use super::{Cells, Context, Outcome, Stack};
use crate::common::vector::Vector;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let pointer = cx.pop_address();
    let target = stored_vector(cx, pointer) + cx.pointer.offset;
    match letter {
        b'G' => cx.push(cx.space.get(target)),
        b'P' => cx.store(target),
        b'V' => cx.push_vector(stored_vector(cx, target)),
        _ => {
            cx.store(target)?;
            cx.store(target + Vector::RIGHT)
        }
    }
}

fn stored_vector(cx: &Context<impl Stack, impl Cells>, at: Vector) -> Vector {
    Vector::new(cx.space.get(at + Vector::RIGHT), cx.space.get(at))
}
