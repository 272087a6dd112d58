//! The runtimes that executables are linked with: `--cfg befunge93` builds one, with `--cfg unbounded` it has the store
//! too, and `--cfg befunge98` builds the third. Only `os` speaks to the system.
//!
//! `main` sets up memory and runs native code. Whatever native code leaves undone, the fallback does.
//! The program has one thread; only the handlers in `output` run out of turn, while it stands still.
//!
//! The modules form layers, which the test at the end of this file lists.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(
    not(test),
    allow(dead_code, reason = "each runtime uses a part; as a test target, all are checked together")
)]
#![deny(clippy::undocumented_unsafe_blocks)]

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
mod os;
mod output;
mod outside;
mod say;
mod shared;
mod stats;
mod unread;
mod zones;

#[cfg(not(befunge93))]
use befunge98::machine;
use common::{abi, instructions, limits, messages, random, text};

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, reason = "the test harness has its own `main`"))]
extern "C" fn main(_count: core::ffi::c_int, _arguments: *const *const core::ffi::c_char) -> core::ffi::c_int {
    os::start(|| output::fail(&[messages::OUT_OF_MEMORY_ERROR.as_bytes()]));
    shared::allocate();
    stats::STATS.open();
    output::open();
    shared::get().random.set(random::seed(os::variable(c"BEFC_SEED"), os::entropy));
    shared::get().steps.set(image::program().max_steps.min(abi::MAX_STEPS) as i64);
    #[cfg(not(befunge98))]
    if cfg!(befunge93) {
        befunge93::run();
    }
    #[cfg(not(befunge93))]
    if cfg!(befunge98) {
        // SAFETY: these are the arguments of `main`.
        befunge98::run(unsafe { os::arguments(_arguments) });
    }
    unreachable!("each runtime has a language")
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
        "common", "global", "os", "image", "say", "shared", "unread", "stats", "exit", "output", "input",
        "field", "outside", "zones", "lanes", "native", "befunge93", "befunge98", "lib",
    ];
    for entry in std::fs::read_dir("runtime").unwrap().map(|entry| entry.unwrap().path()) {
        assert!(layers.iter().any(|layer| entry.file_stem().unwrap() == *layer), "{entry:?} is not listed");
    }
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
