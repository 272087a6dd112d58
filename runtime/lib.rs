//! The runtime that every executable is linked with. It needs only libc.
//!
//! `main` sets up memory and runs native code. Whatever native code leaves undone, the fallback does.
//! Programs are single-threaded; only the signal handlers in `output` run out of turn.
//!
//! The modules form layers, which the test at the end of this file lists.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(test, allow(dead_code, reason = "the test harness has its own `main`"))]
#![deny(clippy::undocumented_unsafe_blocks)]

mod common;
mod exit;
mod fallback;
mod field;
mod global;
mod image;
mod input;
mod native;
mod output;
mod outside;
mod say;
mod shared;
mod stack;
mod stats;
mod sys;
mod text;
mod unread;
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
    output::fail(&[b"internal error in befc's runtime"])
}

#[test]
fn each_module_uses_only_those_below_it() {
    #[rustfmt::skip]
    let layers = [
        "sys", "text", "global", "image", "say", "shared", "stats", "unread", "exit", "output", "input", "stack",
        "field", "outside", "zones", "native", "fallback",
    ];
    for (height, module) in layers.iter().enumerate() {
        let files = walkdir::WalkDir::new("runtime").into_iter().map(|entry| entry.unwrap().into_path());
        let is_own = |path: &std::path::PathBuf| path.with_extension("").starts_with(format!("runtime/{module}"));
        let text: String = files.filter(is_own).filter_map(|path| std::fs::read_to_string(path).ok()).collect();
        assert!(!text.is_empty(), "{module}");
        for used in text.split("crate::").skip(1).map(|rest| rest.split([';', '(']).next().unwrap()) {
            let mut names = used.split(|c: char| !c.is_alphanumeric());
            assert!(!names.any(|name| layers[height + 1..].contains(&name)), "{module} uses {used}");
        }
    }
}
