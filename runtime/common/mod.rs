//! What befc and its executables share. Both compile this folder, so it has no `unsafe`, and needs no `std`.
#![forbid(unsafe_code)]

pub mod abi;
mod exits;
pub mod instructions;
pub mod limits;
pub mod messages;
pub mod patch;
pub mod random;
pub mod store;
pub mod text;
pub mod vector;
