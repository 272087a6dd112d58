//! Tells Funge-98 from the stray letters that Befunge-93 programs run over on purpose.
//!
//! A character counts only where it sits in code as Funge-98 would have it: not part of a word, and next to
//! an instruction that would use it.

use crate::common::vector::Vector;
use crate::diagnostic::Diagnostic;
use crate::geometry::{Direction, Pos, State};
use crate::instruction::Instruction;
use crate::lint::heading::Heading;
use crate::lint::{Survey, prose};

/// The instructions that Befunge-98 adds. Any other character would only reflect, as a capital does until `(` binds it.
const ADDED_INSTRUCTIONS: &[u8] = b"abcdefijknoqrstuwxyz';[]{}()=";
/// A program with no more instructions than this is short. Longer ones often run over a letter on purpose.
const SHORT: usize = 40;
const ADVICE: &str = "if the program is Befunge-98, pass `--dialect befunge98`";
/// How far along its line a cell's neighbours count. Without a bound, a row of brackets would take quadratic time.
const NEARBY: usize = 80;

/// In a program that is stuck, any instruction of Befunge-98 outside prose is a sign. `symptom` says how it is stuck.
pub fn explain(survey: &Survey, symptom: &str) -> Option<Diagnostic> {
    let grid = &survey.source.grid;
    let is_sign = |state: &State| match grid.byte(state.pos) {
        b'~' | b'&' => expects_reflection(survey, *state),
        byte => ADDED_INSTRUCTIONS.contains(&byte) && !is_prose(survey, state.pos),
    };
    let pos = survey.reachable.states().filter(|state| !state.quoted).find(is_sign)?.pos;
    Some(survey.warn(
        pos,
        symptom,
        format!("Befunge-98 gives this `{}` a meaning: {ADVICE}", char::from(grid.byte(pos))),
    ))
}

pub fn check(survey: &Survey) -> Option<Diagnostic> {
    let is_short = survey.source.grid.bytes.iter().filter(|&&byte| byte != b' ').nth(SHORT).is_none();
    let never_ends = !survey.executes(|instruction| instruction == Instruction::End);
    let (state, meaning) = survey.reachable.states().filter(|state| !state.quoted).find_map(|state| {
        // Text runs along rows, so a path down a column meets its letters at random.
        let of_a_letter = state.direction.is_horizontal().then(|| meaning(survey, state, never_ends)).flatten();
        let of_a_letter = of_a_letter.or_else(|| lone_letter(survey, state).filter(|_| is_short));
        Some((state, of_a_letter.or_else(|| turn_into_dead_code(survey, state))?))
    })?;
    let byte = survey.source.grid.byte(state.pos);
    let here = if survey.is_instruction(byte) { "goes straight on" } else { "does nothing" };
    let message = format!("`{}` {here} here, but {meaning} in Funge-98", char::from(byte));
    Some(survey.warn(state.pos, message, ADVICE))
}

/// Describes what this cell does in Funge-98, if it turns the pointer towards code that Befunge-93 never runs.
fn turn_into_dead_code(survey: &Survey, state: State) -> Option<&'static str> {
    let (code, delta) = (survey.heading(state), state.direction.delta());
    let leads_to_dead_code = |delta: Vector| {
        let Some(direction) = Direction::of(delta) else { return false };
        let mut cells =
            std::iter::successors(Some(state.pos), |&pos| survey.source.grid.size.neighbour(pos, direction));
        cells.find(|&pos| pos != state.pos && survey.source.grid.byte(pos) != b' ').is_some_and(|pos| {
            survey.is_instruction(survey.source.grid.byte(pos))
                && !survey.reachable.executes(pos)
                && !is_in_a_word(survey, pos)
        })
    };
    let stands_alone = || !is_in_a_word(survey, state.pos);
    let [left, right] = [delta.turned_left(), delta.turned_right()];
    let is_bridged = code.at(-2) == b'#' && b"@v^".contains(&code.at(-1));
    match code.at(0) {
        b'[' if stands_alone() && !code.ahead().take(NEARBY).any(|byte| byte == b']') && leads_to_dead_code(left) => {
            Some("turns left")
        }
        b']' if stands_alone() && !code.behind().take(NEARBY).any(|byte| byte == b'[') && leads_to_dead_code(right) => {
            Some("turns right")
        }
        b'w' if stands_alone() && [left, right].into_iter().any(leads_to_dead_code) => Some("compares, and turns"),
        b'~' | b'&' if is_bridged && !tests_for_minus_one(survey, state) && leads_to_dead_code(delta * -1) => {
            Some("reflects at the end of the input")
        }
        _ => None,
    }
}

