//! TOYS's letters for rectangles of cells. They are defined cell by cell, and work a row at a time.

use super::{Break, Cause, Cells, Outcome, Stack, Workspace};
use crate::common::patch::Patch;
use crate::common::vector::Vector;
use crate::machine::runs::Values;
use crate::machine::{BLANK, Space};

/// The most cells that are copied at once.
const SLICE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    FromTheStart,
    FromTheEnd,
}

/// The size that is worked on: that which is given, or none if a side is below 1.
fn admitted(work: &mut Workspace<impl Stack, impl Cells>, size: Vector) -> Outcome<Vector> {
    let cells = work.admit((size.x.max(0) as u64).saturating_mul(size.y.max(0) as u64))?;
    Ok(if cells == 0 { Vector::ZERO } else { size })
}

/// Like `admitted`, but a negative side reflects, unless the other side is 0.
fn proper(work: &mut Workspace<impl Stack, impl Cells>, size: Vector) -> Outcome<Vector> {
    if size.x != 0 && size.y != 0 && size.x.min(size.y) < 0 {
        return Err(Break::Reflect(Cause::NegativeCount));
    }
    admitted(work, size)
}

/// `S`.
pub fn fill(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (corner, size, value) = (work.pop_vector(), work.pop_vector(), work.pop());
    let size = proper(work, size)?;
    Ok(work.space.fill(corner, size, value, &mut work.globals.memory)?)
}

/// `F`.
pub fn store(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (corner, size) = (work.pop_vector(), work.pop_vector());
    let size = admitted(work, size)?;
    (0..size.y).try_for_each(|row| work.store_line(corner + Vector::DOWN * row, Vector::RIGHT, size.x as usize))
}

/// `G`.
pub fn fetch(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (corner, size) = (work.pop_vector(), work.pop_vector());
    let size = admitted(work, size)?;
    (0..size.y).rev().try_for_each(|row| work.push_line(corner + Vector::DOWN * row, Vector::RIGHT, size.x as usize))
}

/// `C`, `K`, `M` and `V`.
#[inline(never)]
pub fn copy(work: &mut Workspace<impl Stack, impl Cells>, order: Order, erases: bool) -> Outcome {
    let (to, size, from) = (work.pop_vector(), work.pop_vector(), work.pop_vector());
    let size = proper(work, size)?;
    let Some(part) = part_that_matters(work.space, from, to, size) else { return Ok(()) };
    let (first, sign) = if order == Order::FromTheStart { (part.min, 1) } else { (part.max, -1) };
    for row in 0..part.size().y {
        let start = from + first + Vector::DOWN * (sign * row);
        copy_line(work, start, to - from, Vector::RIGHT * sign, part.size().x as usize, erases)?;
    }
    Ok(())
}

/// The part of a copy, counted from the corners, outside which it would only put blanks on blanks.
fn part_that_matters(space: &Space<impl Cells>, from: Vector, to: Vector, size: Vector) -> Option<Patch> {
    let whole = Some(Patch { min: Vector::ZERO, max: size - Vector::new(1, 1) }).filter(|_| size != Vector::ZERO)?;
    let [source, target] = [from, to].map(|corner| Patch { min: corner, max: corner + whole.max });
    // Where the two overlap, the copy may fill what it reads later. One that wraps round the end of space is no patch.
    if source.meets(target) || !source.meets(source) || !target.meets(target) {
        return Some(whole);
    }
    let stored =
        |area: Patch| space.extent_in(area).map(|part| Patch { min: part.min - area.min, max: part.max - area.min });
    stored(source).into_iter().chain(stored(target)).reduce(Patch::hull)
}

/// Copies `len` cells, from `start` on by steps of `delta`, each to the cell that lies `by` away.
#[inline(never)]
pub fn copy_line(
    work: &mut Workspace<impl Stack, impl Cells>,
    start: Vector,
    by: Vector,
    delta: Vector,
    len: usize,
    erases: bool,
) -> Outcome {
    // Along its own line a slice must end before its copy begins, to do what cell after cell would.
    let is_along = by != Vector::ZERO && by.dot(delta.turned_left()) == 0;
    let most = if is_along { SLICE.min(by.dot(delta).unsigned_abs() as usize) } else { SLICE };
    let (mut buffer, memory) = ([0; SLICE], &mut work.globals.memory);
    for done in (0..len).step_by(most) {
        let (at, values) = (start + delta * done as i64, &mut buffer[..most.min(len - done)]);
        work.space.read_line(at, delta, values);
        work.space.write_line(at + by, delta, Values::List(values), memory)?;
        if erases {
            work.space.fill_line(at, delta, values.len(), BLANK, memory)?;
        }
    }
    Ok(())
}
