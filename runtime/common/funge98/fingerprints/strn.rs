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
            cx.admit(len as u64)?;
            let values = cx.pointer.stacks.values();
            cx.space.set_row(first, &values[values.len() - len..], &mut cx.globals.memory)?;
            cx.discard(len + 1);
            cx.put(first + Vector::RIGHT * len as i64, 0)
        }
        b'S' => {
            let number = Decimal::new(cx.pop());
            cx.push_string(number.bytes())
        }
        _ => {
            let (len, value) = (cx.string_at(0).len(), number(cx.string_at(0).iter().rev().map(|&value| value as u8)));
            cx.discard(len + 1);
            cx.push(value)
        }
    }
}

fn pop_string(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Vec<i64>> {
    cx.pop_string_as(|value| value)
}

#[inline(never)]
fn compare(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let first = cx.string_at(0);
    let second = cx.string_at(first.len() + 1);
    let same = first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a == b).count();
    let [a, b] = [first, second].map(|string| string.iter().nth_back(same).copied().unwrap_or(0));
    cx.discard(first.len() + second.len() + 2);
    cx.push(if cx.globals.settings.follows_cfunge { a.wrapping_sub(b) } else { a.cmp(&b) as i64 })
}

/// Reflects if the string starts outside the bounds, or runs out of them.
#[inline(never)]
fn get(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (first, depth) = (cx.pop_address(), cx.values().len());
    let Context { pointer, space, globals, .. } = cx;
    // Blanks are safe to read up to here, where something else lies.
    let (mut len, mut safe_len) = (0, 0);
    let mut is_out_of_bounds = false;
    for value in space.row(first) {
        if value == BLANK && len >= safe_len {
            let blanks = space.distance_to_next(first + Vector::RIGHT * len as i64, Vector::RIGHT);
            is_out_of_bounds = blanks.is_none();
            safe_len = len + globals.memory.admit(blanks.unwrap_or(0) as u64)?;
        }
        pointer.stacks.push_on(pointer.stacks.level, value, &mut globals.memory)?;
        len += 1;
        if value == 0 || is_out_of_bounds {
            break;
        }
    }
    cx.admit(len as u64)?;
    if is_out_of_bounds || cx.values()[depth] == BLANK && first.x < cx.space.bounds().min.x {
        cx.discard(len);
        return Err(Break::Reflect);
    }
    cx.pointer.stacks.top().values_mut()[depth..].reverse();
    Ok(())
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
fn number(text: impl Iterator<Item = u8>) -> i64 {
    let mut text = text.skip_while(u8::is_ascii_whitespace).peekable();
    let sign = if text.next_if(|byte| b"+-".contains(byte)) == Some(b'-') { -1 } else { 1 };
    let digits = text.take_while(u8::is_ascii_digit);
    digits.fold(0, |number: i64, digit| number.saturating_mul(10).saturating_add(sign * i64::from(digit - b'0')))
}