/// Whether a read is followed by Befunge-93's test for the end of the input too, as in `#v~:1+!#v_`.
fn tests_for_minus_one(survey: &Survey, read: State) -> bool {
    let grid = &survey.source.grid;
    let next = |&state: &State| survey.instruction(state).successors(state, grid.size).next();
    let path = std::iter::successors(next(&read), next).take(NEARBY).map(|state| grid.byte(state.pos));
    let code: Vec<u8> = path.filter(|byte| !b" :<>^v".contains(byte)).collect();
    ["1+", "0`", "0\\`", "01-"].iter().any(|test| code.starts_with(test.as_bytes()))
}

/// Whether a cell touches a letter that is no instruction.
fn is_in_a_word(survey: &Survey, pos: Pos) -> bool {
    let is_other_letter = |letter: &char| letter.is_alphabetic() && !"gpv".contains(*letter);
    let own = usize::from(is_other_letter(&survey.source.grid.byte(pos).into()));
    prose::word_at(&survey.source.grid, pos).is_some_and(|word| word.text.chars().filter(is_other_letter).count() > own)
}

fn is_prose(survey: &Survey, pos: Pos) -> bool {
    prose::word_at(&survey.source.grid, pos).is_some_and(|word| word.stands_apart)
}

/// Whether the program expects a `~` or `&` to reflect: the way back leads to an end or an arrow that nothing else
/// reaches, as in `#@~`.
fn expects_reflection(survey: &Survey, read: State) -> bool {
    let grid = &survey.source.grid;
    let mut state = State { direction: read.direction.opposite(), ..read };
    // The walk ends at the previous read at the latest, so all the walks together take linear time.
    loop {
        state = grid.size.ahead(state);
        match grid.byte(state.pos) {
            b'@' | b'q' | b'<' | b'>' | b'^' | b'v' => {
                return !survey.reachable.executes(state.pos) && !is_prose(survey, state.pos);
            }
            b'~' | b'&' | b'_' | b'|' | b'?' | b'"' | b'#' => return false,
            _ => {}
        }
    }
}

/// What a letter does in Funge-98, if it stands alone among instructions on the pointer's way, as in `123n.@`.
fn lone_letter(survey: &Survey, state: State) -> Option<&'static str> {
    let code = survey.heading(state);
    let meaning = match code.at(0) {
        b'a'..=b'f' if !state.direction.is_horizontal() => "pushes a hexadecimal digit",
        b'n' => "clears the stack",
        b'q' => "ends the program",
        b'r' => "reflects",
        b's' => "stores a value in the next cell",
        b't' => "starts a thread",
        b'u' | b'{' | b'}' => "works on a second stack",
        b'x' => "sets the pointer's delta",
        b'y' => "pushes information",
        _ => return None,
    };
    let is_code = |n: i64| survey.is_instruction(code.at(n)) || !state.direction.is_horizontal() && is_hex(code.at(n));
    (is_code(-1) && is_code(1) && !is_in_a_word(survey, state.pos)).then_some(meaning)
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

/// Whether an instruction consumes this hexadecimal digit, perhaps after more digits, as in `a,` or `f0g`.
fn is_operand(code: Heading) -> bool {
    let user = 1 + (1..NEARBY as i64).take_while(|&n| is_hex(code.at(n))).count() as i64;
    let is_address = b"gp".contains(&code.at(user))
        && (1..user).any(|n| code.at(n).is_ascii_digit())
        && !code.at(user + 1).is_ascii_uppercase();
    is_address || b"+-*/%`.,:".contains(&code.at(user)) && !code.at(user + 1).is_ascii_uppercase()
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

/// Whether a string and its length come before a `(`, as in `"AMOR"4(`, perhaps with a bridge, as in `"AMOR"4#v(`.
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
