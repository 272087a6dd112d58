//! The word that native code returns to the runtime: why it has left, and where the fallback is to go on.
#![allow(dead_code, reason = "each side uses its own half")]

use super::abi::IN_A_JUMP;

/// Why native code returned.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    End,
    StackFull,
    /// The graph has no code for a cell's present value, or for the state that follows.
    UnknownCode,
    Stale,
    /// A `p` is about to change a watched cell.
    CodeChanged,
    OutOfReach,
    LostWrite,
    ZeroDivisor,
    StepLimit,
    /// The pointer has come to a field of `?`.
    Field,
    /// A guess of Befunge-98 failed. This and the next two are about the storage offset, a letter's meaning, and the
    /// stacks holding what is taken from them.
    Offset,
    Binding,
    Stacks,
    /// A write outside the source is about to put an instruction in the way of code that wraps.
    WrapBlocked,
    /// `abi::CALL` has not led back into the graph. The machine already has the pointer's state, and the runtime replaces
    /// this cause with the one that the call recorded.
    AfterACall,
    Threads,
    Flying,
    OffTheSource,
    /// An `i` has loaded a file over compiled code, or in its way.
    Loaded,
}

impl Cause {
    pub fn changes_code(self) -> bool {
        matches!(self, Self::CodeChanged | Self::WrapBlocked | Self::Loaded)
    }

    /// Whether the pointer has gone where native code cannot follow.
    pub fn is_an_excursion(self) -> bool {
        matches!(self, Self::Field | Self::Threads | Self::Flying | Self::OffTheSource)
    }
}

/// Where the fallback is to go on. It pops `popped` values, then pushes `pushed` from `Shared::handoff`.
#[derive(Clone, Copy)]
pub struct Exit {
    pub cause: Cause,
    pub state: u32,
    pub popped: usize,
    pub pushed: usize,
}

impl Exit {
    /// An exit without a state, for a cause that ends the run.
    pub const fn of(cause: Cause) -> Self {
        Self { cause, state: 0, popped: 0, pushed: 0 }
    }

    /// An exit to a state that has no block.
    pub const fn at(state: u32) -> Self {
        Self { state, ..Self::of(Cause::UnknownCode) }
    }

    /// The encoded exit to a state that is not `IN_A_JUMP`.
    pub const fn at_a_cell(state: u32) -> u64 {
        Self::at(0).encode() | state as u64
    }

    pub const fn encode(self) -> u64 {
        // Most exits fit in 32 bits, which makes for shorter code.
        let state = if self.state == IN_A_JUMP { 1 << 63 } else { self.state as u64 };
        state | (self.cause as u64) << 28 | (self.popped as u64) << 32 | (self.pushed as u64) << 48
    }

    pub const fn decode(bits: u64) -> Self {
        use Cause::*;
        #[rustfmt::skip]
        let causes = [
            End, StackFull, UnknownCode, Stale, CodeChanged, OutOfReach, LostWrite, ZeroDivisor, StepLimit, Field,
            Offset, Binding, Stacks, WrapBlocked, AfterACall,
        ];
        let (popped, pushed) = ((bits >> 32) as u16 as usize, (bits << 1 >> 49) as usize);
        let state = if bits >> 63 == 1 { IN_A_JUMP } else { bits as u32 % (1 << 28) };
        Self { cause: causes[(bits as u32 >> 28) as usize], state, popped, pushed }
    }
}
