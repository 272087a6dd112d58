//! How a tile begins, and how it grows towards a cell that has none.

use super::{Need, Refusal, Store, Tile, Words};
use crate::common::patch::Patch;
use crate::common::vector::Vector;
use alloc::vec::Vec;

/// A tile may have this many cells for each that is not 0.
pub const SPARSENESS: i64 = 16;
/// While the store has fewer bytes than `SMALL_STORE`, a tile may have `SLACK` more cells, whatever they hold.
const SLACK: i64 = 1 << 12;
const SMALL_STORE: usize = 1 << 18;
/// A tile of up to this many cells is cheap to copy.
const SMALL_TILE: i64 = 1 << 16;
/// A tile grows only towards a cell that is no further off than this.
const NEAR: i64 = 64;
/// While there are fewer tiles than this, any write may begin one.
const FEW_TILES: usize = 8;
/// One in so many reads of blank space may begin such a tile.
const READS_FOR_A_TILE: i64 = 256;
/// How many lines at its end show which part of a tile is still growing.
const LATEST_LINES: i64 = 256;

impl<W: Words> Store<W> {
    pub(super) fn slack(&self) -> i64 {
        if self.bytes() < SMALL_STORE { SLACK } else { 0 }
    }

    /// Returns the number of the tile that now has room for the cell, if any does.
    pub(super) fn grow_or_found(&mut self, at: Vector, need: Need, limit: usize) -> Option<usize> {
        let (cell, mut nearest) = (Patch::cell(at), None);
        self.index.visit(cell.widened(Vector::new(NEAR, NEAR)), &mut |number| {
            let Tile { room, is_planned, .. } = self.tiles[number];
            let choice = (room.hull(cell).area() - room.area(), number);
            nearest = nearest.into_iter().chain((!is_planned).then_some(choice)).min();
        });
        let is_wanted = need == Need::Data || self.loose_misses % READS_FOR_A_TILE == 0;
        let mut is_worth_a_tile = need == Need::Variable || is_wanted && self.tiles.len() < FEW_TILES;
        if let Some((_, number)) = nearest {
            is_worth_a_tile |= is_walked_off(&self.tiles[number], at);
            if let Some(number) = self.grow(number, at, limit) {
                return Some(number);
            }
        }
        (is_worth_a_tile || self.is_in_a_run(at)).then(|| self.lay(cell, cell, Vector::RIGHT, limit, W::grow))?
    }

    /// Whether a loose cell has two more in line beside it. Looking costs time, so only some misses do.
    fn is_in_a_run(&self, at: Vector) -> bool {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let has_two = |&delta: &Vector| self.loose.get(at + delta) != 0 && self.loose.get(at + delta * 2) != 0;
        (self.misses as u64).wrapping_mul(GOLDEN_RATIO) < u64::MAX / 32 && Vector::CARDINAL.iter().any(has_two)
    }

    fn grow(&mut self, number: usize, at: Vector, limit: usize) -> Option<usize> {
        let tile = &mut self.tiles[number];
        if tile.rest > 0 {
            tile.rest -= 1;
            return None;
        }
        tile.rest = 16;
        let heading = heading_towards(tile.room, at);
        let number = self.leave_behind_what_has_stopped(number, at, heading, limit).unwrap_or(number);
        let (tile, cell) = (&self.tiles[number], Patch::cell(at));
        // A tile that is just turning from a line into a block has its breadth by now, so it sheds the spare part.
        let is_turning = tile.room.size().dot(heading).abs() <= 2 && tile.room.area() <= SMALL_TILE;
        let content = if is_turning { tile.content(tile.used).unwrap_or(tile.used) } else { tile.used };
        let (wanted, old_room) = (content.hull(cell), if is_turning { content } else { tile.room });
        let room = padded(old_room, at);

        let is_small = tile.room.area() <= SMALL_TILE;
        let is_cheap = is_small || tile.can_lengthen_to(room) || is_a_little_broader(tile, wanted, heading);
        let is_dense = || wanted.area() <= self.slack() || wanted.area() <= SPARSENESS * tile.filled() + self.slack();
        if !is_cheap || !is_walked_off(tile, at) && !is_dense() {
            return None;
        }
        // Strings lie along rows, so a tile keeps each row in one piece for as long as copying it is cheap.
        let heading = if is_small && heading.y == 0 && room.size().y > 1 { Vector::DOWN } else { heading };
        self.tiles[number].used = content;
        self.moves += 1;
        self.lay(wanted, room, heading, limit, W::grow)
    }

    /// Splits a long, thin tile of which only a few lines still grow, and returns the number of their part. Arrays in
    /// neighbouring rows start out in one tile, and the short ones must not be drawn out beside a long one.
    fn leave_behind_what_has_stopped(
        &mut self,
        number: usize,
        at: Vector,
        heading: Vector,
        limit: usize,
    ) -> Option<usize> {
        let tile = &self.tiles[number];
        let breadth = |patch: Patch| patch.size().dot(heading.turned_left()).abs();
        let is_long_and_thin = breadth(tile.room) <= NEAR && tile.room.size().dot(heading).abs() >= 4 * LATEST_LINES;
        if !is_long_and_thin || !tile.room.endless(heading).contains(at) {
            return None;
        }
        let latest = tile.content(Patch::cell(at).widened(Vector::new(LATEST_LINES, LATEST_LINES)))?;
        let growing = latest.hull(Patch::cell(at)).endless(heading);
        if 2 * breadth(growing) > breadth(tile.room) || self.bytes() + Self::bytes_for(tile.room) > limit {
            return None;
        }
        let mut parts = Vec::new();
        for part in growing.sides().chain([growing]).filter_map(|side| tile.content(side)) {
            let mut new = Tile::new(part, part, heading, W::grow).ok()?;
            new.copy_from(tile);
            parts.push(new);
        }
        self.remove(number);
        parts.into_iter().map(|part| self.add(part)).last()
    }

