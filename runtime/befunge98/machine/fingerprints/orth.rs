//! ORTH: the instructions of the language Orthogonal. Its addresses have x on top, and no storage offset.

use super::formula::{Calculator, Term};
use super::{Cells, Context, Outcome, Stack};
use crate::machine::Pointer;

letters! {
    A: Formula(|_, [a, b]| [a & b]),
    E: Formula(|_, [a, b]| [a ^ b]),
    G: Formula(|calculator, [y, x]| [calculator.get([x, y])]),
    O: Formula(|_, [a, b]| [a | b]),
    P: Formula(put) => Writes,
    S: Procedure(|work| work.print_text()),
    V: Steering(|cx| pop_into(cx, |pointer| &mut pointer.delta.x)) => Turns,
    W: Steering(|cx| pop_into(cx, |pointer| &mut pointer.delta.y)) => Turns,
    X: Steering(|cx| pop_into(cx, |pointer| &mut pointer.at.x)) => Jumps,
    Y: Steering(|cx| pop_into(cx, |pointer| &mut pointer.at.y)) => Jumps,
    Z: Steering(|cx| if cx.pop() == 0 { cx.skip(1) } else { Ok(()) }) => MaySkip(1),
}

#[inline(always)]
fn put<'a>(calculator: Calculator, [value, y, x]: [Term<'a>; 3]) -> [Term<'a>; 0] {
    calculator.put([x, y], value);
    []
}

fn pop_into<S: Stack>(cx: &mut Context<S, impl Cells>, coordinate: fn(&mut Pointer<S>) -> &mut i64) -> Outcome {
    *coordinate(cx.pointer) = cx.pop();
    Ok(())
}
