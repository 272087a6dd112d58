//! FPDP: doubles, each as two values of 32 bits, the low half under the high one.

use super::Outcome;
use super::floating::{MINUS_ONE, parse, print};
use super::formula::Term;
use crate::machine::Function::{self, *};
use crate::machine::World;
use crate::machine::operators::{Operator::*, Unary::*, bits, float};

letters! {
    A: Formula(|_, [a, b, c, d]| split(join(a, b).with(FloatAdd, join(c, d)))),
    B: Function(|world, x| libm(world, Sin, x)),
    C: Function(|world, x| libm(world, Cos, x)),
    D: Formula(|_, [a, b, c, d]| split(join(a, b).with(FloatDiv, join(c, d)))),
    E: Function(|world, x| libm(world, Asin, x)),
    F: Formula(|_, [n]| split(n.unary(FromInteger))),
    G: Function(|world, x| libm(world, Atan, x)),
    H: Function(|world, x| libm(world, Acos, x)),
    I: Formula(|_, [a, b]| [join(a, b).unary(ToInteger)]),
    K: Function(|world, x| libm(world, Ln, x)),
    L: Function(|world, x| libm(world, Log10, x)),
    M: Formula(|_, [a, b, c, d]| split(join(a, b).with(FloatMul, join(c, d)))),
    N: Formula(|_, [a, b]| split(join(a, b).with(FloatMul, MINUS_ONE))),
    P: Function(|world, x| print(world, double(x))),
    Q: Formula(|_, [a, b]| split(join(a, b).unary(SquareRoot))),
    R: Procedure(|work| parse(work).and_then(|x| work.push_all(halves(x.to_bits() as i64)))),
    S: Formula(|_, [a, b, c, d]| split(join(a, b).with(FloatSub, join(c, d)))),
    T: Function(|world, x| libm(world, Tan, x)),
    V: Formula(|_, [a, b]| split(join(a, b) & i64::MAX)),
    X: Function(|world, x| libm(world, Exp, x)),
    Y: Function(|world, [a, b, c, d]| Ok(halves(bits(world.apply(Pow, double([a, b]), double([c, d])))))),
}

/// The compiler knows that `join` undoes `split`, so a chain of formulas stays in a float register.
#[inline(always)]
fn join<'a>(low: Term<'a>, high: Term<'a>) -> Term<'a> {
    low & 0xffff_ffff | high << 32
}

#[inline(always)]
fn split(bits: Term) -> [Term; 2] {
    [bits << 32 >> 32, bits >> 32]
}

fn double([low, high]: [i64; 2]) -> f64 {
    float(low & 0xffff_ffff | high << 32)
}

fn halves(bits: i64) -> [i64; 2] {
    [(bits as i32).into(), bits >> 32]
}

#[inline(always)]
fn libm(world: &dyn World, function: Function, x: [i64; 2]) -> Outcome<[i64; 2]> {
    Ok(halves(bits(world.apply(function, double(x), 0.0))))
}
