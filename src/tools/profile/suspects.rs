//! Steps that are legal but probably mistakes, such as popping an empty stack.

use crate::geometry::Pos;
use crate::instruction::Instruction;
use crate::interpret::{Funge, Machine, Upcoming};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    EmptyPop,
    DivisionByZero,
    IdleLetter,
    UnboundLetter,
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
            Self::UnboundLetter => "unbound_letter",
            Self::OutsideRead => "outside_read",
            Self::OutsideWrite => "outside_write",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::EmptyPop => "popped an empty stack",
            Self::DivisionByZero => "divided by zero",
            Self::IdleLetter => "ran a letter that does nothing",
            Self::UnboundLetter => "reflected at a letter that is not bound",
            Self::OutsideRead => "read outside the torus",
            Self::OutsideWrite => "wrote outside the torus",
        }
    }
}

/// The kinds of suspect step that the machine's next step would be: an empty pop, and at most one other.
pub fn of_next_step(machine: &Machine, next: Upcoming) -> [Option<Kind>; 2] {
    let Ok(byte) = u8::try_from(next.value) else { return [None; 2] };
    if next.quoted || machine.rules().is_befungulator() {
        return [None; 2];
    }
    let instruction = Instruction::decode(next.value, false, machine.rules());
    let is_outside = || !machine.has_cell(machine.address_on_top());
    let is_unbound = |funge: &Funge| funge.machine.pointer().bindings.letters.get(byte).is_none();
    let effect = match (instruction, byte) {
        (_, b'A'..=b'Z') if machine.funge.as_deref().is_some_and(is_unbound) => Some(Kind::UnboundLetter),
        (Instruction::Nothing, _) if byte.is_ascii_alphabetic() && machine.funge.is_none() => Some(Kind::IdleLetter),
        (Instruction::Binary(_), b'/' | b'%') if machine.peek(0) == 0 => Some(Kind::DivisionByZero),
        (Instruction::Get, _) if is_outside() => Some(Kind::OutsideRead),
        (Instruction::Put, _) if is_outside() => Some(Kind::OutsideWrite),
        _ => None,
    };
    [(machine.stack().len() < pops(instruction)).then_some(Kind::EmptyPop), effect]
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
