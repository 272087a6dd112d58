//! The store for cells that no array holds: a hash table of small pages, whose shape follows what is written.
//!
//! Square pages would waste most of their cells on a row or a column, and any page wastes them on scattered
//! cells. So each time that the store has doubled, it samples its cells and takes the shape that would suit them best.

use super::vector::Vector;
use core::cell::Cell;
use core::ops::Range;

/// An array that grows with zeros, and is freed when it is dropped.
pub trait Words: Default {
    fn words(&self) -> &[i64];
    fn words_mut(&mut self) -> &mut [i64];
    fn grow(&mut self, len: usize) -> Result<(), Refusal>;
}

#[derive(Clone, Copy)]
pub enum Refusal {
    PastTheLimit,
    ByTheSystem,
}

/// The width and the height of a page, as powers of two.
#[derive(Clone, Copy, PartialEq)]
struct Shape(u32, u32);

const ROW: Shape = Shape(6, 0);
const SHAPES: [Shape; 4] = [Shape(3, 3), ROW, Shape(0, 6), Shape(0, 0)];
const FIRST_SLOTS: usize = 256;
/// The size in bytes at which the shape is first reviewed.
const FIRST_REVIEW: usize = 1 << 17;
const SAMPLES: usize = 32;

/// A page's x and y, and one more than the index of its first cell in `Pages::cells`, or 0 in a free slot.
type Slot = [i64; 3];

/// A sparse array of cells, each of which starts as 0.
#[derive(Clone, PartialEq)]
pub struct Pages<W> {
    shape: Shape,
    /// The open-addressed table of `Slot`s. Their number is a power of two, and at most half are in use.
    slots: W,
    cells: W,
    count: usize,
    next_review: usize,
    /// The slot that was last looked up. Strings and code ask for the same page many times in a row.
    recent: Cell<Slot>,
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

    /// The bytes that one page takes, with its share of the slots.
    fn bytes(self) -> usize {
        8 * self.cells() + 3 * size_of::<Slot>()
    }
}

