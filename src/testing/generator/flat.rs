//! A ladder in one row, in mixed spellings, which ways join anywhere: before a rung, or in its middle.
//!
//! What follows a rung may overwrite any cell: a rung, the start-up code, or what follows another rung.

use super::{Dice, number};

/// In a rung, `V` is where it is left, and `J` is where a way may join it.
const RUNGS: [&str; 7] = ["1-:!#V_", "1-:!#V_", "J1-:!#V_", "1-:J!#V_", "1-J:!#V_", "2-:!J#V_", ":!#V_J1-"];
/// What is done with a value that has left, before it joins again.
const BODIES: [&str; 10] = ["&:", "1.~:", "2.5:", "3.9:", "$&", "4.7", "5.3", "6.2", "$35*:", "\"(\":"];
/// The columns that are kept for a body.
const BODY_WIDTH: usize = 56;

pub fn ladder(seed: u64) -> String {
    let mut dice = Dice(seed);
    let mut ladder = String::from(dice.pick(&["~J", "&J", "&9%", "&3%2+", "&!#V_&4%3+"]));
    let start_up = ladder.len();
    for _ in 0..7 + dice.below(24) {
        ladder += dice.pick(&RUNGS);
    }
    ladder += "JV";
    let columns = |mark: char| -> Vec<usize> { ladder.match_indices(mark).map(|(x, _)| x).collect() };
    let (exits, joins, width) = (columns('V'), columns('J'), ladder.len());

    let mut text = ladder.replace('V', "v").replace('J', ">") + "\n";
    for &exit in &exits {
        let mut body = String::new();
        for _ in 0..dice.pick(&[0, 0, 1, 2]) {
            let row = 1 + 2 * dice.below(exits.len().min(4));
            body += &match dice.below(4) {
                0 => overwrite(&mut dice, b"@ 1x:", start_up + 20, 0, 0),
                1 => overwrite(&mut dice, b"@ 1x:", width, 0, 0),
                2 => overwrite(&mut dice, b"89 ", 2, width, row),
                _ => overwrite(&mut dice, b">>v", 4, width - 4, row),
            };
        }
        body += dice.pick(&BODIES);
        // Half of all ways stay near the start, which makes short loops.
        let choices = if dice.below(2) == 0 { joins.len().min(3) } else { joins.len() };
        text += &format!("{:width$}{body:BODY_WIDTH$}v\n", " ".repeat(exit) + ">");
        text += &format!("{:1$}<\n", " ".repeat(dice.pick(&joins[..choices])) + "^", width + BODY_WIDTH);
    }
    text
}

/// Code that writes one of `values` on one of `count` cells of a row, at an address that the compiler may not know.
fn overwrite(dice: &mut Dice, values: &[u8], count: usize, first: usize, row: usize) -> String {
    let [x, y] = [first + dice.below(count), row].map(|n| number(n as i64).concat());
    format!("\"{}\"{x}{}{y}p", char::from(dice.pick(values)), dice.pick(&["", "&0`+", "&!+"]))
}
