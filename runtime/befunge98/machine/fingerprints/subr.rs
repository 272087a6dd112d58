//! SUBR: subroutines. A call leaves the caller's cell and delta under its arguments.

use super::{Cells, Context, Outcome, Stack};
use super::{Fingerprint, Letters};
use crate::common::vector::Vector;
use crate::machine::memory::gather;
use alloc::vec::Vec;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => cx.pointer.bindings.letters.set(Letters::RELATIVE, None),
        b'O' => cx.pointer.bindings.letters.set(Letters::RELATIVE, Some(Fingerprint::Subr)),
        // As in cfunge, the target itself is skipped.
        b'J' => (cx.pointer.at, cx.pointer.delta) = (pop_target(cx), Vector::RIGHT),
        b'C' => {
            let (count, target) = (cx.pop_count()?, pop_target(cx));
            let arguments = pop_values(cx, count)?;
            cx.push_pointer()?;
            cx.push_all(arguments.into_iter().rev())?;
            (cx.pointer.at, cx.pointer.delta) = (target - Vector::RIGHT, Vector::RIGHT);
        }
        _ => {
            let results = cx.pop_count().and_then(|count| pop_values(cx, count))?;
            cx.pop_pointer();
            cx.push_all(results.into_iter().rev())?;
        }
    }
    Ok(())
}

fn pop_target(cx: &mut Context<impl Stack, impl Cells>) -> Vector {
    if cx.pointer.bindings.letters.get(Letters::RELATIVE).is_some() { cx.pop_address() } else { cx.pop_vector() }
}

/// Pops `count` values, and returns them with the top first.
fn pop_values(cx: &mut Context<impl Stack, impl Cells>, count: u64) -> Outcome<Vec<i64>> {
    Ok(gather((0..cx.admit(count)?).map(|_| cx.pop()))?)
}
