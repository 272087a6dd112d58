//! A cell that is loaded and tested where it runs.

use super::blocks::{Given, Next, Site, Tracer};
use super::plan::Class;
use super::{Instruction, VolatileRun};
use crate::common::funge98::BLANK;
use crate::ir::{Builder, End, Odds, Op, Operator, Value};

/// What is left to test of a cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Test {
    /// Its class. Without one, this is the failing side.
    Class,
    /// The same in a wildcard, which has come here by a branch on its class.
    ClassAgain,
    EveryInstruction,
    /// That it is no instruction.
    Inert,
    /// Only the values that stop a seek.
    Arrows,
    /// Nothing: it has no case.
    Unknown,
}

impl Tracer<'_, '_> {
    /// Tests for the values that the cell is known to take, then for their class, and in a wildcard for all the others.
    pub(super) fn volatile_cell(
        &mut self,
        builder: &mut Builder,
        site: Site,
        exact: &[i64],
        class: Option<Class>,
    ) -> Next {
        let mut test = None;
        for &given in &self.given {
            match given {
                Given::Holding(_, value) => return self.execute(builder, site, value),
                Given::Passing { pos, has_stopped } => return self.pass_to(builder, site, pos, has_stopped),
                Given::Next(next) => test = Some(next),
                _ => {}
            }
        }
        let (state, steps) = (site.state, builder.exit(site.state).steps);
        self.volatile_runs.push(VolatileRun { cell: site.pos, block: builder.start(), steps });
        if test.is_none()
            && let Some(next) = self.seek(builder, site)
        {
            return next;
        }
        let value = builder.emit(Op::Load(site.pos.into()));
        let is_wildcard = self.plan.is_wildcard(state);
        let arrows: Vec<i64> = exact.iter().copied().filter(|&value| value != BLANK).collect();
        let (untested, class) = match test {
            None => (exact, class),
            Some(Test::Class | Test::ClassAgain) => (&[][..], class),
            Some(Test::EveryInstruction) => return self.switch(site, value, &self.plan.instructions(), Test::Inert),
            Some(Test::Inert) => (&[][..], Some(Class::Inert)),
            Some(Test::Arrows) if arrows.len() > 1 => return self.switch(site, value, &arrows, Test::Unknown),
            Some(Test::Arrows) => (&arrows[..], None),
            Some(Test::Unknown) => return Next::End(End::Leave(state)),
        };
        match (untested, class) {
            ([], None) if is_wildcard => Next::End(End::Jump(self.arm(state, Given::Next(Test::EveryInstruction)))),
            ([], None) => Next::End(End::Leave(state)),
            ([], Some(class)) if is_wildcard && matches!(test, None | Some(Test::Class)) => {
                let value = self.operations(builder, site).is_of_class(value, class);
                let targets = [Test::EveryInstruction, Test::ClassAgain].map(|next| self.arm(state, Given::Next(next)));
                Next::End(End::Branch { value, targets, odds: Odds::mostly(1) })
            }
            ([], Some(class)) => {
                self.operations(builder, site).any_of_class(value, class);
                self.advance(builder, site, Instruction::Nothing)
            }
            (&[only], None) if !is_wildcard => {
                let is_same = builder.binary(Operator::Equal, value, Value::Const(only));
                self.operations(builder, site).guard_code(is_same);
                self.execute(builder, site, only)
            }
            _ => self.switch(site, value, exact, Test::Class),
        }
    }

    fn switch(&mut self, site: Site, value: Value, exact: &[i64], next: Test) -> Next {
        let cases = exact.iter().map(|&n| (n, self.arm(site.state, Given::Holding(site.pos, n)))).collect();
        Next::End(End::Switch { value, cases, default: self.arm(site.state, Given::Next(next)) })
    }
}
