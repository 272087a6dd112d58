//! Why an instruction reflects. Befunge-98 has no other way to report a failure.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cause {
    /// The instruction is `r`, whose job is to reflect.
    Asked,
    NoInstruction,
    UnboundLetter,
    /// The letter's fingerprint gives it no other meaning, as NULL does.
    BoundToReflect,
    UnknownFingerprint,
    EndOfInput,
    NoOpenBlock,
    NegativeCount,
    BadOperand,
    UnendedString,
    NoMark,
    NotAllowed,
    CannotRead,
    CannotWrite,
    CannotRun,
}
