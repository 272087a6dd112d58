//! The bounds that executables and the interpreter both keep.

/// The most memory for the cells outside the torus. In Befunge-98 it covers space, the stacks and the pointers.
pub const MAX_OUTSIDE_BYTES: usize = 2 << 30;
/// The most values on the stack.
pub const MAX_STACK: usize = 1 << 27;
/// Signals this close together are one request: GNU `timeout` sends each twice.
pub const SIGNAL_ECHO_NANOSECONDS: i64 = 100_000_000;
