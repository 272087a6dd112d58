//! DATE: arithmetic on dates. A date is a year, a month and a day, with the day on top. An invalid date reflects.

use super::{Break, Cause, Cells, Context, Outcome, Stack};
use crate::machine::calendar::Date;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => {
            let (days, date) = (cx.pop(), pop_date(cx)?);
            push_date(cx, Date::of_julian_day(date.julian_day().wrapping_add(days)))
        }
        b'C' => {
            let number = cx.pop();
            push_date(cx, Date::of_julian_day(number))
        }
        b'D' => {
            let (earlier, later) = (pop_date(cx)?, pop_date(cx)?);
            cx.push(later.julian_day().wrapping_sub(earlier.julian_day()))
        }
        b'T' => {
            let [year, days] = cx.pop_some();
            let new_year = Date { year, month: 1, day: 1 };
            if days > (Date { year, month: 12, day: 31 }).day_of_year() {
                return Err(Break::Reflect(Cause::BadOperand));
            }
            // As in cfunge, a negative `days` gives a day of January below 1, and the year 0 is accepted.
            let date = Date::of_julian_day(new_year.julian_day().wrapping_add(days.max(0)));
            push_date(cx, Date { year, day: date.day + days.min(0), ..date })
        }
        b'J' => pop_date(cx).and_then(|date| cx.push(date.julian_day())),
        b'W' => pop_date(cx).and_then(|date| cx.push(date.julian_day() % 7)),
        _ => pop_date(cx).and_then(|date| cx.push(date.day_of_year())),
    }
}

fn pop_date(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Date> {
    let [year, month, day] = cx.pop_some();
    Some(Date { year, month, day }).filter(|date| date.exists()).ok_or(Break::Reflect(Cause::BadOperand))
}

fn push_date(cx: &mut Context<impl Stack, impl Cells>, date: Date) -> Outcome {
    cx.push_all([date.year, date.month, date.day])
}
