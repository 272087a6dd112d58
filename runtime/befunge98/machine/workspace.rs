//! The part of the machine that most instructions need, and the helpers that they share.

use super::context::{Break, Globals, Outcome};
use super::memory::gather;
use super::runs::Values;
use super::{Cause, Cells, Space, Stack, World, stacks};
use crate::common::vector::Vector;
use alloc::vec::Vec;

/// All but the pointer, of which only the top stack and the storage offset are here.
pub struct Workspace<'a, S, C: Cells> {
    pub stack: &'a mut S,
    /// Whether the stack counts towards the limit on memory.
    pub is_charged: bool,
    pub offset: Vector,
    pub space: &'a mut Space<C>,
    pub globals: &'a mut Globals,
    pub world: &'a mut dyn World,
}

impl<S: Stack, C: Cells> Workspace<'_, S, C> {
    /// A letter passes a copy to its rare paths, so that the compiler can keep the original in registers.
    #[inline(always)]
    pub fn copy(&mut self) -> Workspace<'_, S, C> {
        let Self { stack, is_charged, offset, space, globals, world } = self;
        Workspace { stack, is_charged: *is_charged, offset: *offset, space, globals, world: *world }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> i64 {
        self.stack.pop()
    }

    /// Pops `N` values, and returns them with the deepest first.
    #[inline(always)]
    pub fn pop_some<const N: usize>(&mut self) -> [i64; N] {
        if let Some((rest, &values)) = self.values().split_last_chunk() {
            self.stack.truncate(rest.len());
            return values;
        }
        let mut values = [0; N];
        values.iter_mut().rev().for_each(|value| *value = self.stack.pop());
        values
    }

    #[inline(always)]
    pub fn pop_vector(&mut self) -> Vector {
        let [x, y] = self.pop_some();
        Vector::new(x, y)
    }

    /// Pops a vector, and adds the storage offset.
    #[inline(always)]
    pub fn pop_address(&mut self) -> Vector {
        self.pop_vector() + self.offset
    }

    /// Pops a count, and reflects if it is negative.
    #[inline(always)]
    pub fn pop_count(&mut self) -> Outcome<u64> {
        u64::try_from(self.pop()).map_err(|_| Break::Reflect(Cause::NegativeCount))
    }

    /// Makes room for this many more values.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Outcome {
        if self.stack.room() < more {
            stacks::grow(self.stack, self.is_charged, more, &mut self.globals.memory)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) -> Outcome {
        if !self.stack.try_push(value) {
            stacks::grow(self.stack, self.is_charged, 1, &mut self.globals.memory)?;
            self.stack.try_push(value);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push_all(&mut self, values: impl IntoIterator<Item = i64, IntoIter: ExactSizeIterator>) -> Outcome {
        let values = values.into_iter();
        self.reserve(values.len())?;
        self.stack.append(values);
        Ok(())
    }

    #[inline(always)]
    pub fn push_vector(&mut self, vector: Vector) -> Outcome {
        self.push_all([vector.x, vector.y])
    }

    /// The values of the stack, from the bottom up.
    #[inline(always)]
    pub fn values(&self) -> &[i64] {
        self.stack.values()
    }

    #[inline(always)]
    pub fn peek(&self, depth: usize) -> i64 {
        self.values().iter().nth_back(depth).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        self.stack.truncate(self.values().len().saturating_sub(count));
    }

    /// The top `count` values. A stack that is too short first gets zeros under its values, as popping would give.
    #[inline(always)]
    pub fn top(&mut self, count: usize) -> Outcome<&mut [i64]> {
        if self.values().len() < count {
            self.copy().pad(count)?;
        }
        let values = self.stack.values_mut();
        let first = values.len() - count;
        Ok(&mut values[first..])
    }

    #[cold]
    fn pad(&mut self, count: usize) -> Outcome {
        let len = self.values().len();
        self.push_all(core::iter::repeat_n(0, count - len))?;
        let values = self.stack.values_mut();
        values.copy_within(..len, count - len);
        values[..count - len].fill(0);
        Ok(())
    }

    /// The operator takes the deeper value first.
    #[inline(always)]
    pub fn binary(&mut self, operator: impl FnOnce(i64, i64) -> i64) -> Outcome {
        let [left, right] = self.pop_some();
        self.push(operator(left, right))
    }

    /// See [`super::memory::Memory::admit`].
    #[inline(always)]
    pub fn admit(&mut self, count: u64) -> Outcome<usize> {
        Ok(self.globals.memory.admit(count)?)
    }

    /// The length, without its 0, of the string whose first character lies under `above` values.
    #[inline(always)]
    pub fn string_len(&mut self, above: usize) -> Outcome<usize> {
        let len = self.stack.string_len(above);
        self.globals.memory.exert(len as u64)?;
        Ok(len)
    }

    /// Pops a string, and returns the low bytes of its characters, up to the first such byte that is 0.
    pub fn pop_text(&mut self) -> Outcome<Vec<u8>> {
        let len = self.string_len(0)?;
        let mut text = gather(self.values().iter().rev().take(len).map(|&value| value as u8))?;
        self.discard(len + 1);
        text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(len));
        Ok(text)
    }

    #[inline(always)]
    pub fn put(&mut self, at: Vector, value: i64) -> Outcome {
        Ok(self.space.set(at, value, &mut self.globals.memory)?)
    }

    /// Pops a value into a cell.
    #[inline(always)]
    pub fn store(&mut self, at: Vector) -> Outcome {
        let value = self.pop();
        self.put(at, value)
    }

    /// Pops `len` values into the cells of a line.
    #[inline(never)]
    pub fn store_line(&mut self, first: Vector, delta: Vector, len: usize) -> Outcome {
        let values = self.stack.values();
        let (staying, memory) = (values.len().saturating_sub(len), &mut self.globals.memory);
        let popped = &values[staying..];
        self.space.write_line(first, delta, Values::List(popped), memory)?;
        if popped.len() < len {
            self.space.fill_line(first + delta * popped.len() as i64, delta, len - popped.len(), 0, memory)?;
        }
        self.stack.truncate(staying);
        Ok(())
    }

    /// Pushes `len` cells of a line, the first on top.
    #[inline(never)]
    pub fn push_line(&mut self, first: Vector, delta: Vector, len: usize) -> Outcome {
        self.push_all(core::iter::repeat_n(0, len))?;
        let values = self.stack.values_mut();
        let start = values.len() - len;
        self.space.read_line(first, delta, &mut values[start..]);
        Ok(())
    }

    /// Pops a string, and prints it as `pop_text` gives it.
    pub fn print_text(&mut self) -> Outcome {
        let text = self.pop_text()?;
        Ok(self.world.write(&text)?)
    }
}
