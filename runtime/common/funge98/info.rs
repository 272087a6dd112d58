//! `y`.

use super::context::{Context, Outcome};
use super::memory::gather;
use super::{Cells, Stack, World, calendar};

const HANDPRINT: i64 = u32::from_be_bytes(*b"BEFC") as i64;
/// befc's version, 0.1.0, without its points.
const VERSION: i64 = 10;
/// How many values come before the stacks' sizes.
const FIXED: usize = 22;

pub fn run(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let wanted = usize::try_from(cx.pop()).unwrap_or(0);
    if (1..=FIXED).contains(&wanted) {
        let value = fixed(cx, (16..=19).contains(&wanted), wanted >= 20)[wanted - 1];
        return cx.push(value);
    }

    let depth = cx.values().len();
    let sizes = gather(cx.pointer.stacks.live().iter().map(|stack| stack.values().len() as i64))?;
    cx.push(0)?;
    if cx.globals.settings.allows_environment {
        push_strings(cx, cx.globals.settings.follows_cfunge, |world, index| world.variable(index))?;
    }
    cx.push_all([0, 0])?;
    push_strings(cx, false, |world, index| world.argument(index))?;
    cx.push_all(sizes)?;
    let fixed = fixed(cx, wanted == 0, wanted == 0);
    cx.push_all(fixed.into_iter().rev())?;
    let count = cx.admit((cx.values().len() - depth) as u64)?;
    if wanted == 0 {
        return Ok(());
    }
    let value = cx.peek(wanted - 1);
    cx.discard(count);
    cx.push(value)
}

fn push_strings(
    cx: &mut Context<impl Stack, impl Cells>,
    is_last_on_top: bool,
    string: impl Fn(&dyn World, usize) -> Option<&[u8]>,
) -> Outcome {
    let count = (0..).take_while(|&index| string(cx.world, index).is_some()).count();
    for index in (0..count).map(|n| if is_last_on_top { n } else { count - 1 - n }) {
        let bytes = gather(string(cx.world, index).unwrap_or_default().iter().copied())?;
        cx.push_string(&bytes)?;
    }
    Ok(())
}

/// The top first. The bounds and the time cost something, and are 0 unless they are asked for.
fn fixed(cx: &mut Context<impl Stack, impl Cells>, with_bounds: bool, with_time: bool) -> [i64; FIXED] {
    let (settings, pointer) = (cx.globals.settings, &*cx.pointer);
    let (files, commands) = (i64::from(settings.allows_files), i64::from(settings.allows_commands));
    let (least, greatest) =
        with_bounds.then(|| cx.space.bounds()).map(|all| (all.min, all.max - all.min)).unwrap_or_default();
    let (date, time) = if with_time { date_and_time(cx.world.microseconds() / 1_000_000) } else { (0, 0) };
    let (flags, cell_bytes, separator, dimensions, team) = (1 + 6 * files + 8 * commands, 8, b'/'.into(), 2, 0);
    #[rustfmt::skip]
    return [
        flags, cell_bytes, HANDPRINT, VERSION, commands, separator, dimensions, pointer.id, team,
        pointer.at.y, pointer.at.x, pointer.delta.y, pointer.delta.x, pointer.offset.y, pointer.offset.x,
        least.y, least.x, greatest.y, greatest.x, date, time, pointer.stacks.level as i64 + 1,
    ];
}

/// In UTC, each as three bytes.
fn date_and_time(seconds: i64) -> (i64, i64) {
    let (date, [hour, minute, second]) = calendar::date_and_time(seconds);
    let pack = |high: i64, middle: i64, low: i64| (high << 16) + (middle << 8) + low;
    (pack(date.year - 1900, date.month, date.day), pack(hour, minute, second))
}

#[test]
fn dates_and_the_version_are_right() {
    assert_eq!(date_and_time(0), (70 << 16 | 1 << 8 | 1, 0));
    assert_eq!(date_and_time(1_709_251_199), (124 << 16 | 2 << 8 | 29, 23 << 16 | 59 << 8 | 59));
    assert_eq!(date_and_time(1_735_689_599).0, 124 << 16 | 12 << 8 | 31);
    assert_eq!(env!("CARGO_PKG_VERSION").replace('.', "").parse(), Ok(VERSION));
}
