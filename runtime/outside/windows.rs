//! The cells outside the torus that native code reaches by itself: those in windows, and those that are pinned.
//!
//! A window's first cells are mapped, and more as they are used. If it cannot grow, the pages take the rest for good.

use super::space::{self, Array};
use crate::abi::{MAX_WINDOWS, Window};
use crate::limits::MAX_OUTSIDE_BYTES;
use crate::shared::{self, Global};
use crate::{image, stack};
use core::cell::{Cell, RefCell};

const LEAST_GROWTH: usize = 1 << 12;

struct Strip {
    cells: Array<i64>,
    is_closed: bool,
}

static STRIPS: Global<RefCell<[Strip; MAX_WINDOWS]>> =
    Global(RefCell::new([const { Strip { cells: Array::EMPTY, is_closed: false } }; MAX_WINDOWS]));

/// Where a cell is kept.
pub enum Found {
    Here(&'static Cell<i64>),
    /// In a part of a window that nothing has written.
    Untouched,
    InThePages,
}

pub fn open() {
    for (number, window) in image::windows().iter().enumerate().filter(|(_, window)| window.first_cells > 0) {
        grow(number, window, window.first_cells as usize).unwrap_or_else(|refusal| refusal.end_the_run());
    }
}

/// The reference is good until the next call.
#[inline(always)]
pub fn find(x: i64, y: i64, will_write: bool) -> Found {
    for (number, window) in image::windows().iter().enumerate() {
        let (dx, dy) = (x.wrapping_sub(window.x) as u64, y.wrapping_sub(window.y) as u64);
        let (across, along) = if window.by_rows != 0 { (dx, dy) } else { (dy, dx) };
        if across < window.breadth && along < window.max_lines {
            return find_in(number, window, (along * window.breadth + across) as usize, will_write);
        }
    }
    match image::pinned().binary_search_by_key(&(y, x), |pinned| (pinned.y, pinned.x)) {
        Ok(slot) => Found::Here(&crate::field::pinned_cells()[slot]),
        Err(_) => Found::InThePages,
    }
}

#[inline(never)]
fn find_in(number: usize, window: &Window, index: usize, will_write: bool) -> Found {
    let state = &shared::get().windows[number];
    let len = state.cells.get() as usize;
    if index >= len {
        if STRIPS.borrow()[number].is_closed {
            return Found::InThePages;
        }
        // A read just past the end is likely to be followed by more, which should not each be a call.
        if !will_write && index > 2 * len + LEAST_GROWTH {
            return Found::Untouched;
        }
        let wanted = (index + index / 4 + LEAST_GROWTH).min((window.max_lines * window.breadth) as usize);
        if !is_affordable(8 * (wanted - len)) || grow(number, window, wanted).is_err() {
            STRIPS.borrow_mut()[number].is_closed = true;
            return Found::InThePages;
        }
    }
    // SAFETY: that many cells are mapped at `start`, and they move only in a later call.
    Found::Here(unsafe { &*state.start.get().add(index).cast() })
}

/// Much of a window may stay untouched, so it takes no more than half of what there is.
fn is_affordable(bytes: usize) -> bool {
    let available = MAX_OUTSIDE_BYTES.min(space::mapped() + stack::spare());
    space::mapped() + bytes <= available / 2
}

#[inline(never)]
fn grow(number: usize, window: &Window, cells: usize) -> Result<(), space::Refusal> {
    let lines = (cells as u64).div_ceil(window.breadth).min(window.max_lines);
    let array = &mut STRIPS.borrow_mut()[number].cells;
    array.grow((lines * window.breadth) as usize)?;
    let state = &shared::get().windows[number];
    state.start.set(array.rows().as_ptr().cast_mut().cast());
    state.lines.set(lines);
    state.cells.set(lines * window.breadth);
    Ok(())
}
