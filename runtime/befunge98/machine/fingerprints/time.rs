//! TIME: the parts of the date and the time of day. They are local until `G` asks for UTC, for all pointers.

use super::{Cells, Outcome, Stack, Workspace};
use crate::machine::calendar::{self, Date};

letters! {
    D: Procedure(|work| push_part(work, |date, _| date.day)),
    F: Procedure(|work| push_part(work, |date, _| date.day_of_year())),
    G: Procedure(|work| use_utc(work, true)),
    H: Procedure(|work| push_part(work, |_, [hour, _, _]| hour)),
    L: Procedure(|work| use_utc(work, false)),
    M: Procedure(|work| push_part(work, |_, [_, minute, _]| minute)),
    O: Procedure(|work| push_part(work, |date, _| date.month)),
    S: Procedure(|work| push_part(work, |_, [_, _, second]| second)),
    // Sunday is 1.
    W: Procedure(|work| push_part(work, |date, _| (date.julian_day() + 1) % 7 + 1)),
    Y: Procedure(|work| push_part(work, |date, _| date.year)),
}

fn use_utc(work: &mut Workspace<impl Stack, impl Cells>, uses_utc: bool) -> Outcome {
    work.globals.uses_utc = uses_utc;
    Ok(())
}

#[inline(never)]
fn push_part(work: &mut Workspace<impl Stack, impl Cells>, part: fn(Date, [i64; 3]) -> i64) -> Outcome {
    let now = work.world.microseconds() / 1_000_000;
    let zone = if work.globals.uses_utc { 0 } else { work.world.seconds_east_of_utc(now) };
    let (date, time) = calendar::date_and_time(now + zone);
    work.push(part(date, time))
}
