//! Tells Funge-98 from the stray letters that Befunge-93 programs run over on purpose.
//!
//! A letter counts only where it sits in code as Funge-98 would have it: read along a row, not part of
//! a word, and next to an instruction that would use it.

use super::Survey;
use crate::diagnostic::Diagnostic;
use crate::geometry::State;
use crate::trace::Instruction;

pub(super) fn check(survey: &Survey) -> Option<Diagnostic> {
    let (grid, never_ends) = (&survey.source.grid, !survey.executes(|instruction| instruction == Instruction::End));
    let meaning = |state: State| {
        // The cell `n` ahead, or behind; a space past the edge.
        let at = |n: i64| {
            let x = i64::from(state.pos.x) + if state.direction == Default::default() { n } else { -n };
            grid.size.locate(x, state.pos.y.into()).map_or(b' ', |pos| grid.byte(pos))
        };
        let is_hex = |byte: u8| matches!(byte, b'a'..=b'f');
        let follows_code = !at(-1).is_ascii_alphabetic() || b"gpv".contains(&at(-1));
        let is_used = |n: i64| b"+-*/%`.,:".contains(&at(n)) && !at(n + 1).is_ascii_uppercase();
        let operands = (1..4).take_while(|&n| is_hex(at(n)) || at(n).is_ascii_digit()).count() as i64;
        let starts_with_value = at(-1).is_ascii_digit() || is_hex(at(-1)) || at(-1) == b'*' || at(-1) == b'+';
        match at(0) {
            byte if is_hex(byte) && follows_code && is_used(operands + 1) => Some("pushes a hexadecimal digit"),
            b'\'' if follows_code && at(1) != b' ' && b",.-".contains(&at(2)) => Some("pushes the next character"),
            b'k' if starts_with_value && b",.$:".contains(&at(1)) => Some("repeats the next instruction"),
            b'q' if never_ends && b"0123456789.,".contains(&at(-1)) && !at(1).is_ascii_alphabetic() => {
                Some("ends the program")
            }
            _ => None,
        }
    };
    let along_rows = survey.reachable.states().filter(|state| !state.quoted && state.direction.is_horizontal());
    let (state, meaning) = along_rows.filter_map(|state| Some((state, meaning(state)?))).next()?;
    let message = format!("`{}` does nothing here, but {meaning} in Funge-98", char::from(grid.byte(state.pos)));
    Some(survey.warn(state.pos, message, "befc compiles Befunge-93; rewrite it with the instructions of that language"))
}
