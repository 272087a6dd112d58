//! Rectangles and sets of cells.

use super::Range;
use crate::geometry::{Pos, Size};

/// The cells from `min` to `max`, both included. It may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rect {
    pub min: Pos,
    pub max: Pos,
}

impl Rect {
    const EMPTY: Self = Self { min: Pos { x: 1, y: 1 }, max: Pos { x: 0, y: 0 } };

    pub fn whole(size: Size) -> Self {
        Self { min: Pos::default(), max: Pos { x: size.width - 1, y: size.height - 1 } }
    }

    pub fn cell(pos: Pos) -> Self {
        Self { min: pos, max: pos }
    }

    pub fn columns(self) -> Range {
        Range::spanning(self.min.x.into(), self.max.x.into())
    }

    pub fn rows(self) -> Range {
        Range::spanning(self.min.y.into(), self.max.y.into())
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x || self.min.y > self.max.y
    }

    pub fn contains(self, pos: Pos) -> bool {
        (self.min.x..=self.max.x).contains(&pos.x) && (self.min.y..=self.max.y).contains(&pos.y)
    }

    /// The part in these columns and rows.
    pub fn clip(self, columns: Range, rows: Range) -> Self {
        if self.is_empty() {
            return self;
        }
        let (Some(x), Some(y)) = (self.columns().meet(columns), self.rows().meet(rows)) else { return Self::EMPTY };
        Self { min: Pos { x: x.low() as u32, y: y.low() as u32 }, max: Pos { x: x.high() as u32, y: y.high() as u32 } }
    }

    /// The smallest rectangle that holds both.
    pub fn hull(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let min = Pos { x: self.min.x.min(other.min.x), y: self.min.y.min(other.min.y) };
        Self { min, max: Pos { x: self.max.x.max(other.max.x), y: self.max.y.max(other.max.y) } }
    }
}

/// Cells, sorted by row.
pub struct CellSet(Vec<Pos>);

impl FromIterator<Pos> for CellSet {
    fn from_iter<I: IntoIterator<Item = Pos>>(cells: I) -> Self {
        let mut cells = Vec::from_iter(cells);
        cells.sort_unstable();
        cells.dedup();
        Self(cells)
    }
}

impl CellSet {
    pub fn contains(&self, pos: Pos) -> bool {
        self.0.binary_search(&pos).is_ok()
    }

    pub fn meets(&self, rect: Rect) -> bool {
        let mut from = rect.min;
        while let Some(&pos) = self.0.get(self.0.partition_point(|&pos| pos < from)).filter(|pos| pos.y <= rect.max.y) {
            if rect.contains(pos) {
                return true;
            }
            from.y = if pos.x < rect.min.x { pos.y } else { pos.y + 1 };
        }
        false
    }
}
