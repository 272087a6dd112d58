//! What `{`, `}` and `u` do to two neighbouring stacks. The count has been popped.
//!
//! Each instruction needs the room that its `room_to_` function gives, on the lower and on the upper stack.

use super::Stack;
use crate::common::vector::Vector;
use core::iter::repeat_n;

pub struct Pair<'a, S> {
    pub lower: &'a mut S,
    pub upper: &'a mut S,
}

/// A count as so many values that move up, and so many that move down. One of the two is 0.
#[inline(always)]
fn up_and_down(count: i64) -> (usize, usize) {
    (count.max(0) as usize, count.min(0).unsigned_abs() as usize)
}

#[inline(always)]
pub fn room_to_begin(count: i64) -> [usize; 2] {
    let (carried, zeros) = up_and_down(count);
    [zeros + 2, carried]
}

#[inline(always)]
pub fn room_to_finish(count: i64) -> [usize; 2] {
    [count.max(0) as usize, 0]
}

#[inline(always)]
pub fn room_to_transfer(count: i64) -> [usize; 2] {
    let (up, down) = up_and_down(count);
    [down, up]
}

impl<S: Stack> Pair<'_, S> {
    #[inline(always)]
    pub fn has_room(&self, [lower, upper]: [usize; 2]) -> bool {
        self.lower.room() >= lower && self.upper.room() >= upper
    }

    /// `{`, with an empty upper stack, and the storage offset that is to be saved.
    #[inline(always)]
    pub fn begin(self, count: i64, offset: Vector) {
        if count > 0 {
            carry(self.lower, self.upper, count as usize);
        } else {
            pad(self.lower, count.unsigned_abs() as usize);
        }
        self.lower.append([offset.x, offset.y].into_iter());
    }

    /// `}`. Returns the storage offset that was saved.
    #[inline(always)]
    pub fn finish(self, count: i64) -> Vector {
        let (y, x) = (self.lower.pop(), self.lower.pop());
        if count < 0 {
            self.lower.truncate(self.lower.values().len().saturating_sub(count.unsigned_abs() as usize));
        } else {
            carry(self.upper, self.lower, count as usize);
        }
        Vector::new(x, y)
    }

    /// `u`, which moves values one by one, and so reverses them.
    #[inline(always)]
    pub fn transfer(self, count: i64) {
        let transfer = |from: &mut S, to: &mut S, count: usize| {
            let (staying, missing) = split(from, count);
            to.append(from.values()[staying..].iter().rev().copied());
            pad(to, missing);
            from.truncate(staying);
        };
        if count > 0 {
            transfer(self.lower, self.upper, count as usize);
        } else {
            transfer(self.upper, self.lower, count.unsigned_abs() as usize);
        }
    }
}

/// How many values stay on a stack when `count` are taken, and how many of those it lacks. Zeros stand in for them.
#[inline(always)]
fn split(stack: &impl Stack, count: usize) -> (usize, usize) {
    let len = stack.values().len();
    if count <= len { (len - count, 0) } else { (0, count - len) }
}

/// Moves the top `count` values, in their order.
#[inline(always)]
fn carry<S: Stack>(from: &mut S, to: &mut S, count: usize) {
    let (staying, missing) = split(from, count);
    pad(to, missing);
    to.append(from.values()[staying..].iter().copied());
    from.truncate(staying);
}

#[inline(always)]
fn pad(stack: &mut impl Stack, zeros: usize) {
    if zeros > 0 {
        stack.append(repeat_n(0, zeros));
    }
}
