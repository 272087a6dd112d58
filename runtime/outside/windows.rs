//! The cells outside the torus that native code indexes directly: those in windows, and those that are pinned.
//!
//! A window's first cells are mapped at the start, and more as they are used. If it cannot grow, it is *closed*, and
//! the pages hold the rest of its cells for good.
//!
//! Native code sees only the *published* part of a window. A large new part is published only after a *trial*, in which
//! each access there calls the runtime. If those accesses sweep through the part, it gets huge pages. If they are far
//! apart, it gets small ones.

use super::space::{self, Array};
use crate::abi::{MAX_WINDOWS, Window};
use crate::common::pages::{Refusal, Words};
use crate::common::vector::Vector;
use crate::global::Global;
use crate::limits::MAX_OUTSIDE_BYTES;
use crate::shared;
use crate::{image, sys};
use core::cell::{Cell, RefCell};
use core::ops::Range;

const LEAST_GROWTH: usize = 1 << 12;

/// How many accesses a trial takes.
const TRIAL: usize = 512;

struct Strip {
    cells: Array,
    is_closed: bool,
    /// The index at which the trial began, and how many accesses it has seen.
    trial: (usize, usize),
    /// The range of indices that the runtime has written in the unpublished part.
    written: Range<usize>,
}

static STRIPS: Global<RefCell<[Strip; MAX_WINDOWS]>> = Global(RefCell::new(
    [const { Strip { cells: Array::EMPTY, is_closed: false, trial: (0, 0), written: 0..0 } }; MAX_WINDOWS],
));

