//! The runtimes that executables are linked with: `--cfg befunge93` builds one, and `--cfg befunge98` the other.
//! Both need libc, Befunge-98's needs libm too, and neither needs anything else.
//!
//! `main` sets up memory and runs native code. Whatever native code leaves undone, the fallback does.
//! The process has one thread; only the signal handlers in `output` run out of turn.
//!
//! The modules form layers, which the test at the end of this file lists.

#![cfg_attr(not(test), no_std)]
#![allow(dead_code, reason = "each runtime uses a part, and the test harness has its own `main`")]
#![deny(clippy::undocumented_unsafe_blocks)]

#[cfg(not(befunge93))]
extern crate alloc;

#[cfg(not(befunge98))]
mod befunge93;
#[cfg(not(befunge93))]
mod befunge98;
mod common;
mod exit;
mod field;
mod global;
mod image;
mod input;
mod lanes;
mod native;
mod output;
mod outside;
mod say;
mod shared;
mod stats;
mod sys;
mod unread;
mod zones;

#[cfg(not(befunge93))]
use befunge98::machine;
use common::{abi, instructions, limits, messages, random, text};

#[cfg(not(test))]
#[unsafe(no_mangle)]
extern "C" fn main(_count: core::ffi::c_int, _arguments: *const *const core::ffi::c_char) -> core::ffi::c_int {
    shared::allocate();
    sys::take_invoked_name();
    stats::STATS.open();
    output::open();
    shared::get().random.set(random::seed(sys::variable(c"BEFC_SEED"), sys::entropy));
    shared::get().steps.set(image::program().max_steps.min(abi::MAX_STEPS) as i64);
    #[cfg(befunge93)]
    befunge93::run();
    #[cfg(befunge98)]
    // SAFETY: these are the arguments of `main`.
    befunge98::run(unsafe { sys::strings(_arguments) });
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
        "sys", "global", "image", "say", "shared", "unread", "stats", "exit", "output", "input",
        "field", "outside", "zones", "lanes", "native", "befunge93", "befunge98",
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
