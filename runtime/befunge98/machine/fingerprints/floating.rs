//! The letters that FPDP and FPSP share. Both compute in doubles, and differ in what they keep on the stack.

use super::{Cells, Context, Outcome, Stack};
use crate::machine::Function;
use alloc::string::String;
use core::fmt::Write;

/// The most characters of a string that can be part of a number.
const MAX_DIGITS: usize = 400;

/// Truncates towards zero. A value that does not fit becomes `i64::MIN`, as in C on x86-64.
pub fn to_integer(x: f64) -> i64 {
    if x.abs() < -(i64::MIN as f64) { x as i64 } else { i64::MIN }
}

/// Returns the number to push, if the letter gives one. `pop` pops a number in the caller's format.
pub fn run<S: Stack, C: Cells>(
    cx: &mut Context<S, C>,
    letter: u8,
    pop: fn(&mut Context<S, C>) -> f64,
) -> Outcome<Option<f64>> {
    let x = match letter {
        b'F' => return Ok(Some(cx.pop() as f64)),
        b'R' => return Ok(Some(parse(&cx.pop_text()?))),
        _ => pop(cx),
    };
    let apply = |function: Function| cx.world.apply(function, x, 0.0);
    let result = match letter {
        b'I' => return cx.push(to_integer(x)).map(|()| None),
        b'P' if x.is_nan() => return cx.print(if x.is_sign_negative() { b"-nan " } else { b"nan " }).map(|()| None),
        b'P' => {
            // `format!` would link the unwinder.
            let mut text = String::new();
            _ = write!(text, "{x:.6} ");
            return cx.print(text.as_bytes()).map(|()| None);
        }
        b'V' => return Ok(Some(x.abs())),
        b'N' => -x,
        b'B' => apply(Function::Sin),
        b'C' => apply(Function::Cos),
        b'T' => apply(Function::Tan),
        b'E' => apply(Function::Asin),
        b'H' => apply(Function::Acos),
        b'G' => apply(Function::Atan),
        b'K' => apply(Function::Ln),
        b'L' => apply(Function::Log10),
        b'X' => apply(Function::Exp),
        b'Q' => apply(Function::Sqrt),
        b'A' => pop(cx) + x,
        b'S' => pop(cx) - x,
        b'M' => pop(cx) * x,
        b'D' => pop(cx) / x,
        _ => {
            let base = pop(cx);
            cx.world.apply(Function::Pow, base, x)
        }
    };
    // Processors disagree on the bits of a NaN, so every target gives x86-64's.
    Ok(Some(if result.is_nan() { -f64::NAN } else { result }))
}

/// The longest number at the start of a text, or 0.
fn parse(text: &[u8]) -> f64 {
    let text = text.trim_ascii_start();
    let mut prefixes = (1..=text.len().min(MAX_DIGITS)).rev().map(|len| &text[..len]);
    prefixes.find_map(|prefix| str::from_utf8(prefix).ok()?.parse().ok()).unwrap_or(0.0)
}
