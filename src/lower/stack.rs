//! The stack, whose top is held in registers and whose rest is in memory.

use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::Import;
use crate::common::abi::{self, Cause, Shared};
use crate::ir::{Block, Op, StackEffect};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

const _: () = assert!(2 * Block::STACK_BOUND <= abi::STACK_SLACK);

impl Emitter<'_> {
    /// The value this deep in the stack at the block's start.
    pub fn input(&mut self, depth: usize) -> clif::Value {
        let Some(in_memory) = depth.checked_sub(self.registers.held.len()) else { return self.registers.held[depth] };
        let top = self.read(Word::StackTop);
        let is_there = depth < self.version.frames[self.id].certain;
        if !self.graph.rules.has_stack_of_stacks || in_memory < abi::ZEROS_UNDER_A_STACK || is_there {
            return self.b.ins().load(I64, TRUSTED, top, -8 * (in_memory as i32 + 1));
        }
        if let Some(top) = self.registers.deep_top.filter(|_| depth < self.block.depth()) {
            return self.b.ins().load(I64, TRUSTED, top, -8 * (in_memory as i32 + 1));
        }
        let (above, floor) = (self.plus(top, -8 * in_memory as i64), self.load_shared(offset_of!(Shared, stack_floor)));
        let above = self.b.ins().umax(above, floor);
        self.b.ins().load(I64, TRUSTED, above, -8)
    }

    /// A Befunge-98 stack has only a few zeros below its floor, so `input` clamps each deeper address. If the block reads
    /// several such values, one test of the depth is cheaper. A short stack is then read from a padded copy.
    pub fn prepare_deep_inputs(&mut self) {
        let (held, certain) = (self.registers.held.len(), self.version.frames[self.id].certain);
        let is_deep =
            |op: &Op| matches!(*op, Op::Input(depth) if depth >= certain.max(held + abi::ZEROS_UNDER_A_STACK));
        if !self.graph.rules.has_stack_of_stacks || self.block.ops().filter(is_deep).count() < 2 {
            return;
        }
        let (count, top) = ((self.block.depth() - held) as i64, self.read(Word::StackTop));
        let (lowest, floor) = (
            self.plus(top, -8 * (count - abi::ZEROS_UNDER_A_STACK as i64)),
            self.load_shared(offset_of!(Shared, stack_floor)),
        );
        let copied = |this: &mut Self| {
            let argument = this.constant(count);
            this.call_rarely(Import::CopyShortStack, &[argument]);
            [this.plus(this.base, offset_of!(Shared, handoff) as i64 + 8 * count)]
        };
        let [top] = self.either(&[Test(IntCC::UnsignedGreaterThanOrEqual, lowest, floor)], |_| [top], copied);
        self.registers.deep_top = Some(top);
    }

    /// The values that are not in memory after `effect`, deepest first, and how many it pops from memory.
    pub fn apply(&mut self, effect: &StackEffect) -> (Vec<clif::Value>, usize) {
        let mut values: Vec<clif::Value> = self.registers.held.iter().skip(effect.popped).rev().copied().collect();
        values.extend(effect.pushed.iter().map(|&value| self.value(value)));
        (values, effect.popped.saturating_sub(self.registers.held.len()))
    }

    /// Applies `effect`, moving values to or from memory until `count` are held. Returns those, top first.
    pub fn hold(&mut self, effect: &StackEffect, count: usize) -> Vec<clif::Value> {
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
        // Befunge-93's stack has slack above its limit, so overflow is tested after the stores. Befunge-98's must grow
        // first.
        let grows = self.graph.rules.has_stack_of_stacks;
        if grows && pushed.len() > popped.min(abi::LEAST_STACK) {
            top = self.make_room(top, pushed.len());
        }
        for (&value, slot) in pushed.iter().zip(0..) {
            self.b.ins().store(TRUSTED, value, top, 8 * slot);
        }
        top = self.plus(top, 8 * pushed.len() as i64);
        self.write(Word::StackTop, top);
        if !grows && pushed.len() > popped {
            let has_room = Test(IntCC::UnsignedLessThanOrEqual, top, self.load_shared(offset_of!(Shared, stack_limit)));
            self.unless(has_room, |this| this.return_with(abi::Exit::of(Cause::StackFull)));
        }
    }

    /// Puts values where the runtime or another region takes them from.
    pub fn hand_off(&mut self, deepest_first: &[clif::Value]) {
        for (slot, &value) in deepest_first.iter().enumerate() {
            self.store_shared(offset_of!(Shared, handoff) + 8 * slot, value);
        }
    }

    /// The values that were handed off, top first.
    pub fn take_over(&mut self, count: usize) -> Vec<clif::Value> {
        (0..count).rev().map(|slot| self.load_shared(offset_of!(Shared, handoff) + 8 * slot)).collect()
    }
}
