//! One step of Befungulator.

use super::{Console, Machine, Stop};
use crate::geometry::{Direction, Pos};

#[derive(Clone, Default, PartialEq)]
pub struct Calculator {
    pub value: i64,
    pub pending: Option<u8>,
    /// Whether the last thing read was a digit.
    has_operand: bool,
    first_mistake: Option<Pos>,
    /// The states seen, as a bit for each direction and operator of each cell. Grows on demand.
    seen: Vec<u32>,
}

impl Calculator {
    pub const INSTRUCTIONS: &[u8] = b"0123456789+-*/%<>^vX";

    pub fn bytes_used(&self) -> usize {
        4 * self.seen.len()
    }

    /// Records a state. Returns whether it is new.
    fn visit(&mut self, cell: usize, direction: Direction) -> bool {
        let operator = b"+-*/%".iter().position(|&operator| Some(operator) == self.pending).unwrap_or(5);
        let bit = 1 << (4 * operator + direction as usize);
        if self.seen.len() <= cell {
            self.seen.resize(cell + 1, 0);
        }
        let new = self.seen[cell] & bit == 0;
        self.seen[cell] |= bit;
        new
    }

    /// Digits and operators must alternate, starting and ending with a digit.
    fn expect(&mut self, has_operand: bool, pos: Pos) {
        if self.has_operand != has_operand {
            self.first_mistake.get_or_insert(pos);
        }
    }
}

impl Machine<'_> {
    pub(super) fn step_befungulator(&mut self, console: &mut impl Console) -> Result<(), Stop> {
        let (pos, size) = (self.state.pos, self.field.size());
        let calculator = &mut self.calculator;
        calculator.visit(size.index(pos), self.state.direction);
        match self.field.source.grid.byte(pos) {
            b'>' => self.state.direction = Direction::Right,
            b'<' => self.state.direction = Direction::Left,
            b'^' => self.state.direction = Direction::Up,
            b'v' => self.state.direction = Direction::Down,
            operator @ (b'+' | b'-' | b'*' | b'/' | b'%') => {
                calculator.expect(true, pos);
                (calculator.pending, calculator.has_operand) = (Some(operator), false);
            }
            digit @ b'0'..=b'9' => {
                calculator.expect(false, pos);
                calculator.has_operand = true;
                calculator.value = match (calculator.value, calculator.pending.take(), i64::from(digit - b'0')) {
                    (_, None, digit) => digit,
                    (_, Some(b'/'), 0) => return self.conclude("Zero Division Error", console),
                    (_, Some(b'%'), 0) => return self.conclude("Invalid Modulo", console),
                    (value, Some(b'+'), digit) => value.wrapping_add(digit),
                    (value, Some(b'-'), digit) => value.wrapping_sub(digit),
                    (value, Some(b'*'), digit) => value.wrapping_mul(digit),
                    (value, Some(b'/'), digit) => value / digit,
                    (value, Some(_), digit) => value % digit,
                };
            }
            b'X' => {
                calculator.expect(true, pos);
                return match calculator.first_mistake {
                    Some(pos) => Err(Stop::Malformed(pos)),
                    None => self.conclude(&self.calculator.value.to_string(), console),
                };
            }
            _ => {}
        }
        let Some(next) = size.neighbour(pos, self.state.direction) else {
            return self.conclude("Invalid Direction", console);
        };
        self.state.pos = next;
        if !self.calculator.visit(size.index(next), self.state.direction) {
            return self.conclude("Infinite Loop", console);
        }
        Ok(())
    }

    fn conclude(&mut self, line: &str, console: &mut impl Console) -> Result<(), Stop> {
        self.print(format!("{line}\n").as_bytes(), console)?;
        Err(Stop::End)
    }
}
