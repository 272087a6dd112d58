//! Edges between blocks, and the ways in from the runtime and out to it.

use super::emitter::{Emitter, TRUSTED, Test, arguments};
use super::frames::Word;
use super::image;
use crate::abi::{self, Shared};
use crate::ir::{BlockId, End, Exit, StackEffect, Value, ZoneId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData};
use cranelift_entity::EntityRef;
use std::mem::offset_of;

/// All that an edge needs to know of the code before it.
#[derive(Clone, Copy)]
struct Departure<'a> {
    stack: &'a StackEffect,
    steps: u32,
    /// A zone that is known not to be stale.
    zone: Option<ZoneId>,
}

impl Emitter<'_> {
    /// The function's start: on through the gate in this row of the part's list.
    pub fn dispatch(&mut self, row: clif::Value) {
        self.mark_as_brief(true);
        let stubs: Vec<clif::Block> = self.part.gates.iter().map(|_| self.label(0)).collect();
        let calls: Vec<_> = stubs.iter().map(|&stub| self.b.func.dfg.block_call(stub, &[])).collect();
        let Some((&first, rest)) = calls.split_first() else { return self.return_with(abi::EXIT_END) };
        // Row 0 wraps round to the default, which Cranelift takes for the main way in.
        let table = self.b.create_jump_table(JumpTableData::new(first, rest));
        let row = self.plus(row, -1);
        let row = self.b.ins().ireduce(I32, row);
        self.b.ins().br_table(row, table);

        for (stub, &gate) in stubs.into_iter().zip(&self.part.gates) {
            let id = self.decisions.parts.gates[gate];
            let (held, zone) = if gate == abi::GATE_START {
                (0, None)
            } else {
                (self.decisions.frames[id].held, self.graph.blocks[id].zone)
            };
            self.aside(stub, true, |this| {
                this.registers.held =
                    (0..held).rev().map(|slot| this.load_shared(offset_of!(Shared, handoff) + 8 * slot)).collect();
                this.registers.counter =
                    this.graph.rules.max_steps.map(|_| this.load_shared(offset_of!(Shared, steps)));
                this.jump(Departure { stack: &StackEffect::default(), steps: 0, zone }, id);
            });
        }
    }

    /// Lets the fallback learn that an entry is not worth crossing to, because each lap leaves again.
    fn mark_as_brief(&mut self, is_brief: bool) {
        if self.graph.is_general {
            let flag = self.constant(is_brief.into());
            self.store_shared(offset_of!(Shared, was_brief), flag);
        }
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
        if block.end.targets().any(|target| self.graph.is_entry(target)) {
            self.mark_as_brief(false);
        }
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
                let merit = |side: usize, to: BlockId| {
                    (!self.decisions.loops.leaves_loop(id, to), self.decisions.loops.chances[id][side])
                };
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
        let (block, frame) = (&self.graph.blocks[target], &self.decisions.frames[target]);
        if let Some(zone) = block.zone.filter(|&zone| Some(zone) != from.zone) {
            let stale = self.b.ins().load(I8, TRUSTED, self.base, (size_of::<Shared>() + zone.index()) as i32);
            let is_fresh = Test(IntCC::Equal, stale, self.b.ins().iconst(I8, 0));
            let exit = Exit { state: block.start, stack: from.stack.clone(), steps: from.steps };
            self.unless(is_fresh, |this| this.leave(&exit, Some(zone)));
        }
        let mut values = self.hold(from.stack, frame.held);
        let owed = self.registers.owed + i64::from(from.steps);
        if !self.part.blocks.contains(&target) {
            values.reverse();
            self.hand_off(&values, owed);
            return self.return_with(abi::EXIT_TO_GATE + self.decisions.parts.gate_to[&target] as u64);
        }
        values.extend(frame.cached.iter().map(|&word| self.read(word)));
        values.extend(self.registers.counter.map(|counter| self.plus(counter, frame.owed - owed)));
        self.b.ins().jump(self.labels[target.index() - self.part.blocks.start.index()], &arguments(&values));
    }

    /// The values that are not in memory after `effect`, deepest first, and how many it pops from memory.
    fn apply(&mut self, effect: &StackEffect) -> (Vec<clif::Value>, usize) {
        let mut values: Vec<clif::Value> = self.registers.held.iter().skip(effect.popped).rev().copied().collect();
        values.extend(effect.pushed.iter().map(|&value: &Value| self.value(value)));
        (values, effect.popped.saturating_sub(self.registers.held.len()))
    }

    /// Applies `effect`, moving values to or from memory until `count` are held. Returns those, top first.
    fn hold(&mut self, effect: &StackEffect, count: usize) -> Vec<clif::Value> {
        let (values, mut popped) = self.apply(effect);
        let (spilled, kept) = values.split_at(values.len().saturating_sub(count));
        let mut held: Vec<clif::Value> = kept.iter().rev().copied().collect();
        while held.len() < count {
            held.push(self.input(self.registers.held.len() + popped));
            popped += 1;
        }
        if popped > 0 || !spilled.is_empty() {
            self.update_stack_in_memory(popped, spilled);
        }
        held
    }

    fn update_stack_in_memory(&mut self, popped: usize, pushed: &[clif::Value]) {
        let mut top = self.read(Word::StackTop);
        if popped > 0 {
            let lowered = self.plus(top, -8 * popped as i64);
            let floor = self.load_shared(offset_of!(Shared, stack_floor));
            top = self.b.ins().umax(lowered, floor);
        }
        for (&value, slot) in pushed.iter().zip(0..) {
            self.b.ins().store(TRUSTED, value, top, 8 * slot);
        }
        top = self.plus(top, 8 * pushed.len() as i64);
        self.write(Word::StackTop, top);
        if pushed.len() > popped {
            let has_room = Test(IntCC::UnsignedLessThanOrEqual, top, self.load_shared(offset_of!(Shared, stack_limit)));
            self.unless(has_room, |this| this.return_with(abi::EXIT_STACK_FULL));
        }
    }

    /// Hands the run to the fallback. `stale` is the zone that stopped it, if one did.
    pub fn leave(&mut self, exit: &Exit, stale: Option<ZoneId>) {
        let (values, popped) = self.apply(&exit.stack);
        self.hand_off(&values, self.registers.owed + i64::from(exit.steps));
        self.return_with(self.exits.len() as u64);
        self.exits.push(abi::Exit {
            state: image::state(self.graph, exit.state),
            zone: stale.map_or(abi::NO_ZONE, |zone| zone.index() as u32),
            popped: popped as u32,
            pushed: values.len() as u32,
        });
    }

    /// Stores what only registers hold: stack values, deepest first, and the counter less the steps `owed`.
    fn hand_off(&mut self, values: &[clif::Value], owed: i64) {
        for (slot, &value) in values.iter().enumerate() {
            self.store_shared(offset_of!(Shared, handoff) + 8 * slot, value);
        }
        if let Some(counter) = self.registers.counter {
            let left = self.plus(counter, -owed);
            self.store_shared(offset_of!(Shared, steps), left);
        }
    }

    fn return_with(&mut self, exit: u64) {
        let exit = self.b.ins().iconst(I64, exit as i64);
        self.b.ins().jump(self.epilogue, &arguments(&[exit]));
    }
}