/// Where a cell is kept.
pub enum Found {
    Here(&'static Cell<i64>),
    /// The cell is in a part of a window that nothing has written.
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

/// A cell's index in a window, and its distance from the start of its line.
#[inline(always)]
fn index_in(window: &Window, x: i64, y: i64) -> Option<(usize, u64)> {
    let (dx, dy) = (x.wrapping_sub(window.x) as u64, y.wrapping_sub(window.y) as u64);
    let (across, along) = if window.by_rows != 0 { (dx, dy) } else { (dy, dx) };
    (across < window.breadth && along < window.max_lines).then(|| ((along * window.breadth + across) as usize, across))
}

fn address_in(window: &Window, index: usize) -> Vector {
    let (across, along) = ((index as u64 % window.breadth) as i64, (index as u64 / window.breadth) as i64);
    Vector::new(window.x, window.y)
        + if window.by_rows != 0 { Vector::new(across, along) } else { Vector::new(along, across) }
}

/// How many of a window's cells native code may access.
fn published(number: usize) -> usize {
    shared::get().windows[number].cells.get() as usize
}

/// Locates a cell outside the torus. The reference is valid only until the next call, which may move a window.
#[inline(always)]
pub fn find(x: i64, y: i64, will_write: bool) -> Found {
    for (number, window) in image::windows().iter().enumerate() {
        if let Some((index, _)) = index_in(window, x, y) {
            return find_in(number, window, index, will_write);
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
        // A far read maps nothing. A near one grows the window, since more are likely, and each would be a call.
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
    if index >= published(number) {
        if will_write && cfg!(not(befunge93)) {
            let Range { start, end } = if strip.written.is_empty() { index..index } else { strip.written.clone() };
            strip.written = start.min(index)..end.max(index + 1);
        }
        strip.trial.1 += 1;
        if strip.trial.1 == TRIAL || 8 * strip.cells.len() < sys::HUGE_PAGE {
            strip.cells.expect((TRIAL / 8..=TRIAL * 8).contains(&index.abs_diff(strip.trial.0)));
            strip.publish(number, window);
        }
    }
    // SAFETY: the cell is mapped, and moves only in a later call.
    Found::Here(unsafe { &*strip.cells.start().add(index).cast() })
}

/// Whether the windows may grow by `bytes`. Much of a window may stay untouched, so they get only half of the available
/// memory, or a quarter in Befunge-98, where the stacks share the limit.
fn is_affordable(bytes: usize) -> bool {
    let available = MAX_OUTSIDE_BYTES.min(space::mapped() + space::spare());
    space::mapped() + bytes <= available / if cfg!(befunge93) { 2 } else { 4 }
}

impl Strip {
    #[inline(never)]
    fn grow(&mut self, number: usize, window: &Window, cells: usize) -> Result<(), Refusal> {
        let lines = (cells as u64).div_ceil(window.breadth).min(window.max_lines);
        self.cells.lengthen((lines * window.breadth) as usize, false)?;
        shared::get().windows[number].start.set(self.cells.start());
        Ok(())
    }

    fn publish(&mut self, number: usize, window: &Window) {
        let (state, cells) = (&shared::get().windows[number], self.cells.len() as u64);
        state.lines.set(cells / window.breadth);
        state.cells.set(cells);
        self.written = 0..0;
    }
}

/// The cells from (x, y) rightwards that are contiguous in a window, or the pinned cell there. If (x, y) is in the
/// pages, the error says how many cells from there on are too.
///
/// The slice is empty for an unwritten cell in an unpublished part, which only [`find`] may hand out. It is valid until
/// `find` or `close` is next called.
#[inline(always)]
pub fn row_from(x: i64, y: i64) -> Result<&'static [Cell<i64>], u64> {
    for (window, state) in image::windows().iter().zip(&shared::get().windows) {
        if let Some((index, across)) = index_in(window, x, y)
            && let published = state.cells.get() as usize
            && index < published
        {
            let len = match (window.by_rows != 0, window.breadth) {
                (true, breadth) => (breadth - across) as usize,
                (false, 1) => published - index,
                (false, _) => 1,
            };
            // SAFETY: so many cells are mapped there, and they move only in `find` or `close`.
            return Ok(unsafe { core::slice::from_raw_parts(state.start.get().add(index).cast(), len) });
        }
    }
    unpublished_row_from(x, y)
}

/// The rest of [`row_from`], for a cell that is in no part of a window that native code has been told of.
#[inline(never)]
fn unpublished_row_from(x: i64, y: i64) -> Result<&'static [Cell<i64>], u64> {
    let mut lacking = u64::MAX;
    for (window, strip) in image::windows().iter().zip(STRIPS.borrow().iter()) {
        match index_in(window, x, y) {
            Some((index, _)) if strip.written.contains(&index) => {
                // SAFETY: a cell that was written is mapped, and moves only in `find` or `close`.
                return Ok(unsafe { core::slice::from_raw_parts(strip.cells.start().add(index).cast(), 1) });
            }
            Some((index, _)) if index < strip.cells.len() || !strip.is_closed => return Ok(&[]),
            None if window.x > x && index_in(window, window.x, y).is_some() => {
                lacking = lacking.min(window.x.abs_diff(x));
            }
            _ => {}
        }
    }
    let slot = image::pinned().partition_point(|pinned| (pinned.y, pinned.x) < (y, x));
    match image::pinned().get(slot).filter(|pinned| pinned.y == y) {
        Some(pinned) if pinned.x == x => Ok(&crate::field::pinned_cells()[slot..=slot]),
        next => Err(next.map_or(lacking, |pinned| lacking.min(pinned.x.abs_diff(x)))),
    }
}

/// The two ranges of a window's indices that may hold data: the published part, and what was written beyond it.
fn used(number: usize) -> [Range<usize>; 2] {
    [0..published(number), STRIPS.borrow()[number].written.clone()]
}

/// The least and the greatest corner of each used part of a window, then of each pinned cell.
pub fn corners() -> impl Iterator<Item = (Vector, Vector)> {
    let of_windows = image::windows().iter().enumerate().flat_map(|(number, window)| {
        let breadth = window.breadth as usize;
        let whole_lines =
            move |run: Range<usize>| (run.start / breadth * breadth, run.end.next_multiple_of(breadth) - 1);
        let runs = used(number).into_iter().filter(|run| !run.is_empty()).map(whole_lines);
        runs.map(|(first, last)| (address_in(window, first), address_in(window, last)))
    });
    of_windows.chain(image::pinned().iter().map(|pinned| Vector::new(pinned.x, pinned.y)).map(|cell| (cell, cell)))
}

/// Closes every window, and hands its cells that are not 0 to `keep`. The first lines stay in the window, since native
/// code uses constant addresses in them.
#[cold]
pub fn close<E: From<Refusal>>(mut keep: impl FnMut(Vector, i64) -> Result<(), E>) -> Result<(), E> {
    for (number, window) in image::windows().iter().enumerate() {
        let (runs, strip) = (used(number), &mut STRIPS.borrow_mut()[number]);
        let old = core::mem::take(&mut strip.cells);
        if window.first_cells > 0 {
            strip.grow(number, window, window.first_cells as usize)?;
        }
        let staying = strip.cells.len();
        strip.cells.words_mut().copy_from_slice(&old.words()[..staying]);
        strip.is_closed = true;
        strip.publish(number, window);
        for index in runs.into_iter().flatten().filter(|&index| index >= staying && old.words()[index] != 0) {
            keep(address_in(window, index), old.words()[index])?;
        }
    }
    Ok(())
}
