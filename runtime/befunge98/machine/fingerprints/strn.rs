//! STRN: strings that end in 0, with their first character on top.

use super::{Break, Cause, Cells, Context, Outcome, Stack};
use crate::common::text::{ROOM, write_decimal};
use crate::common::vector::Vector;
use crate::machine::context::last_string;
use crate::machine::{BLANK, Run};
use alloc::vec::Vec;

#[inline(always)]
pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => append(cx),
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
            let rest = text.get(start? as usize..).ok_or(Break::Reflect(Cause::BadOperand))?;
            let count = rest.len().min(count? as usize);
            cx.push_string(&rest[..count])
        }
    }
}

fn pop_string(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Vec<i64>> {
    cx.pop_string_as(|value| value)
}

/// The two strings already lie in order, with the upper one's 0 between them.
#[inline(never)]
fn append(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (len, upper) = (cx.values().len(), cx.top_string().len());
    let between = len.saturating_sub(upper + 1);
    let lower = last_string(&cx.values()[..between]).len();
    cx.admit((upper + lower) as u64)?;
    if lower < between {
        cx.pointer.stacks.top().values_mut().copy_within(between + 1.., between);
        cx.discard(1);
    } else if upper < len {
        // The lower string reaches the bottom of the stack, so that 0 goes under it.
        cx.pointer.stacks.top().values_mut()[..=between].rotate_right(1);
    } else {
        cx.push(0)?;
        cx.pointer.stacks.top().values_mut().rotate_right(1);
    }
    Ok(())
}

#[inline(always)]
fn length(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let len = cx.admit(cx.top_string().len() as u64)?;
    cx.push(len as i64)
}

/// A string that reaches the bottom of the stack ends there, and the next is empty.
#[inline(always)]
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
#[inline(always)]
fn get(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let first = cx.pop_address();
    let Run { stored, mask } = cx.space.run(first);
    let len = before_the_first(stored, mask);
    if len == stored.len() || stored[0] ^ mask == BLANK {
        return get_in_pieces(cx, first);
    }
    // The string and its 0 lie in one slice.
    cx.globals.memory.exert(len as u64)?;
    Ok(cx.pointer.stacks.append(stored[..=len].iter().rev().map(|&stored| stored ^ mask), &mut cx.globals.memory)?)
}

#[inline(never)]
fn get_in_pieces(cx: &mut Context<impl Stack, impl Cells>, first: Vector) -> Outcome {
    // The source's first cell usually shows that the bounds start far enough to the left.
    let may_be_outside = first.x < 0 || cx.space.get(Vector::ZERO) == BLANK;
    if may_be_outside && cx.space.get(first) == BLANK && first.x < cx.bounds()?.min.x {
        return Err(Break::Reflect(Cause::UnendedString));
    }
    let (depth, mut next) = (cx.values().len(), first);
    cx.push(0)?;
    loop {
        let Run { stored, mask } = cx.space.run(next);
        let len = before_the_first(stored, mask);
        cx.pointer.stacks.append(stored[..len].iter().map(|&stored| stored ^ mask), &mut cx.globals.memory)?;
        next = next + Vector::RIGHT * len as i64;
        if len < stored.len() {
            break;
        }
        // A few blanks are part of the text. A longer gap may be all that is left of the row.
        if stored.iter().all(|&stored| stored ^ mask == BLANK) {
            cx.space.drop_slow_windows(&mut cx.globals.memory)?;
            let Some(distance) = cx.space.distance_to_next(next - Vector::RIGHT, Vector::RIGHT) else {
                cx.pointer.stacks.top().truncate(depth);
                return Err(Break::Reflect(Cause::UnendedString));
            };
            let blanks = cx.admit((distance - 1) as u64)?;
            cx.push_all(core::iter::repeat_n(BLANK, blanks))?;
            next = next + Vector::RIGHT * blanks as i64;
        }
    }
    let text = &mut cx.pointer.stacks.top().values_mut()[depth + 1..];
    text.reverse();
    cx.globals.memory.admit(text.len() as u64)?;
    Ok(())
}

/// How many values come before the first that is `end`. It tests four at a time, as [`last_string`] does.
#[inline(always)]
fn before_the_first(values: &[i64], end: i64) -> usize {
    let mut len = 0;
    while let [a, b, c, d, ..] = values[len..]
        && a != end
        && b != end
        && c != end
        && d != end
    {
        len += 4;
    }
    len + values[len..].iter().take_while(|&&value| value != end).count()
}

#[inline(always)]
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

#[inline(always)]
fn spell(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let mut digits = [0; ROOM];
    let len = write_decimal(cx.pop(), &mut digits);
    cx.push_string(&digits[..len])
}

#[inline(always)]
fn value(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let text = cx.top_string();
    let (len, value) = (text.len(), number(text.iter().rev().map(|&value| value as u8)));
    cx.discard(len + 1);
    cx.push(value)
}

#[inline(never)]
fn read_line(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    cx.world.peek()?.ok_or(Break::Reflect(Cause::EndOfInput))?;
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
