//! A tile: a rectangle of cells in one array.

use super::{Refusal, Words};
use crate::common::patch::Patch;
use crate::common::vector::Vector;

/// How many cells are read to estimate how full a tile is.
const SAMPLES: i64 = 256;
const FIRST_MARGIN: i64 = 64;

/// The array holds the tile's lines one after another, in the order of its heading. So a tile grows towards its heading
/// without a copy, whichever of the four directions that is.
#[derive(Clone, PartialEq)]
pub struct Tile<W> {
    pub words: W,
    /// The cells that the array has a place for.
    pub room: Patch,
    /// The part of the room that may hold data. Searches read no further, and no cache is lent more.
    pub used: Patch,
    pub(super) heading: Vector,
    /// What a step to the right and a step down add to a cell's index.
    pub strides: Vector,
    /// The index that (0, 0) would have.
    origin: i64,
    /// How far beyond a new cell `used` is taken.
    margin: i64,
    /// How often a cache has missed and then found this tile.
    pub(super) misses: i64,
    /// How many more requests to grow are refused unseen, after one that has failed.
    pub(super) rest: u32,
    /// Whether native code relies on the tile's place and shape, so that it may never change.
    pub(super) is_planned: bool,
}

impl<W: Words> Tile<W> {
    /// A blank tile, with `used` inside `room`.
    pub(super) fn new(
        room: Patch,
        used: Patch,
        heading: Vector,
        allocate: impl FnOnce(&mut W, usize) -> Result<(), Refusal>,
    ) -> Result<Self, Refusal> {
        let mut words = W::EMPTY;
        allocate(&mut words, room.area() as usize)?;
        // A tile that heads left or up is one that heads right or down, turned half round.
        let (sign, first) = if heading.x + heading.y > 0 { (1, room.min) } else { (-1, room.max) };
        let strides = if heading.x == 0 { Vector::new(1, room.size().x) } else { Vector::new(room.size().y, 1) } * sign;
        let origin = first.dot(strides).wrapping_neg();
        Ok(Self {
            words,
            room,
            used,
            heading,
            strides,
            origin,
            margin: FIRST_MARGIN,
            misses: 0,
            rest: 0,
            is_planned: false,
        })
    }

    /// Whether `room` is this tile's with more lines at the end.
    pub(super) fn can_lengthen_to(&self, room: Patch) -> bool {
        let has_same_start = if self.strides.x > 0 { room.min == self.room.min } else { room.max == self.room.max };
        has_same_start && room.holds(self.room) && self.room.endless(self.heading).holds(room)
    }

    pub(super) fn lengthen_to(&mut self, room: Patch) -> Result<(), Refusal> {
        self.words.grow(room.area() as usize)?;
        self.room = room;
        Ok(())
    }

    #[inline(always)]
    pub fn index(&self, at: Vector) -> usize {
        self.origin.wrapping_add(at.dot(self.strides)) as usize
    }

    #[inline(always)]
    pub fn get(&self, at: Vector) -> i64 {
        self.words.words()[self.index(at)]
    }

    #[inline(always)]
    pub fn set(&mut self, at: Vector, value: i64) {
        if value != 0 {
            self.include(at);
        }
        let index = self.index(at);
        self.words.words_mut()[index] = value;
    }

    /// Takes a cell of the room into `used`. The margin doubles each time, so a walk through the room comes here
    /// seldom, and yet leaves no more blanks to search than it has passed cells.
    #[inline(always)]
    pub(super) fn include(&mut self, at: Vector) {
        if !self.used.contains(at) {
            let beyond = |is_inside: bool| if is_inside { 0 } else { self.margin };
            let by = Vector::new(
                beyond(self.used.endless(Vector::DOWN).contains(at)),
                beyond(self.used.endless(Vector::RIGHT).contains(at)),
            );
            self.margin = self.margin.saturating_mul(2) | 1;
            self.used = self.used.hull(Patch::cell(at).widened(by)).meet(self.room).unwrap_or(self.room);
        }
    }

    /// The least rectangle around the cells of `part` that are not 0.
    #[inline(never)]
    pub(super) fn content(&self, part: Patch) -> Option<Patch> {
        part.meet(self.used)?.trimmed(|at| self.get(at) != 0)
    }

    /// Shrinks `used` to the content, which it returns, so that the next search need not read the same blanks.
    pub(super) fn trim(&mut self, looks: &mut u64) -> Option<Patch> {
        let content = self.used.trimmed(|at| {
            *looks += 1;
            self.get(at) != 0
        });
        if !self.is_planned {
            (self.used, self.margin) = (content.unwrap_or(Patch::cell(self.used.min)), 0);
        }
        content
    }

    /// Copies the cells that both tiles use, line by line.
    pub(super) fn copy_from(&mut self, other: &Self) {
        let Some(part) = self.used.meet(other.used) else { return };
        let size = part.size();
        let is_by_rows = size.y == 1 || size.x > 1 && self.heading.x == 0;
        let (along, across) = if is_by_rows { (Vector::RIGHT, Vector::DOWN) } else { (Vector::DOWN, Vector::RIGHT) };
        for line in 0..size.dot(across) {
            for at in (0..size.dot(along)).map(|place| part.min + across * line + along * place) {
                // Writing a blank would make the system supply a page that may never be needed.
                let value = other.get(at);
                if value != 0 {
                    let index = self.index(at);
                    self.words.words_mut()[index] = value;
                }
            }
        }
    }

    /// About how many cells are not 0. Native code writes them without a count, so a sample is read.
    #[inline(never)]
    pub(super) fn filled(&self) -> i64 {
        let (area, width) = (self.used.area(), self.used.size().x);
        let (samples, mut random, mut found) = (area.min(SAMPLES), 0, 0);
        for sample in 0..samples {
            // One cell is drawn from each stretch, since even steps could keep time with a pattern in the data.
            let number =
                sample * area / samples + crate::common::random::below(&mut random, (area / samples) as u64) as i64;
            found += i64::from(self.get(self.used.min + Vector::new(number % width, number / width)) != 0);
        }
        found * area / samples
    }
}
