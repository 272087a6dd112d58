//! CPLI: complex integers, each as its real part under its imaginary one.

use super::{Cells, Context, Outcome, Stack};
use crate::machine::instructions::quotient;
use core::num::Wrapping;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    let [c, d] = cx.pop_some().map(Wrapping);
    let norm = (c * c + d * d).0;
    if letter == b'V' {
        return cx.push(norm.checked_isqrt().unwrap_or(i64::MIN));
    }
    if letter == b'O' {
        cx.print_number(c.0, if d.0 > 0 { b"+" } else { b"" })?;
        return cx.print_number(d.0, b"i ");
    }
    let [a, b] = cx.pop_some().map(Wrapping);
    let parts = match letter {
        b'A' => [a + c, b + d],
        b'S' => [a - c, b - d],
        b'M' => [a * c - b * d, a * d + b * c],
        _ => [a * c + b * d, b * c - a * d].map(|part| Wrapping(quotient(part.0, norm))),
    };
    cx.push_all(parts.map(|part| part.0))
}
