//! STRN: strings that end in 0, with their first character on top.

use super::{Break, Cells, Context, Outcome, Stack};
use crate::common::funge98::BLANK;
use crate::common::text::Decimal;
use crate::common::vector::Vector;
use alloc::vec::Vec;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => {
            let (first, second) = (pop_string(cx)?, pop_string(cx)?);
            cx.push_string(&second)?;
            cx.push_all(first.into_iter().rev())
        }
        b'C' => compare(cx),
        b'D' => cx.pop_text().and_then(|text| cx.print(&text)),
        b'F' => {
            let (text, wanted) = (pop_string(cx)?, pop_string(cx)?);
            let start = (0..=text.len()).find(|&start| text[start..].starts_with(&wanted));
            cx.push_string(&text[start.unwrap_or(text.len())..])
        }
        b'G' => get(cx),
        b'I' => read_line(cx),
        b'L' | b'R' => {
            let (count, text) = (cx.pop_count(), pop_string(cx)?);
            let count = text.len().min(count? as usize);
            cx.push_string(if letter == b'L' { &text[..count] } else { &text[text.len() - count..] })
        }
        b'M' => {
            let (count, start, text) = (cx.pop_count(), cx.pop_count(), pop_string(cx)?);
            let rest = text.get(start? as usize..).ok_or(Break::Reflect)?;
            let count = rest.len().min(count? as usize);
            cx.push_string(&rest[..count])
        }
        b'N' => cx.push(cx.string_at(0).len() as i64),
        b'P' => {
            let (first, len) = (cx.pop_address(), cx.string_at(0).len());
            (0..=cx.admit(len as u64)? as i64).try_for_each(|n| cx.store(first + Vector::RIGHT * n))
        }
        b'S' => {
            let number = Decimal::new(cx.pop());
            cx.push_string(number.bytes())
        }
        _ => cx.pop_text().and_then(|text| cx.push(number(&text))),
    }
}

fn pop_string(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Vec<i64>> {
    cx.pop_string_as(|value| value)
}

fn compare(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let first = cx.string_at(0);
    let second = cx.string_at(first.len() + 1);
    let pairs = first.iter().rev().chain(&[0]).zip(second.iter().rev().chain(&[0]));
    let (a, b) = pairs.map(|(&a, &b)| (a, b)).find(|(a, b)| a != b).unwrap_or_default();
    cx.discard(first.len() + second.len() + 2);
    cx.push(if cx.globals.settings.follows_cfunge { a.wrapping_sub(b) } else { a.cmp(&b) as i64 })
}

/// Reflects if the string starts outside the bounds, or runs out of them.
fn get(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (first, mut len) = (cx.pop_address(), 0);
    if cx.space.get(first) == BLANK && first.x < cx.space.bounds().min.x {
        return Err(Break::Reflect);
    }
    loop {
        let at = first + Vector::RIGHT * len;
        match cx.space.get(at) {
            0 => break,
            BLANK => {
                let blanks = cx.space.distance_to_next(at, Vector::RIGHT).ok_or(Break::Reflect)?;
                len += cx.admit(blanks as u64)? as i64;
            }
            _ => len += 1,
        }
    }
    cx.admit(len as u64)?;
    (0..=len).rev().try_for_each(|n| cx.push(cx.space.get(first + Vector::RIGHT * n)))
}

fn read_line(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    cx.world.peek()?.ok_or(Break::Reflect)?;
    let depth = cx.values().len();
    while let Some(byte) = cx.world.read_character()?.filter(|&byte| byte != b'\n') {
        cx.push(byte.into())?;
    }
    cx.push(0)?;
    cx.pointer.stacks.top().values_mut()[depth..].reverse();
    Ok(())
}

/// As C's `atol` reads it.
fn number(text: &[u8]) -> i64 {
    let (sign, digits) = match text.trim_ascii_start() {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |number: i64, digit| number.saturating_mul(10).saturating_add(sign * i64::from(digit - b'0')))
}
