//! The source as the pointer sees it from one state.

use crate::geometry::{Address, State};
use crate::grid::Grid;

#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub grid: &'a Grid,
    pub state: State,
}

impl Heading<'_> {
    /// The byte `n` cells ahead, or behind if `n` is negative; a space past the edge.
    pub fn at(self, n: i64) -> u8 {
        self.within_edges(n).unwrap_or(b' ')
    }

    /// The bytes from the next cell to the edge.
    pub fn ahead(self) -> impl Iterator<Item = u8> + Clone {
        (1..).map_while(move |n| self.within_edges(n))
    }

    /// The bytes from the previous cell back to the edge.
    pub fn behind(self) -> impl Iterator<Item = u8> {
        (1..).map_while(move |n| self.within_edges(-n))
    }

    fn within_edges(self, n: i64) -> Option<u8> {
        let Address { x, y } = Address::from(self.state.pos) + self.state.direction.delta() * n;
        self.grid.size.locate(x, y).map(|pos| self.grid.byte(pos))
    }
}
