//! TIME: the parts of the date and the time of day. They are local until `G` asks for UTC, for all pointers.

use super::{Cells, Context, Outcome, Stack};
use crate::machine::calendar;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    if matches!(letter, b'G' | b'L') {
        cx.globals.uses_utc = letter == b'G';
        return Ok(());
    }
    let now = cx.world.microseconds() / 1_000_000;
    let zone = if cx.globals.uses_utc { 0 } else { cx.world.seconds_east_of_utc(now) };
    let (date, [hour, minute, second]) = calendar::date_and_time(now + zone);
    cx.push(match letter {
        b'Y' => date.year,
        b'O' => date.month,
        b'D' => date.day,
        b'F' => date.day_of_year(),
        // Sunday is 1.
        b'W' => (date.julian_day() + 1) % 7 + 1,
        b'H' => hour,
        b'M' => minute,
        _ => second,
    })
}
