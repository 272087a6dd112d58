//! REFC: references, which are numbers that stand for vectors. All pointers share them.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    if letter == b'R' {
        let vector = cx.pop_vector();
        cx.globals.memory.push(&mut cx.globals.references, vector)?;
        return cx.push(cx.globals.references.len() as i64);
    }
    let index = cx.pop_count()?.wrapping_sub(1) as usize;
    cx.push_vector(*cx.globals.references.get(index).ok_or(Break::Reflect(Cause::BadOperand))?)
}
