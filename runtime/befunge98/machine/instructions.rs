//! The instructions of the specification.

use super::context::{Break, Context, Outcome, Repeat};
use super::numbers::read_number;
use super::{BLANK, Cause, Cells, Stack, Stop, files, fingerprints, info};
use crate::common::random;
use crate::common::vector::Vector;
use core::cmp::Ordering;

const QUOTE: i64 = b'"' as i64;
const RIGHT: usize = 0;
const DOWN: usize = 1;
const LEFT: usize = 2;
const UP: usize = 3;

impl<S: Stack, C: Cells> Context<'_, S, C> {
    /// Runs the value of the cell that the pointer is on.
    #[inline(always)]
    pub fn run(&mut self, value: i64) -> Outcome {
        if self.pointer.quoted && value != QUOTE {
            if value == BLANK {
                self.pointer.skip_spaces(self.space)?;
            }
            return self.push(value);
        }
        match u8::try_from(value).unwrap_or(0) {
            digit @ b'0'..=b'9' => self.push((digit - b'0').into()),
            digit @ b'a'..=b'f' => self.push((digit - b'a' + 10).into()),
            b'+' => self.binary(i64::wrapping_add),
            b'-' => self.binary(i64::wrapping_sub),
            b'*' => self.binary(i64::wrapping_mul),
            b'/' => self.binary(quotient),
            b'%' => self.binary(remainder),
            b'`' => self.binary(|left, right| (left > right).into()),
            b'!' => self.unary(|value| (value == 0).into()),
            b':' => {
                let value = self.pop();
                self.push_all([value, value])
            }
            b'\\' => {
                let [below, top] = self.pop_some();
                self.push_all([top, below])
            }
            b'$' => {
                self.pop();
                Ok(())
            }
            b'>' => self.head(RIGHT),
            b'v' => self.head(DOWN),
            b'<' => self.head(LEFT),
            b'^' => self.head(UP),
            b'_' => self.branch_across(),
            b'|' => self.branch_down(),
            b'[' => self.turn(self.pointer.delta.turned_left()),
            b']' => self.turn(self.pointer.delta.turned_right()),
            b'#' => self.skip(1),
            b'z' => Ok(()),
            b'"' => {
                self.pointer.quoted = !self.pointer.quoted;
                Ok(())
            }
            b'g' => {
                let at = self.pop_address();
                self.push(self.space.get(at))
            }
            b'p' => {
                let at = self.pop_address();
                self.store(at)
            }
            other => Context { pointer: self.pointer, space: self.space, globals: self.globals, world: self.world }
                .run_rare(other),
        }
    }

    /// Runs an uncommon instruction. The context is passed by value, so that `run` can keep its own in registers.
    #[inline(never)]
    pub fn run_rare(mut self, instruction: u8) -> Outcome {
        match instruction {
            b'\'' => self.skip(1).and_then(|()| self.push(self.space.get(self.pointer.at))),
            b's' => self.skip(1).and_then(|()| self.store(self.pointer.at)),
            b'j' => {
                let distance = self.pop();
                self.skip(distance)
            }
            b'?' => {
                let direction = random::direction(&mut self.globals.random);
                self.head(direction as usize)
            }
            b'x' => {
                let delta = self.pop_vector();
                self.turn(delta)
            }
            b'w' => self.compare(),
            b'k' => self.iterate(),
            b'n' => {
                self.discard(usize::MAX);
                Ok(())
            }
            b'.' => {
                let value = self.pop();
                self.print_number(value, b" ")
            }
            b',' => {
                let value = self.pop();
                self.print(&[value as u8])
            }
            b'&' => self.read_number(10),
            b'~' => {
                let byte = self.world.read_character()?.ok_or(Break::Reflect(Cause::EndOfInput))?;
                self.push(byte.into())
            }
            b'{' => self.begin_block(),
            b'}' => self.end_block(),
            b'u' => self.under(),
            b'y' => info::run(&mut self),
            b'i' => files::read(&mut self),
            b'o' => files::write(&mut self),
            b'=' => files::execute(&mut self),
            b'(' => fingerprints::load(&mut self),
            b')' => fingerprints::unload(&mut self),
            b'A'..=b'Z' => fingerprints::run(&mut self, instruction),
            b'r' => Err(Break::Reflect(Cause::Asked)),
            b't' => Err(Break::Fork),
            b'@' => Err(Break::Retire),
            b'q' => Err(Stop::Quit(self.pop() as u8).into()),
            _ => Err(Break::Reflect(Cause::NoInstruction)),
        }
    }

    #[inline(always)]
    pub fn turn(&mut self, delta: Vector) -> Outcome {
        self.pointer.delta = delta;
        Ok(())
    }

    #[inline(always)]
    pub fn head(&mut self, direction: usize) -> Outcome {
        self.turn(Vector::CARDINAL[direction])
    }

    #[inline(always)]
    pub fn branch_across(&mut self) -> Outcome {
        if self.pop() == 0 { self.head(RIGHT) } else { self.head(LEFT) }
    }

    #[inline(always)]
    pub fn branch_down(&mut self) -> Outcome {
        if self.pop() == 0 { self.head(DOWN) } else { self.head(UP) }
    }

    /// Moves the pointer by `cells` times its delta. This never wraps, since endless blanks follow a line's last cell.
    #[inline(always)]
    pub fn skip(&mut self, cells: i64) -> Outcome {
        self.pointer.at = self.pointer.at + self.pointer.delta * cells;
        Ok(())
    }

    fn compare(&mut self) -> Outcome {
        let [left, right] = self.pop_some();
        match left.cmp(&right) {
            Ordering::Less => self.turn(self.pointer.delta.turned_left()),
            Ordering::Equal => Ok(()),
            Ordering::Greater => self.turn(self.pointer.delta.turned_right()),
        }
    }

    fn iterate(&mut self) -> Outcome {
        let left = self.pop_count()?;
        let (cell, instruction) = self.pointer.upcoming(self.space).ok_or(Stop::Lost)?;
        if left == 0 {
            self.pointer.at = cell;
            return Ok(());
        }
        let repeat = Repeat { instruction, cell, from: self.pointer.at, left };
        Ok(self.globals.memory.push(&mut self.globals.repeats, repeat)?)
    }

    /// `&`, and BASE's `I`.
    pub fn read_number(&mut self, base: u32) -> Outcome {
        let number = read_number(self.world, base, self.globals.settings)?;
        self.push(number.ok_or(Break::Reflect(Cause::EndOfInput))?)
    }

    fn begin_block(&mut self) -> Outcome {
        let count = self.pop();
        let size = self.admit(count.unsigned_abs())?;
        let (offset, under, memory) = (self.pointer.offset, self.pointer.stacks.level, &mut self.globals.memory);
        let stacks = &mut self.pointer.stacks;
        stacks.begin(memory)?;
        // The new stack is empty, so what comes from it is zeros.
        let (from, to) = if count > 0 { (under, under + 1) } else { (under + 1, under) };
        stacks.carry(from, to, size, memory)?;
        stacks.push_on(under, offset.x, memory)?;
        stacks.push_on(under, offset.y, memory)?;
        self.pointer.offset = self.pointer.ahead();
        Ok(())
    }

    fn end_block(&mut self) -> Outcome {
        let under = self.pointer.stacks.level.checked_sub(1).ok_or(Break::Reflect(Cause::NoOpenBlock))?;
        let count = self.pop();
        self.pointer.stacks.level = under;
        self.pointer.offset = self.pop_vector();
        if count < 0 {
            self.discard(count.unsigned_abs() as usize);
            return Ok(());
        }
        let count = self.admit(count as u64)?;
        Ok(self.pointer.stacks.carry(under + 1, under, count, &mut self.globals.memory)?)
    }

    fn under(&mut self) -> Outcome {
        let under = self.pointer.stacks.level.checked_sub(1).ok_or(Break::Reflect(Cause::NoOpenBlock))?;
        let count = self.pop();
        let (from, to) = if count > 0 { (under, under + 1) } else { (under + 1, under) };
        let count = self.admit(count.unsigned_abs())?;
        self.pointer.stacks.carry(from, to, count, &mut self.globals.memory)?;
        // `u` moves one value at a time, which reverses their order.
        let values = self.pointer.stacks.all[to].values_mut();
        let first = values.len() - count;
        values[first..].reverse();
        Ok(())
    }
}

#[inline(always)]
pub fn quotient(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_div(divisor) }
}

#[inline(always)]
pub fn remainder(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_rem(divisor) }
}
