//! HRTI: a timer, in microseconds.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

letters! {
    E: Steering(|cx| set_mark(cx, false)),
    G: Formula(|calculator, []| [calculator.constant(1)]),
    M: Steering(|cx| set_mark(cx, true)),
    S: Function(|world, []| Ok([world.microseconds().rem_euclid(1_000_000)])),
    T: Steering(since_the_mark),
}

fn set_mark(cx: &mut Context<impl Stack, impl Cells>, is_set: bool) -> Outcome {
    cx.pointer.mark = is_set.then(|| cx.world.microseconds());
    Ok(())
}

fn since_the_mark(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (mark, now) = (cx.pointer.mark.ok_or(Break::Reflect(Cause::NoMark))?, cx.world.microseconds());
    cx.push((now - mark).max(0))
}
