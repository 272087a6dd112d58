//! HRTI: a timer, in microseconds.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'E' => cx.pointer.mark = None,
        b'M' => cx.pointer.mark = Some(cx.world.microseconds()),
        b'G' => cx.push(1)?,
        b'S' => {
            let now = cx.world.microseconds();
            cx.push(now.rem_euclid(1_000_000))?;
        }
        _ => {
            let (mark, now) = (cx.pointer.mark.ok_or(Break::Reflect(Cause::NoMark))?, cx.world.microseconds());
            cx.push((now - mark).max(0))?;
        }
    }
    Ok(())
}
