//! Fills and voids the caches through which native code reaches the store's tiles. See [`Cache`].

use super::array::Array;
use crate::abi::{Access, Cache, CacheName};
use crate::common::patch::Patch;
use crate::common::store::{Need, Refusal, Store, Tile, Words};
use crate::common::vector::Vector;
use crate::global::Global;
use crate::{image, shared};
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

/// The caches that are not void, and the store's count of moves when they were filled.
static FILLED: Global<RefCell<Vec<CacheName>>> = Global(RefCell::new(Vec::new()));
static MOVES: Global<Cell<u64>> = Global(Cell::new(0));

/// The words of a cache that its access uses, in the order of [`Cache`].
fn words(name: CacheName) -> &'static [Cell<i64>] {
    // SAFETY: the compiler has laid out a cache for this access at this offset.
    unsafe { shared::part(name.offset(), Cache::bytes(name.access()) / 8) }
}

/// Must be called after the store may have changed, and before native code goes on.
#[inline(always)]
pub fn void_if_moved(store: &Store<Array>) {
    if store.moves != MOVES.get() {
        void_all(store.moves);
    }
}

#[cold]
fn void_all(moves: u64) {
    MOVES.set(moves);
    for name in FILLED.borrow_mut().drain(..) {
        words(name).iter().for_each(|word| word.set(0));
    }
}

/// Reads a cell outside the torus for native code, or first writes `value` there. Values are as the store has them.
#[inline(always)]
pub fn serve(
    store: &mut Store<Array>,
    at: Vector,
    value: Option<i64>,
    cache: CacheName,
    limit: usize,
) -> Result<i64, Refusal> {
    if cache == CacheName::NONE {
        let Some(value) = value else { return Ok(store.get(at)) };
        store.set(at, value, limit)?;
        void_if_moved(store);
        return Ok(value);
    }
    let need = match value {
        _ if cache.access() == Access::Cell => Need::Variable,
        None | Some(0) => Need::Speed,
        Some(_) => Need::Data,
    };
    let (value, tile) = store.serve(at, value, need, limit)?;
    let loan = tile.map(|tile| Loan::of(tile, at, cache.access()));
    void_if_moved(store);
    if let Some(loan) = loan {
        loan.fill(cache);
    }
    Ok(value)
}

/// The part of a tile that one cache is given.
struct Loan {
    cells: Patch,
    /// The address of `cells.min`.
    start: *mut i64,
    strides: Vector,
}

impl Loan {
    #[inline(always)]
    fn of(tile: &mut Tile<Array>, at: Vector, access: Access) -> Self {
        let (cell, program) = (Patch::cell(at), image::program());
        let within_reach = match access {
            Access::Cell => cell,
            Access::Row => cell.endless(Vector::RIGHT),
            Access::Column => cell.endless(Vector::DOWN),
            Access::Area => Patch::ALL,
        };
        // A tile may lie across the torus, whose cells it does not hold.
        let torus = Patch { min: Vector::ZERO, max: Vector::new(program.width as i64 - 1, program.height as i64 - 1) };
        let cells = tile.used.meet(within_reach).and_then(|cells| cells.avoiding(torus, cell)).unwrap_or(cell);
        let index = tile.index(cells.min);
        Self { cells, start: tile.words.words_mut().as_mut_ptr().wrapping_add(index), strides: tile.strides }
    }

    #[inline(always)]
    fn fill(&self, name: CacheName) {
        let (words, size) = (words(name), self.cells.size());
        if words[0].replace(self.start.expose_provenance() as i64) == 0 {
            FILLED.borrow_mut().push(name);
        }
        let axis =
            |along: Vector| [self.cells.min.dot(along).wrapping_neg(), size.dot(along), 8 * self.strides.dot(along)];
        let axes =
            [axis(if name.access() == Access::Column { Vector::DOWN } else { Vector::RIGHT }), axis(Vector::DOWN)];
        words[1..].iter().zip(axes.as_flattened()).for_each(|(word, &value)| word.set(value));
    }
}
