//! Two 64-bit coordinates.

use core::{fmt, ops};

/// A cell's address, or the difference of two. Its arithmetic wraps, as the stack's does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Vector {
    pub y: i64,
    pub x: i64,
}

impl Vector {
    pub const ZERO: Self = Self::new(0, 0);
    /// Right, down, left and up: the order in which directions are numbered.
    pub const CARDINAL: [Self; 4] = [Self::new(1, 0), Self::new(0, 1), Self::new(-1, 0), Self::new(0, -1)];
    pub const RIGHT: Self = Self::CARDINAL[0];
    pub const DOWN: Self = Self::CARDINAL[1];

    pub const fn new(x: i64, y: i64) -> Self {
        Self { x, y }
    }

    /// The vector's index in `CARDINAL`, if it is one of the four directions.
    pub fn direction(self) -> Option<usize> {
        Self::CARDINAL.iter().position(|&cardinal| cardinal == self)
    }

    /// Combines the two x and the two y.
    #[inline(always)]
    pub fn each(self, other: Self, combine: impl Fn(i64, i64) -> i64) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> i64 {
        self.x.wrapping_mul(other.x).wrapping_add(self.y.wrapping_mul(other.y))
    }

    pub fn turned_left(self) -> Self {
        Self::new(self.y, self.x.wrapping_neg())
    }

    pub fn turned_right(self) -> Self {
        self.turned_left() * -1
    }
}

impl ops::Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x.wrapping_add(other.x), self.y.wrapping_add(other.y))
    }
}

impl ops::Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x.wrapping_sub(other.x), self.y.wrapping_sub(other.y))
    }
}

impl ops::Mul<i64> for Vector {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self::new(self.x.wrapping_mul(factor), self.y.wrapping_mul(factor))
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}
