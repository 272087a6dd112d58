//! What befc and its executables must agree on. Both compile this folder, so it uses only `core`.

pub mod abi;
pub mod instructions;
pub mod limits;
pub mod messages;
pub mod random;
