//! STRN: strings that end in 0, with their first character on top.

use super::{Break, Cells, Context, Outcome, Stack};
use crate::common::funge98::BLANK;
use crate::common::text::{ROOM, write_decimal};
use crate::common::vector::Vector;
use alloc::vec::Vec;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'C' => compare(cx),
        b'G' => get(cx),
        b'I' => read_line(cx),
        b'N' => length(cx),
        b'P' => put(cx),
        b'S' => spell(cx),
        b'V' => value(cx),
        _ => with_copies(cx, letter),
    }
}

#[inline(never)]
fn with_copies(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => {
            let (first, second) = (pop_string(cx)?, pop_string(cx)?);
            cx.push_string(&second)?;
            cx.push_all(first.into_iter().rev())
        }
        b'D' => cx.pop_text().and_then(|text| cx.print(&text)),
        b'F' => {
            let (text, wanted) = (pop_string(cx)?, pop_string(cx)?);
            let mut rest = &text[..];
            loop {
                let matched = rest.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
                cx.globals.memory.exert(matched as u64)?;
                if matched == wanted.len() || rest.is_empty() {
                    return cx.push_string(rest);
                }
                rest = &rest[1..];
            }
        }
        b'L' | b'R' => {
            let (count, text) = (cx.pop_count(), pop_string(cx)?);
            let count = text.len().min(count? as usize);
            cx.push_string(if letter == b'L' { &text[..count] } else { &text[text.len() - count..] })
        }
        _ => {
            let (count, start, text) = (cx.pop_count(), cx.pop_count(), pop_string(cx)?);
            let rest = text.get(start? as usize..).ok_or(Break::Reflect)?;
            let count = rest.len().min(count? as usize);
            cx.push_string(&rest[..count])
        }
    }
}

fn pop_string(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Vec<i64>> {
    cx.pop_string_as(|value| value)
}

#[inline(never)]
fn length(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let len = cx.admit(cx.top_string().len() as u64)?;
    cx.push(len as i64)
}

/// A string that reaches the bottom of the stack ends there, and the next is empty.
#[inline(never)]
fn compare(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let mut first = cx.values().iter().rev();
    let mut second = first.clone();
    second.find(|&&value| value == 0);
    let (a, b) = loop {
        let (&a, &b) = (first.next().unwrap_or(&0), second.next().unwrap_or(&0));
        if a != b || a == 0 {
            break (a, b);
        }
    };
    if b != 0 {
        second.find(|&&value| value == 0);
    }
    let depth = second.len();
    cx.pointer.stacks.top().truncate(depth);
    cx.push(if cx.globals.settings.follows_cfunge { a.wrapping_sub(b) } else { a.cmp(&b) as i64 })
}

/// Reflects if the string starts outside the bounds, or runs out of them.
#[inline(never)]
fn get(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (first, depth) = (cx.pop_address(), cx.values().len());
    cx.push(0)?;
    let mut next = first;
    loop {
        let mut last = 0;
        let word = cx.space.row(next).take_while(|&value| {
            last = value;
            value != 0 && value != BLANK
        });
        cx.pointer.stacks.extend(word, &mut cx.globals.memory)?;
        if last == 0 {
            break;
        }
        let blank = first + Vector::RIGHT * (cx.values().len() - depth - 1) as i64;
        let Some(count) = blanks_within_bounds(cx, blank, blank == first) else {
            cx.pointer.stacks.top().truncate(depth);
            return Err(Break::Reflect);
        };
        let count = cx.admit(count)?;
        cx.push_all(core::iter::repeat_n(BLANK, count))?;
        next = blank + Vector::RIGHT * count as i64;
    }
    let text = &mut cx.pointer.stacks.top().values_mut()[depth + 1..];
    text.reverse();
    cx.globals.memory.admit(text.len() as u64)?;
    Ok(())
}

/// How many blanks lie from this one on, if something else follows them.
#[inline(never)]
fn blanks_within_bounds(cx: &mut Context<impl Stack, impl Cells>, blank: Vector, is_first: bool) -> Option<u64> {
    if is_first && blank.x < cx.space.bounds().min.x {
        return None;
    }
    match cx.space.get(blank + Vector::RIGHT) {
        BLANK => cx.space.distance_to_next(blank, Vector::RIGHT).map(|count| count as u64),
        _ => Some(1),
    }
}

#[inline(never)]
fn put(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (first, len) = (cx.pop_address(), cx.top_string().len());
    cx.admit(len as u64)?;
    let values = cx.pointer.stacks.values();
    let (rest, text) = values.split_at(values.len().saturating_sub(len + 1));
    cx.space.set_row(first, text, &mut cx.globals.memory)?;
    let (depth, has_its_zero) = (rest.len(), text.len() > len);
    cx.pointer.stacks.top().truncate(depth);
    if has_its_zero { Ok(()) } else { cx.put(first + Vector::RIGHT * len as i64, 0) }
}

#[inline(never)]
fn spell(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let mut digits = [0; ROOM];
    let len = write_decimal(cx.pop(), &mut digits);
    cx.push_string(&digits[..len])
}

#[inline(never)]
fn value(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let text = cx.top_string();
    let (len, value) = (text.len(), number(text.iter().rev().map(|&value| value as u8)));
    cx.discard(len + 1);
    cx.push(value)
}

#[inline(never)]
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
    let mut text = text.skip_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).peekable();
    let sign = if text.next_if(|byte| b"+-".contains(byte)) == Some(b'-') { -1 } else { 1 };
    let digits = text.take_while(u8::is_ascii_digit);
    let mut number: i64 = 0;
    for digit in digits.map(|digit| sign * i64::from(digit - b'0')) {
        match number.checked_mul(10).and_then(|shifted| shifted.checked_add(digit)) {
            Some(longer) => number = longer,
            None => return if sign < 0 { i64::MIN } else { i64::MAX },
        }
    }
    number
}
