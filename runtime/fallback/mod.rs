//! The fallback: an interpreter for whatever native code cannot run.
//!
//! It decodes a path once, from a state to the next branch, and replays it from a cache. After
//! native code leaves it takes at least one step, and it goes back at the first entry that is valid.

mod decode;
mod paths;
mod pointer;
mod replay;
mod step;

use crate::field::{self, Field};
use crate::zones::Zones;
use crate::{abi, image, native};
use paths::Paths;
use pointer::Pointer;

pub struct Fallback {
    field: Field,
    zones: Zones,
    paths: Paths,
    /// Those of the general version, until the run turns to it.
    general_zones: Option<Zones>,
    /// How often native code has left, or could not be entered.
    misses: u64,
}

impl Fallback {
    pub fn new(field: Field) -> Self {
        let general_zones = image::versions().get(1).map(|version| Zones::new(field, version));
        Self { field, zones: Zones::new(field, image::version()), paths: Paths::new(), general_zones, misses: 0 }
    }

    pub fn run(mut self) -> ! {
        let native_cells = image::program().native_cells;
        if native_cells == abi::EVERYTHING {
            self.set_up();
        }
        self.field.load(native_cells as usize);
        let (exit, mut stack) = native::start(&mut self.zones);
        if native_cells != abi::EVERYTHING {
            self.set_up();
        }
        let mut at = Pointer::from_state(exit.state, &self.field);
        loop {
            (at, stack) = self.step(at, stack);
            (at, stack) = self.replay(at, stack);
            if self.has_given_up_on_first_version() {
                self.turn_to_general_version();
            }
        }
    }

    /// What native code may be able to do without. A large program that never leaves it starts the sooner.
    #[inline(never)]
    fn set_up(&mut self) {
        self.field.load(usize::MAX);
        field::list_instructions();
        self.zones.arm();
        for entry in image::entries() {
            self.field.mark(abi::split_state(entry.state).0, field::ENTRY);
        }
    }

    fn has_given_up_on_first_version(&self) -> bool {
        self.misses > image::program().max_misses && self.general_zones.is_some()
    }

    #[cold]
    fn turn_to_general_version(&mut self) {
        let Some(zones) = self.general_zones.take() else { return };
        image::turn_to_general_version();
        self.zones = zones;
        self.paths.clear(&self.field);
        self.field.marks.iter().for_each(|mark| mark.set(0));
        self.set_up();
    }
}
