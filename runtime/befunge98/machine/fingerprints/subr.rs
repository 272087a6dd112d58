//! SUBR: subroutines. A call leaves the caller's cell and delta under its arguments.

use super::{Cells, Context, Fingerprint, Letters, Outcome, Stack};
use crate::common::vector::Vector;

letters! {
    A: Steering(|cx| set_mode(cx, None)) => SetsMode,
    C: Steering(call) => Jumps,
    J: Steering(jump) => Jumps,
    O: Steering(|cx| set_mode(cx, Some(Fingerprint::Subr))) => SetsMode,
    R: Steering(return_to_caller) => Jumps,
}

fn set_mode(cx: &mut Context<impl Stack, impl Cells>, mode: Option<Fingerprint>) -> Outcome {
    cx.pointer.bindings.letters.set(Letters::RELATIVE, mode);
    Ok(())
}

fn pop_target(cx: &mut Context<impl Stack, impl Cells>) -> Vector {
    let is_relative = cx.pointer.bindings.letters.get(Letters::RELATIVE).is_some();
    if is_relative { cx.workspace().pop_address() } else { cx.workspace().pop_vector() }
}

/// As in cfunge, the target itself is skipped.
fn jump(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    (cx.pointer.at, cx.pointer.delta) = (pop_target(cx), Vector::RIGHT);
    Ok(())
}

fn call(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (count, target) = (cx.workspace().pop_count()?, pop_target(cx));
    let count = cx.workspace().admit(count)?;
    cx.push_pointer()?;
    cx.workspace().top(count + 4)?.rotate_right(4);
    (cx.pointer.at, cx.pointer.delta) = (target - Vector::RIGHT, Vector::RIGHT);
    Ok(())
}

fn return_to_caller(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let work = &mut cx.workspace();
    let count = work.pop_count().and_then(|count| work.admit(count))?;
    work.top(count + 4)?.rotate_left(4);
    cx.pop_pointer();
    Ok(())
}
