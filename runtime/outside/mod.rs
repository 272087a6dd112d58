//! The memory of the cells outside the torus, and native code's caches of it. Both runtimes share this.

pub mod allocator;
pub mod array;
pub mod caches;
pub mod plans;
