//! Steps that are legal but probably mistakes, such as popping an empty stack.

use crate::dialect::Rules;
use crate::geometry::{Address, Pos};
use crate::instruction::Instruction;
use crate::interpret::Machine;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    EmptyPop,
    DivisionByZero,
    IdleLetter,
    OutsideRead,
    OutsideWrite,
}

/// How often one cell took one kind of suspect step.
pub struct Suspect {
    pub kind: Kind,
    pub pos: Pos,
    pub count: u64,
}

impl Kind {
    /// The kind as the profile's JSON spells it.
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

/// What the profiler must check before one instruction.
#[derive(Clone, Copy)]
pub struct Needs {
    /// How many values it pops.
    pub values: u8,
    /// Whether it may be of note even if the stack has them.
    pub a_look: bool,
    instruction: Instruction,
}

impl Needs {
    pub fn of(byte: u8, rules: &Rules) -> Self {
        let instruction = Instruction::decode(byte.into(), false, rules);
        let a_look = match instruction {
            Instruction::Nothing if rules.is_befunge98() => byte == b'\'',
            Instruction::Nothing => byte.is_ascii_alphabetic(),
            Instruction::Get | Instruction::Put => !rules.is_unbounded(),
            _ => b"/%".contains(&byte),
        };
        let is_checked = !rules.is_befungulator();
        Self { values: if is_checked { pops(instruction) } else { 0 }, a_look: a_look && is_checked, instruction }
    }
}

/// The kind of suspect step, other than an empty pop, that running `byte` would be.
#[inline]
pub fn of_next_step(machine: &Machine, byte: u8, needs: Needs) -> Option<Kind> {
    let is_outside = || !machine.has_cell(Address::new(machine.peek(1), machine.peek(0)));
    match (needs.instruction, byte) {
        (Instruction::Nothing, _) if byte.is_ascii_alphabetic() && machine.funge.is_none() => Some(Kind::IdleLetter),
        (Instruction::Binary(_), b'/' | b'%') if machine.peek(0) == 0 => Some(Kind::DivisionByZero),
        (Instruction::Get, _) if is_outside() => Some(Kind::OutsideRead),
        (Instruction::Put, _) if is_outside() => Some(Kind::OutsideWrite),
        _ => None,
    }
}

fn pops(instruction: Instruction) -> u8 {
    use Instruction::{Binary, Branch, Drop, Duplicate, Get, Not, PrintByte, PrintNumber, Put, Swap};
    match instruction {
        Put => 3,
        Binary(_) | Swap | Get => 2,
        Not | Duplicate | Drop | PrintNumber | PrintByte | Branch(_) => 1,
        _ => 0,
    }
}
