//! FPSP: single-precision numbers, each as one value of 32 bits.

use super::Outcome;
use super::floating::{MINUS_ONE, parse, print};
use super::formula::Term;
use crate::machine::Function::{self, *};
use crate::machine::World;
use crate::machine::operators::{Operator::*, Unary::*, to_single};

const INFINITY: i64 = f32::INFINITY.to_bits() as i64;
/// The bit that a NaN gains on its way through a double.
const QUIET: i64 = 1 << 22;

letters! {
    A: Formula(|_, [a, b]| [wide(a).with(FloatAdd, wide(b)).unary(ToSingle)]),
    B: Function(|world, [x]| libm(world, Sin, x, 0)),
    C: Function(|world, [x]| libm(world, Cos, x, 0)),
    D: Formula(|_, [a, b]| [wide(a).with(FloatDiv, wide(b)).unary(ToSingle)]),
    E: Function(|world, [x]| libm(world, Asin, x, 0)),
    F: Formula(|_, [n]| [n.unary(FromInteger).unary(ToSingle)]),
    G: Function(|world, [x]| libm(world, Atan, x, 0)),
    H: Function(|world, [x]| libm(world, Acos, x, 0)),
    I: Formula(|_, [a]| [wide(a).unary(ToInteger)]),
    K: Function(|world, [x]| libm(world, Ln, x, 0)),
    L: Function(|world, [x]| libm(world, Log10, x, 0)),
    M: Formula(|_, [a, b]| [wide(a).with(FloatMul, wide(b)).unary(ToSingle)]),
    N: Formula(|_, [a]| [wide(a).with(FloatMul, MINUS_ONE).unary(ToSingle)]),
    P: Function(|world, [x]| print(world, double(x))),
    Q: Formula(|_, [a]| [wide(a).unary(SquareRoot).unary(ToSingle)]),
    R: Procedure(|work| parse(work).and_then(|x| work.push(((x as f32).to_bits() as i32).into()))),
    S: Formula(|_, [a, b]| [wide(a).with(FloatSub, wide(b)).unary(ToSingle)]),
    T: Function(|world, [x]| libm(world, Tan, x, 0)),
    V: Formula(|_, [a]| [magnitude(a)]),
    X: Function(|world, [x]| libm(world, Exp, x, 0)),
    Y: Function(|world, [x, y]| libm(world, Pow, x, y)),
}

#[inline(always)]
fn wide(single: Term) -> Term {
    single.unary(FromSingle)
}

/// Unlike the other letters, `V` keeps a NaN's own bits.
#[inline(always)]
fn magnitude(single: Term) -> Term {
    let unsigned = single & i64::from(i32::MAX);
    unsigned.with(Greater, INFINITY).select(unsigned | QUIET, unsigned)
}

/// Not every processor keeps a NaN's sign in a conversion, and `P` prints it.
fn double(single: i64) -> f64 {
    f64::from(f32::from_bits(single as u32)).copysign((single as i32).into())
}

#[inline(always)]
fn libm(world: &dyn World, function: Function, x: i64, y: i64) -> Outcome<[i64; 1]> {
    Ok([to_single(world.apply(function, double(x), double(y)))])
}
