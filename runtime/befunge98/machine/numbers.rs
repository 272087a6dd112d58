//! Reading and printing a number, for `&`, `.` and some letters.

use super::context::{Break, Outcome};
use super::workspace::Workspace;
use super::{Cause, Cells, Settings, Stack, Stop, World};
use crate::common::text::Decimal;

#[inline(always)]
fn digit(byte: u8, base: u32) -> Option<u32> {
    char::from(byte).to_digit(36).filter(|&digit| digit < base && (base == 16 || !byte.is_ascii_uppercase()))
}

/// Skips the input up to a digit. Returns false if the input ends first.
#[inline(always)]
pub fn skip_to_a_digit(world: &mut (impl World + ?Sized), base: u32) -> Result<bool, Stop> {
    let mut follows_a_minus = false;
    while let Some(byte) = world.peek()? {
        if digit(byte, base).is_some() {
            if follows_a_minus && base == 10 {
                world.note_a_skipped_minus();
            }
            return Ok(true);
        }
        follows_a_minus = byte == b'-';
        world.consume();
    }
    Ok(false)
}

/// Reads the next number, and stops before a digit that would overflow. Returns `None` at the end of the input.
#[inline(always)]
pub fn read_number(world: &mut (impl World + ?Sized), base: u32, settings: Settings) -> Result<Option<i64>, Stop> {
    if !skip_to_a_digit(world, base)? {
        return Ok(None);
    }
    let mut number: i64 = 0;
    while let Some(digit) = world.peek()?.and_then(|byte| digit(byte, base))
        && let Some(longer) = number.checked_mul(base.into()).and_then(|shifted| shifted.checked_add(digit.into()))
    {
        world.consume();
        number = longer;
    }
    if settings.follows_cfunge && matches!(world.peek()?, Some(b'\r' | b'\n')) {
        skip_the_line(world)?;
    }
    Ok(Some(number))
}

/// `&`, and BASE's `I`.
pub fn push_a_number(work: &mut Workspace<impl Stack, impl Cells>, base: u32) -> Outcome {
    let number = read_number(work.world, base, work.globals.settings)?;
    work.push(number.ok_or(Break::Reflect(Cause::EndOfInput))?)
}

pub fn print_number(world: &mut dyn World, value: i64, then: &[u8]) -> Result<(), Stop> {
    world.write(Decimal::new(value).bytes())?;
    world.write(then)
}

fn skip_the_line(world: &mut (impl World + ?Sized)) -> Result<(), Stop> {
    while let Some(byte) = world.peek()? {
        world.consume();
        if byte == b'\n' {
            break;
        }
    }
    Ok(())
}
