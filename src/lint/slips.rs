//! Notes on text that is probably not meant to run as it does. Each kind is given once.

use super::Survey;
use crate::diagnostic::{Diagnostic, Severity};
use crate::geometry::{Direction, State};
use crate::instruction::Instruction;
use crate::source::Source;

/// A longer run of letters is data.
const LONGEST_WORD: usize = 20;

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
        Some((state, effect, word_around(survey, state)?))
    })?;
    let letter = char::from(survey.source.grid.byte(state.pos));
    let note = Diagnostic::new(Severity::Note, format!("the `{letter}` of `{word}` is executed: it {effect}"));
    Some(
        note.at(survey.source.excerpt(state.pos))
            .help("if this is a comment, move it off the path, or write it in capitals"),
    )
}

/// The word of prose that a cell is in: it stands apart from code, and has a letter that is no instruction. This test
/// is looser than the one that chooses the language, since a mistake here costs only a note.
fn word_around(survey: &Survey, state: State) -> Option<String> {
    let row = survey.heading(State { direction: Direction::Right, ..state });
    let letters =
        |way: i64| (1..).take(LONGEST_WORD).take_while(|n| row.at(way * n).is_ascii_alphabetic()).count() as i64;
    let (first, last) = (-letters(-1), letters(1));
    let word = (first..=last).map(|n| row.at(n));
    let stands_apart = b" ([".contains(&row.at(first - 1)) && b" )],.:;!?'".contains(&row.at(last + 1));
    (stands_apart && word.clone().any(|byte| !survey.is_instruction(byte))).then(|| word.map(char::from).collect())
}
