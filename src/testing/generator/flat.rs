//! A ladder in one row, in mixed spellings, which ways join anywhere: before a rung, or in its middle.

use super::Dice;

/// In a rung, `V` is where it is left, and `J` is where a way may join it.
const RUNGS: [&str; 7] = ["1-:!#V_", "1-:!#V_", "J1-:!#V_", "1-:J!#V_", "1-J:!#V_", "2-:!J#V_", ":!#V_J1-"];
/// What is done with a value that has left, before it joins again.
const BODIES: [&str; 8] = ["~:", "1.~:", "2.5:", "3.9:", "$~", "4.7", "$35*:", "\"(\":"];

pub fn ladder(seed: u64) -> String {
    let (mut dice, mut ladder) = (Dice(seed), String::from("~J"));
    for _ in 0..7 + dice.below(24) {
        ladder += dice.pick(&RUNGS);
    }
    ladder.push('V');
    let columns = |mark: char| -> Vec<usize> { ladder.match_indices(mark).map(|(x, _)| x).collect() };
    let (joins, width) = (columns('J'), ladder.len());

    let mut text = ladder.replace('V', "v").replace('J', ">") + "\n";
    for exit in columns('V') {
        let (body, join) = (dice.pick(&BODIES), dice.pick(&joins));
        text += &format!("{:width$}{body}v\n", " ".repeat(exit) + ">");
        text += &format!("{:1$}<\n", " ".repeat(join) + "^", width + body.len());
    }
    text
}
