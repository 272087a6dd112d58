//! Edges between blocks, and the ways in from the runtime and out to it.

use super::emitter::{Emitter, Registers, TRUSTED, Test, arguments};
use super::frames::Home;
use super::image;
use crate::abi::{self, Shared};
use crate::ir::{BlockId, End, Exit, StackEffect, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData};
use std::mem::offset_of;

/// All that an edge needs to know of the code before it.
#[derive(Clone, Copy)]
struct Departure<'a> {
    stack: &'a StackEffect,
    steps: u32,
    /// A zone that is known not to be stale.
    zone: Option<u32>,
}

impl Emitter<'_> {
    /// The function's start: on to the program's start, or to an entry.
    pub fn dispatch(&mut self, entry: clif::Value) {
        let (entries, nothing) = (image::sorted_entries(self.graph), StackEffect::default());
        self.registers.counter = self.graph.source.rules.max_steps.map(|_| self.load_shared(offset_of!(Shared, steps)));
        if !entries.is_empty() {
            let is_start = self.compare(IntCC::Equal, entry, abi::ENTRY_START as i64);
            self.unless(is_start, |this| {
                let stubs: Vec<clif::Block> = entries.iter().map(|_| this.label(0)).collect();
                let calls: Vec<_> = stubs.iter().map(|&stub| this.b.func.dfg.block_call(stub, &[])).collect();
                let table =
                    this.b.create_jump_table(JumpTableData::new(calls[calls.len() - 1], &calls[..calls.len() - 1]));
                let row = this.plus(entry, -1);
                let row = this.b.ins().ireduce(I32, row);
                this.b.ins().br_table(row, table);
                for (stub, id) in stubs.into_iter().zip(entries) {
                    this.aside(stub, true, |this| {
                        let slots = (0..this.frames[id].held).rev();
                        let held = slots.map(|slot| this.load_shared(offset_of!(Shared, handoff) + 8 * slot)).collect();
                        this.registers = Registers { held, ..this.registers.clone() };
                        this.jump(Departure { stack: &nothing, steps: 0, zone: this.graph.blocks[id].zone }, id);
                    });
                }
            });
        }
        self.jump(Departure { stack: &nothing, steps: 0, zone: None }, 0);
    }

    /// Leaves the last steps before the limit to the fallback, which counts them one by one.
    pub fn check_steps(&mut self, needed: i64) {
        if let Some(counter) = self.registers.counter {
            let has_enough = self.compare(IntCC::SignedGreaterThanOrEqual, counter, self.registers.owed + needed);
            let exit = Exit { state: self.block.start, stack: StackEffect::default(), steps: 0 };
            self.unless(has_enough, |this| this.leave(&exit, None));
        }
    }

    pub fn lower_end(&mut self, id: BlockId) {
        let block = self.block;
        let from = Departure { stack: &block.stack, steps: block.steps, zone: block.zone };
        if matches!(block.end, End::Branch { .. } | End::Switch { .. }) {
            block
                .stack
                .pushed
                .iter()
                .filter(|value| value.constant().is_none())
                .for_each(|&value| _ = self.value(value));
        }
        match block.end {
            End::Jump(target) => self.jump(from, target),
            End::Branch { value, targets: [zero, nonzero], .. } => {
                // Cranelift lays out a branch's second target first. That should be the rest of the loop.
                let merit = |side: usize, to: BlockId| (!self.flow.leaves_loop(id, to), self.flow.chances[id][side]);
                let prefers_nonzero = merit(1, nonzero) > merit(0, zero);
                let test = self.test(value);
                let (test, far, near) =
                    if prefers_nonzero { (test.negated(), zero, nonzero) } else { (test, nonzero, zero) };
                self.branch(test, from, far);
                self.jump(from, near);
            }
            End::Switch { value, ref cases, default } => {
                let value = self.value(value);
                for &(case, target) in cases {
                    let is_case = self.compare(IntCC::Equal, value, case);
                    self.branch(is_case, from, target);
                }
                self.jump(from, default);
            }
            End::Leave(state) => self.leave(&Exit { state, stack: block.stack.clone(), steps: block.steps }, None),
            End::Halt => self.return_with(abi::EXIT_END),
        }
    }

    /// Takes the edge to `target` if the test holds, and otherwise goes on.
    fn branch(&mut self, test: Test, from: Departure, target: BlockId) {
        let (flag, taken, next) = (self.flag(test), self.label(0), self.label(0));
        self.b.ins().brif(flag, taken, &[], next, &[]);
        self.aside(taken, false, |this| this.jump(from, target));
        self.b.switch_to_block(next);
    }

    fn jump(&mut self, from: Departure, target: BlockId) {
        let (block, frame) = (&self.graph.blocks[target], &self.frames[target]);
        if let Some(zone) = block.zone.filter(|&zone| Some(zone) != from.zone) {
            let stale = self.b.ins().load(I8, TRUSTED, self.base, (size_of::<Shared>() + zone as usize) as i32);
            let is_fresh = Test(IntCC::Equal, stale, self.b.ins().iconst(I8, 0));
            let exit = Exit { state: block.start, stack: from.stack.clone(), steps: from.steps };
            self.unless(is_fresh, |this| this.leave(&exit, Some(zone)));
        }
        let mut values = self.hold(from.stack, frame.held);
        values.extend(frame.cached.iter().map(|&home| self.read(home)));
        let due = self.registers.owed + i64::from(from.steps) - frame.owed;
        values.extend(self.registers.counter.map(|counter| self.plus(counter, -due)));
        self.b.ins().jump(self.labels[target], &arguments(&values));
    }

    /// The values that are not in memory after `effect`, deepest first, and how many it pops from memory.
    fn apply(&mut self, effect: &StackEffect) -> (Vec<clif::Value>, usize) {
        let mut values: Vec<clif::Value> = self.registers.held.iter().skip(effect.popped).rev().copied().collect();
        values.extend(effect.pushed.iter().map(|&value: &Value| self.value(value)));
        (values, effect.popped.saturating_sub(self.registers.held.len()))
    }

    /// Applies `effect`, moving values to or from memory until `count` are held. Returns those, top first.
    fn hold(&mut self, effect: &StackEffect, count: usize) -> Vec<clif::Value> {
        let (mut spilled, mut popped) = self.apply(effect);
        let mut held = spilled.split_off(spilled.len().saturating_sub(count));
        held.reverse();
        while held.len() < count {
            held.push(self.input(self.registers.held.len() + popped));
            popped += 1;
        }
        if popped == 0 && spilled.is_empty() {
            return held;
        }

        let mut top = self.read(Home::StackTop);
        if popped > 0 {
            let (lowered, floor) =
                (self.plus(top, -8 * popped as i64), self.load_shared(offset_of!(Shared, stack_floor)));
            top = self.b.ins().umax(lowered, floor);
        }
        for (&value, slot) in spilled.iter().zip(0..) {
            self.b.ins().store(TRUSTED, value, top, 8 * slot);
        }
        top = self.plus(top, 8 * spilled.len() as i64);
        self.write(Home::StackTop, top);
        if spilled.len() > popped {
            let has_room = Test(IntCC::UnsignedLessThanOrEqual, top, self.load_shared(offset_of!(Shared, stack_limit)));
            self.unless(has_room, |this| this.return_with(abi::EXIT_STACK_FULL));
        }
        held
    }

    /// Hands the run to the fallback. `stale` is the zone that stopped it, if one did.
    pub fn leave(&mut self, exit: &Exit, stale: Option<u32>) {
        let (values, popped) = self.apply(&exit.stack);
        for (slot, &value) in values.iter().enumerate() {
            self.store_shared(offset_of!(Shared, handoff) + 8 * slot, value);
        }
        let steps = self.registers.counter.map_or(0, |counter| {
            self.store_shared(offset_of!(Shared, steps), counter);
            -self.registers.owed - i64::from(exit.steps)
        });
        self.return_with(self.exits.len() as u64);
        self.exits.push(abi::Exit {
            steps,
            state: image::state(self.graph, exit.state),
            zone: stale.unwrap_or(abi::NO_ZONE),
            popped: popped as u32,
            pushed: values.len() as u32,
        });
    }

    fn return_with(&mut self, exit: u64) {
        let exit = self.b.ins().iconst(I64, exit as i64);
        self.b.ins().jump(self.epilogue, &arguments(&[exit]));
    }
}
