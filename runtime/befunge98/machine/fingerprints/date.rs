//! DATE: arithmetic on dates. A date is a year, a month and a day, with the day on top. An invalid date reflects.

use super::{BAD_OPERAND, Cells, Outcome, Stack, Workspace};
use crate::machine::World;
use crate::machine::calendar::Date;

letters! {
    A: Function(|_, [year, month, day, days]| Ok(date_of(valid([year, month, day])?.julian_day().wrapping_add(days)))),
    C: Function(|_, [number]| Ok(date_of(number))),
    D: Procedure(days_between),
    J: Function(|_, date| Ok([valid(date)?.julian_day()])),
    T: Function(date_in_year),
    W: Function(|_, date| Ok([valid(date)?.julian_day() % 7])),
    Y: Function(|_, date| Ok([valid(date)?.day_of_year()])),
}

fn valid([year, month, day]: [i64; 3]) -> Outcome<Date> {
    Some(Date { year, month, day }).filter(|date| date.exists()).ok_or(BAD_OPERAND)
}

fn date_of(julian_day: i64) -> [i64; 3] {
    let date = Date::of_julian_day(julian_day);
    [date.year, date.month, date.day]
}

/// If the upper date is invalid, the lower one stays on the stack.
fn days_between(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (earlier, later) = (valid(work.pop_some())?, valid(work.pop_some())?);
    work.push(later.julian_day().wrapping_sub(earlier.julian_day()))
}

fn date_in_year(_: &mut dyn World, [year, days]: [i64; 2]) -> Outcome<[i64; 3]> {
    if days > (Date { year, month: 12, day: 31 }).day_of_year() {
        return Err(BAD_OPERAND);
    }
    // As in cfunge, a negative `days` gives a day of January below 1, and the year 0 is accepted.
    let [_, month, day] = date_of(Date { year, month: 1, day: 1 }.julian_day().wrapping_add(days.max(0)));
    Ok([year, month, day + days.min(0)])
}
