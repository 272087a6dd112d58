//! Finds out what a cell holds. A volatile cell is loaded and tested where it runs.

use super::findings::VolatileRun;
use super::plan::{Class, TracedAs};
use super::starts::{Rank, Test, Tested};
use super::tracer::{Language, Next, Tracer};
use super::{lanes, operations};
use crate::geometry::Pos;
use crate::instruction::Instruction;
use crate::ir::Value::{self, Const};
use crate::ir::{End, Hazard, Odds, Op, Operator};
use crate::machine::BLANK;

/// Calls `execute` with the cell's value, unless a volatile cell's tests decide what follows by themselves.
#[inline]
pub fn run_cell<L: Language>(
    tracer: &mut Tracer<L>,
    cell: Pos,
    execute: impl FnOnce(&mut Tracer<L>, i64) -> Next,
) -> Next {
    (tracer.cell, tracer.builder.pos) = (cell, cell);
    tracer.plan.note_run(cell, tracer.state.quoted);
    let value = match tracer.plan.traced_as(cell, tracer.state.quoted) {
        TracedAs::Value(value) => {
            tracer.assume(cell, value);
            value
        }
        TracedAs::Cases(exact, class) => match test(tracer, &exact, class) {
            Ok(value) => {
                tracer.legacy.is_doubtful |= tracer.plan.doubtful.contains(&(cell, value));
                value
            }
            Err(next) => return next,
        },
    };
    execute(tracer, value)
}

/// Tests a volatile cell for its known values, then for their class, and in a wildcard for every instruction. Returns
/// `Ok` with the one value that the cell can hold here, or else `Err` with what follows the step.
fn test(tracer: &mut Tracer<impl Language>, exact: &[i64], class: Option<Class>) -> Result<i64, Next> {
    tracer.visit(tracer.cell);
    let test = match tracer.tested {
        Some(Tested::Holding(_, value)) => return Ok(value),
        Some(Tested::Passing { pos, has_stopped }) => return Err(lanes::pass_to(tracer, pos, has_stopped)),
        Some(Tested::Next(next)) => Some(next),
        None => None,
    };
    let steps = tracer.builder.exit(tracer.state).steps;
    tracer.volatile_runs.push((tracer.id, VolatileRun { cell: tracer.cell, block: tracer.builder.start(), steps }));
    if test.is_none()
        && let Some(next) = lanes::seek(tracer)
    {
        return Err(next);
    }
    let value = tracer.builder.emit(Op::Load(tracer.cell.into()));
    let is_wildcard = tracer.plan.is_wildcard(tracer.cell, tracer.state.quoted);
    let arrows: Vec<i64> = exact.iter().copied().filter(|&value| value != BLANK).collect();
    let (untested, class) = match test {
        None => (exact, class),
        Some(Test::Class | Test::ClassAgain) => (&[][..], class),
        Some(Test::EveryInstruction) => return Err(switch(tracer, value, &tracer.plan.instructions(), Test::Inert)),
        Some(Test::Inert) if tracer.graph.rules.has_inert_cells => (&[][..], Some(Class::Inert)),
        Some(Test::Arrows) if arrows.len() > 1 => return Err(switch(tracer, value, &arrows, Test::Unknown)),
        Some(Test::Arrows) => (&arrows[..], None),
        Some(Test::Inert | Test::Unknown) => return Err(tracer.leave()),
    };
    let every_instruction =
        |tracer: &mut Tracer<_>| tracer.arm_after(Tested::Next(Test::EveryInstruction), Rank::Possible);
    Err(match (untested, class) {
        ([], None) if is_wildcard => Next::End(End::Jump(every_instruction(tracer))),
        ([], None) => tracer.leave(),
        ([], Some(class)) if is_wildcard && matches!(test, None | Some(Test::Class)) => {
            let targets = [every_instruction(tracer), tracer.arm_after(Tested::Next(Test::ClassAgain), Rank::Likely)];
            Next::End(End::Branch { value: is_of_class(tracer, value, class), targets, odds: Odds::mostly(1) })
        }
        ([], Some(class)) => any_of_class(tracer, value, class),
        (&[only], None) if !is_wildcard => {
            let is_same = tracer.builder.binary(Operator::Equal, value, Const(only));
            tracer.guard(is_same, Hazard::UnknownCode);
            return Ok(only);
        }
        _ => switch(tracer, value, exact, Test::Class),
    })
}

fn switch(tracer: &mut Tracer<impl Language>, value: Value, exact: &[i64], next: Test) -> Next {
    let cases = exact.iter().map(|&n| (n, tracer.arm_after(Tested::Holding(tracer.cell, n), Rank::Likely))).collect();
    Next::End(End::Switch { value, cases, default: tracer.arm_after(Tested::Next(next), Rank::Likely) })
}

/// The result is not zero if a cell's value is of the class.
fn is_of_class(tracer: &mut Tracer<impl Language>, value: Value, class: Class) -> Value {
    let builder = &mut tracer.builder;
    match class {
        Class::Text if tracer.graph.rules.has_inert_cells => builder.binary(Operator::Sub, value, Const(b'"'.into())),
        // Befunge-98 excludes the space as well as the quote. They differ in one bit, so one test finds both.
        Class::Text => {
            let merged = builder.binary(Operator::And, value, Const(!2));
            builder.binary(Operator::Sub, merged, Const(BLANK))
        }
        Class::Inert => builder.emit(Op::IsInert(value)),
        Class::Digit => {
            let digit = builder.binary(Operator::Sub, value, Const(b'0'.into()));
            builder.binary(Operator::Below, digit, Const(10))
        }
    }
}

/// The step of a cell that holds `value`, after a guard that the value is of the class.
fn any_of_class(tracer: &mut Tracer<impl Language>, value: Value, class: Class) -> Next {
    let passes = is_of_class(tracer, value, class);
    tracer.guard(passes, Hazard::UnknownCode);
    if class != Class::Inert {
        let pushed =
            tracer.builder.binary(Operator::Sub, value, Const(if class == Class::Digit { b'0'.into() } else { 0 }));
        tracer.builder.push(pushed);
    }
    operations::execute(tracer, Instruction::Nothing)
}
