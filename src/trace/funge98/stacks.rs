//! `{`, `}` and `u`, and the storage offset that comes and goes with them.

use super::{Lack, Traced};
use crate::common::abi::Register;
use crate::geometry::{Address, Pos, State};
use crate::ir::Value::{self, Const};
use crate::ir::{Builder, End, Hazard, Op, Operator, Restack};
use crate::trace::blocks::{Given, Next, Site, Tracer, Ways};

/// The most values that are moved one by one.
const MAX_MOVED: i64 = 16;
/// How many saved offsets are remembered.
const MAX_SAVED: usize = 8;
const OFFSET: [Register; 2] = [Register::OffsetX, Register::OffsetY];
pub const OFFSET_BITS: u64 = Register::OffsetX.bit() | Register::OffsetY.bit();

/// The deepest first.
pub fn pop_values(builder: &mut Builder, count: i64) -> Vec<Value> {
    let mut values: Vec<Value> = (0..count).map(|_| builder.pop()).collect();
    values.reverse();
    values
}

impl Tracer<'_, '_> {
    /// The warm-up knows better than the guess, but for a cell that changes things it knows only what came after.
    pub(super) fn adopt_what_was_seen(&mut self, pos: Pos, byte: u8) {
        if let Some(&(offset, letters)) = self.profile.contexts.get(&pos).filter(|_| !b"{}()".contains(&byte)) {
            // For want of input it may have reflected, and run through code whose fingerprints were yet to be loaded.
            let is_astray = byte.is_ascii_uppercase() && letters.get(byte).is_none();
            if !is_astray {
                (self.guess.offset, self.guess.letters) = (offset, letters);
            }
        }
    }

    pub(super) fn offset(&mut self, builder: &mut Builder, site: Site) -> [Value; 2] {
        if !self.plan.guesses_offset {
            return OFFSET.map(|register| builder.emit(Op::Register(register)));
        }
        OFFSET.map(|register| self.guard_register(builder, site, register))
    }

    /// Returns the guess.
    fn guard_register(&mut self, builder: &mut Builder, site: Site, register: Register) -> Value {
        let (guess, hazard) = match register {
            Register::OffsetX => (self.guess.offset.x, Hazard::Offset),
            Register::OffsetY => (self.guess.offset.y, Hazard::Offset),
            _ => (self.guess.letters.0[register as usize - Register::Letters0 as usize], Hazard::Binding),
        };
        let value = builder.emit(Op::Register(register));
        let is_right = builder.binary(Operator::Equal, value, Const(guess));
        self.operations(builder, site).guard(is_right, hazard);
        Const(guess)
    }

    /// Checks the guess once, where it has changed. That makes it a fact, which folds the guards after it.
    pub(super) fn settle(&mut self, builder: &mut Builder, state: State, registers: u64) {
        let offset = OFFSET.into_iter().filter(|_| self.plan.guesses_offset);
        for register in
            offset.chain(Register::LETTERS).filter(|register| registers & register.bit() != 0).collect::<Vec<_>>()
        {
            let guess = self.guard_register(builder, Site { state, pos: state.pos }, register);
            builder.emit(Op::SetRegister(register, guess));
        }
    }

    pub(super) fn restack(&mut self, builder: &mut Builder, site: Site, change: Restack) -> Next {
        self.go_on(builder, site);
        let target = match change {
            Restack::Finish(_) => self.block_given(site.onwards(), vec![Given::Changed(OFFSET_BITS)]),
            _ => self.block_at(site.onwards()),
        };
        Next::End(End::Restack(change, target))
    }

    pub(super) fn guess_after_begin(&mut self, site: Site) {
        self.guess.saved.drain(..self.guess.saved.len().saturating_sub(MAX_SAVED));
        self.guess.saved.push(self.guess.offset);
        self.guess.offset = Address::from(site.pos) + site.state.direction.delta();
    }

    pub(super) fn guess_after_end(&mut self, site: Site) {
        let saved = self.guess.saved.pop().unwrap_or_default();
        self.guess.offset = self.profile.contexts.get(&site.pos).map_or(saved, |&(seen, _)| seen);
    }

    pub(super) fn begin_block(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let count = self.count(builder, -MAX_MOVED..=MAX_MOVED)?;
        builder.pop();
        let carried = pop_values(builder, count);
        (count..0).for_each(|_| builder.push(Const(0)));
        self.guess_after_begin(site);
        for (register, new) in OFFSET.into_iter().zip([self.guess.offset.x, self.guess.offset.y]) {
            let old = builder.emit(Op::Register(register));
            builder.push(old);
            builder.emit(Op::SetRegister(register, Const(new)));
        }
        carried.iter().for_each(|&value| builder.push(value));
        Ok(self.restack(builder, site, Restack::Begin(carried.len())))
    }

    pub(super) fn end_block(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let count = self.pop_count_over_a_stack(builder, site)?;
        let carried = pop_values(builder, count);
        for register in OFFSET.into_iter().rev() {
            let old = builder.emit(Op::PopUnder);
            builder.emit(Op::SetRegister(register, old));
        }
        (count..0).for_each(|_| _ = builder.emit(Op::PopUnder));
        carried.iter().for_each(|&value| builder.push(value));
        self.guess_after_end(site);
        Ok(self.restack(builder, site, Restack::Finish(carried.len())))
    }

    pub(super) fn under(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let count = self.pop_count_over_a_stack(builder, site)?;
        for _ in 0..count {
            let value = builder.emit(Op::PopUnder);
            builder.push(value);
        }
        for _ in count..0 {
            let value = builder.pop();
            builder.emit(Op::PushUnder(value));
        }
        Ok(self.go_on(builder, site))
    }

    /// For `}` and `u`, which reflect on the only stack.
    fn pop_count_over_a_stack(&mut self, builder: &mut Builder, site: Site) -> Result<i64, Lack> {
        if !matches!(&self.ways, Ways::Followed(course) if course.has_blocks) {
            return Err(Lack::Form);
        }
        let count = self.count(builder, -MAX_MOVED..=MAX_MOVED)?;
        let level = builder.emit(Op::Register(Register::Level));
        self.operations(builder, site).guard(level, Hazard::Stacks);
        builder.pop();
        Ok(count)
    }
}
