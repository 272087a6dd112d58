//! FRTH: Forth's stack words.

use super::{Break, Cause, Cells, Outcome, Stack, Workspace};

letters! {
    D: Formula(|calculator, []| [calculator.depth()]),
    L: Procedure(roll),
    O: Formula(|_, [a, b]| [a, b, a]),
    P: Procedure(|work| work.pop_count().and_then(|depth| work.push(work.peek(depth as usize)))),
    R: Formula(|_, [a, b, c]| [b, c, a]),
}

/// `L` brings a value to the top. With a negative depth, it buries the top value instead.
fn roll(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let depth = work.pop();
    if depth < 0 && work.globals.settings.follows_cfunge {
        return Err(Break::Reflect(Cause::NegativeCount));
    }
    if depth >= work.values().len() as i64 {
        return work.push(0);
    }
    let count = work.admit(depth.unsigned_abs())? + 1;
    let values = work.top(count)?;
    let pass_on = |carried: i64, value: &mut i64| core::mem::replace(value, carried);
    // A call of `rotate_left` would cost more than moving these few values.
    if depth < 0 {
        let top = values[count - 1];
        values.iter_mut().fold(top, pass_on);
    } else {
        let deepest = values[0];
        values.iter_mut().rfold(deepest, pass_on);
    }
    Ok(())
}
