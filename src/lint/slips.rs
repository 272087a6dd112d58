//! Notes on text that is probably not meant to run as it does. Each kind is given once.

use super::{Survey, prose};
use crate::diagnostic::{Diagnostic, Severity};
use crate::geometry::State;
use crate::instruction::Instruction;
use crate::source::Source;

pub fn notes(source: &Source) -> Vec<Diagnostic> {
    if source.rules.is_befungulator() || source.rules.is_befunge98() {
        return Vec::new();
    }
    let survey = source.work.clone().share(super::SHARE, |work| Survey::new(source, work));
    unclosed_string(&survey).into_iter().chain(letter_of_a_comment(&survey)).collect()
}

/// Finds a string that probably lacks its closing quote. Strings also wrap on purpose, so one counts only if it
/// swallows a `,`, `.` or `@`, and its quote has no partner. A quine's lone quote is exempt: only code follows it.
fn unclosed_string(survey: &Survey) -> Option<Diagnostic> {
    let is_unclosed = |state: State| {
        let mut swallows_code = false;
        for byte in survey.heading(state).ahead() {
            if byte == b'"' {
                return false;
            }
            swallows_code |= b",.@".contains(&byte);
        }
        let quotes = survey.heading(state).behind().filter(|&byte| byte == b'"').count();
        let mut up_to_an_end = survey.heading(state).ahead().take_while(|&byte| byte != b'@');
        let is_quine = quotes == 0
            && up_to_an_end.clone().any(|byte| b"_|".contains(&byte))
            && up_to_an_end.all(|byte| byte == b' ' || survey.is_instruction(byte));
        swallows_code && quotes % 2 == 0 && !is_quine
    };
    let opens = |state: State| !state.quoted && survey.instruction(state) == Instruction::Quote;
    let state = survey.reachable.states().find(|&state| opens(state) && is_unclosed(state))?;
    let note = Diagnostic::new(Severity::Note, "this string is probably unclosed: it runs over the edge");
    Some(note.at(survey.source.excerpt(state.pos)).help("every cell up to the next `\"` is pushed, not executed"))
}

fn letter_of_a_comment(survey: &Survey) -> Option<Diagnostic> {
    let (state, effect, word) = survey.reachable.states().find_map(|state| {
        let effect = match survey.instruction(state) {
            Instruction::Get => "pops two values and pushes a cell",
            Instruction::Put => "pops three values and writes a cell",
            _ => return None,
        };
        Some((state, effect, prose::word_at(&survey.source.grid, state.pos).filter(|word| word.stands_apart)?.text))
    })?;
    let letter = char::from(survey.source.grid.byte(state.pos));
    let note = Diagnostic::new(Severity::Note, format!("the `{letter}` of `{word}` is executed: it {effect}"));
    Some(
        note.at(survey.source.excerpt(state.pos))
            .help("if this is a comment, move it off the path, or write it in capitals"),
    )
}
