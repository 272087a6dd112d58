//! TOYS: the standard toys. Only the address of `W` takes the storage offset.

use super::{Break, Cause, Cells, Context, Outcome, Stack};
use crate::common::random;
use crate::common::vector::Vector;
use crate::machine::BLANK;
use core::cmp::Ordering;

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'A' => {
            let (count, value) = (cx.pop_count(), cx.pop());
            let count = cx.admit(count?)?;
            cx.push_all(core::iter::repeat_n(value, count))
        }
        b'B' => {
            let [a, b] = cx.pop_some();
            cx.push_all([a.wrapping_add(b), a.wrapping_sub(b)])
        }
        b'D' => cx.unary(|value| value.wrapping_sub(1)),
        b'I' => cx.unary(|value| value.wrapping_add(1)),
        b'N' => cx.unary(i64::wrapping_neg),
        b'H' => cx.binary(|value, by| match by {
            0.. => value.wrapping_shl(by as u32),
            _ => value.wrapping_shr(by.unsigned_abs() as u32),
        }),
        b'E' => reduce(cx, 0, i64::wrapping_add),
        b'P' => reduce(cx, 1, i64::wrapping_mul),
        b'C' | b'K' | b'M' | b'V' => copy_block(cx, matches!(letter, b'K' | b'V'), matches!(letter, b'M' | b'V')),
        b'S' => {
            let (corner, size, value) = (cx.pop_vector(), cx.pop_vector(), cx.pop());
            proper_block(cx, size)?.try_for_each(|cell| cx.put(corner + cell, value))
        }
        b'F' => {
            let (corner, size) = (cx.pop_vector(), cx.pop_vector());
            block(cx, size)?.try_for_each(|cell| cx.store(corner + cell))
        }
        b'G' => {
            let (corner, size) = (cx.pop_vector(), cx.pop_vector());
            block(cx, size)?.rev().try_for_each(|cell| cx.push(cx.space.get(corner + cell)))
        }
        b'J' => shift_line(cx, Vector::new(0, 1)),
        b'O' => shift_line(cx, Vector::RIGHT),
        b'L' => cx.push(cx.space.get(cx.pointer.at + cx.pointer.delta.turned_left())),
        b'R' => cx.push(cx.space.get(cx.pointer.at + cx.pointer.delta.turned_right())),
        b'Q' => cx.store(cx.pointer.at - cx.pointer.delta),
        b'T' => match cx.pop() {
            0 => cx.branch_across(),
            1 => cx.branch_down(),
            _ => Err(Break::Reflect(Cause::BadOperand)),
        },
        b'U' => {
            let direction = random::direction(&mut cx.globals.random) as usize;
            cx.put(cx.pointer.at, b">v<^"[direction].into())?;
            cx.head(direction)
        }
        b'W' => wait(cx),
        b'X' | b'Y' => {
            cx.pointer.at = cx.pointer.at + Vector::CARDINAL[usize::from(letter - b'X')];
            Ok(())
        }
        _ => Err(Break::Reflect(Cause::BoundToReflect)),
    }
}

fn reduce(cx: &mut Context<impl Stack, impl Cells>, unit: i64, operator: fn(i64, i64) -> i64) -> Outcome {
    let result = cx.values().iter().copied().fold(unit, operator);
    cx.discard(usize::MAX);
    cx.push(result)
}

/// The offsets of a rectangle's cells from its corner, row by row. There are none if a side is below 1.
fn block<S: Stack, C: Cells>(
    cx: &mut Context<S, C>,
    size: Vector,
) -> Outcome<impl DoubleEndedIterator<Item = Vector> + use<S, C>> {
    let count = cx.admit((size.x.max(0) as u64).saturating_mul(size.y.max(0) as u64))?;
    let rows = if count == 0 { 0 } else { size.y };
    Ok((0..rows).flat_map(move |y| (0..size.x).map(move |x| Vector::new(x, y))))
}

/// Like `block`, but a negative side reflects, unless the other side is 0.
fn proper_block<S: Stack, C: Cells>(
    cx: &mut Context<S, C>,
    size: Vector,
) -> Outcome<impl DoubleEndedIterator<Item = Vector> + use<S, C>> {
    if size.x != 0 && size.y != 0 && size.x.min(size.y) < 0 {
        Err(Break::Reflect(Cause::NegativeCount))
    } else {
        block(cx, size)
    }
}

fn copy_block(cx: &mut Context<impl Stack, impl Cells>, from_the_end: bool, erases: bool) -> Outcome {
    let (to, size, from) = (cx.pop_vector(), cx.pop_vector(), cx.pop_vector());
    let mut cells = proper_block(cx, size)?;
    while let Some(cell) = if from_the_end { cells.next_back() } else { cells.next() } {
        cx.put(to + cell, cx.space.get(from + cell))?;
        if erases {
            cx.put(from + cell, BLANK)?;
        }
    }
    Ok(())
}

/// `J` and `O`: pops a distance, and shifts the pointer's column or row by it, from one bound of space to the other.
fn shift_line(cx: &mut Context<impl Stack, impl Cells>, axis: Vector) -> Outcome {
    let distance = cx.pop();
    if distance == 0 {
        return Ok(());
    }
    let (bounds, at) = (cx.bounds()?, cx.pointer.at);
    let (first, extent) = match axis == Vector::RIGHT {
        true => (Vector::new(bounds.min.x, at.y), bounds.max.x.abs_diff(bounds.min.x)),
        false => (Vector::new(at.x, bounds.min.y), bounds.max.y.abs_diff(bounds.min.y)),
    };
    let last = cx.admit(extent)? as i64;
    for n in 0..=last {
        let cell = first + axis * if distance < 0 { n } else { last - n };
        cx.put(cell + axis * distance, cx.space.get(cell))?;
    }
    Ok(())
}

/// `W`: runs again until a cell has reached a value, and reflects if the cell is above that value.
fn wait(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (at, wanted) = (cx.pop_vector(), cx.pop());
    match cx.space.get(at + cx.pointer.offset).cmp(&wanted) {
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(Break::Reflect(Cause::BadOperand)),
        Ordering::Less => {
            cx.push(wanted)?;
            cx.push_vector(at)?;
            cx.skip(-1)
        }
    }
}