    /// Makes one tile of all the cells in `wanted`, with as much of `room` as is free, and returns its number.
    #[inline(never)]
    pub(super) fn lay(
        &mut self,
        wanted: Patch,
        room: Patch,
        heading: Vector,
        limit: usize,
        allocate: fn(&mut W, usize) -> Result<(), Refusal>,
    ) -> Option<usize> {
        let (mut used, room) = self.fit(wanted, room)?;
        let mut swallowed = Vec::new();
        self.index.visit(room, &mut |number| swallowed.push(number));
        used = swallowed.iter().fold(used, |used, &number| used.hull(self.tiles[number].used));

        let kept = swallowed.iter().copied().find(|&number| self.tiles[number].can_lengthen_to(room));
        let bytes_kept = kept.map_or(0, |number| Self::bytes_for(self.tiles[number].room));
        if self.bytes() + Self::bytes_for(room) - bytes_kept > limit {
            return None;
        }
        let mut tile = match kept {
            Some(number) => {
                let mut tile = self.remove(number);
                if tile.lengthen_to(room).is_err() {
                    self.add(tile);
                    return None;
                }
                tile
            }
            None => Tile::new(room, used, heading, allocate).ok()?,
        };
        (tile.used, tile.misses, tile.rest) = (used, 0, 0);
        let rooms: Vec<Patch> = self.rooms_meeting(room);
        for other in rooms {
            let other = self.remove(self.index.find(other.min)?);
            tile.copy_from(&other);
        }
        self.loose.take_all(room, |at, value| tile.set(at, value));
        Some(self.add(tile))
    }

    fn rooms_meeting(&self, area: Patch) -> Vec<Patch> {
        let mut rooms = Vec::new();
        self.index.visit(area, &mut |number| rooms.push(self.tiles[number].room));
        rooms
    }

    /// Adjusts a new tile's cells and room until each tile in the way is either swallowed whole or avoided. `None` if
    /// that would make the new one much larger.
    fn fit(&self, mut wanted: Patch, mut room: Patch) -> Option<(Patch, Patch)> {
        let most = room.area().saturating_mul(2).saturating_add(self.slack());
        while wanted.area() <= most {
            let mut obstacle = None;
            self.index.visit(room, &mut |number| {
                let tile = &self.tiles[number];
                obstacle = obstacle.or(Some(tile).filter(|tile| tile.is_planned || !room.holds(tile.used)));
            });
            let Some(obstacle) = obstacle else { return Some((wanted, room)).filter(|_| room.area() <= most) };
            match room.avoiding(obstacle.room, wanted) {
                Some(free) => room = free,
                None if obstacle.is_planned => return None,
                None => (wanted, room) = (wanted.hull(obstacle.used), room.hull(obstacle.used)),
            }
        }
        None
    }
}

/// Whether a cell is the next of a walk along a thin tile. Such a tile grows however little it holds, since a queue
/// erases what it leaves behind, and a search reads blanks.
fn is_walked_off<W>(tile: &Tile<W>, at: Vector) -> bool {
    let heading = heading_towards(tile.room, at);
    let breadth = tile.room.size().dot(heading.turned_left()).abs();
    let is_along = tile.room.endless(heading).contains(at) && breadth <= tile.room.size().dot(heading).abs();
    is_along && tile.used.distance(at).saturating_mul(breadth) <= SPARSENESS
}

/// Whether a large tile needs only a few more cells in each line. That takes a copy, and so does growing against its
/// heading, for which a second tile serves as well.
fn is_a_little_broader<W>(tile: &Tile<W>, wanted: Patch, heading: Vector) -> bool {
    heading != tile.heading * -1 && wanted.area() <= tile.used.area() + tile.used.area() / 4
}

/// The direction in which a cell lies from a patch. Rows win over columns.
fn heading_towards(patch: Patch, at: Vector) -> Vector {
    let side = |at: i64, min: i64, max: i64| i64::from(at > max) - i64::from(at < min);
    match side(at.y, patch.min.y, patch.max.y) {
        0 => Vector::new(side(at.x, patch.min.x, patch.max.x), 0),
        y => Vector::new(0, y),
    }
}

/// A room that reaches a cell, and goes on beyond it for half its old size, so that growth takes amortised constant time.
fn padded(room: Patch, at: Vector) -> Patch {
    let Patch { min, max } = Patch::cell(at).widened(Vector::new(room.size().x / 2, room.size().y / 2));
    let low = |at: i64, old: i64, padded: i64| if at < old { padded } else { old };
    let high = |at: i64, old: i64, padded: i64| if at > old { padded } else { old };
    Patch {
        min: Vector::new(low(at.x, room.min.x, min.x), low(at.y, room.min.y, min.y)),
        max: Vector::new(high(at.x, room.max.x, max.x), high(at.y, room.max.y, max.y)),
    }
}
