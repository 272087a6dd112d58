//! JSTR: strings of a given length, along any line.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let (count, first, delta) = (cx.pop(), cx.pop_address(), cx.pop_vector());
    if count <= 0 {
        return Err(Break::Reflect(Cause::BadOperand));
    }
    let mut cells = (0..cx.admit(count as u64)? as i64).map(|n| first + delta * n);
    if letter == b'P' {
        return cells.try_for_each(|at| cx.store(at));
    }
    cx.push(0)?;
    cells.try_for_each(|at| cx.push(cx.space.get(at)))
}
