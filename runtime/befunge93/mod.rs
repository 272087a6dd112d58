//! Befunge-93's fallback: an interpreter for whatever native code cannot run.
//!
//! It decodes a path once, from a state to the next branch, and replays it from a cache. After
//! native code leaves it takes at least one step, and it goes back at the first entry that is valid.

mod crossing;
mod decode;
mod number;
mod outside;
mod paths;
mod pointer;
mod replay;
mod stack;
mod step;

use crate::field::Field;
use crate::native::Native;
use crate::zones::IsClear;
use crate::{abi, image};
use paths::Paths;

/// Befunge-93's code wraps on the torus, so no cell outside it can be in the pointer's way.
const NO_LINES: IsClear = &|_| true;

struct Fallback {
    field: Field,
    native: Native,
    paths: Paths,
}

pub fn run() -> ! {
    let field = Field::new();
    let mut fallback = Fallback { field, native: Native::new(field), paths: Paths::new() };
    // The stack takes all the address space that it can get. Later, only the cells outside the torus get some back.
    stack::reserve();
    outside::open();

    let native_cells = image::program().native_cells;
    if native_cells == abi::EVERYTHING {
        fallback.native.set_up(NO_LINES);
    }
    field.load(native_cells as usize);
    let (mut at, mut stack) = fallback.start();
    if native_cells != abi::EVERYTHING {
        fallback.native.set_up(NO_LINES);
    }
    loop {
        (at, stack) = fallback.step(at, stack);
        (at, stack) = fallback.replay(at, stack);
        if fallback.native.has_given_up() {
            fallback.paths.clear(&field);
            fallback.native.turn_to_general_version(NO_LINES);
        }
    }
}
