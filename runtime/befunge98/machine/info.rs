//! `y`, which pushes information about the pointer, the program and its host.

use super::context::{Context, Outcome};
use super::memory::gather;
use super::{Cells, Settings, Stack, World, calendar};
use crate::common::patch::Patch;
use crate::common::vector::Vector;

const HANDPRINT: i64 = u32::from_be_bytes(*b"BEFC") as i64;
/// befc's version, 0.1.0, without its points.
const VERSION: i64 = 10;
/// How many values `y` gives before the stacks' sizes.
pub const FIXED: usize = 22;

/// A positive count picks one value, and only that is computed.
pub fn run(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let value = match usize::try_from(cx.pop()).unwrap_or(0) {
        0 => return push_everything(cx),
        wanted @ 1..=FIXED => {
            let bounds = if (16..=19).contains(&wanted) { cx.space.bounds() } else { Patch::cell(Vector::ZERO) };
            fixed(cx, bounds, (20..=21).contains(&wanted))[wanted - 1]
        }
        wanted => pick(cx, wanted - FIXED - 1),
    };
    cx.push(value)
}

fn push_everything(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (depth, bounds) = (cx.pointer.stacks.values().len(), cx.space.bounds());
    let fixed = fixed(cx, bounds, true);
    let sizes = gather(cx.pointer.stacks.live().iter().map(|stack| stack.values().len() as i64))?;
    for text in texts(cx.world, cx.globals.settings).rev() {
        cx.pointer.stacks.push_on(cx.pointer.stacks.level, 0, &mut cx.globals.memory)?;
        cx.pointer.stacks.append(text.iter().rev().map(|&byte| byte.into()), &mut cx.globals.memory)?;
    }
    let work = &mut cx.workspace();
    work.push_all(sizes)?;
    work.push_all(fixed.iter().rev().copied())?;
    work.admit((work.values().len() - depth) as u64).map(drop)
}

/// The value that `0y` would push `index` places under the fixed values: a stack's size, or a string's character. Past
/// those, it is a value that was already on the stack.
fn pick(cx: &Context<impl Stack, impl Cells>, index: usize) -> i64 {
    let stacks = cx.pointer.stacks.live();
    let Some(mut index) = index.checked_sub(stacks.len()) else {
        return stacks[stacks.len() - 1 - index].values().len() as i64;
    };
    for text in texts(cx.world, cx.globals.settings) {
        match index.checked_sub(text.len() + 1) {
            Some(further) => index = further,
            None => return text.get(index).map_or(0, |&byte| byte.into()),
        }
    }
    cx.pointer.stacks.values().iter().nth_back(index).copied().unwrap_or(0)
}

/// The strings that `y` pushes, top first: the arguments, two empty strings, the environment's variables, and one empty
/// string. The empty strings end the lists.
fn texts(world: &dyn World, settings: Settings) -> impl DoubleEndedIterator<Item = &[u8]> {
    let (arguments, variables) = (world.arguments(), if settings.allows_environment { world.variables() } else { &[] });
    let variable = move |n: usize| &variables[if settings.follows_cfunge { variables.len() - 1 - n } else { n }][..];
    let empty = |count: usize| core::iter::repeat_n(&[][..], count);
    arguments.iter().map(|text| &text[..]).chain(empty(2)).chain((0..variables.len()).map(variable)).chain(empty(1))
}

/// The first values, top first, which are known when a program is compiled.
pub fn constants(settings: Settings) -> [i64; 7] {
    let (files, commands) = (i64::from(settings.allows_files), i64::from(settings.allows_commands));
    let (flags, cell_bytes, separator, dimensions) = (1 + 6 * files + 8 * commands, 8, b'/'.into(), 2);
    [flags, cell_bytes, HANDPRINT, VERSION, commands, separator, dimensions]
}

/// The fixed values, top first. The time is costly, so it is 0 unless it is asked for.
fn fixed(cx: &mut Context<impl Stack, impl Cells>, bounds: Patch, with_time: bool) -> [i64; FIXED] {
    let [flags, cell_bytes, handprint, version, commands, separator, dimensions] = constants(cx.globals.settings);
    let (pointer, team) = (&*cx.pointer, 0);
    let (least, greatest) = (bounds.min, bounds.max - bounds.min);
    let (date, time) = if with_time { date_and_time(cx.world.microseconds() / 1_000_000) } else { (0, 0) };
    #[rustfmt::skip]
    return [
        flags, cell_bytes, handprint, version, commands, separator, dimensions, pointer.id, team,
        pointer.at.y, pointer.at.x, pointer.delta.y, pointer.delta.x, pointer.offset.y, pointer.offset.x,
        least.y, least.x, greatest.y, greatest.x, date, time, pointer.stacks.level as i64 + 1,
    ];
}

/// The date and the time in UTC, each packed as `y` gives it, with a field in each of three bytes.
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
