//! What a cell's value means in Befunge-93, and where it leads. The tracer and the lints both read cells this way.

use crate::dialect::Rules;
use crate::geometry::{Direction, Size, State};
use crate::ir::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Nothing,
    Push(i64),
    Binary(Operator),
    Not,
    Duplicate,
    Swap,
    Drop,
    PrintNumber,
    PrintByte,
    ReadNumber,
    ReadByte,
    Get,
    Put,
    Turn(Direction),
    /// The direction for zero, and the one for any other value.
    Branch([Direction; 2]),
    Random,
    Skip,
    Quote,
    End,
}

impl Instruction {
    pub fn decode(value: i64, quoted: bool, rules: &Rules) -> Self {
        match u8::try_from(value).unwrap_or(b' ') {
            b'"' => Self::Quote,
            _ if quoted => Self::Push(value),
            b'g' | b'p' | b'?' | b'&' | b'~' if !rules.full_instruction_set => Self::Nothing,
            digit @ b'0'..=b'9' => Self::Push((digit - b'0').into()),
            b'+' => Self::Binary(Operator::Add),
            b'-' => Self::Binary(Operator::Sub),
            b'*' => Self::Binary(Operator::Mul),
            b'/' => Self::Binary(Operator::Div),
            b'%' => Self::Binary(Operator::Rem),
            b'`' => Self::Binary(Operator::Greater),
            b'!' => Self::Not,
            b':' => Self::Duplicate,
            b'\\' => Self::Swap,
            b'$' => Self::Drop,
            b'.' => Self::PrintNumber,
            b',' => Self::PrintByte,
            b'&' => Self::ReadNumber,
            b'~' => Self::ReadByte,
            b'g' => Self::Get,
            b'p' => Self::Put,
            b'>' => Self::Turn(Direction::Right),
            b'v' => Self::Turn(Direction::Down),
            b'<' => Self::Turn(Direction::Left),
            b'^' => Self::Turn(Direction::Up),
            b'_' => Self::Branch([Direction::Right, Direction::Left]),
            b'|' => Self::Branch([Direction::Down, Direction::Up]),
            b'?' => Self::Random,
            b'#' => Self::Skip,
            b'@' => Self::End,
            _ => Self::Nothing,
        }
    }

    /// The states that can follow `state`: for a branch, in the order of its ways.
    pub fn successors(self, state: State, size: Size) -> impl Iterator<Item = State> {
        let (ways, count) = match self {
            Self::Turn(way) => ([way; 4], 1),
            Self::Branch([zero, nonzero]) => ([zero, nonzero, zero, nonzero], 2),
            Self::Random => (Direction::ALL, 4),
            Self::End => (Direction::ALL, 0),
            _ => ([state.direction; 4], 1),
        };
        let from = if self == Self::Skip { size.wrapping_neighbour(state.pos, state.direction) } else { state.pos };
        let quoted = state.quoted != (self == Self::Quote);
        ways.into_iter().take(count).map(move |direction| State {
            pos: size.wrapping_neighbour(from, direction),
            direction,
            quoted,
            ..state
        })
    }
}

/// Whether the move from one state to the next crosses an edge of the torus.
pub fn wraps(from: State, to: State) -> bool {
    match to.direction {
        Direction::Right | Direction::Down => to.pos <= from.pos,
        Direction::Left | Direction::Up => to.pos >= from.pos,
    }
}
