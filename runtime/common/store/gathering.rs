//! Gathers loose cells and tiles into one tile, once the misses among them have cost more than that will.
//!
//! Growth sees only a cell's neighbours. An array that is filled at random, such as a hash table, has none at first, so
//! it is found here.

use super::growth::SPARSENESS;
use super::{Store, Words};
use crate::common::patch::Patch;
use crate::common::vector::Vector;
use alloc::vec::Vec;

/// The count of misses at the first gathering, and the fewest between two.
pub const FIRST: i64 = 128;
/// About how many loose cells stand for them all. A cluster needs `LEAST_SAMPLES` of those to be believed.
const SAMPLES: usize = 256;
const LEAST_SAMPLES: usize = 8;
/// A miss takes about as long as copying this many cells, or clearing this many.
const CELLS_FOR_A_MISS: i64 = 16;
const BLANKS_FOR_A_MISS: i64 = 128;
/// Many misses make a tile worth more blanks than usual, up to this many for each cell that is not 0.
const MAX_SPARSENESS: i64 = 256;

/// In a small store, cells that have each been missed `BUSY` times are worth a tile of up to `MAX_BUSY_AREA`, however few
/// they are.
const BUSY: i64 = 4;
const MAX_BUSY_AREA: i64 = 1 << 20;

/// The fewest cells that are taken for a table, and the most rows or columns that it may have.
const KEYS_OF_A_TABLE: usize = 24;
const MAX_TABLE_BREADTH: i64 = 4;

/// A tile, or a loose cell with those that it stands for.
#[derive(Clone, Copy)]
struct Piece {
    patch: Patch,
    filled: i64,
    misses: i64,
    samples: usize,
}

impl Piece {
    fn join(self, other: Self) -> Self {
        Self {
            patch: self.patch.hull(other.patch),
            filled: self.filled + other.filled,
            misses: self.misses + other.misses,
            samples: self.samples + other.samples,
        }
    }
}

impl<W: Words> Store<W> {
    #[cold]
    pub(super) fn gather(&mut self, limit: usize) {
        // The pause grows with the run and with the store, so gathering takes a bounded share of the misses' time.
        self.next_gathering = self.misses + FIRST + self.misses / 4 + 4 * self.tiles.len() as i64;
        let step = self.loose.count / SAMPLES + 1;
        let misses = self.loose_misses * step as i64 / self.loose.count.max(1) as i64;
        let samples = if step == 1 && self.slack() > 0 { LEAST_SAMPLES } else { 1 };
        let piece = |at: Vector| Piece { patch: Patch::cell(at), filled: step as i64, misses, samples };
        let mut pieces: Vec<Piece> = self.loose.cells(step).map(piece).collect();
        // A tile that is seldom missed has nothing to gain, and reading its sample would cost more than those misses.
        for tile in self.tiles.iter().filter(|tile| !tile.is_planned && tile.misses >= tile.used.area().min(FIRST / 4))
        {
            pieces.push(Piece { patch: tile.used, filled: tile.filled(), misses: tile.misses, samples: LEAST_SAMPLES });
        }
        let before = self.loose.count as i64;
        self.gather_among(&mut pieces, limit);
        // The cells that have moved to tiles take their share of the misses with them.
        self.loose_misses =
            (i128::from(self.loose_misses) * self.loose.count as i128 / i128::from(before.max(1))) as i64;
    }

    /// Makes one tile of the pieces if that pays, and otherwise tries each half of them.
    fn gather_among(&mut self, pieces: &mut [Piece], limit: usize) {
        let Some(all) = pieces.iter().copied().reduce(Piece::join).filter(|all| all.samples >= LEAST_SAMPLES) else {
            return;
        };
        if self.tile(all.patch.min).is_some_and(|tile| tile.room.holds(all.patch)) {
            return;
        }
        if pieces.len() >= KEYS_OF_A_TABLE && self.lay_a_table(all.patch, limit).is_some() {
            return;
        }
        let worth = (SPARSENESS * all.filled + all.misses).min(MAX_SPARSENESS * all.filled);
        let is_busy = all.misses >= BUSY * all.filled && self.bytes() < 8 * MAX_BUSY_AREA as usize;
        let worth_by_time = if is_busy { MAX_BUSY_AREA.min(BLANKS_FOR_A_MISS * all.misses) } else { 0 };
        let pays = all.patch.area() <= worth.min(CELLS_FOR_A_MISS * all.misses).max(worth_by_time) + self.slack();
        if pays && self.lay(all.patch, all.patch, heading_for(all.patch), limit, W::grow).is_some() || pieces.len() == 1
        {
            return;
        }
        let (first, second) = halve(pieces);
        self.gather_among(first, limit);
        self.gather_among(second, limit);
    }

    /// Cells that are strewn along a few rows or columns of a small store are likely to be the first of a table that is
    /// indexed by keys. Its tile comes at once, since small ones would only be copied into it later.
    fn lay_a_table(&mut self, cells: Patch, limit: usize) -> Option<usize> {
        let size = cells.size();
        if size.x.min(size.y) > MAX_TABLE_BREADTH || cells.area() > MAX_BUSY_AREA || self.slack() == 0 {
            return None;
        }
        // A walk's newest cell lies at one of its ends, and the next will lie beyond it.
        let inside = cells.widened(if size.x > size.y { Vector::RIGHT } else { Vector::DOWN } * -1);
        self.loose.cells(1).next_back().filter(|&newest| inside.contains(newest))?;
        // The first keys are unlikely to include the least and the greatest.
        let room = cells.widened(Vector::new(size.x / 16, size.y / 16));
        self.lay(cells, room, heading_for(cells), limit, W::reserve)
    }
}

fn heading_for(cells: Patch) -> Vector {
    if cells.size().y == 1 { Vector::RIGHT } else { Vector::DOWN }
}

/// Parts two or more pieces at the middle of their corners, on the axis that leaves the smaller halves. No two pieces
/// share a corner, so on one axis or the other neither half is empty.
fn halve(pieces: &mut [Piece]) -> (&mut [Piece], &mut [Piece]) {
    let corners = pieces.iter().map(|piece| Patch::cell(piece.patch.min)).reduce(Patch::hull).unwrap_or(Patch::ALL);
    let middle = corners.min.each(corners.max, |min, max| min.wrapping_add_unsigned(min.abs_diff(max) / 2));
    let is_beyond = |piece: &Piece, axis: Vector| piece.patch.min.dot(axis) > middle.dot(axis);
    let area_of_halves = |axis: Vector| {
        let mut halves: [Option<Patch>; 2] = [None; 2];
        for piece in pieces.iter() {
            let half = &mut halves[usize::from(is_beyond(piece, axis))];
            *half = Some(half.map_or(piece.patch, |half| half.hull(piece.patch)));
        }
        halves[0].zip(halves[1]).map_or(u64::MAX, |(first, second)| first.area() as u64 + second.area() as u64)
    };
    let axis = if area_of_halves(Vector::RIGHT) < area_of_halves(Vector::DOWN) { Vector::RIGHT } else { Vector::DOWN };
    let mut count = 0;
    for index in 0..pieces.len() {
        if !is_beyond(&pieces[index], axis) {
            pieces.swap(count, index);
            count += 1;
        }
    }
    pieces.split_at_mut(count)
}
