//! Answers "what is this file?", where it seems to be in another language than the one that it is read in.

pub mod befunge98;

use super::{Survey, prose};
use crate::diagnostic::Diagnostic;
use crate::geometry::{Pos, State};
use crate::instruction::Instruction;
use crate::source::{Header, Source};

const BRAINFUCK: &[u8] = b"+-<>[].,";
/// The most lines above a Befungulator grid that are taken for its heading.
const HEADING_LINES: usize = 6;

/// The warning for a file that is read as Befunge-93, and is no Befunge at all. It makes every other warning pointless.
pub fn another_language(survey: &Survey) -> Option<Diagnostic> {
    let crosses_planes = |state: &State| {
        let grid = &survey.source.grid;
        !state.quoted && b"hlm".contains(&grid.byte(state.pos)) && prose::word_at(grid, state.pos).is_none()
    };
    let crossing = survey.source.has_planes().then(|| survey.reachable.states().find(crosses_planes)).flatten();
    let trefunge = crossing.map(|state| trefunge().at(survey.source.excerpt(state.pos)));
    trefunge.or_else(|| by_its_name(survey.source)).or_else(|| befungulator(survey)).or_else(|| brainfuck(survey))
}

pub fn by_its_name(source: &Source) -> Option<Diagnostic> {
    matches!(&source.extension[..], "t98" | "tf").then(|| trefunge().at(source.excerpt(Pos::default())))
}

pub fn trefunge() -> Diagnostic {
    Diagnostic::warning("this file seems to be Trefunge, which has three dimensions")
        .help("befc runs only Befunge, which has two")
}

/// A judge's sample is often copied with the words above it.
fn befungulator(survey: &Survey) -> Option<Diagnostic> {
    let text = survey.source.plain_text();
    let lines = || text.split(|&byte| byte == b'\n');
    let is_heading =
        |line: &&[u8]| line.iter().all(|byte| byte.is_ascii_alphanumeric() || b" \t:#*_=-()".contains(byte));
    let heading = lines().take(HEADING_LINES).take_while(is_heading).count();
    let (row, header) = (1..heading).find_map(|row| Some((row, Header::find(lines().enumerate().skip(row))?)))?;
    let has_a_result = lines().skip(row + header.last_line + 1).any(|line| line.contains(&b'X'));
    let at = Pos { x: 0, y: (row + header.last_line) as u32 };
    (has_a_result && !survey.executes(|instruction| instruction == Instruction::End)).then(|| {
        let help = "delete the lines above `ROWS COLUMNS`, and the file is read as Befungulator";
        survey.warn(at, "this file seems to be Befungulator, below a heading", help)
    })
}

/// Brainfuck shares the extension `.bf`. Its brackets pair up, and outside comments it has only its eight commands.
fn brainfuck(survey: &Survey) -> Option<Diagnostic> {
    let grid = &survey.source.grid;
    // A comment may hold an address such as `me@home`.
    let is_befunge = |state: State| match survey.instruction(state) {
        Instruction::End => prose::word_at(grid, state.pos).is_none(),
        instruction => matches!(instruction, Instruction::Branch(_)),
    };
    if !survey.reachable.complete || survey.reachable.states().any(is_befunge) {
        return None;
    }
    let (mut commands, mut others, mut loops, mut depth) = (0, 0, 0, 0_usize);
    for byte in grid.bytes.iter().filter(|byte| byte.is_ascii_punctuation()) {
        *(if BRAINFUCK.contains(byte) { &mut commands } else { &mut others }) += 1;
        match byte {
            b'[' => (depth, loops) = (depth + 1, loops + 1),
            b']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    let has_no_loop_but_counts = others == 0
        && grid.bytes.windows(4).any(|cells| cells == b"++++")
        && !grid.bytes.iter().any(u8::is_ascii_digit);
    let is_brainfuck = depth == 0 && commands >= 4.max(3 * others) && (loops > 0 || has_no_loop_but_counts);
    let first = grid.bytes.iter().position(|byte| b"+[".contains(byte)).filter(|_| is_brainfuck)?;
    let help = "Brainfuck shares the extension `.bf`, but befc runs only Befunge";
    Some(survey.warn(grid.size.pos(first), "this file seems to be Brainfuck", help))
}
