//! An instruction pointer, and how it finds its next instruction.

use super::fingerprints::Bindings;
use super::memory::Memory;
use super::stacks::Stacks;
use super::{BLANK, Cells, Space, Stack, Stop};
use crate::common::vector::Vector;

pub const COMMENT: i64 = b';' as i64;

#[derive(Clone, PartialEq)]
pub struct Pointer<S> {
    /// The cell that the pointer last ran, or skipped.
    pub at: Vector,
    pub delta: Vector,
    pub quoted: bool,
    /// The storage offset.
    pub offset: Vector,
    pub stacks: Stacks<S>,
    pub bindings: Bindings,
    /// The time, in microseconds, that HRTI's `M` has marked.
    pub(super) mark: Option<i64>,
    pub id: i64,
    /// The index of the next pointer in the machine's ring.
    pub(super) next: usize,
}

impl<S: Stack> Pointer<S> {
    pub(super) fn first(memory: &mut Memory) -> Self {
        let (at, delta, offset) = (Vector::new(-1, 0), Vector::RIGHT, Vector::ZERO);
        let (stacks, bindings) = (Stacks::first(memory), Bindings::default());
        Self { at, delta, quoted: false, offset, stacks, bindings, mark: None, id: 0, next: 0 }
    }

    pub(super) fn child(&self, id: i64, memory: &mut Memory) -> Result<Self, Stop> {
        let (stacks, bindings) = (self.stacks.copy(memory)?, self.bindings.copy(memory)?);
        Ok(Self { delta: self.delta * -1, stacks, bindings, mark: None, id, ..*self })
    }

    pub(super) fn free(&mut self, memory: &mut Memory) {
        self.stacks.free(memory);
        self.bindings.free(memory);
    }

    /// The state that native code tracks, indexed by [`crate::common::abi::Register`].
    #[inline(always)]
    pub fn registers(&self) -> [i64; 6] {
        let [first, second, third] = self.bindings.letters.0;
        [self.offset.x, self.offset.y, self.stacks.level as i64, first, second, third]
    }

    #[inline(always)]
    pub fn reflect(&mut self) {
        self.delta = self.delta * -1;
    }

    #[inline(always)]
    pub fn ahead(&self) -> Vector {
        self.at + self.delta
    }

    /// The next cell to run, past blanks and comments, and its value.
    #[inline(always)]
    pub fn upcoming(&self, space: &Space<impl Cells>) -> Option<(Vector, i64)> {
        if self.quoted {
            return Some((self.ahead(), space.get(self.ahead())));
        }
        match space.next(self.at, self.delta)? {
            (cell, COMMENT) => after_comments(space, cell, self.delta),
            found => Some(found),
        }
    }

    /// Moves to the upcoming cell, and returns its value.
    #[inline(always)]
    pub(super) fn advance(&mut self, space: &mut Space<impl Cells>) -> Result<i64, Stop> {
        let ahead = self.ahead();
        let value = space.cells.in_source(ahead).unwrap_or_else(|| space.store.get(ahead) ^ BLANK);
        if value != BLANK && value != COMMENT {
            self.at = ahead;
            return Ok(value);
        }
        space.trim_if_slow();
        let (cell, value) = self.upcoming(space).ok_or(Stop::Lost)?;
        self.at = cell;
        Ok(value)
    }

    /// Moves to the last of a run of spaces in a string.
    pub(super) fn skip_spaces(&mut self, space: &Space<impl Cells>) -> Result<(), Stop> {
        if space.get(self.ahead()) == BLANK {
            self.at = space.next(self.at, self.delta).ok_or(Stop::Lost)?.0 - self.delta;
        }
        Ok(())
    }
}

#[inline(never)]
fn after_comments(space: &Space<impl Cells>, opening: Vector, delta: Vector) -> Option<(Vector, i64)> {
    let (mut cell, mut is_inside) = (opening, true);
    loop {
        let value;
        (cell, value) = space.next(cell, delta)?;
        space.exert(1);
        match value {
            COMMENT if cell == opening && !is_inside => return None,
            COMMENT => is_inside = !is_inside,
            _ if !is_inside => return Some((cell, value)),
            _ => {}
        }
    }
}
