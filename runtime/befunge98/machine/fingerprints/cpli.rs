//! CPLI: complex integers, each as its real part under its imaginary one.

use super::Outcome;
use super::formula::{Calculator, Term};
use crate::machine::World;
use crate::machine::numbers::print_number;

letters! {
    A: Formula(|_, [a, b, c, d]| [a + c, b + d]),
    D: Formula(divide),
    M: Formula(|_, [a, b, c, d]| [a * c - b * d, a * d + b * c]),
    O: Function(print),
    S: Formula(|_, [a, b, c, d]| [a - c, b - d]),
    V: Function(|_, [a, b]| Ok([a.wrapping_mul(a).wrapping_add(b.wrapping_mul(b)).checked_isqrt().unwrap_or(i64::MIN)])),
}

#[inline(always)]
fn divide<'a>(_: Calculator, [a, b, c, d]: [Term<'a>; 4]) -> [Term<'a>; 2] {
    let norm = c * c + d * d;
    [(a * c + b * d) / norm, (b * c - a * d) / norm]
}

fn print(world: &mut dyn World, [real, imaginary]: [i64; 2]) -> Outcome<[i64; 0]> {
    print_number(world, real, if imaginary > 0 { b"+" } else { b"" })?;
    print_number(world, imaginary, b"i ")?;
    Ok([])
}
