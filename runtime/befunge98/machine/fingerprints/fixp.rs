//! FIXP: fixed-point arithmetic. Angles are in degrees. Both angles and ratios are scaled by 10,000.

use super::floating::to_integer;
use super::{Cells, Context, Outcome, Stack};
use crate::common::random;
use crate::machine::Function;

const SCALE: f64 = 10_000.0;
const PI_TIMES_2_TO_THE_62: i128 = 0xc90f_daa2_2168_c235;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let value = cx.pop();
    let apply = |function: Function, x: f64| cx.world.apply(function, x, 0.0);
    let round = |x: f64| to_integer(apply(Function::Round, x));
    let ratio = |function: Function| round(SCALE * apply(function, (value as f64 / SCALE).to_radians()));
    let angle = |function: Function| round(SCALE * apply(function, value as f64 / SCALE).to_degrees());
    let result = match letter {
        b'I' => ratio(Function::Sin),
        b'C' => ratio(Function::Cos),
        b'T' => ratio(Function::Tan),
        b'J' => angle(Function::Asin),
        b'B' => angle(Function::Acos),
        b'U' => angle(Function::Atan),
        b'A' => cx.pop() & value,
        b'O' => cx.pop() | value,
        b'X' => cx.pop() ^ value,
        b'D' if cx.globals.settings.follows_cfunge => {
            random::below(&mut cx.globals.random, (value as u64).min(1 << 31)) as i64
        }
        b'D' => value.signum() * random::below(&mut cx.globals.random, value.unsigned_abs()) as i64,
        b'N' => value.wrapping_neg(),
        b'P' => (i128::from(value) * PI_TIMES_2_TO_THE_62 / (1 << 62)).try_into().unwrap_or(i64::MIN),
        b'Q' => value.checked_isqrt().map_or(i64::MIN, |root| root + i64::from(value - root * root > root)),
        b'R' => power(cx.pop(), value),
        b'S' => value.signum(),
        _ => value.wrapping_abs(),
    };
    cx.push(result)
}

/// Integer power, which stays exact where a double would not. A fractional result is rounded to the nearest integer.
fn power(base: i64, exponent: i64) -> i64 {
    match (base, exponent) {
        (1, _) | (_, 0) | (2, -1) => 1,
        (-1, _) => 1 - 2 * (exponent & 1),
        (-2, -1) => -1,
        (0, ..0) => i64::MIN,
        (_, ..0) => 0,
        _ => base.checked_pow(exponent.min(64) as u32).unwrap_or(i64::MIN),
    }
}
