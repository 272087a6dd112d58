//! The general store: a hash table of small pages, whose shape follows what is written.
//!
//! Square pages would waste most of their cells on a row or a column, and any page wastes them on scattered
//! cells. So each time that the store has doubled, it samples its cells and takes the shape that would suit them best.

use super::space::{Array, Refusal};
use crate::shared::Zeroed;
use core::cell::Cell;

/// The width and the height of a page, as powers of two.
#[derive(Clone, Copy, PartialEq)]
struct Shape(u32, u32);

const SHAPES: [Shape; 4] = [Shape(3, 3), Shape(6, 0), Shape(0, 6), Shape(0, 0)];
const FIRST_SLOTS: usize = 256;
/// The size in bytes at which the shape is first reviewed.
const FIRST_REVIEW: usize = 1 << 17;
const SAMPLES: usize = 32;

/// A page's first cell, and one more than that cell's index in `Pages::cells`, or 0 in a free slot.
#[derive(Clone, Copy)]
struct Slot {
    x: i64,
    y: i64,
    end_of_first: usize,
}

// SAFETY: integers.
unsafe impl Zeroed for Slot {}

pub struct Pages {
    shape: Shape,
    /// A power of two in number, and at most half of them in use.
    slots: Array<Slot>,
    cells: Array<i64>,
    count: usize,
    next_review: usize,
}

impl Shape {
    fn cells(self) -> usize {
        1 << (self.0 + self.1)
    }

    /// The first cell of the page that holds a cell, and that cell's index in the page.
    #[inline(always)]
    fn split(self, x: i64, y: i64) -> (i64, i64, usize) {
        let (left, top) = (x >> self.0 << self.0, y >> self.1 << self.1);
        (left, top, ((y - top) << self.0 | (x - left)) as usize)
    }

    /// The inverse of `split`.
    fn join(self, left: i64, top: i64, index: usize) -> (i64, i64) {
        (left + (index & ((1 << self.0) - 1)) as i64, top + (index >> self.0) as i64)
    }

    /// A page with its share of the slots.
    fn bytes(self) -> usize {
        8 * self.cells() + 3 * size_of::<Slot>()
    }
}

impl Pages {
    pub const EMPTY: Self =
        Self { shape: SHAPES[0], slots: Array::EMPTY, cells: Array::EMPTY, count: 0, next_review: FIRST_REVIEW };

    #[inline(always)]
    pub fn find(&self, x: i64, y: i64) -> Option<&Cell<i64>> {
        let (left, top, index) = self.shape.split(x, y);
        let first = slot(self.slots.rows(), left, top)?.get().end_of_first.checked_sub(1)?;
        self.cells.rows().get(first + index)
    }

    #[inline(always)]
    pub fn set(&mut self, x: i64, y: i64, value: i64) {
        if let Some(cell) = self.find(x, y) {
            cell.set(value);
        } else if value != 0 {
            self.set_in_new_page(x, y, value);
        }
    }

    #[inline(never)]
    fn set_in_new_page(&mut self, x: i64, y: i64, value: i64) {
        self.insert(x, y, value).unwrap_or_else(|refusal| refusal.end_the_run());
        if self.count * self.shape.bytes() >= self.next_review {
            self.review_shape();
        }
    }

    #[inline(never)]
    fn insert(&mut self, x: i64, y: i64, value: i64) -> Result<(), Refusal> {
        if 2 * self.count >= self.slots.rows().len() {
            self.double_slots()?;
        }
        let ((left, top, index), used) = (self.shape.split(x, y), self.count * self.shape.cells());
        if used == self.cells.rows().len() {
            self.cells.grow((used + used / 8 + 1).next_multiple_of(1 << 12), true)?;
        }
        if let Some(slot) = slot(self.slots.rows(), left, top) {
            if slot.get().end_of_first == 0 {
                slot.set(Slot { x: left, y: top, end_of_first: used + 1 });
                self.count += 1;
            }
            self.cells.rows()[slot.get().end_of_first - 1 + index].set(value);
        }
        Ok(())
    }

    fn double_slots(&mut self) -> Result<(), Refusal> {
        let mut slots = Array::EMPTY;
        slots.grow(FIRST_SLOTS.max(2 * self.slots.rows().len()), true)?;
        for page in self.pages() {
            slot(slots.rows(), page.x, page.y).inspect(|free| free.set(page));
        }
        core::mem::replace(&mut self.slots, slots).free();
        Ok(())
    }

    fn pages(&self) -> impl Iterator<Item = Slot> {
        self.slots.rows().iter().map(Cell::get).filter(|slot| slot.end_of_first != 0)
    }

    /// The cells that are not 0 in what would be a page of this shape around a cell: how many, and the last.
    #[inline(never)]
    fn survey(&self, shape: Shape, x: i64, y: i64) -> (usize, (i64, i64)) {
        let (left, top, _) = shape.split(x, y);
        let (mut count, mut last) = (0, (x, y));
        for (x, y) in (0..shape.cells()).map(|index| shape.join(left, top, index)) {
            if self.find(x, y).is_some_and(|cell| cell.get() != 0) {
                (count, last) = (count + 1, (x, y));
            }
        }
        (count, last)
    }

    /// What the cells of a few pages would take in pages of this shape. Hashing makes the first few a fair sample.
    #[inline(never)]
    fn estimate_bytes(&self, shape: Shape) -> usize {
        let mut bytes = 0;
        for page in self.pages().take(SAMPLES) {
            let (cells, (x, y)) = self.survey(self.shape, page.x, page.y);
            bytes += cells * shape.bytes() / self.survey(shape, x, y).0.max(1);
        }
        bytes
    }

    #[cold]
    fn review_shape(&mut self) {
        // A change must save a third.
        let (mut best, mut least) = (self.shape, self.estimate_bytes(self.shape) * 2 / 3);
        for shape in SHAPES {
            let bytes = self.estimate_bytes(shape);
            if bytes < least {
                (best, least) = (shape, bytes);
            }
        }
        if best != self.shape {
            let mut reshaped = Self { shape: best, next_review: self.next_review, ..Self::EMPTY };
            if self.copy_to(&mut reshaped).is_ok() {
                core::mem::swap(self, &mut reshaped);
            }
            reshaped.slots.free();
            reshaped.cells.free();
        }
        self.next_review *= 2;
    }

    fn copy_to(&self, other: &mut Self) -> Result<(), Refusal> {
        for page in self.pages() {
            for (index, cell) in self.cells.rows()[page.end_of_first - 1..][..self.shape.cells()].iter().enumerate() {
                if cell.get() != 0 {
                    let (x, y) = self.shape.join(page.x, page.y, index);
                    other.insert(x, y, cell.get())?;
                }
            }
        }
        Ok(())
    }
}

/// The slot of the page that starts at a cell, or else the free one where it belongs. `None` without slots.
#[inline(always)]
fn slot(slots: &[Cell<Slot>], left: i64, top: i64) -> Option<&Cell<Slot>> {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let mut at = fold(fold(left as u64, 0x9e37_79b9_7f4a_7c15) ^ top as u64, 0xbf58_476d_1ce4_e5b9) as usize;
    loop {
        let slot = slots.get(at & slots.len().wrapping_sub(1))?;
        let Slot { x, y, end_of_first } = slot.get();
        if (x, y) == (left, top) || end_of_first == 0 {
            return Some(slot);
        }
        at = at.wrapping_add(1);
    }
}
