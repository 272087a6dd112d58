//! Executing one cell, whatever it holds.

use super::pointer::{DOWN, LEFT, Motion, Pointer, RIGHT, UP};
use super::stack::Stack;
use super::{Fallback, number, outside};
use crate::field::{self, DECODED};
use crate::text::Decimal;
use crate::{abi, image, input, lanes, messages, output, random, shared};

/// The instruction that a cell's value stands for outside a string. A no-op may come back as any inert byte.
#[inline(always)]
pub fn instruction(value: i64) -> u8 {
    match u8::try_from(value).unwrap_or(b' ') {
        b'g' | b'p' | b'?' | b'&' | b'~' if !image::has_rule(abi::FULL_INSTRUCTION_SET) => b' ',
        byte => byte,
    }
}

impl Fallback {
    /// Takes one step and counts it.
    #[inline(never)]
    pub(super) fn step(&mut self, at: Pointer, mut stack: Stack) -> (Pointer, Stack) {
        let steps = &shared::get().steps;
        if steps.get() <= 0 {
            output::limit_reached(b"step", image::program().max_steps);
        }
        steps.set(steps.get() - 1);
        stack.check_room();
        let motion = self.execute(at.cell(&self.field), at.quoted, &mut stack);
        (at.after(motion, &self.field), stack)
    }

    #[inline(always)]
    pub(super) fn execute(&mut self, cell: u32, quoted: bool, stack: &mut Stack) -> Motion {
        let value = self.field.get(cell);
        if quoted && value != i64::from(b'"') {
            stack.push(value);
            return Motion::Straight;
        }
        match instruction(value) {
            digit @ b'0'..=b'9' => stack.push((digit - b'0').into()),
            b'+' => combine(stack, i64::wrapping_add),
            b'-' => combine(stack, i64::wrapping_sub),
            b'*' => combine(stack, i64::wrapping_mul),
            b'/' => combine(stack, |b, a| if a == 0 { self.by_zero(Some(b), cell) } else { b.wrapping_div(a) }),
            b'%' => combine(stack, |b, a| if a == 0 { self.by_zero(None, cell) } else { b.wrapping_rem(a) }),
            b'`' => combine(stack, |b, a| (b > a).into()),
            b'!' => stack.top = (stack.top == 0).into(),
            b':' => stack.push(stack.top),
            b'\\' => stack.swap(),
            b'$' => _ = stack.pop(),
            b'.' => output::befc_print_number(stack.pop(), b' '.into()),
            b',' => output::byte(stack.pop() as u8),
            b'&' => stack.push(number::read().unwrap_or(-1)),
            b'~' => {
                let byte = input::befc_read_byte();
                stack.push(if image::has_rule(abi::SIGNED_INPUT) { (byte as i8).into() } else { byte });
            }
            b'g' => self.get(stack),
            b'p' => self.put(cell, stack),
            b'_' => return Motion::Turn(if stack.pop() == 0 { RIGHT } else { LEFT }),
            b'|' => return Motion::Turn(if stack.pop() == 0 { DOWN } else { UP }),
            b'?' => {
                let mut state = shared::get().random.get();
                let direction = random::direction(&mut state);
                shared::get().random.set(state);
                return Motion::Turn(direction as u8);
            }
            b'@' => output::end(0),
            other => return Motion::of(other),
        }
        Motion::Straight
    }

    #[inline(always)]
    pub(super) fn get(&self, stack: &mut Stack) {
        let (y, x) = (stack.pop(), stack.top);
        stack.top = match self.field.index(x, y) {
            Some(cell) => self.field.get(cell),
            None => {
                stack.publish();
                outside::get(x, y)
            }
        };
    }

    #[inline(always)]
    pub(super) fn put(&mut self, put: u32, stack: &mut Stack) {
        let (y, x, value) = (stack.pop(), stack.pop(), stack.pop());
        if let Some(cell) = self.field.index(x, y) {
            self.store(cell, value);
        } else {
            stack.publish();
            outside::put(x, y, field::narrow(value), put);
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, cell: u32, value: i64) {
        let value = field::narrow(value);
        let old = self.field.cells[cell as usize].replace(value);
        if self.field.has(cell, abi::WATCHED | abi::WATCHED_BLANK | abi::SOUGHT | DECODED) && old != value {
            self.code_changed(cell);
        }
    }

    #[cold]
    fn code_changed(&mut self, cell: u32) {
        if self.field.has(cell, field::forbidding_marks(self.field.get(cell))) {
            self.native.zones.watched_cell_changed(cell);
        }
        if self.field.has(cell, abi::SOUGHT) {
            lanes::note(cell, self.field);
        }
        if self.field.has(cell, DECODED) {
            self.paths.decoded_cell_changed(cell, &self.field);
        }
    }

    /// The result of `/` by zero, given its `dividend`, or of `%` by zero, given `None`.
    #[cold]
    fn by_zero(&self, dividend: Option<i64>, cell: u32) -> i64 {
        if image::has_rule(abi::ZERO_DIVISOR_FAILS) {
            let [x, y] = [cell % self.field.width, cell / self.field.width].map(|n| Decimal::new(n.into()));
            output::fail(&[messages::ZERO_DIVISOR_ERROR.as_bytes(), b"(", x.bytes(), b", ", y.bytes(), b")"]);
        }
        let Some(dividend) = dividend.filter(|_| image::has_rule(abi::ZERO_DIVISOR_ASKS)) else { return 0 };
        output::bytes(b"What do you want ");
        output::befc_print_number(dividend, b'/'.into());
        output::bytes(b"0 to be? ");
        number::read().unwrap_or(dividend)
    }
}

/// Replaces the top two values with `operator(deeper, top)`.
#[inline(always)]
pub fn combine(stack: &mut Stack, operator: impl FnOnce(i64, i64) -> i64) {
    let right = stack.pop();
    stack.top = operator(stack.top, right);
}
