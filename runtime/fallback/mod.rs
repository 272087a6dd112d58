//! The fallback: an interpreter for whatever native code cannot run.
//!
//! It decodes a path once, from a state to the next branch, and replays it from a cache. After
//! native code leaves it takes at least one step, and it goes back at the first entry that is valid.

mod decode;
mod paths;
mod pointer;
mod replay;
mod step;

pub use paths::Paths;

use crate::field::{self, Field};
use crate::stack::Stack;
use crate::zones::Zones;
use crate::{abi, image, native};
use pointer::Pointer;

pub struct Fallback {
    field: Field,
    zones: Zones,
    paths: Paths,
}

impl Fallback {
    pub fn new(field: Field, zones: Zones, paths: Paths) -> Self {
        Self { field, zones, paths }
    }

    /// What native code may be able to do without. A large program that never leaves it starts the sooner.
    fn set_up(&mut self) {
        self.field.load(usize::MAX);
        field::list_instructions();
        self.zones.arm();
        for entry in image::entries() {
            self.field.mark(abi::split_state(entry.state).0, field::ENTRY);
        }
    }

    pub fn run(mut self) -> ! {
        let native_cells = image::program().native_cells;
        if native_cells == abi::EVERYTHING {
            self.set_up();
        }
        self.field.load(native_cells as usize);
        let (state, stack) = native::start(&mut self.zones);
        if native_cells != abi::EVERYTHING {
            self.set_up();
        }
        let mut next = (Pointer::from_state(state, &self.field), stack);
        loop {
            let (at, stack): (Pointer, Stack) = self.step(next.0, next.1);
            next = self.replay(at, stack);
        }
    }
}
