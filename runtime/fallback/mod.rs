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
        for entry in image::entries() {
            field.mark(abi::split_state(entry.state).0, field::ENTRY);
        }
        Self { field, zones, paths }
    }

    pub fn run(mut self) -> ! {
        let (state, stack) = native::start(&mut self.zones);
        let mut next = (Pointer::from_state(state, &self.field), stack);
        loop {
            let (at, stack): (Pointer, Stack) = self.step(next.0, next.1);
            next = self.replay(at, stack);
        }
    }
}
