//! The instructions of Befunge-93, in all its dialects. The compiler and the runtime must agree that all others are
//! inert.

pub const ALL: &[u8] = b"0123456789+-*/%!`><^v?_|\":\\$.,#gp&~@";
