//! A step of Befunge-98 that reflected without being asked to, and the words in which the tools report it.

use super::{Machine, Upcoming};
use crate::geometry::Address;
use crate::machine::Cause;
use crate::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reflection {
    pub cell: Address,
    /// The instruction that the cell held.
    pub value: i64,
    pub cause: Cause,
}

impl Reflection {
    pub fn why(self) -> &'static str {
        self.name_and_reason().1
    }

    /// The cause as the profile's JSON spells it.
    pub fn name(self) -> &'static str {
        self.name_and_reason().0
    }

    fn name_and_reason(self) -> (&'static str, &'static str) {
        match self.cause {
            Cause::Asked | Cause::BoundToReflect => ("bound_to_reflect", "that is its meaning here"),
            Cause::NoInstruction => ("no_instruction", "it is no instruction"),
            Cause::UnboundLetter => ("unbound_letter", "no loaded fingerprint has this letter"),
            Cause::UnknownFingerprint => ("unknown_fingerprint", "befc has no fingerprint of that name"),
            Cause::EndOfInput => ("end_of_input", "the input has ended"),
            Cause::NoOpenBlock => ("no_open_block", "no `{` is open"),
            Cause::NegativeCount => ("negative_count", "its count is negative"),
            Cause::BadOperand => ("bad_operand", "an operand is out of its range"),
            Cause::UnendedString => ("unended_string", "the string starts or ends outside the bounds of space"),
            Cause::NoMark => ("no_mark", "`M` has set no mark"),
            Cause::NotAllowed => ("not_allowed", "it needs `--allow`"),
            Cause::CannotRead => ("cannot_read", "the file cannot be read"),
            Cause::CannotWrite => ("cannot_write", "the file cannot be written"),
            Cause::CannotRun => ("cannot_run", "the command cannot be started"),
        }
    }

    /// The instruction and its cell, such as ``"`}` at (3, 0)"``.
    pub fn place(self) -> String {
        match u8::try_from(self.value) {
            Ok(b'!'..=b'~') => format!("`{}` at {}", printable::cell(self.value), self.cell),
            _ => format!("the value {} at {}", self.value, self.cell),
        }
    }
}

impl std::fmt::Display for Reflection {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} reflects: {}", self.place(), self.why())
    }
}

impl Machine<'_> {
    /// The reflection of the step just taken, which ran the instruction `ran`. `r` does not count.
    #[inline]
    pub fn reflection(&self, ran: Upcoming) -> Option<Reflection> {
        let cause = self.funge.as_ref()?.machine.reflected.filter(|&cause| cause != Cause::Asked)?;
        Some(Reflection { cell: ran.cell, value: ran.value, cause })
    }

    /// Whether a bridge leads to an instruction, as in `#v~` or `#@ (`. Such a program expects it to reflect.
    pub fn is_bridged(&self, Upcoming { cell, delta, .. }: Upcoming) -> bool {
        let Some(funge) = &self.funge else { return false };
        let to_the_bridged_cell = funge.machine.space.distance_to_next(cell, delta * -1).unwrap_or(1) as i64;
        let is_bridge = |distance: i64| self.read(cell - delta * distance) == i64::from(b'#');
        is_bridge(2) || is_bridge(to_the_bridged_cell.wrapping_add(1))
    }
}
