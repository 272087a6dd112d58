//! Finds the first cell of a lane that stops the pointer, without looking at the blanks before it.
//!
//! Each cell has a bit for each direction, numbered so that a straight walk has consecutive bits. A write to a lane
//! sets the cell's bits. A seek visits only the bits that are set, and clears those whose cell is blank again.

use crate::field::{self, Field};
use crate::global::Global;
use crate::{abi, image, shared};
use core::cell::Cell;

#[derive(Clone, Copy)]
struct Bits {
    words: &'static [Cell<u64>],
    /// A bit for each word that is not zero.
    summary: &'static [Cell<u64>],
}

static BITS: Global<Cell<Bits>> = Global(Cell::new(Bits { words: &[], summary: &[] }));

impl Bits {
    fn new(len: usize) -> Self {
        let array = |bits: usize| Cell::from_mut(shared::array::<u64>(bits / 64 + 2)).as_slice_of_cells();
        Self { words: array(len), summary: array(len / 64 + 2) }
    }

    #[inline(always)]
    fn set(self, bit: usize) {
        self.words[bit / 64].update(|word| word | 1 << (bit % 64));
        self.summary[bit / 4096].update(|word| word | 1 << (bit / 64 % 64));
    }

    #[inline(always)]
    fn clear(self, bit: usize) {
        self.words[bit / 64].update(|word| word & !(1 << (bit % 64)));
        if self.words[bit / 64].get() == 0 {
            self.summary[bit / 4096].update(|word| word & !(1 << (bit / 64 % 64)));
        }
    }

    /// The first bit that is set from `from` on, if it lies before `end`.
    #[inline(always)]
    fn next(self, from: usize, end: usize) -> Option<usize> {
        let in_this_word = || first_set(self.words, from, from / 64 + 1);
        let in_a_later_one = || {
            let word = first_set(self.summary, from / 64 + 1, end / 4096 + 1)?;
            first_set(self.words, 64 * word, word + 1)
        };
        in_this_word().or_else(in_a_later_one).filter(|&bit| bit < end)
    }
}

/// The first set bit from bit `from` on, in the words before word `end`.
#[inline(always)]
fn first_set(words: &[Cell<u64>], from: usize, end: usize) -> Option<usize> {
    let (mut index, mut mask) = (from / 64, u64::MAX << (from % 64));
    while index < end {
        let word = words[index].get() & mask;
        if word != 0 {
            return Some(64 * index + word.trailing_zeros() as usize);
        }
        (index, mask) = (index + 1, u64::MAX);
    }
    None
}

/// Marks the lanes of the version in use.
pub fn arm(field: Field) {
    for lane in image::lanes() {
        if BITS.get().words.is_empty() {
            BITS.set(Bits::new(4 * field.cells.len()));
        }
        for cell in (0..lane.len).map(|index| lane.first + index * lane.stride) {
            field.mark(cell, abi::SOUGHT);
            if field.get(cell) != b' '.into() {
                note(cell, field);
            }
        }
    }
}

/// Records a write to a cell in all four directions, since the fallback does not know which way its lanes run.
#[inline(never)]
pub fn note(cell: u32, Field { width, height, .. }: Field) {
    for direction in 0..4 {
        befc_note(
            abi::lane_bit([cell % width, cell / width].map(i64::from), direction, [width, height].map(i64::from))
                as usize,
        );
    }
}

#[unsafe(no_mangle)]
extern "C" fn befc_note(bit: usize) {
    BITS.get().set(bit);
}

#[unsafe(no_mangle)]
extern "C" fn befc_seek(first_bit: usize, len: usize, first_cell: isize, stride: isize, arrow: i64) -> usize {
    let (cells, bits) = (Field::new().cells, BITS.get());
    let mut from = first_bit;
    while let Some(bit) = bits.next(from, first_bit + len) {
        let distance = bit - first_bit;
        let value = cells[(first_cell + distance as isize * stride) as usize].get();
        let is_passed = value == b' '.into() || cfg!(befunge93) && (value == arrow || field::may_pass(value));
        if !is_passed {
            return distance;
        }
        bits.clear(bit);
        from = bit + 1;
    }
    len
}
