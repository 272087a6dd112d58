//! Rectangles of cells anywhere in space, and where a pointer's line crosses one.

use super::vector::Vector;
use core::ops::RangeInclusive;

/// The cells from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub min: Vector,
    pub max: Vector,
}

impl Patch {
    pub const ALL: Self = Self { min: Vector::new(i64::MIN, i64::MIN), max: Vector::new(i64::MAX, i64::MAX) };

    pub fn cell(at: Vector) -> Self {
        Self { min: at, max: at }
    }

    /// The smallest rectangle that contains both patches.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.each(other.min, i64::min), max: self.max.each(other.max, i64::max) }
    }

    /// The cells that both patches have.
    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.each(other.min, i64::max), self.max.each(other.max, i64::min));
        (min.x <= max.x && min.y <= max.y).then_some(Self { min, max })
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        self.min.y <= other.max.y && other.min.y <= self.max.y && self.min.x <= other.max.x && other.min.x <= self.max.x
    }

    #[inline(always)]
    pub fn contains(self, at: Vector) -> bool {
        self.min.y <= at.y && at.y <= self.max.y && self.min.x <= at.x && at.x <= self.max.x
    }

    pub fn holds(self, other: Self) -> bool {
        self.hull(other) == self
    }

    /// The width and the height. Here and in `area` and `distance`, a number that is too large saturates.
    pub fn size(self) -> Vector {
        self.max.each(self.min, |max, min| max.saturating_sub(min).saturating_add(1))
    }

    pub fn area(self) -> i64 {
        self.size().x.saturating_mul(self.size().y)
    }

    /// How many steps along the axes lead from a cell to the patch.
    pub fn distance(self, at: Vector) -> i64 {
        let nearest = at.each(self.min, i64::max).each(self.max, i64::min);
        let apart = at.each(nearest, |a, b| a.saturating_sub(b).saturating_abs());
        apart.x.saturating_add(apart.y)
    }

    /// The patch with so many more columns and rows on each side.
    pub fn widened(self, by: Vector) -> Self {
        Self { min: self.min.each(by, i64::saturating_sub), max: self.max.each(by, i64::saturating_add) }
    }

    /// The largest part that holds `kept` and has no cell of `obstacle`. `None` if those two meet.
    #[inline(always)]
    pub fn avoiding(self, obstacle: Self, kept: Self) -> Option<Self> {
        if self.meets(obstacle) { self.largest_part_beside(obstacle, kept) } else { Some(self) }
    }

    #[inline(never)]
    fn largest_part_beside(self, obstacle: Self, kept: Self) -> Option<Self> {
        obstacle
            .sides()
            .filter(|side| side.holds(kept))
            .filter_map(|side| side.meet(self))
            .max_by_key(|part| part.area())
    }

    /// The halves of space that lie left of, above, right of and below the patch.
    pub fn sides(self) -> impl Iterator<Item = Self> {
        let Self { min, max } = Self::ALL;
        let sides = [
            self.min.x.checked_sub(1).map(|x| Self { min, max: Vector { x, ..max } }),
            self.min.y.checked_sub(1).map(|y| Self { min, max: Vector { y, ..max } }),
            self.max.x.checked_add(1).map(|x| Self { min: Vector { x, ..min }, max }),
            self.max.y.checked_add(1).map(|y| Self { min: Vector { y, ..min }, max }),
        ];
        sides.into_iter().flatten()
    }

    /// The patch drawn out to the ends of space: along its rows if `heading` is horizontal, else along its columns.
    pub fn endless(self, heading: Vector) -> Self {
        let Self { min, max } = Self::ALL;
        match heading.y {
            0 => Self { min: Vector { x: min.x, ..self.min }, max: Vector { x: max.x, ..self.max } },
            _ => Self { min: Vector { y: min.y, ..self.min }, max: Vector { y: max.y, ..self.max } },
        }
    }

    /// How many cells of the patch lie from `at` on, by steps of `delta`, up to `most`. Unless the delta is cardinal,
    /// only `at` itself is counted.
    #[inline(always)]
    pub fn cells_ahead(self, at: Vector, delta: Vector, most: usize) -> usize {
        let further = match (delta.x, delta.y) {
            (1, 0) => self.max.x.wrapping_sub(at.x),
            (0, 1) => self.max.y.wrapping_sub(at.y),
            (-1, 0) => at.x.wrapping_sub(self.min.x),
            (0, -1) => at.y.wrapping_sub(self.min.y),
            _ => 0,
        };
        (further as usize).min(most - 1) + 1
    }

    /// The `len` cells from `at` on, which `cells_ahead` has counted.
    #[inline(always)]
    pub fn segment(at: Vector, delta: Vector, len: usize) -> Self {
        Self::cell(at).hull(Self::cell(at + delta * (len - 1) as i64))
    }

    /// The patch without the blank rows and columns at its sides.
    pub fn trimmed(self, mut is_filled: impl FnMut(Vector) -> bool) -> Option<Self> {
        let Self { min, max } = self;
        // A side is sought across the longer axis first, or each blank end of a long row would be read twice.
        if self.size().x > self.size().y {
            let ((top, left), (bottom, right)) =
                trim((min.y, min.x), (max.y, max.x), |y, x| is_filled(Vector { x, y }))?;
            return Some(Self { min: Vector::new(left, top), max: Vector::new(right, bottom) });
        }
        let ((left, top), (right, bottom)) = trim((min.x, min.y), (max.x, max.y), |x, y| is_filled(Vector { x, y }))?;
        Some(Self { min: Vector::new(left, top), max: Vector::new(right, bottom) })
    }
}

