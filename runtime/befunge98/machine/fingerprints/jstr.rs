//! JSTR: strings of a given length, along any line.

use super::{BAD_OPERAND, Cells, Outcome, Stack, Workspace};
use crate::common::vector::Vector;

letters! {
    G: Procedure(get),
    P: Procedure(|work| pop_line(work).and_then(|(first, delta, len)| work.store_line(first, delta, len))) => Writes,
}

fn pop_line(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome<(Vector, Vector, usize)> {
    let (len, first, delta) = (work.pop(), work.pop_address(), work.pop_vector());
    if len > 0 { Ok((first, delta, work.admit(len as u64)?)) } else { Err(BAD_OPERAND) }
}

/// `G` leaves the line's last cell on top.
fn get(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (first, delta, len) = pop_line(work)?;
    work.push(0)?;
    work.push_line(first + delta * (len as i64 - 1), delta * -1, len)
}
