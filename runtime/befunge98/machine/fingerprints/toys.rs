//! TOYS: the standard toys. Only the address of `W` takes the storage offset.

use super::blocks::{self, Order};
use super::{BAD_OPERAND, Break, Cause, Cells, Context, Outcome, Stack, Workspace};
use crate::common::random;
use crate::common::vector::Vector;
use crate::machine::Pointer;
use core::cmp::Ordering;

letters! {
    A: Procedure(repeat),
    B: Formula(|_, [a, b]| [a + b, a - b]),
    C: Procedure(|work| blocks::copy(work, Order::FromTheStart, false)) => Writes,
    D: Formula(|_, [a]| [a - 1]),
    E: Procedure(|work| reduce(work, 0, i64::wrapping_add)),
    F: Procedure(blocks::store) => Writes,
    G: Procedure(blocks::fetch),
    H: Formula(|_, [a, by]| [by.is_negative().select(a >> (by * -1), a << by)]),
    I: Formula(|_, [a]| [a + 1]),
    J: Steering(|cx| shift_line(cx, Vector::DOWN)) => Writes,
    K: Procedure(|work| blocks::copy(work, Order::FromTheEnd, false)) => Writes,
    L: Steering(|cx| cx.push(cx.space.get(cx.pointer.at + cx.pointer.delta.turned_left()))),
    M: Procedure(|work| blocks::copy(work, Order::FromTheStart, true)) => Writes,
    N: Formula(|_, [a]| [a * -1]),
    O: Steering(|cx| shift_line(cx, Vector::RIGHT)) => Writes,
    P: Procedure(|work| reduce(work, 1, i64::wrapping_mul)),
    Q: Steering(store_behind) => Writes,
    R: Steering(|cx| cx.push(cx.space.get(cx.pointer.at + cx.pointer.delta.turned_right()))),
    S: Procedure(blocks::fill) => Writes,
    T: Steering(branch) => Turns,
    U: Steering(become_an_arrow) => WritesAndTurns,
    V: Procedure(|work| blocks::copy(work, Order::FromTheEnd, true)) => Writes,
    W: Steering(wait) => MaySkip(-1),
    X: Steering(|cx| shift(cx, Vector::RIGHT)) => Shifts(Vector::RIGHT),
    Y: Steering(|cx| shift(cx, Vector::DOWN)) => Shifts(Vector::DOWN),
    Z: Procedure(|_| Err(Break::Reflect(Cause::BoundToReflect))) => Reflects,
}

fn repeat(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (count, value) = (work.pop_count(), work.pop());
    let count = work.admit(count?)?;
    work.push_all(core::iter::repeat_n(value, count))
}

#[inline(always)]
fn reduce(work: &mut Workspace<impl Stack, impl Cells>, unit: i64, operator: impl Fn(i64, i64) -> i64) -> Outcome {
    let result = work.values().iter().copied().fold(unit, operator);
    work.discard(usize::MAX);
    work.push(result)
}

/// `J` and `O`: pops a distance, and shifts the pointer's column or row by it, from one bound of space to the other.
fn shift_line(cx: &mut Context<impl Stack, impl Cells>, axis: Vector) -> Outcome {
    let distance = cx.pop();
    if distance == 0 {
        return Ok(());
    }
    let (bounds, at) = (cx.space.bounds(), cx.pointer.at);
    let work = &mut cx.workspace();
    let len = work.admit(bounds.max.dot(axis).abs_diff(bounds.min.dot(axis)))? + 1;
    let first = at + axis * (bounds.min - at).dot(axis);
    // The cells that move into the others' places go last.
    let (start, delta) = if distance < 0 { (first, axis) } else { (first + axis * (len as i64 - 1), axis * -1) };
    blocks::copy_line(work, start, axis * distance, delta, len, false)
}

fn store_behind(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let Pointer { at, delta, .. } = *cx.pointer;
    cx.workspace().store(at - delta)
}

fn branch(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    match cx.pop() {
        0 => cx.branch_across(),
        1 => cx.branch_down(),
        _ => Err(BAD_OPERAND),
    }
}

fn become_an_arrow(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (direction, at) = (random::direction(&mut cx.globals.random) as usize, cx.pointer.at);
    cx.workspace().put(at, b">v<^"[direction].into())?;
    cx.head(direction)
}

/// `W`: runs again until a cell has reached a value, and reflects if the cell is above that value.
fn wait(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let work = &mut cx.workspace();
    let (at, wanted) = (work.pop_vector(), work.pop());
    match work.space.get(at + work.offset).cmp(&wanted) {
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(BAD_OPERAND),
        Ordering::Less => work.push_all([wanted, at.x, at.y]).and_then(|()| cx.skip(-1)),
    }
}

fn shift(cx: &mut Context<impl Stack, impl Cells>, by: Vector) -> Outcome {
    cx.pointer.at = cx.pointer.at + by;
    Ok(())
}
