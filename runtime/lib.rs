//! The runtime that every executable is linked with. It needs only libc.
//!
//! `main` sets up memory and runs native code. Whatever native code leaves undone, the fallback does.
//! Programs are single-threaded; only the signal handlers in `output` run out of turn.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(test, allow(dead_code, reason = "the test harness has its own `main`"))]
#![deny(clippy::undocumented_unsafe_blocks)]

mod common;
mod fallback;
mod field;
mod finish;
mod image;
mod input;
mod native;
mod output;
mod outside;
mod shared;
mod stack;
mod stats;
mod sys;
mod text;
mod zones;

use common::{abi, instructions, limits, messages, random};

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> core::ffi::c_int {
    shared::allocate();
    sys::take_invoked_name();
    stats::STATS.open();
    output::open();
    let field = field::Field::new();
    let fallback = fallback::Fallback::new(field);
    // It takes all the address space that it can get, and gives some up only to the cells outside the torus.
    stack::reserve();
    outside::open();
    shared::get().random.set(random::seed(sys::variable(c"BEFC_SEED"), sys::entropy));
    shared::get().steps.set(image::program().max_steps.min(abi::MAX_STEPS) as i64);
    fallback.run()
}

#[cfg(not(test))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    finish::fail(&[b"internal error in befc's runtime"])
}
