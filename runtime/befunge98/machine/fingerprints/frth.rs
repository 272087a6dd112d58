//! FRTH: Forth's stack words.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'D' => cx.push(cx.values().len() as i64),
        b'O' => {
            let [a, b] = cx.pop_some();
            cx.push_all([a, b, a])
        }
        b'R' => {
            let [a, b, c] = cx.pop_some();
            cx.push_all([b, c, a])
        }
        b'P' => {
            let depth = cx.pop_count()?;
            cx.push(cx.peek(depth as usize))
        }
        _ => match cx.pop() {
            depth @ 0.. => roll(cx, depth as usize),
            _ if cx.globals.settings.follows_cfunge => Err(Break::Reflect(Cause::NegativeCount)),
            depth => bury(cx, depth.unsigned_abs()),
        },
    }
}

fn roll(cx: &mut Context<impl Stack, impl Cells>, depth: usize) -> Outcome {
    let Some(first) = cx.values().len().checked_sub(depth + 1) else { return cx.push(0) };
    cx.admit(depth as u64)?;
    cx.pointer.stacks.top().values_mut()[first..].rotate_left(1);
    Ok(())
}

fn bury(cx: &mut Context<impl Stack, impl Cells>, depth: u64) -> Outcome {
    let (count, len) = (cx.admit(depth)? + 1, cx.values().len());
    // A stack that is too short is padded with zeros, which the rotation moves under its values.
    let lacking = count.saturating_sub(len);
    cx.push_all(core::iter::repeat_n(0, lacking))?;
    cx.pointer.stacks.top().values_mut()[len.saturating_sub(count)..].rotate_right((lacking + 1) % count);
    Ok(())
}
