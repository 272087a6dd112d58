//! STRN: strings that end in 0, with their first character on top. Each is worked on where it lies on the stack.

use super::{BAD_OPERAND, Break, Cause, Cells, Outcome, Shortcut, Stack, Workspace};
use crate::common::vector::Vector;
use crate::machine::runs::Values;
use crate::machine::{BLANK, Space};
use core::ops::Range;

/// The most values that `S` pushes: a sign, 19 digits and a 0.
const LONGEST_NUMBER: usize = 21;

letters! {
    A: Procedure(append),
    C: Procedure(compare_two_that_end, compare),
    D: Procedure(|work| work.print_text()),
    F: Procedure(find),
    G: Procedure(get_from_one_row, get),
    I: Procedure(read_line),
    L: Procedure(left),
    M: Procedure(middle),
    N: Procedure(|work| work.string_len(0).and_then(|len| work.push(len as i64))),
    P: Procedure(put) => Writes,
    R: Procedure(right),
    S: Procedure(|work| work.reserve(LONGEST_NUMBER).map(|()| spell(work.stack))),
    V: Procedure(read_number),
}

/// `A`. The two strings already lie in order, so only the 0 between them has to go.
fn append(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let upper = work.string_len(0)?;
    let lower = work.string_len(upper + 1)?;
    work.top(upper + lower + 2)?.copy_within(lower + 2.., lower + 1);
    work.discard(1);
    Ok(())
}

/// Replaces the top `count` values with a string: some characters of the one on top, counted from its first.
fn keep(work: &mut Workspace<impl Stack, impl Cells>, count: usize, characters: Range<usize>) -> Outcome {
    let values = work.top(count)?;
    values.copy_within(count - characters.end..count - characters.start, 1);
    work.discard(count - 1 - characters.len());
    Ok(())
}

/// `L`, `M` and `R` pop their string even if they reflect. `choose` is given its length.
#[inline(always)]
fn cut(work: &mut Workspace<impl Stack, impl Cells>, choose: impl FnOnce(usize) -> Outcome<Range<usize>>) -> Outcome {
    let len = work.string_len(0)?;
    let characters = choose(len).inspect_err(|_| work.discard(len + 1))?;
    keep(work, len + 1, characters)
}

fn left(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let count = work.pop_count();
    cut(work, |len| Ok(0..len.min(count? as usize)))
}

fn right(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let count = work.pop_count();
    cut(work, |len| Ok(len.saturating_sub(count? as usize)..len))
}

fn middle(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (count, start) = (work.pop_count(), work.pop_count());
    cut(work, |len| {
        let start = start? as usize;
        let rest = len.checked_sub(start).ok_or(BAD_OPERAND)?;
        Ok(start..start + rest.min(count? as usize))
    })
}

/// `F`: keeps the upper string from where the lower one first occurs in it.
fn find(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let len = work.string_len(0)?;
    let count = work.string_len(len + 1)? + len + 2;
    work.top(count)?;
    let values = &work.stack.values()[work.stack.values().len() - count..];
    let (wanted, mut rest) = (&values[1..count - len - 1], &values[count - len..]);
    loop {
        let matched = rest.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
        work.globals.memory.exert(matched as u64)?;
        if matched == wanted.len() || rest.is_empty() {
            return keep(work, count, len - rest.len()..len);
        }
        rest = &rest[..rest.len() - 1];
    }
}

fn order(work: &Workspace<impl Stack, impl Cells>, upper: i64, lower: i64) -> i64 {
    if work.globals.settings.follows_cfunge { upper.wrapping_sub(lower) } else { upper.cmp(&lower) as i64 }
}

/// `C`, which compares the first characters in which the strings differ.
#[inline(always)]
fn compare_two_that_end(work: &mut Workspace<impl Stack, impl Cells>) -> Shortcut {
    let values = work.values();
    let upper_len = work.stack.string_len(0);
    let lower_len = work.stack.string_len(upper_len + 1);
    let staying = values.len().checked_sub(upper_len + lower_len + 2)?;
    let (mut upper, mut lower) = (values.len() - 1, staying + lower_len);
    while values.get(upper)? == values.get(lower)? && values[upper] != 0 {
        (upper, lower) = (upper - 1, lower - 1);
    }
    let result = order(work, values[upper], values[lower]);
    work.stack.replace_top(staying, core::iter::once(result), 1)
}

