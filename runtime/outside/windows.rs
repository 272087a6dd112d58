//! The cells outside the torus that native code reaches by itself: those in windows, and those that are pinned.
//!
//! A window's first cells are mapped, and more as they are used. If it cannot grow, the pages take the rest for good.
//!
//! Native code is told of a large new part only after a trial, in which the runtime sees each access there. If those
//! sweep through it, it gets huge pages. Writes that are far apart get small ones.

use super::space::{self, Array};
use crate::abi::{MAX_WINDOWS, Window};
use crate::common::pages::Refusal;
use crate::common::vector::Vector;
use crate::global::Global;
use crate::limits::MAX_OUTSIDE_BYTES;
use crate::shared;
use crate::{image, sys};
use core::cell::{Cell, RefCell};

const LEAST_GROWTH: usize = 1 << 12;

/// How many accesses a trial takes.
const TRIAL: usize = 512;

struct Strip {
    cells: Array,
    is_closed: bool,
    /// The first index of the trial, and how many accesses it has seen.
    trial: (usize, usize),
}

static STRIPS: Global<RefCell<[Strip; MAX_WINDOWS]>> =
    Global(RefCell::new([const { Strip { cells: Array::EMPTY, is_closed: false, trial: (0, 0) } }; MAX_WINDOWS]));

/// Where a cell is kept.
pub enum Found {
    Here(&'static Cell<i64>),
    /// In a part of a window that nothing has written.
    Untouched,
    InThePages,
}

pub fn open() {
    for (number, window) in image::windows().iter().enumerate().filter(|(_, window)| window.first_cells > 0) {
        let strip = &mut STRIPS.borrow_mut()[number];
        strip.grow(number, window, window.first_cells as usize).unwrap_or_else(|refusal| space::end_the_run(refusal));
        strip.publish(number, window);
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
    let strip = &mut STRIPS.borrow_mut()[number];
    let len = strip.cells.len();
    if index >= len {
        if strip.is_closed {
            return Found::InThePages;
        }
        // A read just past the end is likely to be followed by more, which should not each be a call.
        if !will_write && index > 2 * len + LEAST_GROWTH {
            return Found::Untouched;
        }
        let wanted = (index + index / 4 + LEAST_GROWTH).min((window.max_lines * window.breadth) as usize);
        strip.is_closed = !is_affordable(8 * (wanted - len)) || strip.grow(number, window, wanted).is_err();
        if strip.is_closed {
            return Found::InThePages;
        }
        strip.trial = (index, 0);
    }
    if index >= shared::get().windows[number].cells.get() as usize {
        strip.trial.1 += 1;
        if strip.trial.1 == TRIAL || 8 * strip.cells.len() < sys::HUGE_PAGE {
            strip.cells.expect((TRIAL / 8..=TRIAL * 8).contains(&index.abs_diff(strip.trial.0)));
            strip.publish(number, window);
        }
    }
    // SAFETY: the cell is mapped, and moves only in a later call.
    Found::Here(unsafe { &*strip.cells.start().add(index).cast() })
}

/// Much of a window may stay untouched, so it takes no more than half of what there is.
fn is_affordable(bytes: usize) -> bool {
    let available = MAX_OUTSIDE_BYTES.min(space::mapped() + space::spare());
    space::mapped() + bytes <= available / 2
}

impl Strip {
    #[inline(never)]
    fn grow(&mut self, number: usize, window: &Window, cells: usize) -> Result<(), Refusal> {
        let lines = (cells as u64).div_ceil(window.breadth).min(window.max_lines);
        self.cells.lengthen((lines * window.breadth) as usize, false)?;
        shared::get().windows[number].start.set(self.cells.start());
        Ok(())
    }

    fn publish(&self, number: usize, window: &Window) {
        let (state, cells) = (&shared::get().windows[number], self.cells.len() as u64);
        state.lines.set(cells / window.breadth);
        state.cells.set(cells);
    }
}

/// The least and the greatest corner of what is mapped of each window, then of each pinned cell.
pub fn corners() -> impl Iterator<Item = (Vector, Vector)> {
    let mapped = image::windows().iter().enumerate().filter_map(|(number, window)| {
        let along = (STRIPS.borrow()[number].cells.len() as u64 / window.breadth).checked_sub(1)? as i64;
        let (first, across) = (Vector::new(window.x, window.y), window.breadth as i64 - 1);
        Some((first, first + if window.by_rows != 0 { Vector::new(across, along) } else { Vector::new(along, across) }))
    });
    mapped.chain(image::pinned().iter().map(|pinned| Vector::new(pinned.x, pinned.y)).map(|cell| (cell, cell)))
}
