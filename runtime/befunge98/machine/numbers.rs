//! Reading a number, for `&` and for BASE.

use super::{Settings, Stop, World};

#[inline(always)]
fn digit(byte: u8, base: u32) -> Option<u32> {
    char::from(byte).to_digit(36).filter(|&digit| digit < base && (base == 16 || !byte.is_ascii_uppercase()))
}

/// Skips the input up to a digit. Returns false if the input ends first.
#[inline(always)]
pub fn skip_to_a_digit(world: &mut (impl World + ?Sized), base: u32) -> Result<bool, Stop> {
    while let Some(byte) = world.peek()? {
        if digit(byte, base).is_some() {
            return Ok(true);
        }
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

fn skip_the_line(world: &mut (impl World + ?Sized)) -> Result<(), Stop> {
    while let Some(byte) = world.peek()? {
        world.consume();
        if byte == b'\n' {
            break;
        }
    }
    Ok(())
}
