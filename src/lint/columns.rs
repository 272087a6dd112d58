//! Tabs and multi-byte characters, which put cells in other columns than an editor shows.

use crate::diagnostic::Diagnostic;
use crate::geometry::Pos;
use crate::printable::is_continuation;
use crate::source::Source;

const TAB_WIDTHS: [u32; 3] = [2, 4, 8];

/// Whether a byte starts a character that is several cells.
pub fn starts_wide_character(source: &Source, byte: u8) -> bool {
    byte >= 0xc0 && source.is_utf8() && !source.rules.is_befungulator()
}

/// `last_code` has, for each row, the column of its last executed instruction. `is_crossed` tells where
/// the pointer passes upwards or downwards.
pub fn check(
    source: &Source,
    last_code: &[u32],
    is_crossed: impl Fn(Pos) -> bool,
    in_string: impl Fn(Pos) -> bool,
) -> Option<Diagnostic> {
    let shifts = |pos: &Pos| match source.grid.byte(*pos) {
        b'\t' => true,
        // A wide character in a string has a warning of its own.
        byte => starts_wide_character(source, byte) && !in_string(*pos),
    };
    // Nearly every row is plain, and these two tests are fast, since they scan many bytes at a time.
    let is_plain = |row: &[u8]| row.is_ascii() && !row.contains(&b'\t');
    let pos = (0..).zip(last_code).filter(|&(y, _)| !is_plain(source.grid.row(y))).find_map(|(y, &last)| {
        let first = (0..source.grid.size.width).map(|x| Pos { x, y }).find(shifts)?;
        (first.x < last || TAB_WIDTHS.iter().any(|&tab| misses_a_turn(source, y, tab, &is_crossed))).then_some(first)
    })?;
    let (message, help) = match source.grid.byte(pos) {
        b'\t' => ("a tab is one cell, so the code to its right is not in the column where it appears", "use spaces"),
        _ => (
            "this character is several cells, so the code to its right is not in the column where it appears",
            "use ASCII, or move it to the right of the code",
        ),
    };
    Some(Diagnostic::warning(message).at(source.excerpt(pos)).help(help))
}

/// Whether the pointer crosses a row just where a turn appears to be, but is not.
fn misses_a_turn(source: &Source, y: u32, tab: u32, is_crossed: impl Fn(Pos) -> bool) -> bool {
    let turns: &[u8] = if source.rules.is_befungulator() { b"<>X" } else { b"<>_|@" };
    let mut shown = 0;
    (0..).zip(source.grid.row(y)).any(|(x, byte)| {
        let is_missed = shown != x && turns.contains(byte) && is_crossed(Pos { x: shown, y });
        shown += match byte {
            b'\t' => tab - shown % tab,
            _ if source.is_utf8() && is_continuation(*byte) => 0,
            _ => 1,
        };
        is_missed
    })
}
