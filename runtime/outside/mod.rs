//! The memory of the cells outside the torus, as far as both runtimes share it.

pub mod space;
pub mod windows;
