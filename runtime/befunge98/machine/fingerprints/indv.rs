//! INDV: cells that other cells point to. A vector is stored as its y, with its x to the right.

use super::formula::{Calculator, Term};

letters! {
    G: Formula(|calculator, pointer| [calculator.get(target(calculator, pointer))]),
    P: Formula(put) => Writes,
    V: Formula(|calculator, pointer| stored_vector(calculator, target(calculator, pointer))),
    W: Formula(put_vector) => Writes,
}

#[inline(always)]
fn stored_vector<'a>(calculator: Calculator<'a>, [x, y]: [Term<'a>; 2]) -> [Term<'a>; 2] {
    [calculator.get([x + 1, y]), calculator.get([x, y])]
}

#[inline(always)]
fn target<'a>(calculator: Calculator<'a>, pointer: [Term<'a>; 2]) -> [Term<'a>; 2] {
    calculator.address(stored_vector(calculator, calculator.address(pointer)))
}

#[inline(always)]
fn put<'a>(calculator: Calculator<'a>, [value, x, y]: [Term<'a>; 3]) -> [Term<'a>; 0] {
    calculator.put(target(calculator, [x, y]), value);
    []
}

#[inline(always)]
fn put_vector<'a>(calculator: Calculator<'a>, [vector_x, vector_y, x, y]: [Term<'a>; 4]) -> [Term<'a>; 0] {
    let [x, y] = target(calculator, [x, y]);
    calculator.put([x, y], vector_y);
    calculator.put([x + 1, y], vector_x);
    []
}
