//! Befunge-98's stack of stacks. Each is an allocation of its own, which the runtime grows and may move.

use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::Import;
use crate::common::abi::{Register, Shared, StackState};
use crate::ir::{Restack, StackEffect, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

const LEVEL: Word = Word::Register(Register::Level);
const TOP: i32 = offset_of!(StackState, top) as i32;
const FLOOR: i32 = offset_of!(StackState, floor) as i32;
const LIMIT: i32 = offset_of!(StackState, limit) as i32;

impl Emitter<'_> {
    /// The stack's depth at the block's start.
    pub fn depth(&mut self) -> clif::Value {
        let (top, floor) = (self.read(Word::StackTop), self.load_shared(offset_of!(Shared, stack_floor)));
        let bytes = self.b.ins().isub(top, floor);
        let in_memory = self.b.ins().ushr_imm_u(bytes, 3);
        self.plus(in_memory, self.registers.held.len() as i64)
    }

    /// Makes room for `count` values above `top`, in the top stack. Returns where that top is afterwards.
    pub fn make_room(&mut self, top: clif::Value, count: usize) -> clif::Value {
        let (end, limit) = (self.plus(top, 8 * count as i64), self.load_shared(offset_of!(Shared, stack_limit)));
        let grown = |this: &mut Self| {
            this.store_shared(Word::StackTop.offset(), top);
            let arguments = [this.load_shared(LEVEL.offset()), this.constant(count as i64)];
            this.call_rarely(Import::GrowStack, &arguments);
            [this.load_shared(Word::StackTop.offset())]
        };
        self.either(&[Test(IntCC::UnsignedLessThanOrEqual, end, limit)], |_| [top], grown)[0]
    }

    pub fn pop_under(&mut self) -> clif::Value {
        let under = self.stack_state(-1);
        let [top, floor] = [TOP, FLOOR].map(|field| self.b.ins().load(I64, TRUSTED, under, field));
        // Branch rather than clamp: with a predicted branch, the next access need not wait for the load of the floor.
        let popped = |this: &mut Self| {
            let lowered = this.plus(top, -8);
            this.b.ins().store(TRUSTED, lowered, under, TOP);
            [this.b.ins().load(I64, TRUSTED, top, -8)]
        };
        self.either(&[Test(IntCC::NotEqual, top, floor)], popped, |this| [this.constant(0)])[0]
    }

    pub fn push_under(&mut self, value: Value) {
        let (value, under) = (self.value(value), self.stack_state(-1));
        let [top, limit] = [TOP, LIMIT].map(|field| self.b.ins().load(I64, TRUSTED, under, field));
        let grown = |this: &mut Self| {
            let arguments = [this.level(-1), this.constant(1)];
            this.call_rarely(Import::GrowStack, &arguments);
            [this.b.ins().load(I64, TRUSTED, under, TOP)]
        };
        let [top] = self.either(&[Test(IntCC::UnsignedLessThan, top, limit)], |_| [top], grown);
        self.b.ins().store(TRUSTED, value, top, 0);
        let top = self.plus(top, 8);
        self.b.ins().store(TRUSTED, top, under, TOP);
    }

    /// Applies a block's effect, except for the carried values, and changes stacks. Returns the effect that pushes the
    /// carried values on the new stack.
    pub fn restack(&mut self, effect: &StackEffect, change: Restack) -> StackEffect {
        let (left, carried) = effect.pushed.split_at(effect.pushed.len() - change.carried());
        carried.iter().filter(|value| value.temp().is_some()).for_each(|&value| _ = self.value(value));
        let top = match change {
            Restack::Clear => self.load_shared(offset_of!(Shared, stack_floor)),
            Restack::Finish(_) => self.move_to_stack(-1, TOP),
            Restack::Begin(_) => {
                self.hold(&StackEffect { popped: effect.popped, pushed: left.to_vec() }, 0);
                let (top, old) = (self.read(Word::StackTop), self.stack_state(0));
                self.b.ins().store(TRUSTED, top, old, TOP);
                let has_spare =
                    Test(IntCC::SignedLessThan, self.level(1), self.load_shared(offset_of!(Shared, stack_count)));
                self.fork(&[has_spare], true, |_| (), |this| this.call_rarely(Import::AddStack, &[]));
                self.move_to_stack(1, FLOOR)
            }
        };
        self.write(Word::StackTop, top);
        self.registers.held.clear();
        StackEffect { popped: 0, pushed: carried.to_vec() }
    }

    /// Makes the stack `rise` levels up the current one, and returns one field of its [`StackState`].
    fn move_to_stack(&mut self, rise: i64, field: i32) -> clif::Value {
        let (state, level) = (self.stack_state(rise), self.level(rise));
        self.write(LEVEL, level);
        for (from, to) in [(FLOOR, offset_of!(Shared, stack_floor)), (LIMIT, offset_of!(Shared, stack_limit))] {
            let end = self.b.ins().load(I64, TRUSTED, state, from);
            self.store_shared(to, end);
        }
        self.b.ins().load(I64, TRUSTED, state, field)
    }

    /// The level of the stack that lies `above` levels over the current one.
    fn level(&mut self, above: i64) -> clif::Value {
        match self.known_level() {
            Some(level) => self.constant(level + above),
            None => {
                let level = self.read(LEVEL);
                self.plus(level, above)
            }
        }
    }

    fn known_level(&self) -> Option<i64> {
        self.block.facts.registers.get(Register::Level as usize)?.constant()
    }

    /// The address of the [`StackState`] of the stack that lies `above` levels over the current one.
    fn stack_state(&mut self, above: i64) -> clif::Value {
        let (stacks, size) = (self.load_shared(offset_of!(Shared, stacks)), size_of::<StackState>() as i64);
        if let Some(level) = self.known_level() {
            return self.plus(stacks, (level + above) * size);
        }
        let level = self.level(above);
        let offset = self.times(level, size);
        self.b.ins().iadd(stacks, offset)
    }
}
