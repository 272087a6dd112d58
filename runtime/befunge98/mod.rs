//! Befunge-98's fallback, which is the shared machine over the memory that native code uses.

mod calls;
mod cells;
mod crossing;
pub mod machine;
mod restacks;
mod services;
mod stack;
mod world;

use crate::field::{ENTRY, Field};
use crate::global::Global;
use crate::native::Backoff;
use crate::text::Decimal;
use crate::{abi, image, messages, output, shared};
use alloc::vec::Vec;
use cells::Torus;
use core::cell::Cell;
use machine::{Settings, Stop};
use stack::RawStack;
use world::System;

type Machine = machine::Machine<RawStack, Torus>;
type Context<'a> = machine::Context<'a, RawStack, Torus>;

struct Fallback {
    machine: Machine,
    world: System,
    /// The backoff of each entry of the version in use.
    backoffs: Vec<Backoff>,
    /// Whether the pointer in native code comes from a `t`, so that its bottom stack counts as memory too.
    is_forked: bool,
    /// Why the latest call has made native code leave.
    cause_after_a_call: abi::Cause,
    /// How many times the fallback has looked for an entry since native code last left.
    looks: u64,
    /// How many times in a row the pointer has gone where native code cannot follow.
    excursions: i64,
    /// How many steps to take before looking for an entry.
    patience: i64,
}

static FALLBACK: Global<Cell<*mut Fallback>> = Global(Cell::new(core::ptr::null_mut()));

/// # Safety
/// No reference from an earlier call may be used again. Native code calls back into the runtime, so none may be kept
/// while it runs.
unsafe fn fallback() -> &'static mut Fallback {
    // SAFETY: `run` has set the pointer to one of its locals, and never returns.
    unsafe { &mut *FALLBACK.get() }
}

/// Lends the fallback to a function that native code has called.
#[inline(always)]
fn with<T>(work: impl FnOnce(&mut Fallback) -> T) -> T {
    // SAFETY: native code is running, so nothing else uses the fallback.
    work(unsafe { fallback() })
}

pub fn run(arguments: Vec<Vec<u8>>) -> ! {
    let settings = Settings {
        allows_files: image::has_rule(abi::ALLOWS_FILES),
        allows_commands: image::has_rule(abi::ALLOWS_COMMANDS),
        allows_environment: image::has_rule(abi::ALLOWS_ENVIRONMENT),
        follows_cfunge: image::has_rule(abi::FOLLOWS_CFUNGE),
    };
    let machine = Machine::new(Torus::new(Field::new()), settings, shared::get().random.get());
    let mut state = Fallback {
        machine,
        world: System::new(arguments),
        backoffs: Vec::new(),
        cause_after_a_call: abi::Cause::End,
        is_forked: false,
        looks: 0,
        excursions: 0,
        patience: 0,
    };
    FALLBACK.set(&raw mut state);

    crossing::start();
    loop {
        // SAFETY: the reference is not used once native code runs.
        let state = unsafe { fallback() }.interpret();
        crossing::try_native(state);
    }
}

/// Counts the step that is about to be taken, or ends the run at the step limit.
#[inline(always)]
fn count_a_step() {
    let steps = &shared::get().steps;
    if steps.get() <= 0 {
        output::limit_reached(b"step", image::program().max_steps);
    }
    steps.set(steps.get() - 1);
}

impl Fallback {
    #[inline(always)]
    fn context(&mut self) -> Context<'_> {
        self.machine.context(&mut self.world)
    }

    /// Takes at least one step, and goes on until a lone pointer is on a cell that is marked `ENTRY`. Returns its
    /// state.
    #[inline(never)]
    fn interpret(&mut self) -> u32 {
        let field = self.machine.space.cells.field;
        let (steps, patience) = (&shared::get().steps, core::mem::take(&mut self.patience));
        let first_look = (steps.get() - patience).max(0);
        loop {
            count_a_step();
            let result = self.machine.run(&mut self.world, |alone| {
                if steps.get() > first_look {
                    steps.set(steps.get() - 1);
                    return false;
                }
                let cell = alone.and_then(|pointer| field.index(pointer.at.x, pointer.at.y));
                let is_at_an_entry = cell.is_some_and(|cell| field.has(cell, ENTRY));
                if !is_at_an_entry {
                    count_a_step();
                }
                is_at_an_entry
            });
            self.or_finish(result);
            if let Ok(state) = self.state() {
                return state;
            }
        }
    }

    /// The current pointer's state in native code's numbering, or the reason why it has none.
    #[inline(always)]
    fn state(&self) -> Result<u32, abi::Cause> {
        let pointer = self.machine.pointer();
        let direction = pointer.delta.direction().ok_or(abi::Cause::Flying)?;
        let field = &self.machine.space.cells.field;
        field.index(pointer.at.x, pointer.at.y).ok_or(abi::Cause::OffTheSource)?;
        let (x, y) = field.neighbour(pointer.at.x as u32, pointer.at.y as u32, direction as u32);
        Ok(abi::state(y * field.width + x, direction as u32, pointer.quoted))
    }

    #[inline(always)]
    fn or_finish(&self, result: Result<(), Stop>) {
        result.unwrap_or_else(|stop| self.finish(stop));
    }

    #[cold]
    fn finish(&self, stop: Stop) -> ! {
        let error = match stop {
            Stop::End => output::end(0),
            Stop::Quit(status) => output::end(status),
            Stop::Lost => {
                let (cell, delta) = self.machine.lost_pointer();
                let [x, y, dx, dy] = [cell.x, cell.y, delta.x, delta.y].map(Decimal::new);
                let [a, b, c, d, e] = messages::LOST_POINTER_ERROR.map(str::as_bytes);
                output::fail(&[a, x.bytes(), b, y.bytes(), c, dx.bytes(), d, dy.bytes(), e])
            }
            Stop::StackOverflow => messages::STACK_OVERFLOW_ERROR,
            Stop::MemoryLimit => messages::SPACE_LIMIT_ERROR,
            // `ByTheWorld` cannot occur, since `System` ends the process instead of returning it.
            Stop::OutOfMemory | Stop::ByTheWorld => messages::OUT_OF_MEMORY_ERROR,
        };
        output::fail(&[error.as_bytes()])
    }
}
