//! Where the cells outside the torus are kept, so that native code can reach most of them without a call.
//!
//! A *window* is a dense strip, a few cells across, that grows along its length as the program uses it. A
//! constant address that lies in none is *pinned* beside the torus's cells. The runtime's pages hold the rest.

use super::Footprint;
use crate::geometry::{Address, Area, Band};

/// The most cells in a window. Sparse writes can make it take all of that in address space.
const MAX_CELLS: i64 = 1 << 26;

/// Rows or columns of one length, one after the other.
#[derive(Clone, Copy)]
pub struct Window {
    pub area: Area,
    /// Whether it grows downwards, row by row, or else to the right.
    pub by_rows: bool,
    /// How many cells are allocated before the program starts.
    pub first_cells: i64,
}

#[derive(Default)]
pub struct Windows {
    pub all: Vec<Window>,
    /// The constant addresses that lie in no window, sorted.
    pub pinned: Vec<Address>,
}

/// An address's place in a strip, as a distance or as a coordinate.
#[derive(Clone, Copy)]
pub struct Place<T> {
    pub across: T,
    pub along: T,
}

pub fn place<T>(by_rows: bool, x: T, y: T) -> Place<T> {
    if by_rows { Place { across: x, along: y } } else { Place { across: y, along: x } }
}

impl Window {
    /// The longest allowed window over a band, starting at line `first`.
    pub fn new(Band { by_rows, first: low, last: high }: Band, first: i64) -> Self {
        let last = first.saturating_add(MAX_CELLS / (high - low + 1) - 1);
        let corner = |across: i64, along: i64| {
            if by_rows { Address { x: across, y: along } } else { Address { x: along, y: across } }
        };
        Self { area: Area { min: corner(low, first), max: corner(high, last) }, by_rows, first_cells: 0 }
    }

    /// How far an address lies from the first cell.
    fn distance(&self, address: Address) -> Place<i64> {
        place(self.by_rows, address.x - self.area.min.x, address.y - self.area.min.y)
    }

    pub fn breadth(&self) -> i64 {
        self.distance(self.area.max).across + 1
    }

    pub fn max_lines(&self) -> i64 {
        self.distance(self.area.max).along + 1
    }

    pub fn index(&self, address: Address) -> Option<i64> {
        let Place { across, along } = self.area.contains(address).then(|| self.distance(address))?;
        Some(along * self.breadth() + across)
    }
}

impl Windows {
    /// The window to try for a `g` or `p` that is likely to use this area, with its number.
    pub fn for_access(&self, likely: Area, seen: Option<&Footprint>) -> Option<(usize, Window)> {
        let area = seen
            .and_then(|seen| seen.outside?.meet(likely))
            .filter(|_| likely.narrow_band().is_none())
            .unwrap_or(likely);
        let mut candidates =
            self.all.iter().copied().enumerate().filter(|(_, window)| window.area.meet(area).is_some());
        let fits = |(_, window): &(usize, Window)| area.narrow_band().is_none_or(|band| band.by_rows == window.by_rows);
        candidates.clone().find(fits).or_else(|| candidates.next())
    }
}
