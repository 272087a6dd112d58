//! The walk from one instruction to the next, over blanks, comments and wraps. All of them join the block's assumption.

use super::knowledge::Tracer;
use crate::geometry::{Address, Pos, State};
use crate::instruction::Instruction;
use crate::ir::Value::Const;
use crate::ir::{Hazard, Op, Operator};
use crate::machine::{BLANK, COMMENT};
use crate::trace::findings::Finding;
use crate::trace::operations;
use crate::trace::plan::TracedAs;
use crate::trace::tracer::Next;

/// The cells of the pointer's line from `first`, for two laps, which is enough to meet each in a comment and outside
/// one.
fn line_from(tracer: &Tracer, first: Pos) -> impl Iterator<Item = Pos> + use<> {
    let (size, direction) = (tracer.size(), tracer.state.direction);
    size.line(first, direction).take(2 * size.along(direction) as usize)
}

/// The first cell from `first` on that is an instruction, or volatile. `None` if the line has none, so that the pointer
/// would circle for ever.
pub fn to_an_instruction(tracer: &mut Tracer, first: Pos, mut is_in_comment: bool) -> Option<Pos> {
    for pos in line_from(tracer, first) {
        tracer.assume_wrap_before(pos, tracer.state.direction);
        match tracer.plan.traced_as(pos, false) {
            TracedAs::Value(value) if is_in_comment || value == BLANK || value == COMMENT => {
                tracer.assume_as(pos, value, !is_in_comment);
                is_in_comment ^= value == COMMENT;
            }
            TracedAs::Cases(..) if is_in_comment => is_in_comment = !guard_role(tracer, pos, COMMENT),
            _ => return Some(pos),
        }
    }
    tracer.find(first, Finding::Lost);
    None
}

/// Guesses whether a volatile cell holds `marker`, guards the guess, and returns it. The guess follows the source,
/// unless this block has stored a constant there.
fn guard_role(tracer: &mut Tracer, pos: Pos, marker: i64) -> bool {
    tracer.visit(pos);
    let value = tracer.builder.emit(Op::Load(pos.into()));
    let is_marker = value.constant().unwrap_or(tracer.plan.source.initial(pos)) == marker;
    let passes = tracer.builder.binary(if is_marker { Operator::Equal } else { Operator::Sub }, value, Const(marker));
    tracer.guard(passes, Hazard::UnknownCode);
    is_marker
}

/// Counts the step, and skips the next `cells` cells, as `#` and `j` do.
pub fn skip(tracer: &mut Tracer, cells: i64) -> Next {
    let direction = tracer.state.direction;
    let state = tracer.after(Address::from(tracer.cell) + direction.delta() * cells, direction);
    tracer.go_to(state.expect("the pointer has stayed on its line"))
}

/// Passes a volatile cell that holds a blank or opens a comment, and what follows it up to the next instruction.
pub fn pass_volatile_cell(tracer: &mut Tracer, is_comment: bool) -> Next {
    // Blanks and comments take no steps. If the line could hold nothing else, native code would circle without reaching
    // the step limit, so the fallback takes over.
    if !takes_a_step_ahead(tracer, is_comment) {
        return tracer.leave();
    }
    let next = to_an_instruction(tracer, tracer.onwards().pos, is_comment);
    next.map_or(tracer.leave(), |pos| Next::Step(State { pos, ..tracer.state }))
}

/// Whether the pointer meets an instruction after this cell, whichever of their cases the volatile cells hold.
fn takes_a_step_ahead(tracer: &mut Tracer, mut is_in_comment: bool) -> bool {
    for pos in line_from(tracer, tracer.onwards().pos) {
        tracer.work.charge(1);
        let value = match tracer.plan.traced_as(pos, false) {
            TracedAs::Value(value) => value,
            TracedAs::Cases(..) if is_in_comment => tracer.plan.source.initial(pos),
            TracedAs::Cases(cases, _) => match [BLANK, COMMENT].map(|value| cases.contains(&value)) {
                [true, true] => return false,
                [true, false] => BLANK,
                [false, true] => COMMENT,
                [false, false] => return true,
            },
        };
        if !is_in_comment && value != BLANK && value != COMMENT {
            return true;
        }
        is_in_comment ^= value == COMMENT;
    }
    false
}

/// In a string, one step pushes a single space for a whole run of spaces, or for a wrap. The run continues at `first`.
pub fn spaces_in_a_string(tracer: &mut Tracer, first: Pos) -> Next {
    for pos in line_from(tracer, first) {
        tracer.assume_wrap_before(pos, tracer.state.direction);
        let has_wrapped = tracer.size().is_first(pos, tracer.state.direction);
        let value = match tracer.plan.traced_as(pos, true) {
            TracedAs::Value(value) => {
                tracer.assume(pos, value);
                Some(value)
            }
            TracedAs::Cases(..) => guard_role(tracer, pos, BLANK).then_some(BLANK),
        };
        match value {
            Some(BLANK) => continue,
            None if has_wrapped => break,
            _ => tracer.builder.push(Const(BLANK)),
        }
        tracer.builder.count_steps(1, b" ");
        // In a string, `step` takes a state at a line's first cell to be a wrap, and would push another space. So this
        // block runs that cell too.
        let Some(value) = value.filter(|_| has_wrapped) else { return Next::Step(State { pos, ..tracer.state }) };
        tracer.cell = pos;
        return operations::execute(tracer, Instruction::decode(value, true, &tracer.graph.rules));
    }
    tracer.leave()
}

/// Whether no cell is volatile from the start of this step up to `last`. If so, a step that writes a cell and then
/// leaves is still the same step when the fallback takes it again.
pub fn is_fixed_up_to(tracer: &Tracer, last: Pos) -> bool {
    let cells = line_from(tracer, tracer.state.pos).take_while(|&pos| pos != last).chain([last]);
    cells.into_iter().all(|pos| matches!(tracer.plan.traced_as(pos, false), TracedAs::Value(_)))
}
