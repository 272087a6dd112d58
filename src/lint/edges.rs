//! A string or a `#` that wraps across an edge which has moved, since the torus grew to fit the source.

use super::Survey;
use crate::diagnostic::Diagnostic;
use crate::dialect::Torus;
use crate::geometry::{Direction, Size, State};
use crate::instruction::{self, Instruction};
use crate::interpret::{Machine, Stop, Streams};
use crate::source::Source;
use std::io;

const TRIAL_STEPS: u64 = 100_000;

/// Many paths across an edge are never taken, so the warning is given only if a short trial run takes one.
pub fn check(survey: &Survey) -> Option<Diagnostic> {
    let (source, size) = (survey.source, survey.source.grid.size);
    let has_grown = |way: Direction| {
        if way.is_horizontal() { size.width > Size::CLASSIC.width } else { size.height > Size::CLASSIC.height }
    };
    let what_wraps = |state: State, instruction: Instruction| {
        let next = instruction.successors(state, size).next().filter(|&next| instruction::wraps(state, next))?;
        let what = if instruction == Instruction::Skip { "`#`" } else { next.quoted.then_some("string")? };
        has_grown(state.direction).then_some((state, what))
    };
    if source.rules.torus != Torus::Grown {
        return None;
    }
    survey.reachable.states().find_map(|state| what_wraps(state, survey.instruction(state)))?;

    let mut taken = None;
    let ends = trial(source, |machine| {
        let instruction = Instruction::decode(machine.upcoming().value, machine.state.quoted, &source.rules);
        taken = taken.or_else(|| what_wraps(machine.state, instruction));
    });
    let (mut state, what) = taken?;
    if ends && !trial(&source.variant(&source.plain_text(), Torus::Classic)?, |_| ()) {
        return None;
    }
    // The edge is usually padding, so point at the quote that opened the string.
    for _ in 0..size.width.max(size.height) {
        if state.quoted && source.grid.byte(state.pos) != b'"' {
            state.pos = size.wrapping_neighbour(state.pos, state.direction.opposite());
        }
    }
    let message = format!("this {what} wraps across an edge, and the torus has grown to {size} to fit the source");
    Some(survey.warn(state.pos, message, "if the program was written for the classic torus, pass `--grid 80x25`"))
}

/// Whether a short run without input ends. `watch` sees the machine before each step.
fn trial(source: &Source, mut watch: impl FnMut(&Machine)) -> bool {
    let (mut machine, mut console) = (Machine::new(source, 0), Streams::new(io::empty(), io::sink()));
    let run = (0..TRIAL_STEPS).try_for_each(|_| {
        watch(&machine);
        machine.step(&mut console)
    });
    matches!(run, Err(Stop::End))
}
