//! Warnings where a program probably does not mean what its author sees, and the notes of `befc check`.
//!
//! Only cells on a path count, and each kind of warning is given once. So a program's comments cause no warnings, and a
//! working program gets few.

mod columns;
mod edges;
mod heading;
mod kind;
mod notes;
mod paths;
mod prose;
mod rewrites;
mod slips;
mod stuck;

use crate::budgets::{Budgets, Work};
use crate::diagnostic::Diagnostic;
use crate::geometry::{Direction, Pos, State};
use crate::instruction::Instruction;
use crate::interpret::Calculator;
use crate::profile::Profile;
use crate::source::Source;
use crate::trace::{self, Finding, Goal, Trace};
use heading::Heading;
use paths::Paths;
use stuck::Stuck;

/// The warnings may take `1 / SHARE` of the budget.
pub const SHARE: u64 = 4;

/// What a program executes as long as it does not rewrite itself.
struct Survey<'a> {
    source: &'a Source,
    reachable: Paths,
}

impl<'a> Survey<'a> {
    fn new(source: &'a Source, work: &mut Work) -> Self {
        Self { source, reachable: Paths::explore(&source.grid, &source.rules, work) }
    }

    fn instruction(&self, state: State) -> Instruction {
        Instruction::decode(self.source.initial(state.pos), state.quoted, &self.source.rules)
    }

    fn is_instruction(&self, byte: u8) -> bool {
        Instruction::decode(byte.into(), false, &self.source.rules) != Instruction::Nothing
    }

    fn heading(&self, state: State) -> Heading<'_> {
        Heading { grid: &self.source.grid, state }
    }

    fn executes(&self, wanted: impl Fn(Instruction) -> bool) -> bool {
        self.reachable.states().any(|state| wanted(self.instruction(state)))
    }

    fn warn(&self, pos: Pos, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(message).at(self.source.excerpt(pos)).help(help)
    }
}

/// What `befc check` adds to the warnings.
pub fn notes(trace: &Trace) -> Vec<Diagnostic> {
    [slips::notes(trace.source), notes::notes(trace)].concat()
}

/// The warnings that every command gives. The error is for a malformed Befungulator expression.
pub fn warnings(source: &Source, work: &mut Work) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut last_code = vec![0; source.grid.size.height as usize];
    let mut note_code = |pos: Pos| last_code[pos.y as usize] = pos.x.max(last_code[pos.y as usize]);
    if source.rules.is_befungulator() {
        let size = source.grid.size;
        let mut crossed = vec![false; size.cells()];
        trace::befungulator::trace(source, |state| {
            crossed[size.index(state.pos)] |= !state.direction.is_horizontal();
            if Calculator::INSTRUCTIONS.contains(&source.grid.byte(state.pos)) {
                note_code(state.pos);
            }
        })?;
        let is_crossed = |pos: Pos| pos.x < size.width && crossed[size.index(pos)];
        return Ok(Vec::from_iter(columns::check(source, &last_code, is_crossed, |_| false)));
    }

    if source.rules.is_befunge98() {
        return warnings_of_befunge98(source, work);
    }
    let survey = Survey::new(source, work);
    if let Some(warning) = kind::another_language(&survey) {
        return Ok(vec![warning]);
    }
    let code =
        survey.reachable.states().filter(|&state| !state.quoted && survey.instruction(state) != Instruction::Nothing);
    code.for_each(|state| note_code(state.pos));
    let passes = |pos: Pos, ways: [Direction; 2], quoted: bool| {
        ways.iter().any(|&direction| survey.reachable.contains(State { quoted, ..State::new(pos, direction) }))
    };
    let is_crossed = |pos: Pos| passes(pos, [Direction::Down, Direction::Up], false);
    let in_string = |pos: Pos| passes(pos, [Direction::Right, Direction::Left], true);
    let befunge98 = || kind::befunge98::check(&survey).filter(|_| !source.has_torus_option);
    let (stuck, befunge98) = match stuck::check(&survey, work) {
        Some(Stuck::AsBefunge98(warning)) => (Some(warning), None),
        Some(Stuck::Otherwise(warning)) => (Some(warning), befunge98()),
        None => (None, befunge98()),
    };
    let found = [
        columns::check(source, &last_code, is_crossed, in_string),
        wide_character_in_string(&survey),
        stuck,
        missing_instruction(&survey),
        befunge98,
        edges::check(&survey),
    ];
    Ok(found.into_iter().flatten().collect())
}

fn warnings_of_befunge98(source: &Source, work: &mut Work) -> Result<Vec<Diagnostic>, Diagnostic> {
    if let Some(warning) = kind::by_its_name(source) {
        return Ok(vec![warning]);
    }
    if !source.grid.bytes.contains(&b'(') && !source.grid.bytes.contains(&b'\t') && !source.has_planes() {
        return Ok(Vec::new());
    }
    let findings = trace::trace(source, &Profile::default(), &Budgets::default(), Goal::Findings, work)?.findings;
    let fingerprint = findings.iter().find(|found| matches!(found.1, Finding::FailedLoad { .. }));
    let tab = findings.iter().find(|found| found.1 == Finding::Tab);
    let describe = |&(pos, finding): &(Pos, Finding)| notes::describe(source, finding).at(source.excerpt(pos));
    let plane = findings.iter().find(|found| found.1 == Finding::ThirdDimension && source.has_planes());
    Ok(plane.into_iter().chain(fingerprint).chain(tab).map(describe).collect())
}

fn wide_character_in_string(survey: &Survey) -> Option<Diagnostic> {
    let source = survey.source;
    let state = survey
        .reachable
        .states()
        .find(|state| state.quoted && columns::starts_wide_character(source, source.grid.byte(state.pos)))?;
    let bytes = source.grid.byte(state.pos).leading_ones();
    let message = format!("this character in a string is {bytes} values, not one, and takes {bytes} columns");
    Some(survey.warn(state.pos, message, "a cell is a byte; to print the character, print its bytes in order"))
}

fn missing_instruction(survey: &Survey) -> Option<Diagnostic> {
    let source = survey.source;
    let is_missing = |state: &State| !state.quoted && b"gp?&~".contains(&source.grid.byte(state.pos));
    let state = survey.reachable.states().filter(|_| !source.rules.full_instruction_set).find(is_missing)?;
    let message = format!("`{}` does nothing in the codesignal dialect", char::from(source.grid.byte(state.pos)));
    Some(survey.warn(state.pos, message, "`--dialect befunge93` has `g p ? & ~`"))
}