impl<W: Words> Pages<W> {
    pub const fn new(slots: W, cells: W) -> Self {
        Self { shape: SHAPES[0], slots, cells, count: 0, next_review: FIRST_REVIEW, recent: Cell::new([0; 3]) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> usize {
        8 * (self.slots.words().len() + self.cells.words().len())
    }

    /// The least and the greatest corner of each page.
    pub fn corners(&self) -> impl Iterator<Item = (Vector, Vector)> {
        let far = Vector::new((1 << self.shape.0) - 1, (1 << self.shape.1) - 1);
        self.pages().map(move |[x, y, _]| (Vector::new(x, y), Vector::new(x, y) + far))
    }

    #[inline(always)]
    fn find(&self, x: i64, y: i64) -> Option<usize> {
        let (left, top, index) = self.shape.split(x, y);
        let [recent_left, recent_top, mut end_of_first] = self.recent.get();
        if (recent_left, recent_top) != (left, top) || end_of_first == 0 {
            end_of_first = self.slots()[slot(self.slots(), left, top)?][2];
            self.recent.set([left, top, end_of_first]);
        }
        Some((end_of_first as usize).checked_sub(1)? + index)
    }

    #[inline(always)]
    pub fn get(&self, x: i64, y: i64) -> i64 {
        self.find(x, y).and_then(|index| self.cells.words().get(index)).copied().unwrap_or(0)
    }

    /// A cell and those to its right in its page. The slice is empty if the cell has no page.
    #[inline(always)]
    pub fn row(&self, x: i64, y: i64) -> &[i64] {
        self.row_indices(x, y).and_then(|indices| self.cells.words().get(indices)).unwrap_or_default()
    }

    #[inline(always)]
    pub fn row_mut(&mut self, x: i64, y: i64) -> &mut [i64] {
        self.row_indices(x, y).and_then(|indices| self.cells.words_mut().get_mut(indices)).unwrap_or_default()
    }

    #[inline(always)]
    fn row_indices(&self, x: i64, y: i64) -> Option<Range<usize>> {
        let first = self.find(x, y)?;
        Some(first..(first | ((1 << self.shape.0) - 1)) + 1)
    }

    /// `limit` is the most bytes that the pages may come to take.
    #[inline(always)]
    pub fn set(&mut self, x: i64, y: i64, value: i64, limit: usize) -> Result<(), Refusal> {
        match self.find(x, y) {
            Some(index) => self.cells.words_mut()[index] = value,
            None if value != 0 => return self.set_in_new_page(x, y, value, limit),
            None => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn set_in_new_page(&mut self, x: i64, y: i64, value: i64, limit: usize) -> Result<(), Refusal> {
        self.insert(x, y, value, limit)?;
        if self.count * self.shape.bytes() >= self.next_review {
            self.review_shape(limit);
        }
        Ok(())
    }

    #[inline(never)]
    fn insert(&mut self, x: i64, y: i64, value: i64, limit: usize) -> Result<(), Refusal> {
        if 2 * self.count >= self.slots().len() {
            self.double_slots(limit)?;
        }
        let ((left, top, index), used) = (self.shape.split(x, y), self.count * self.shape.cells());
        if used == self.cells.words().len() {
            let len = (used + used / 8 + 1).next_multiple_of(1 << 12);
            self.afford(len - used, limit)?;
            self.cells.grow(len)?;
        }
        if let Some(at) = slot(self.slots(), left, top) {
            let slot: &mut Slot = &mut self.slots.words_mut().as_chunks_mut().0[at];
            if let [.., 0] = slot {
                *slot = [left, top, used as i64 + 1];
                self.count += 1;
            }
            self.cells.words_mut()[slot[2] as usize - 1 + index] = value;
        }
        Ok(())
    }

    fn afford(&self, words: usize, limit: usize) -> Result<(), Refusal> {
        if self.bytes() + 8 * words <= limit { Ok(()) } else { Err(Refusal::PastTheLimit) }
    }

    fn double_slots(&mut self, limit: usize) -> Result<(), Refusal> {
        let (mut doubled, len) = (W::default(), 3 * FIRST_SLOTS.max(2 * self.slots().len()));
        self.afford(len, limit)?;
        doubled.grow(len)?;
        let slots = doubled.words_mut().as_chunks_mut().0;
        for page in self.pages() {
            slot(slots, page[0], page[1]).inspect(|&free| slots[free] = page);
        }
        self.slots = doubled;
        Ok(())
    }

    #[inline(always)]
    fn slots(&self) -> &[Slot] {
        self.slots.words().as_chunks().0
    }

    fn pages(&self) -> impl Iterator<Item = Slot> {
        self.slots().iter().copied().filter(|slot| slot[2] != 0)
    }

    /// Looks at the page of this shape that would hold (x, y). Returns how many of its cells are not 0, and the last.
    #[inline(never)]
    fn survey(&self, shape: Shape, x: i64, y: i64) -> (usize, (i64, i64)) {
        let (left, top, _) = shape.split(x, y);
        let (mut count, mut last) = (0, (x, y));
        for (x, y) in (0..shape.cells()).map(|index| shape.join(left, top, index)) {
            if self.get(x, y) != 0 {
                (count, last) = (count + 1, (x, y));
            }
        }
        (count, last)
    }

    /// Estimates the bytes that a sample of the cells would take in pages of this shape. The sample is the first few
    /// pages of the table, which hashing makes a fair one.
    #[inline(never)]
    fn estimate_bytes(&self, shape: Shape) -> usize {
        let mut bytes = 0;
        for page in self.pages().take(SAMPLES) {
            let (cells, (x, y)) = self.survey(self.shape, page[0], page[1]);
            bytes += cells * shape.bytes() / self.survey(shape, x, y).0.max(1);
        }
        bytes
    }

    #[cold]
    fn review_shape(&mut self, limit: usize) {
        // Another shape must save a third of the bytes to be worth the copy.
        let (mut best, mut least) = (self.shape, self.estimate_bytes(self.shape) * 2 / 3);
        for shape in SHAPES {
            let bytes = self.estimate_bytes(shape);
            if bytes < least {
                (best, least) = (shape, bytes);
            }
        }
        self.reshape(best, limit);
        self.next_review *= 2;
    }

    /// Whether `prefer_rows` is worth calling. After the first review, the sampled cells decide the shape instead.
    #[inline(always)]
    pub fn could_prefer_rows(&self) -> bool {
        self.shape != ROW && self.next_review == FIRST_REVIEW
    }

    /// Makes each page a row, for a program that copies long strings: one lookup then serves many of their cells.
    #[cold]
    pub fn prefer_rows(&mut self, limit: usize) {
        self.reshape(ROW, limit);
    }

    /// Copies the cells to pages of another shape. Keeps the old shape if there is no room for both copies.
    fn reshape(&mut self, shape: Shape, limit: usize) {
        let mut reshaped = Self { shape, next_review: self.next_review, ..Self::new(W::default(), W::default()) };
        if shape != self.shape && self.copy_to(&mut reshaped, limit.saturating_sub(self.bytes())).is_ok() {
            *self = reshaped;
        }
    }

    fn copy_to(&self, other: &mut Self, limit: usize) -> Result<(), Refusal> {
        for [left, top, end_of_first] in self.pages() {
            let cells = &self.cells.words()[end_of_first as usize - 1..][..self.shape.cells()];
            for (index, &value) in cells.iter().enumerate().filter(|&(_, &value)| value != 0) {
                let (x, y) = self.shape.join(left, top, index);
                other.insert(x, y, value, limit)?;
            }
        }
        Ok(())
    }
}

/// The slot of the page that starts at a cell, or else the free one where it belongs. `None` without slots.
#[inline(always)]
fn slot(slots: &[Slot], left: i64, top: i64) -> Option<usize> {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let mut at = fold(fold(left as u64, 0x9e37_79b9_7f4a_7c15) ^ top as u64, 0xbf58_476d_1ce4_e5b9) as usize;
    loop {
        at &= slots.len().wrapping_sub(1);
        let &[x, y, end_of_first] = slots.get(at)?;
        if (x, y) == (left, top) || end_of_first == 0 {
            return Some(at);
        }
        at += 1;
    }
}
