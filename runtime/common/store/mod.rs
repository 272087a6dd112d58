//! The store for the cells outside the torus, in both languages. Every cell starts as 0.
//!
//! Cells that lie close together are kept in *tiles*, which are rectangles that grow as the program writes near them.
//! The others are *loose*, in a hash table. Native code reaches a tile through a cache, and tells the store of each
//! *miss*. `growth` decides from the writes, and `gathering` from the misses, where the tiles lie. Whatever they decide,
//! each cell has one place: the tile that has room for it, or else the table.
#![allow(dead_code, reason = "each host uses a part")]

mod gathering;
mod growth;
mod index;
mod loose;
mod search;
#[cfg(test)]
mod tests;
mod tile;

pub use tile::Tile;

use super::patch::Patch;
use super::vector::Vector;
use alloc::vec::Vec;
use index::Index;
use loose::Loose;

/// What a tile takes beside its cells: its record, its share of the index, and the slack in their lists.
const TILE_BYTES: usize = 400;

/// An array that grows with zeros, and is freed when it is dropped.
pub trait Words {
    const EMPTY: Self;
    fn words(&self) -> &[i64];
    fn words_mut(&mut self) -> &mut [i64];
    /// `len` is no less than the present length. After a refusal the array is as it was.
    fn grow(&mut self, len: usize) -> Result<(), Refusal>;
    /// Like `grow`, for an empty array of which little may ever be used.
    fn reserve(&mut self, len: usize) -> Result<(), Refusal> {
        self.grow(len)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    PastTheLimit,
    ByTheSystem,
}

/// Why native code asks for a cell's tile.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// A value other than 0 is to be written.
    Data,
    /// The cell is to be read or erased, so a tile only saves time, and must leave most of the memory to others.
    Speed,
    /// As `Speed`, but the address is a constant. Such cells are few, so each gets a tile, however far off it lies.
    Variable,
}

/// Each method that may take memory is given a `limit`: the most bytes that the store may come to take.
#[derive(Clone, PartialEq)]
pub struct Store<W> {
    tiles: Vec<Tile<W>>,
    index: Index,
    loose: Loose<W>,
    bytes_of_tiles: usize,
    /// How often a tile has moved or shrunk. A change voids every cache.
    pub moves: u64,
    /// All misses, those since the last gathering that found no tile, and the count at which the next one is due.
    misses: i64,
    loose_misses: i64,
    next_gathering: i64,
}

