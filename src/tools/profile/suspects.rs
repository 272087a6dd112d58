//! What a run did that is legal, but probably unmeant.

use crate::geometry::{Address, Pos};
use crate::interpret::Machine;
use crate::trace::Instruction;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    EmptyPop,
    DivisionByZero,
    IdleLetter,
    OutsideRead,
    OutsideWrite,
}

/// How often one cell did one such thing.
pub struct Suspect {
    pub kind: Kind,
    pub pos: Pos,
    pub count: u64,
}

impl Kind {
    /// In JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::EmptyPop => "empty_pop",
            Self::DivisionByZero => "division_by_zero",
            Self::IdleLetter => "idle_letter",
            Self::OutsideRead => "outside_read",
            Self::OutsideWrite => "outside_write",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::EmptyPop => "popped an empty stack",
            Self::DivisionByZero => "divided by zero",
            Self::IdleLetter => "ran a letter that does nothing",
            Self::OutsideRead => "read outside the torus",
            Self::OutsideWrite => "wrote outside the torus",
        }
    }
}

/// What the machine's next step would do of these.
pub fn of_next_step(machine: &Machine) -> [Option<Kind>; 2] {
    if machine.state.quoted || machine.rules().is_befungulator() {
        return [None; 2];
    }
    let value = machine.field.get(machine.state.pos);
    let instruction = Instruction::decode(value, false, machine.rules());
    let peek = |depth: usize| machine.stack.iter().nth_back(depth).copied().unwrap_or(0);
    let is_outside = || !machine.field.has_cell(Address { x: peek(1), y: peek(0) });
    let effect = match (instruction, value as u8) {
        (Instruction::Nothing, _) if u8::try_from(value).is_ok_and(|byte| byte.is_ascii_alphabetic()) => {
            Some(Kind::IdleLetter)
        }
        (Instruction::Binary(_), b'/' | b'%') if peek(0) == 0 => Some(Kind::DivisionByZero),
        (Instruction::Get, _) if is_outside() => Some(Kind::OutsideRead),
        (Instruction::Put, _) if is_outside() => Some(Kind::OutsideWrite),
        _ => None,
    };
    [(machine.stack.len() < pops(instruction)).then_some(Kind::EmptyPop), effect]
}

fn pops(instruction: Instruction) -> usize {
    use Instruction::{Binary, Branch, Drop, Duplicate, Get, Not, PrintByte, PrintNumber, Put, Swap};
    match instruction {
        Put => 3,
        Binary(_) | Swap | Get => 2,
        Not | Duplicate | Drop | PrintNumber | PrintByte | Branch(_) => 1,
        _ => 0,
    }
}
