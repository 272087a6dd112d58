//! FIXP: fixed-point arithmetic. Angles are in degrees. Both angles and ratios are scaled by 10,000.

use super::{Cells, Outcome, Stack, Workspace};
use crate::common::random;
use crate::machine::Function::{self, Acos, Asin, Atan, Cos, Round, Sin, Tan};
use crate::machine::World;
use crate::machine::operators::{Operator, to_integer};

const SCALE: f64 = 10_000.0;
const PI_TIMES_2_TO_THE_62: i128 = 0xc90f_daa2_2168_c235;

letters! {
    A: Formula(|_, [a, b]| [a & b]),
    B: Function(|world, [value]| angle(world, Acos, value)),
    C: Function(|world, [value]| ratio(world, Cos, value)),
    D: Procedure(draw) => Draws,
    I: Function(|world, [value]| ratio(world, Sin, value)),
    J: Function(|world, [value]| angle(world, Asin, value)),
    N: Formula(|_, [a]| [a * -1]),
    O: Formula(|_, [a, b]| [a | b]),
    P: Function(|_, [a]| Ok([(i128::from(a) * PI_TIMES_2_TO_THE_62 / (1 << 62)).try_into().unwrap_or(i64::MIN)])),
    Q: Function(|_, [a]| Ok([a.checked_isqrt().map_or(i64::MIN, |root| root + i64::from(a - root * root > root))])),
    R: Function(|_, [base, exponent]| Ok([power(base, exponent)])),
    S: Formula(|_, [a]| [a.with(Operator::Greater, 0) - a.is_negative()]),
    T: Function(|world, [value]| ratio(world, Tan, value)),
    U: Function(|world, [value]| angle(world, Atan, value)),
    V: Formula(|_, [a]| [a.abs()]),
    X: Formula(|_, [a, b]| [a ^ b]),
}

fn ratio(world: &dyn World, function: Function, angle: i64) -> Outcome<[i64; 1]> {
    rounded(world, SCALE * world.apply(function, (angle as f64 / SCALE).to_radians(), 0.0))
}

fn angle(world: &dyn World, function: Function, ratio: i64) -> Outcome<[i64; 1]> {
    rounded(world, SCALE * world.apply(function, ratio as f64 / SCALE, 0.0).to_degrees())
}

fn rounded(world: &dyn World, x: f64) -> Outcome<[i64; 1]> {
    Ok([to_integer(world.apply(Round, x, 0.0))])
}

/// `D`: a random number from 0 up to the operand.
fn draw(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (bound, state) = (work.pop(), &mut work.globals.random);
    let drawn = match work.globals.settings.follows_cfunge {
        true => random::below(state, (bound as u64).min(1 << 31)) as i64,
        false => bound.signum() * random::below(state, bound.unsigned_abs()) as i64,
    };
    work.push(drawn)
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
