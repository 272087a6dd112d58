//! Tells whether a file that is named `.b98` holds Befunge-98.
//!
//! Befunge-93 programs are published under that name too. So the file is first walked as Befunge-93, in search of a
//! *sign*: a cell on the pointer's way that only Befunge-98 would execute. Prose, as in `1 2+ add them .@`, is no sign.

use super::written_arrows::with_written_arrows;
use super::{Heading, Paths};
use crate::budgets::Work;
use crate::dialect::Rules;
use crate::geometry::{Direction, Pos, State};
use crate::grid::Grid;

/// The instructions that Befunge-98 adds. Any other character would only reflect, as a capital does until `(` binds it.
const ADDED_INSTRUCTIONS: &[u8] = b"abcdefijknoqrstuwxyz';[]{}()=";
/// A longer run of letters is code or data.
const LONGEST_WORD: i64 = 20;
/// How many words on each side are searched for one that is surely prose.
const PHRASE_REACH: usize = 4;

/// Whether Befunge-98 is the better reading. It is also chosen if the search ran out of budget.
pub fn is_befunge98(grid: &Grid, befunge93: &Rules, work: &mut Work) -> bool {
    let paths = Paths::explore(grid, befunge93, work);
    if !paths.complete || first_sign(grid, &paths).is_some() {
        return true;
    }
    let Some(written) = with_written_arrows(grid, befunge93, &paths) else { return false };
    first_sign(&written, &Paths::explore(&written, befunge93, work)).is_some()
}

pub fn first_sign(grid: &Grid, paths: &Paths) -> Option<Pos> {
    let is_sign = |state: &State| match grid.byte(state.pos) {
        b' ' => false,
        b'~' | b'&' => expects_reflection(grid, paths, *state),
        byte => ADDED_INSTRUCTIONS.contains(&byte) && !is_prose(grid, state.pos),
    };
    paths.states().filter(|state| !state.quoted).find(is_sign).map(|state| state.pos)
}

/// Whether the program expects a `~` or `&` to reflect: the way back leads to an end or an arrow that nothing else
/// reaches, as in `#@~`.
fn expects_reflection(grid: &Grid, paths: &Paths, read: State) -> bool {
    let mut state = State { direction: read.direction.opposite(), ..read };
    // The walk ends at the previous read at the latest, so all the walks together take linear time.
    loop {
        state = grid.size.ahead(state);
        match grid.byte(state.pos) {
            b'@' | b'q' | b'<' | b'>' | b'^' | b'v' => return !paths.executes(state.pos) && !is_prose(grid, state.pos),
            b'~' | b'&' | b'_' | b'|' | b'?' | b'"' | b'#' => return false,
            _ => {}
        }
    }
}

/// Whether a cell is part of a word in its row. `a`, `ff` and `ak,` could be code, so they count only beside a longer
/// word.
fn is_prose(grid: &Grid, pos: Pos) -> bool {
    let row = Heading { grid, state: State::new(pos, Direction::Right) };
    let Some(word) = Word::around(row, 0) else { return false };
    let before = std::iter::successors(Some(word), |word| Word::around(row, word.first - 2));
    let after = std::iter::successors(Some(word), |word| Word::around(row, word.last + 2));
    before.take(PHRASE_REACH).chain(after.take(PHRASE_REACH)).any(|word| word.is_surely_prose)
}

/// Letters between blanks, perhaps with a sentence's punctuation. Its ends are distances along a [`Heading`].
#[derive(Clone, Copy)]
struct Word {
    first: i64,
    last: i64,
    is_surely_prose: bool,
}

impl Word {
    fn around(row: Heading, cell: i64) -> Option<Self> {
        let reach = |way: i64| (0..=LONGEST_WORD).position(|n| row.at(cell + way * n) == b' ');
        let (first, last) = (cell + 1 - reach(-1)? as i64, cell - 1 + reach(1)? as i64);
        let text: Vec<u8> = (first..=last).map(|n| row.at(n)).collect();
        let are_letters = |text: &[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_alphabetic);
        match &text[..] {
            [b'(', letters @ .., b')'] | letters if are_letters(letters) => {
                Some(Self { first, last, is_surely_prose: letters.len() >= 3 })
            }
            [b'(', letters @ ..] | [letters @ .., b')' | b',' | b'.' | b':' | b'!' | b'?'] if are_letters(letters) => {
                Some(Self { first, last, is_surely_prose: false })
            }
            _ => None,
        }
    }
}
