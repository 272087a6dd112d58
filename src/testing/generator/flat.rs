//! Generates a ladder in one row, with rungs in mixed spellings. Paths join it anywhere: before a rung, or in its
//! middle.
//!
//! A rung's *body*, the code that its exit leads to, may overwrite any cell: a rung, the start-up code, or another
//! body.

use super::{Dice, number};
use std::ops::Range;

/// In these templates, `V` marks a rung's exit, and `J` a cell where a path may join the ladder.
const RUNGS: [&str; 7] = ["1-:!#V_", "1-:!#V_", "J1-:!#V_", "1-:J!#V_", "1-J:!#V_", "2-:!J#V_", ":!#V_J1-"];
/// The code that runs between leaving the ladder and joining it again.
const BODIES: [&str; 10] = ["&:", "1.~:", "2.5:", "3.9:", "$&", "4.7", "5.3", "6.2", "$35*:", "\"(\":"];
/// The columns that are kept for a body.
const BODY_WIDTH: usize = 64;

pub fn ladder(seed: u64) -> String {
    let mut dice = Dice(seed);
    let mut ladder = String::from(dice.pick(&["~J", "&J", "&9%", "&3%2+", "&&!#V_", "&9%&0`#V_"]));
    // If no path joins before them, these rungs are start-up code.
    ladder += &RUNGS[0].repeat(dice.below(3));
    let start_up = ladder.len();
    for _ in 0..7 + dice.below(24) {
        ladder += dice.pick(&RUNGS);
    }
    ladder += "JV";
    let columns = |mark: char| -> Vec<usize> { ladder.match_indices(mark).map(|(x, _)| x).collect() };
    let (exits, joins, width) = (columns('V'), columns('J'), ladder.len());

    // The first two exits share a body.
    let mut text = ladder.replace('V', "v").replace('J', ">") + "\n";
    let first_row = format!("{:1$}>", " ".repeat(exits[0]) + ">", exits[1]);
    for (index, &exit) in exits.iter().enumerate().skip(1) {
        let mut body = String::new();
        match dice.below(if index == 1 { 1 } else { 6 }) {
            0 | 1 => body += dice.pick(&["", "7."]),
            2 => body += &overwrite(&mut dice, b"@@ 1x:", 0..start_up + 3, 0),
            3 => body += &overwrite(&mut dice, b"@ 1x:", 0..width, 0),
            // This body changes the first body, and writes a `>` that diverts its own exit into that one.
            _ => {
                body += &overwrite(&mut dice, b"89", width..width + 1, 1);
                body += &overwrite(&mut dice, b">", exit..exit + 1, 1);
            }
        }
        body += dice.pick(&BODIES);
        // Half of all bodies rejoin near the start, which makes short loops.
        let choices = if dice.below(2) == 0 { joins.len().min(3) } else { joins.len() };
        let way_in = if index == 1 { first_row.clone() } else { " ".repeat(exit) + ">" };
        text += &format!("{way_in:width$}{body:BODY_WIDTH$}v\n");
        text += &format!("{:1$}<\n", " ".repeat(dice.pick(&joins[..choices])) + "^", width + BODY_WIDTH);
    }
    text
}

/// Code that writes one of `values` on a cell of a row, mostly at an address that the compiler cannot know.
fn overwrite(dice: &mut Dice, values: &[u8], columns: Range<usize>, row: usize) -> String {
    let x = number((columns.start + dice.below(columns.len())) as i64).concat();
    format!("\"{}\"{x}{}{row}p", char::from(dice.pick(values)), dice.pick(&["", "&!+", "&!+", "&!+"]))
}
