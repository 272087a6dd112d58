//! The steps of Befunge-93's instructions, most of which Befunge-98 shares.

use super::Instruction;
use super::blocks::{Next, Site, Tracer};
use crate::geometry::{Direction, State};
use crate::instruction::wraps;
use crate::ir::{Builder, End, Op, Value};

/// What a `?` beside another costs of the budget. The fallback crosses a field of them faster than native code does.
const RANDOM_COST: usize = 20_000;

impl Tracer<'_, '_> {
    /// Any cell of Befunge-93, or one in a string of Befunge-98.
    pub(super) fn execute_plainly(&mut self, builder: &mut Builder, site: Site, value: i64) -> Next {
        let instruction = Instruction::decode(value, site.state.quoted, &self.plan.source.rules);
        let may_change_code = instruction == Instruction::Put && self.may_hit_a_fixed_cell(builder);
        if instruction != Instruction::Nothing {
            self.operations(builder, site).add(instruction);
        }
        // The cells before it may not need a watch where those after it do.
        if may_change_code {
            self.begin_assumption(builder);
        }
        self.advance(builder, site, instruction)
    }

    /// Whether a `p` may, with the stack as it is now.
    fn may_hit_a_fixed_cell(&self, builder: &mut Builder) -> bool {
        let (Value::Const(y), Value::Const(x)) = (builder.peek(0), builder.peek(1)) else { return true };
        self.plan.source.grid.size.locate(x, y).is_some_and(|pos| !self.plan.is_volatile(pos))
    }

    /// Counts an instruction's step, and moves the pointer.
    pub(super) fn advance(
        &mut self,
        builder: &mut Builder,
        Site { state, pos }: Site,
        instruction: Instruction,
    ) -> Next {
        let (grid, rests_on_the_cell) = (&self.plan.source.grid, self.graph.rules.is_funge98());
        builder.count_steps(1, &[grid.byte(pos)]);
        let heading = |direction: Direction| State {
            pos: if rests_on_the_cell { pos } else { grid.size.wrapping_neighbour(pos, direction) },
            direction,
            quoted: false,
        };
        match instruction {
            Instruction::Branch(ways) => {
                let targets = ways.map(|way| self.block_at(heading(way)));
                let odds = self.profile.branches.get(&pos).copied().unwrap_or_default();
                Next::End(End::Branch { value: builder.pop(), targets, odds })
            }
            Instruction::Random => {
                if Direction::ALL.iter().any(|&way| grid.byte(grid.size.wrapping_neighbour(pos, way)) == b'?') {
                    self.spent += RANDOM_COST;
                }
                let [first @ .., default] = Direction::ALL.map(|way| self.block_at(heading(way)));
                Next::End(End::Switch { value: builder.emit(Op::Random), cases: (0..).zip(first).collect(), default })
            }
            _ => match instruction.successors(state, grid.size).next() {
                Some(next) if rests_on_the_cell => Next::Step(State { pos, ..next }),
                Some(next) => {
                    self.update_assumption(|assumption| assumption.may_be_data |= wraps(state, next));
                    Next::Step(next)
                }
                None => Next::End(End::Halt),
            },
        }
    }
}