type Corner = (i64, i64);

/// Trims a rectangle whose corners are given as a place in a line and the number of that line.
fn trim(min: Corner, max: Corner, mut is_filled: impl FnMut(i64, i64) -> bool) -> Option<(Corner, Corner)> {
    let mut has_line = |&line: &i64| (min.0..=max.0).any(|place| is_filled(place, line));
    let (first_line, last_line) = ((min.1..=max.1).find(&mut has_line)?, (min.1..=max.1).rfind(has_line)?);
    let mut has_place = |&place: &i64| (first_line..=last_line).any(|line| is_filled(place, line));
    Some((((min.0..=max.0).find(&mut has_place)?, first_line), ((min.0..=max.0).rfind(has_place)?, last_line)))
}

/// The cells `origin + n * delta`, for every `n` that does not overflow. The delta is not zero.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: Vector,
    pub delta: Vector,
}

impl Line {
    pub fn cell(self, n: i128) -> Vector {
        self.origin + self.delta * n as i64
    }

    /// The part of `steps` for which `self.cell(n)` lies in `patch`.
    #[inline]
    pub fn clip(self, patch: Patch, steps: &RangeInclusive<i128>) -> RangeInclusive<i128> {
        let (first_x, last_x) = crossing(self.origin.x, self.delta.x, patch.min.x, patch.max.x);
        let (first_y, last_y) = crossing(self.origin.y, self.delta.y, patch.min.y, patch.max.y);
        first_x.max(first_y).max(*steps.start())..=last_x.min(last_y).min(*steps.end())
    }
}

/// The first and the last `n` for which `origin + n * delta` lies from `min` to `max`.
#[inline]
fn crossing(origin: i64, delta: i64, min: i64, max: i64) -> (i128, i128) {
    let (low, high) = (i128::from(min) - i128::from(origin), i128::from(max) - i128::from(origin));
    let (low, high) = if delta < 0 { (-high, -low) } else { (low, high) };
    match i128::from(delta.unsigned_abs()) {
        0 if low <= 0 && 0 <= high => (i128::MIN, i128::MAX),
        0 => (1, 0),
        1 => (low, high),
        stride => (-(-low).div_euclid(stride), high.div_euclid(stride)),
    }
}
