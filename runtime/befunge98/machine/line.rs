//! Where a pointer's line crosses a rectangle.

use crate::common::vector::Vector;
use core::ops::RangeInclusive;

/// The cells from `min` to `max`, both included.
#[derive(Clone, Copy, PartialEq)]
pub struct Patch {
    pub min: Vector,
    pub max: Vector,
}

impl Patch {
    pub fn cell(at: Vector) -> Self {
        Self { min: at, max: at }
    }

    /// The smallest rectangle that contains both patches.
    pub fn hull(self, other: Self) -> Self {
        let min = Vector::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y));
        Self { min, max: Vector::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)) }
    }

    /// The area. It would overflow for a huge patch, so only those from `Cells::patches` may be measured.
    pub fn cells(self) -> u64 {
        (self.max.x.abs_diff(self.min.x) + 1) * (self.max.y.abs_diff(self.min.y) + 1)
    }

    pub fn has_on_its_edge(self, at: Vector) -> bool {
        at.x == self.min.x || at.x == self.max.x || at.y == self.min.y || at.y == self.max.y
    }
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
