//! The instruction pointer, and how instructions move it.

use crate::abi;
use crate::field::Field;

pub const RIGHT: u8 = 0;
pub const DOWN: u8 = 1;
pub const LEFT: u8 = 2;
pub const UP: u8 = 3;

/// What an executed cell does to the pointer before it moves on.
#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Straight,
    Turn(u8),
    Skip,
    Quote,
}

impl Motion {
    /// The motion of an arrow, `#` or `"`. Any other byte goes straight on.
    #[inline(always)]
    pub fn of(instruction: u8) -> Self {
        match instruction {
            b'>' => Self::Turn(RIGHT),
            b'v' => Self::Turn(DOWN),
            b'<' => Self::Turn(LEFT),
            b'^' => Self::Turn(UP),
            b'#' => Self::Skip,
            b'"' => Self::Quote,
            _ => Self::Straight,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub x: u32,
    pub y: u32,
    direction: u8,
    pub quoted: bool,
}

impl Pointer {
    pub fn from_state(state: u32, field: &Field) -> Self {
        let (cell, direction, quoted) = abi::split_state(state);
        Self { x: cell % field.width, y: cell / field.width, direction: direction as u8, quoted }
    }

    pub fn cell(self, field: &Field) -> u32 {
        self.y * field.width + self.x
    }

    pub fn state(self, field: &Field) -> u32 {
        abi::state(self.cell(field), self.direction.into(), self.quoted)
    }

    #[inline(always)]
    pub fn after(mut self, motion: Motion, field: &Field) -> Self {
        match motion {
            Motion::Straight => {}
            Motion::Turn(direction) => self.direction = direction,
            Motion::Skip => self.advance(field),
            Motion::Quote => self.quoted = !self.quoted,
        }
        self.advance(field);
        self
    }

    /// Like a `Motion::Turn`, without a branch on a direction that cannot be predicted.
    #[inline(always)]
    pub fn after_any_turn(self, direction: u8, field: &Field) -> Self {
        let (dx, dy) = [(1, 0), (0, 1), (-1, 0), (0, -1)][usize::from(direction)];
        let (x, y) = (self.x.wrapping_add_signed(dx), self.y.wrapping_add_signed(dy));
        if x < field.width && y < field.height {
            Self { x, y, direction, ..self }
        } else {
            self.after(Motion::Turn(direction), field)
        }
    }

    #[inline(always)]
    fn advance(&mut self, field: &Field) {
        let forward = |n: u32, len: u32| if n + 1 == len { 0 } else { n + 1 };
        let backward = |n: u32, len: u32| if n == 0 { len - 1 } else { n - 1 };
        match self.direction {
            RIGHT => self.x = forward(self.x, field.width),
            DOWN => self.y = forward(self.y, field.height),
            LEFT => self.x = backward(self.x, field.width),
            _ => self.y = backward(self.y, field.height),
        }
    }
}