impl<W: Words> Store<W> {
    pub const fn new() -> Self {
        Self {
            tiles: Vec::new(),
            index: Index::EMPTY,
            loose: Loose::new(),
            bytes_of_tiles: 0,
            moves: 0,
            misses: 0,
            loose_misses: 0,
            next_gathering: gathering::FIRST,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes_of_tiles + self.loose.bytes()
    }

    /// The tile that has room for a cell.
    #[inline(always)]
    pub fn tile(&self, at: Vector) -> Option<&Tile<W>> {
        Some(&self.tiles[self.index.find(at)?])
    }

    /// The tile whose `used` has a cell. Among a few tiles, the index would only add a step.
    #[inline(always)]
    pub fn user_of(&self, at: Vector) -> Option<&Tile<W>> {
        if self.tiles.len() <= 4 {
            return self.tiles.iter().find(|tile| tile.used.contains(at));
        }
        self.tile(at).filter(|tile| tile.used.contains(at))
    }

    #[inline(always)]
    pub fn user_of_mut(&mut self, at: Vector) -> Option<&mut Tile<W>> {
        if self.tiles.len() <= 4 {
            return self.tiles.iter_mut().find(|tile| tile.used.contains(at));
        }
        Some(&mut self.tiles[self.index.find(at)?]).filter(|tile| tile.used.contains(at))
    }

    #[inline(always)]
    pub fn get(&self, at: Vector) -> i64 {
        self.tile(at).map_or_else(|| self.loose.get(at), |tile| tile.get(at))
    }

    #[inline(always)]
    pub fn set(&mut self, at: Vector, value: i64, limit: usize) -> Result<(), Refusal> {
        match self.index.find(at).or_else(|| (value != 0).then(|| self.make_a_tile(at, Need::Data, limit))?) {
            Some(number) => self.tiles[number].set(at, value),
            None => self.loose.set(at, value, limit.saturating_sub(self.bytes()))?,
        }
        Ok(())
    }

    /// Serves a miss of native code: writes `value`, if there is one, and returns what the cell then holds. If the cell
    /// has a tile, or is worth one, that is returned too, and its `used` has the cell.
    #[inline(always)]
    pub fn serve(
        &mut self,
        at: Vector,
        value: Option<i64>,
        need: Need,
        limit: usize,
    ) -> Result<(i64, Option<&mut Tile<W>>), Refusal> {
        self.count_a_miss(limit);
        let number = self.index.find(at);
        if number.is_none() && value.is_none() && need == Need::Speed {
            // A loose cell that is only read again is left to the gathering.
            let loose = self.loose.get(at);
            if loose != 0 {
                self.loose_misses += 1;
                return Ok((loose, None));
            }
        }
        let Some(number) = number.or_else(|| self.make_a_tile(at, need, limit)) else {
            let Some(value) = value else { return Ok((self.loose.get(at), None)) };
            return self.loose.set(at, value, limit.saturating_sub(self.bytes())).map(|()| (value, None));
        };
        let tile = &mut self.tiles[number];
        tile.misses += 1;
        tile.include(at);
        if let Some(value) = value {
            tile.set(at, value);
        }
        Ok((tile.get(at), Some(tile)))
    }

    #[inline(always)]
    fn count_a_miss(&mut self, limit: usize) {
        self.misses += 1;
        if self.misses >= self.next_gathering {
            self.gather(limit / 4);
        }
    }

    /// Gives a cell that has no tile one, if that is likely to pay.
    #[inline(never)]
    fn make_a_tile(&mut self, at: Vector, need: Need, limit: usize) -> Option<usize> {
        self.loose_misses += 1;
        self.count_a_miss(limit);
        self.index.find(at).or_else(|| self.grow_or_found(at, need, if need == Need::Data { limit } else { limit / 4 }))
    }

    /// Lays a tile that the compiler has planned, before any cell is written. It meets no other.
    pub fn plan(
        &mut self,
        room: Patch,
        heading: Vector,
        limit: usize,
        allocate: impl FnOnce(&mut W, usize) -> Result<(), Refusal>,
    ) -> Result<&mut Tile<W>, Refusal> {
        if self.bytes() + Self::bytes_for(room) > limit {
            return Err(Refusal::PastTheLimit);
        }
        let mut tile = Tile::new(room, room, heading, allocate)?;
        tile.is_planned = true;
        let number = self.add(tile);
        Ok(&mut self.tiles[number])
    }

    fn add(&mut self, tile: Tile<W>) -> usize {
        self.bytes_of_tiles += Self::bytes_for(tile.room);
        self.index.insert(tile.room, self.tiles.len());
        self.tiles.push(tile);
        self.tiles.len() - 1
    }

    /// Takes out a tile. The last one gets its number.
    fn remove(&mut self, number: usize) -> Tile<W> {
        let tile = self.tiles.swap_remove(number);
        self.bytes_of_tiles -= Self::bytes_for(tile.room);
        self.moves += 1;
        self.index.remove(tile.room);
        if let Some(last) = self.tiles.get(number) {
            self.index.remove(last.room);
            self.index.insert(last.room, number);
        }
        tile
    }

    fn bytes_for(room: Patch) -> usize {
        (room.area() as usize).saturating_mul(8).min(usize::MAX / 4) + TILE_BYTES
    }
}

impl Words for Vec<i64> {
    const EMPTY: Self = Vec::new();

    fn words(&self) -> &[i64] {
        self
    }

    fn words_mut(&mut self) -> &mut [i64] {
        self
    }

    fn grow(&mut self, len: usize) -> Result<(), Refusal> {
        self.try_reserve_exact(len - self.len()).map_err(|_| Refusal::ByTheSystem)?;
        self.resize(len, 0);
        Ok(())
    }
}
