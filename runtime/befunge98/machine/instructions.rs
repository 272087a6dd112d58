//! The instructions of the specification.

use super::context::{Break, Context, Outcome, Repeat};
use super::numbers::{print_number, push_a_number};
use super::{BLANK, Cause, Cells, Stack, Stop, files, fingerprints, info, pair};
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
            b'+' => self.workspace().binary(i64::wrapping_add),
            b'-' => self.workspace().binary(i64::wrapping_sub),
            b'*' => self.workspace().binary(i64::wrapping_mul),
            b'/' => self.workspace().binary(quotient),
            b'%' => self.workspace().binary(remainder),
            b'`' => self.workspace().binary(|left, right| (left > right).into()),
            b'!' => {
                let value = self.pop();
                self.push((value == 0).into())
            }
            b':' => {
                let value = self.pop();
                self.push(value).and_then(|()| self.push(value))
            }
            b'\\' => {
                let [below, top] = self.workspace().pop_some();
                self.push(top).and_then(|()| self.push(below))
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
                let at = self.workspace().pop_address();
                self.push(self.space.get(at))
            }
            b'p' => {
                let at = self.workspace().pop_address();
                self.workspace().store(at)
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
            b's' => {
                self.pointer.at = self.pointer.ahead();
                let at = self.pointer.at;
                self.workspace().store(at)
            }
            b'j' => {
                let distance = self.pop();
                self.skip(distance)
            }
            b'?' => {
                let direction = random::direction(&mut self.globals.random);
                self.head(direction as usize)
            }
            b'x' => {
                let delta = self.workspace().pop_vector();
                self.turn(delta)
            }
            b'w' => self.compare(),
            b'k' => self.iterate(),
            b'n' => {
                self.workspace().discard(usize::MAX);
                Ok(())
            }
            b'.' => {
                let value = self.pop();
                Ok(print_number(self.world, value, b" ")?)
            }
            b',' => {
                let value = self.pop();
                Ok(self.world.write(&[value as u8])?)
            }
            b'&' => push_a_number(&mut self.workspace(), 10),
            b'~' => {
                let byte = self.world.read_character()?.ok_or(Break::Reflect(Cause::EndOfInput))?;
                self.push(byte.into())
            }
            b'{' => self.begin_block(self.pointer.ahead()),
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
        let [left, right] = self.workspace().pop_some();
        match left.cmp(&right) {
            Ordering::Less => self.turn(self.pointer.delta.turned_left()),
            Ordering::Equal => Ok(()),
            Ordering::Greater => self.turn(self.pointer.delta.turned_right()),
        }
    }

    fn iterate(&mut self) -> Outcome {
        let left = self.workspace().pop_count()?;
        let (cell, instruction) = self.pointer.upcoming(self.space).ok_or(Stop::Lost)?;
        if left == 0 {
            self.pointer.at = cell;
            return Ok(());
        }
        let repeat = Repeat { instruction, cell, from: self.pointer.at, left };
        Ok(self.globals.memory.push(&mut self.globals.repeats, repeat)?)
    }

    /// The level of the stack under the top one. Without one, `}` and `u` reflect.
    #[inline(always)]
    fn second_stack(&self) -> Outcome<usize> {
        self.pointer.stacks.level.checked_sub(1).ok_or(Break::Reflect(Cause::NoOpenBlock))
    }

    #[inline(always)]
    pub fn begin_block(&mut self, new_offset: Vector) -> Outcome {
        let (count, lower, memory) = (self.pop(), self.pointer.stacks.level, &mut self.globals.memory);
        memory.admit(count.unsigned_abs())?;
        self.pointer.stacks.begin(memory)?;
        self.pointer.stacks.pair(lower, pair::room_to_begin(count), memory)?.begin(count, self.pointer.offset);
        self.pointer.offset = new_offset;
        Ok(())
    }

    #[inline(always)]
    pub fn end_block(&mut self) -> Outcome {
        let (lower, count, memory) = (self.second_stack()?, self.pop(), &mut self.globals.memory);
        memory.admit(count.max(0) as u64)?;
        self.pointer.offset = self.pointer.stacks.pair(lower, pair::room_to_finish(count), memory)?.finish(count);
        self.pointer.stacks.level = lower;
        Ok(())
    }

    #[inline(always)]
    pub fn under(&mut self) -> Outcome {
        let (lower, count, memory) = (self.second_stack()?, self.pop(), &mut self.globals.memory);
        memory.admit(count.unsigned_abs())?;
        self.pointer.stacks.pair(lower, pair::room_to_transfer(count), memory)?.transfer(count);
        Ok(())
    }
}

#[inline(always)]
fn quotient(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_div(divisor) }
}

#[inline(always)]
fn remainder(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_rem(divisor) }
}
