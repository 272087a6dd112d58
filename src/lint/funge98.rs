//! Tells Funge-98 from the stray letters that Befunge-93 programs run over on purpose.
//!
//! A character counts only where it sits in code as Funge-98 would have it: not part of a word, and next to
//! an instruction that would use it.

use super::{Heading, Survey};
use crate::diagnostic::Diagnostic;
use crate::geometry::State;
use crate::trace::Instruction;

pub(super) fn check(survey: &Survey) -> Option<Diagnostic> {
    let never_ends = !survey.executes(|instruction| instruction == Instruction::End);
    // Text runs along rows, so a path down a column meets its letters at random.
    let mut along_rows = survey.reachable.states().filter(|state| !state.quoted && state.direction.is_horizontal());
    let (state, meaning) = along_rows.find_map(|state| Some((state, meaning(survey, state, never_ends)?)))?;
    let message =
        format!("`{}` does nothing here, but {meaning} in Funge-98", char::from(survey.source.grid.byte(state.pos)));
    Some(survey.warn(state.pos, message, "befc compiles Befunge-93; rewrite it with the instructions of that language"))
}

fn meaning(survey: &Survey, state: State, never_ends: bool) -> Option<&'static str> {
    let code = survey.heading(state);
    let at = |n: i64| code.at(n);
    let follows_code = || !at(-1).is_ascii_alphabetic() || b"gpv".contains(&at(-1));
    let is_no_word = || !at(1).is_ascii_alphabetic() || !at(2).is_ascii_alphabetic() && b"abcdefgpv".contains(&at(1));
    match at(0) {
        b'a'..=b'f' if follows_code() && is_operand(code) => Some("pushes a hexadecimal digit"),
        b'\'' if follows_code() && at(1) != b' ' && b",.-".contains(&at(2)) => Some("pushes the next character"),
        b'k' if follows_count(code) && at(1) != b' ' && is_no_word() => Some("repeats the next instruction"),
        b'j' if follows_count(code) && is_no_word() => Some("jumps over that many cells"),
        b'(' if follows_name(code) => Some("loads a fingerprint"),
        b';' if hides_code(survey, code) => Some("starts a comment"),
        b'q' if never_ends && b"0123456789.,".contains(&at(-1)) && !at(1).is_ascii_alphabetic() => {
            Some("ends the program")
        }
        _ => None,
    }
}

fn is_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

/// Whether an instruction takes this value, after at most three more.
fn is_operand(code: Heading) -> bool {
    let user = 1 + (1..4).take_while(|&n| is_hex(code.at(n))).count() as i64;
    b"+-*/%`.,:".contains(&code.at(user)) && !code.at(user + 1).is_ascii_uppercase()
}

/// Whether a number has just been pushed, read or computed.
fn follows_count(code: Heading) -> bool {
    match code.at(-1) {
        b'0'..=b'9' | b'&' => true,
        b'a'..=b'f' => !code.at(-2).is_ascii_alphabetic(),
        b'*' | b'+' | b'-' | b'!' => code.at(-2) != b' ' && (is_hex(code.at(-2)) || !code.at(-2).is_ascii_alphabetic()),
        _ => false,
    }
}

/// Whether a string and its length come before, as in `"AMOR"4(`, perhaps with a way out, as in `"AMOR"4#v(`.
fn follows_name(code: Heading) -> bool {
    let digit = if code.at(-2) == b'#' { -3 } else { -1 };
    let length = char::from(code.at(digit)).to_digit(10).unwrap_or(0);
    length > 0 && code.at(digit - 1) == b'"' && code.at(digit - 2 - i64::from(length)) == b'"'
}

/// Whether a second `;` follows in the row, with something between the two that Befunge-93 would execute.
fn hides_code(survey: &Survey, code: Heading) -> bool {
    let mut has_code = false;
    for byte in code.ahead() {
        if byte == b';' {
            return has_code;
        }
        has_code |= survey.is_instruction(byte);
    }
    false
}
