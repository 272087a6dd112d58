//! What the tracer notices on its way, for the warnings and for `befc check`.

use crate::geometry::{Pos, State};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    ZeroDivisor,
    /// A `g` or `p` has this constant address, which is off the torus.
    Outside(i64, i64),
    /// A `p` stores the first constant, and the cell keeps only the second.
    Cut(i64, i64),
    /// A `(` that reflects, with the four letters of its name, top first, and the count above them, if any.
    FailedLoad {
        name: [u8; 4],
        count: Option<i64>,
    },
    /// A Befunge-98 pointer runs a tab.
    Tab,
    /// A Befunge-98 pointer runs Trefunge's `h`, `l` or `m`.
    ThirdDimension,
    /// No `(` on any path binds this letter.
    Unbound(u8),
    /// `--allow` does not permit this instruction.
    Refused(u8),
    /// The line ahead holds no instruction.
    Lost,
}

/// A place where a volatile cell is executed: this many steps into the block that starts at `block`.
pub struct VolatileRun {
    pub cell: Pos,
    pub block: State,
    pub steps: u32,
}
