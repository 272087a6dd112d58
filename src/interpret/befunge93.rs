//! One step of Befunge-93.

use super::{Console, LostWrite, Machine, Stop, Warning};
use crate::common::limits::MAX_STACK;
use crate::common::random;
use crate::dialect::{Outside, ZeroDivisor};
use crate::geometry::{Address, Direction};

const BLANKS: &[u8] = b" \t\n\x0b\x0c\r";
const SIGNS: &[u8] = b"+-";

impl Machine<'_> {
    #[inline]
    pub(super) fn step_befunge93(&mut self, value: i64, console: &mut impl Console) -> Result<(), Stop> {
        if value == i64::from(b'"') {
            self.state.quoted = !self.state.quoted;
        } else if self.state.quoted {
            self.push(value)?;
        } else if let Ok(instruction) = u8::try_from(value) {
            self.execute(instruction, console)?;
        }
        self.advance();
        Ok(())
    }

    #[inline]
    pub fn execute(&mut self, instruction: u8, console: &mut impl Console) -> Result<(), Stop> {
        match instruction {
            b'g' | b'p' | b'?' | b'&' | b'~' if !self.rules().full_instruction_set => {}
            b'0'..=b'9' => self.push((instruction - b'0').into())?,
            b'+' | b'-' | b'*' | b'/' | b'%' | b'`' => {
                let (a, b) = (self.pop(), self.pop());
                let result = match instruction {
                    b'+' => b.wrapping_add(a),
                    b'-' => b.wrapping_sub(a),
                    b'*' => b.wrapping_mul(a),
                    b'`' => (b > a).into(),
                    _ if a == 0 => self.divide_by_zero(instruction, b, console)?,
                    b'/' => b.wrapping_div(a),
                    _ => b.wrapping_rem(a),
                };
                self.push(result)?;
            }
            b'!' => {
                let a = self.pop();
                self.push((a == 0).into())?;
            }
            b':' => {
                let a = self.pop();
                self.push(a)?;
                self.push(a)?;
            }
            b'\\' => {
                let (a, b) = (self.pop(), self.pop());
                self.push(a)?;
                self.push(b)?;
            }
            b'$' => _ = self.pop(),
            b'>' => self.state.direction = Direction::Right,
            b'<' => self.state.direction = Direction::Left,
            b'^' => self.state.direction = Direction::Up,
            b'v' => self.state.direction = Direction::Down,
            b'_' => self.state.direction = if self.pop() == 0 { Direction::Right } else { Direction::Left },
            b'|' => self.state.direction = if self.pop() == 0 { Direction::Down } else { Direction::Up },
            b'?' => self.state.direction = Direction::ALL[random::direction(&mut self.random) as usize],
            b'#' => self.advance(),
            b'@' => return Err(Stop::End),
            b'.' => {
                let text = format!("{} ", self.pop());
                self.print(text.as_bytes(), console)?;
            }
            b',' => {
                let byte = self.pop() as u8;
                self.print(&[byte], console)?;
            }
            b'&' => {
                let number = self.read_number(console)?;
                self.push(number.unwrap_or(-1))?;
            }
            b'~' => {
                self.stuck_at = None;
                self.push(console.read_character()?.map_or(-1, |byte| self.rules().input.narrow(byte.into())))?;
            }
            b'g' => {
                let (y, x) = (self.pop(), self.pop());
                self.push(self.field.read(Address { x, y }))?;
            }
            b'p' => {
                let (y, x, value) = (self.pop(), self.pop(), self.pop());
                self.put(Address { x, y }, value, console)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn put(&mut self, address: Address, value: i64, console: &mut impl Console) -> Result<(), Stop> {
        self.written = Some(address);
        self.field.write(address, value)?;
        if self.rules().outside == Outside::LostWithAWarning
            && self.lost_write.is_none()
            && self.field.read(address) != self.rules().cells.narrow(value)
        {
            console.report(Warning::LostWrite(*self.lost_write.insert(LostWrite { put: self.state.pos, address })));
        }
        Ok(())
    }

    fn read_number(&mut self, console: &mut impl Console) -> Result<Option<i64>, Stop> {
        let number = scan_number(console)?;
        // `&` is stuck only if the next one will fail at the same byte. After a lone sign, a number may still follow.
        self.stuck_at =
            console.peek()?.filter(|byte| number.is_none() && !BLANKS.contains(byte) && !SIGNS.contains(byte));
        Ok(number)
    }

    fn divide_by_zero(&mut self, instruction: u8, dividend: i64, console: &mut impl Console) -> Result<i64, Stop> {
        match self.rules().zero_divisor {
            ZeroDivisor::Fails => Err(Stop::DivisionByZero(self.state.pos)),
            ZeroDivisor::Asks if instruction == b'/' => {
                self.print(format!("What do you want {dividend}/0 to be? ").as_bytes(), console)?;
                Ok(self.read_number(console)?.unwrap_or(dividend))
            }
            ZeroDivisor::Asks | ZeroDivisor::PushesZero => Ok(0),
        }
    }

    #[inline]
    fn advance(&mut self) {
        self.state.pos = self.field.size().wrapping_neighbour(self.state.pos, self.state.direction);
    }

    #[inline]
    fn pop(&mut self) -> i64 {
        self.stack.pop().unwrap_or(0)
    }

    #[inline]
    fn push(&mut self, value: i64) -> Result<(), Stop> {
        if self.stack.len() >= MAX_STACK || self.stack.try_reserve(1).is_err() {
            return Err(Stop::StackOverflow);
        }
        self.stack.push(value);
        Ok(())
    }
}

/// C's `scanf("%ld")`.
fn scan_number(console: &mut impl Console) -> Result<Option<i64>, Stop> {
    while console.peek()?.is_some_and(|byte| BLANKS.contains(&byte)) {
        console.consume();
    }
    let sign = console.peek()?.filter(|byte| SIGNS.contains(byte));
    if sign.is_some() {
        console.consume();
    }
    let mut magnitude: Option<i128> = None;
    while let Some(digit) = console.peek()?.filter(u8::is_ascii_digit) {
        console.consume();
        magnitude = Some((magnitude.unwrap_or(0) * 10 + i128::from(digit - b'0')).min(1 << 64));
    }
    let signed = magnitude.map(|n| if sign == Some(b'-') { -n } else { n });
    Ok(signed.map(|n| n.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
}
