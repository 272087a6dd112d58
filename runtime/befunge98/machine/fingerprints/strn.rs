//! STRN: strings that end in 0, with their first character on top.

use super::{Break, Cause, Cells, Context, Outcome, Stack};
use crate::common::vector::Vector;
use crate::machine::context::last_string;
use crate::machine::{BLANK, Run, Settings};
use alloc::vec::Vec;

/// The most values that `C`, `N`, `S` or `V` pushes: a sign, 19 digits and a 0.
const MOST_PUSHED: usize = 21;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => append(cx),
        b'C' | b'N' | b'S' | b'V' => {
            let stacks = &mut cx.pointer.stacks;
            stacks.reserve(stacks.level, MOST_PUSHED, &mut cx.globals.memory)?;
            try_on_values(stacks.top(), letter, cx.globals.settings);
            // `N` has read a string without popping it, so no earlier push has paid for that.
            if letter == b'N' { cx.admit(cx.peek(0) as u64).map(drop) } else { Ok(()) }
        }
        b'G' => get(cx),
        b'I' => read_line(cx),
        b'P' => put(cx),
        _ => with_copies(cx, letter),
    }
}

/// Runs `C`, `N`, `S` or `V`, which use nothing but the top stack. Returns false if that may be too small.
#[inline(always)]
pub fn try_on_values(stack: &mut impl Stack, letter: u8, settings: Settings) -> bool {
    if stack.room() < MOST_PUSHED {
        return false;
    }
    let result = match letter {
        b'C' => {
            let (a, b) = pop_first_difference(stack);
            if settings.follows_cfunge { a.wrapping_sub(b) } else { a.cmp(&b) as i64 }
        }
        b'N' => last_string(stack.values()).len() as i64,
        b'S' => return spell(stack),
        _ => pop_number(stack),
    };
    stack.try_push(result)
}

/// Runs one of the letters that pop their strings into temporary lists.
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

/// `A`. The two strings already lie in order, so only the 0 between them has to go.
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

/// `C`: pops two strings, and returns the first characters in which they differ, or two zeros.
#[inline(always)]
fn pop_first_difference(stack: &mut impl Stack) -> (i64, i64) {
    let mut first = stack.values().iter().rev();
    let mut second = first.clone();
    second.find(|&&value| value == 0);
    // A string that reaches the bottom of the stack ends there, and the next is empty.
    let (a, b) = loop {
        let (&a, &b) = (first.next().unwrap_or(&0), second.next().unwrap_or(&0));
        if a != b || a == 0 {
            break (a, b);
        }
    };
    if b != 0 {
        second.find(|&&value| value == 0);
    }
    stack.truncate(second.len());
    (a, b)
}

/// `G`, which reflects if the string starts outside the bounds, or runs out of them.
fn get(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let first = cx.pop_address();
    // Finding the bounds is slow, and needless if (0, 0) is not blank and the string starts to its right.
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
pub fn before_the_first(values: &[i64], end: i64) -> usize {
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

/// `P`.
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

/// `S`. A string is pushed from its end, so the digits come in the order in which division gives them.
#[inline(always)]
fn spell(stack: &mut impl Stack) -> bool {
    let number = stack.pop();
    let mut rest = number.unsigned_abs();
    stack.try_push(0);
    let mut push_digit = |digit: u8| stack.try_push((b'0' + digit).into());
    // Taking two digits at a time halves the chain of divisions.
    while rest >= 100 {
        let pair = (rest % 100) as u8;
        push_digit(pair % 10);
        push_digit(pair / 10);
        rest /= 100;
    }
    push_digit(rest as u8 % 10);
    if rest >= 10 {
        push_digit(rest as u8 / 10);
    }
    number >= 0 || stack.try_push(b'-'.into())
}

/// `I`.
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

/// `V`: pops a string, and reads a number from its characters' low bytes, as C's `atol` does.
#[inline(always)]
fn pop_number(stack: &mut impl Stack) -> i64 {
    let mut character = stack.pop();
    while matches!(character as u8, b' ' | b'\t'..=b'\r') {
        character = stack.pop();
    }
    let is_negative = character as u8 == b'-';
    if is_negative || character as u8 == b'+' {
        character = stack.pop();
    }
    let mut size: u64 = 0;
    // The loop ends early once one more digit is sure to pass every `i64`.
    while (character as u8).is_ascii_digit() && size <= u64::MAX / 16 {
        size = size * 10 + u64::from(character as u8 - b'0');
        character = stack.pop();
    }
    if (character as u8).is_ascii_digit() {
        size = u64::MAX;
    }
    while character != 0 {
        character = stack.pop();
    }
    if is_negative { 0_i64.saturating_sub_unsigned(size) } else { 0_i64.saturating_add_unsigned(size) }
}
