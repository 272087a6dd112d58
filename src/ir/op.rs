//! Values, and the operations that make and use them.

use super::{AssumptionId, Operator, Unary};
use crate::common::abi::{MAX_OPERANDS, Register};
use crate::common::instructions;
use crate::geometry::{Address, Direction, Rect};
use crate::machine::fingerprints::Meaning;

/// An instruction of a block, and its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Temp(u32);
cranelift_entity::entity_impl!(Temp, "t");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Temp(Temp),
    Const(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The value this deep in the stack at the block's start.
    Input(usize),
    Binary(Operator, Value, Value),
    Unary(Unary, Value),
    /// The second if the first is not zero, else the third.
    Select(Value, Value, Value),
    /// 1 if the value is no instruction of Befunge-93, else 0.
    IsInert(Value),
    /// Reads a constant address. Here and in `Store` the cell exists: it is on the torus, or memory is unbounded.
    Load(Address),
    Get(Value, Value, Expected),
    /// Scans a lane in this direction, and gives the number of cells before the first that stops the pointer. The
    /// pointer passes blanks, and in Befunge-93 also inert values and arrows that point its way.
    Seek(Rect, Direction),
    /// The value already fits a cell, here and in `Put`.
    Store(Address, Value),
    /// Leaves if the cell is watched, or on the torus but out of `reach`, or if a lost write is to be reported.
    Put {
        x: Value,
        y: Value,
        value: Value,
        reach: Option<Rect>,
    },
    /// 0 to 255, or -1.
    ReadByte,
    ReadNumber,
    /// A direction's number.
    Random,
    PrintByte(Value),
    /// A decimal, then the byte.
    PrintNumber(Value, u8),
    /// Leaves if the value is zero.
    Guard(Value, Hazard),
    /// What follows is right only while these cells mean what they were traced as.
    Assume(AssumptionId),
    /// Gives back steps that are counted but not taken.
    Refund(Value),
    /// The stack's depth at the block's start. This operation and those below are only for Befunge-98.
    Depth,
    Register(Register),
    SetRegister(Register, Value),
    /// Pops the stack under the top one, which must exist.
    PopUnder,
    PushUnder(Value),
    /// 1 if the input has another byte, else 0. In Befunge-98, `ReadByte` may run only after a 1.
    HasByte,
    /// 1 if the input has another number, else 0. In Befunge-98, `ReadNumber` may run only after a 1.
    HasNumber,
    /// Calls a letter that is a function, with its operands deepest first. Gives 0 if the letter reflects, and has then
    /// done nothing.
    Apply(Meaning, [Value; MAX_OPERANDS]),
    /// One of the results of the latest `Apply`, which is in the same block.
    Returned(usize),
}

/// Where a get looks first. This is only a hint: both forms are right for any address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    Anywhere,
    Outside,
}

/// What a guard keeps out of native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    UnknownCode,
    ZeroDivisor,
    /// The storage offset is not the guessed one.
    Offset,
    /// A letter is not bound to the guessed fingerprint.
    Binding,
    /// There are too few stacks, or too few values on the stack.
    Stacks,
}

/// Whether a value is no instruction of Befunge-93, and so does nothing there. This does not apply to Befunge-98, which
/// has more instructions and reflects on unknown ones, or to Befungulator.
pub fn is_inert(value: i64) -> bool {
    !u8::try_from(value).is_ok_and(|byte| instructions::ALL.contains(&byte))
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Const(n) => Some(n),
            Self::Temp(_) => None,
        }
    }

    pub fn temp(self) -> Option<Temp> {
        match self {
            Self::Temp(temp) => Some(temp),
            Self::Const(_) => None,
        }
    }
}

impl Op {
    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Binary(operator, a, b) => Self::Binary(operator, f(a), f(b)),
            Self::Unary(operator, value) => Self::Unary(operator, f(value)),
            Self::Apply(meaning, operands) => Self::Apply(meaning, operands.map(f)),
            Self::Returned(_) => self,
            Self::Select(test, a, b) => Self::Select(f(test), f(a), f(b)),
            Self::IsInert(value) => Self::IsInert(f(value)),
            Self::Get(x, y, expected) => Self::Get(f(x), f(y), expected),
            Self::Store(address, value) => Self::Store(address, f(value)),
            Self::Put { x, y, value, reach } => Self::Put { x: f(x), y: f(y), value: f(value), reach },
            Self::PrintByte(value) => Self::PrintByte(f(value)),
            Self::PrintNumber(value, then) => Self::PrintNumber(f(value), then),
            Self::Guard(value, hazard) => Self::Guard(f(value), hazard),
            Self::Refund(value) => Self::Refund(f(value)),
            Self::SetRegister(register, value) => Self::SetRegister(register, f(value)),
            Self::PushUnder(value) => Self::PushUnder(f(value)),
            Self::Seek(..) | Self::Depth | Self::Register(_) | Self::PopUnder | Self::HasByte | Self::HasNumber => self,
            Self::Input(_) | Self::Load(_) | Self::ReadByte | Self::ReadNumber | Self::Random | Self::Assume(_) => self,
        }
    }

    pub fn for_each_operand(self, mut visit: impl FnMut(Value)) {
        self.map(|value| {
            visit(value);
            value
        });
    }

    /// Whether its result depends on its operands alone.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Input(_) | Self::Depth | Self::Binary(..) | Self::Unary(..) | Self::Select(..) | Self::IsInert(_)
        )
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        !self.is_pure()
            && !matches!(self, Self::Load(_) | Self::Get(..) | Self::Seek(..) | Self::Register(_) | Self::Returned(_))
    }

    pub fn has_result(self) -> bool {
        !self.has_effect()
            || matches!(
                self,
                Self::ReadByte
                    | Self::ReadNumber
                    | Self::Random
                    | Self::PopUnder
                    | Self::HasByte
                    | Self::HasNumber
                    | Self::Apply(..)
            )
    }
}
