//! The torus as a program finds it: the source's bytes, padded or cropped.

use crate::geometry::{Pos, Size};

pub struct Grid {
    pub size: Size,
    /// Row after row.
    pub bytes: Vec<u8>,
}

impl Grid {
    pub fn byte(&self, pos: Pos) -> u8 {
        self.bytes[self.size.index(pos)]
    }

    pub fn row(&self, y: u32) -> &[u8] {
        &self.bytes[self.size.index(Pos { x: 0, y })..][..self.size.width as usize]
    }
}