/// `C`, where a string ends at the bottom of the stack. Zeros there end it too.
fn compare(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    work.top(work.values().len() + 2)?;
    compare_two_that_end(work);
    // Only the result stays, and so none of those zeros.
    let result = work.pop();
    work.stack.truncate(0);
    work.push(result)
}

/// `G`, unless the string starts with a blank, which may lie out of bounds, or does not fit its row or the stack.
#[inline(always)]
fn get_from_one_row(work: &mut Workspace<impl Stack, impl Cells>) -> Shortcut {
    let &[ref rest @ .., x, y] = work.stack.values() else { return None };
    let staying = rest.len();
    work.space.with_run(
        Vector::new(x, y) + work.offset,
        Vector::RIGHT,
        usize::MAX,
        #[inline(always)]
        |run| run.push_string_on(work.stack, staying),
    )
}

/// `G`, which reflects if the string starts outside the bounds, or runs out of them.
fn get(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (first, unended) = (work.pop_address(), Break::Reflect(Cause::UnendedString));
    if starts_outside(work.space, first) {
        return Err(unended);
    }
    // Among blanks and loose cells, finding a run takes as long as reading several cells.
    let mut short = [0; 8];
    for (len, x) in (first.x..=i64::MAX).take(short.len()).enumerate() {
        short[len] = work.space.get(Vector { x, ..first });
        if short[len] == 0 {
            return work.push_all(short[..=len].iter().rev().copied());
        }
    }
    let len = measure(work.space, first).ok_or(unended)?;
    let len = work.admit(len)?;
    work.push_line(first, Vector::RIGHT, len + 1)
}

/// Whether a string starts to the left of the bounds. Finding those is slow, and needless if (0, 0) is not blank and the
/// string starts to its right.
fn starts_outside(space: &mut Space<impl Cells>, first: Vector) -> bool {
    let may_be_outside = first.x < 0 || space.get(Vector::ZERO) == BLANK;
    may_be_outside && space.get(first) == BLANK && first.x < space.bounds().min.x
}

/// The length of the string that starts at a cell, unless it has no end.
#[inline(never)]
fn measure(space: &mut Space<impl Cells>, first: Vector) -> Option<u64> {
    let (mut next, mut was_in_a_gap) = (first, false);
    loop {
        let run = space.run(next, Vector::RIGHT, usize::MAX / 2);
        if let Some(len) = run.string_len() {
            return Some(next.x.abs_diff(first.x) + len as u64);
        }
        let (last, len, is_a_gap) = (next + Vector::RIGHT * (run.len as i64 - 1), run.len as u64, run.is_a_gap());
        space.exert(if is_a_gap { 1 } else { len });
        space.trim_if_slow();
        // Among loose cells each blank is a gap of its own, so a search skips them.
        let distance = if is_a_gap && was_in_a_gap { space.distance_to_next(last, Vector::RIGHT)? as i64 } else { 1 };
        (next, was_in_a_gap) = (Vector { x: last.x.checked_add(distance)?, ..last }, is_a_gap);
    }
}

#[inline(always)]
fn put(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (first, len) = (work.pop_address(), work.string_len(0)?);
    // Most strings fit in one array. If only a part is written, writing that again does no harm.
    if let Some(staying) = work.values().len().checked_sub(len + 1)
        && work.space.write_run(first, Vector::RIGHT, Values::List(&work.stack.values()[staying..])) == Some(len + 1)
    {
        work.stack.truncate(staying);
        return Ok(());
    }
    work.copy().store_line(first, Vector::RIGHT, len + 1)
}

/// `S`. A string is pushed from its end, so the digits come in the order in which division gives them.
#[inline(always)]
fn spell(stack: &mut impl Stack) {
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
    if number < 0 {
        stack.try_push(b'-'.into());
    }
}

/// `I`.
fn read_line(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    work.world.peek()?.ok_or(Break::Reflect(Cause::EndOfInput))?;
    let depth = work.values().len();
    while let Some(byte) = work.world.read_character()?.filter(|&byte| byte != b'\n') {
        work.push(byte.into())?;
    }
    work.push(0)?;
    work.stack.values_mut()[depth..].reverse();
    Ok(())
}

#[inline(always)]
fn read_number(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let number = pop_number(work.stack);
    work.push(number)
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
