//! Lays the tiles that the compiler has planned. See [`Plan`].

use super::allocator;
use super::array::Array;
use crate::abi::{Plan, PlannedTile};
use crate::common::limits::MAX_OUTSIDE_BYTES;
use crate::common::patch::Patch;
use crate::common::store::{Refusal, Store, Words};
use crate::common::vector::Vector;
use crate::{image, shared};

pub fn lay_all(store: &mut Store<Array>) -> Result<(), Refusal> {
    image::plans().iter().zip(&shared::get().planned).try_for_each(|(plan, planned)| lay(store, plan, planned))
}

fn lay(store: &mut Store<Array>, plan: &Plan, planned: &PlannedTile) -> Result<(), Refusal> {
    let (first, heading) = (Vector::new(plan.x, plan.y), if plan.by_rows != 0 { Vector::DOWN } else { Vector::RIGHT });
    let across = Vector::new(heading.y, heading.x) * (i64::from(plan.breadth) - 1);
    let allocate = |array: &mut Array, len: usize| {
        if plan.offset == 0 {
            return array.reserve(len);
        }
        // SAFETY: the compiler has set these words aside, and the store never changes or drops a planned tile.
        *array = unsafe { Array::over(shared::address().add(plan.offset as usize).cast(), len) };
        Ok(())
    };
    let mut lines = plan.lines;
    // Much of a large tile stays untouched, so each gets no more than a quarter of the memory.
    let share = if lines > plan.least_lines { MAX_OUTSIDE_BYTES.min(allocator::spare()) / 4 } else { 0 };
    while lines > 0 {
        let room = Patch { min: first, max: first + across + heading * (i64::from(lines) - 1) };
        let limit = if lines > plan.least_lines { store.bytes() + share } else { MAX_OUTSIDE_BYTES };
        match store.plan(room, heading, limit, allocate) {
            Ok(tile) => {
                planned.start.set(tile.words.words_mut().as_mut_ptr());
                planned.len.set(room.area() as u64);
                break;
            }
            Err(refusal) if lines == plan.least_lines => return Err(refusal),
            Err(_) => lines = (lines - lines.div_ceil(8)).max(plan.least_lines),
        }
    }
    Ok(())
}
