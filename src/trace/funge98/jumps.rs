//! `j`, `k` and `x`, once their operands are known.

use super::{Lack, Traced};
use crate::common::funge98::BLANK;
use crate::common::vector::Vector;
use crate::geometry::{Address, Direction, Pos, State};
use crate::ir::Builder;
use crate::trace::Instruction;
use crate::trace::blocks::{Site, Tracer};
use crate::trace::plan::TracedAs;

/// The most repeats of a `k` that are written out.
const MAX_REPEATS: i64 = 32;
/// How far a `j` is guessed to go if nothing shows it.
const FURTHEST: i64 = 15;

impl Tracer<'_, '_> {
    pub(super) fn jump(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let cells = self.operand(builder, 0, Some(0..=FURTHEST))?;
        builder.pop();
        if !self.given.is_empty() {
            self.update_assumption(|assumption| assumption.may_be_data = true);
        }
        Ok(self.skip(builder, site, cells))
    }

    /// The instruction that a `k` repeats, unless its cell is volatile.
    pub(super) fn repeated(&mut self, builder: &mut Builder, site: Site) -> Option<(Pos, u8)> {
        let pos = self.walk(builder, site.state, site.pos)?;
        let TracedAs::Value(value) = self.plan.traced_as(pos, false) else { return None };
        self.assume(pos, value, site.state);
        Some((pos, u8::try_from(value).unwrap_or(0)))
    }

    /// There is no state between two repeats, so only what cannot leave is written out.
    pub(super) fn iterate(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let (pos, byte) = self.repeated(builder, site).ok_or(Lack::Form)?;
        let is_plain = b"0123456789abcdef+-*/%`!:\\$.,z".contains(&byte);
        let count = self.count(builder, -MAX_REPEATS..=if is_plain { MAX_REPEATS } else { 0 })?;
        builder.pop();
        builder.pos = pos;
        for _ in 0..count {
            let instruction = self.plain_instruction(byte, site.state.direction);
            self.operations(builder, Site { pos, ..site }).add(instruction);
            builder.count_steps(1, &[]);
        }
        let next = match count {
            ..0 => site.reflected(),
            0 => State { pos, ..site.state },
            1.. => site.onwards(),
        };
        Ok(self.go_to(builder, site, next))
    }

    /// A pointer that flies over blanks onto an arrow has a state again.
    pub(super) fn set_delta(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let (y, x) = (self.operand(builder, 0, Some(-1..=1))?, self.operand(builder, 1, Some(-1..=1))?);
        let delta = Vector::new(x, y);
        let next = match Direction::of(delta) {
            Some(direction) => site.heading(direction),
            None => {
                let flight = self.flight(site.pos, delta);
                let &(pos, value) = flight.iter().find(|&&(_, value)| value != BLANK).ok_or(Lack::Form)?;
                let Instruction::Turn(direction) = Instruction::decode(value, false, &self.graph.rules) else {
                    return Err(Lack::Form);
                };
                flight
                    .iter()
                    .take_while(|&&(other, _)| other != pos)
                    .for_each(|&(blank, _)| self.assume(blank, BLANK, site.state));
                self.assume(pos, value, site.state);
                builder.count_steps(1, &[]);
                State { pos, direction, quoted: false }
            }
        };
        (0..2).for_each(|_| _ = builder.pop());
        Ok(self.go_to(builder, site, next))
    }

    /// The cells that a delta leads over, with their values, until one is volatile or off the torus.
    pub(super) fn flight(&self, from: Pos, delta: Vector) -> Vec<(Pos, i64)> {
        let (mut cells, mut at) = (Vec::new(), Address::from(from) + delta);
        while delta != Vector::ZERO
            && let Some(pos) = self.graph.on_torus(at)
            && let TracedAs::Value(value) = self.plan.traced_as(pos, false)
        {
            cells.push((pos, value));
            at = at + delta;
        }
        cells
    }
}
