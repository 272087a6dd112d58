//! Tells the words of a comment from code.

use super::heading::Heading;
use crate::geometry::{Direction, Pos, State};
use crate::grid::Grid;
use crate::ir::is_inert;

/// A longer run of letters is data.
const LONGEST_WORD: i64 = 20;

/// A run of two or more letters in a row, not all of which are instructions of Befunge-93.
pub struct Word {
    pub text: String,
    /// Whether blanks or a sentence's punctuation lie on both sides, so that it is no code such as `ff*`.
    pub stands_apart: bool,
}

/// The word that a cell is in, or for a cell that is no letter, the word that it touches.
pub fn word_at(grid: &Grid, pos: Pos) -> Option<Word> {
    let row = Heading { grid, state: State::new(pos, Direction::Right) };
    let letters = |way: i64| (1..=LONGEST_WORD).take_while(|n| row.at(way * n).is_ascii_alphabetic()).count() as i64;
    let (first, last) = (-letters(-1), letters(1));
    let text: String = (first..=last).map(|n| char::from(row.at(n))).collect();
    let is_comment = |n: i64| row.at(n).is_ascii_alphabetic() && is_inert(row.at(n).into());
    let stands_apart = b" ([".contains(&row.at(first - 1)) && b" )],.:;!?'".contains(&row.at(last + 1));
    (first < last && (first..=last).any(is_comment)).then_some(Word { text, stands_apart })
}
