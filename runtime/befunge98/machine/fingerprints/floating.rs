//! What FPDP and FPSP share. Both compute in doubles, and differ in what they keep on the stack.

use super::{Cells, Outcome, Stack, Workspace};
use crate::common::text::Decimal;
use crate::machine::World;
use alloc::string::String;
use core::fmt::Write;

/// The most characters of a string that can be part of a number.
const MAX_DIGITS: usize = 400;
pub const MINUS_ONE: i64 = (-1.0_f64).to_bits() as i64;

/// `R`: pops a string, and returns the longest number at its start, or 0.
pub fn parse(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome<f64> {
    let text = work.pop_text()?;
    let text = text.trim_ascii_start();
    let mut prefixes = (1..=text.len().min(MAX_DIGITS)).rev().map(|len| &text[..len]);
    Ok(prefixes.find_map(|prefix| str::from_utf8(prefix).ok()?.parse().ok()).unwrap_or(0.0))
}

/// `P`, which prints as C's `%f` does.
#[inline(never)]
pub fn print(world: &mut dyn World, x: f64) -> Outcome<[i64; 0]> {
    if x.is_sign_negative() {
        world.write(b"-")?;
    }
    if x.is_nan() {
        world.write(b"nan ")?;
    } else if let Some(millionths) = in_millionths(x.abs()) {
        world.write(Decimal::new(millionths / 1_000_000).bytes())?;
        // The leading 1 keeps the fraction's zeros, and the trailing 0 holds the place of the space.
        let mut fraction = [0; 8];
        fraction.copy_from_slice(Decimal::new(10_000_000 + millionths % 1_000_000 * 10).bytes());
        (fraction[0], fraction[7]) = (b'.', b' ');
        world.write(&fraction)?;
    } else {
        // `format!` would link the unwinder.
        let mut text = String::new();
        _ = write!(text, "{:.6} ", x.abs());
        world.write(text.as_bytes())?;
    }
    Ok([])
}

/// A number that is not negative, times a million and rounded half to even, unless it is large. This is exact, and ten
/// times as fast as the general way.
fn in_millionths(x: f64) -> Option<i64> {
    let (exponent, mantissa) = (x.to_bits() >> 52, x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    // The number is `mantissa` divided by two to this power. One that is tiny rounds to 0 whatever the power is.
    let shift = (x < 1e12).then(|| (1075 - exponent).min(100))?;
    let scaled = u128::from(mantissa) * 1_000_000;
    let is_odd = scaled >> shift & 1;
    Some(((scaled + (1 << (shift - 1)) - 1 + is_odd) >> shift) as i64)
}

#[test]
fn millionths_are_rounded_as_the_standard_library_rounds_them() {
    let mut state = 1;
    let ties = (0..2000).map(|n| f64::from(n) / 128.0);
    let any = (0..200_000).map(|_| f64::from_bits(crate::common::random::below(&mut state, 70 << 52) + (992 << 52)));
    for x in ties.chain(any).chain([5e-324, 4.9999999e-7, 999_999_999_999.999_9]) {
        assert_eq!(in_millionths(x), format!("{x:.6}").replace('.', "").parse().ok(), "{x}");
    }
}
