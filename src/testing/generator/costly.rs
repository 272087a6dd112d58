//! Sources that tempt the compiler to do far more work than their size warrants.

use super::Dice;

/// Random grids seldom get far if they have many ends, so these alphabets have few.
pub const BEFUNGE93: &str = "0123456789+-*/%!`<>^v<>^v?_|_|\":\\$.,#gp&~      ";
pub const BEFUNGE98: &str = "0123456789abcf+-*/%!`<>^v<>^v?_|_|\":\\$.,#gp&~      ';[]jjknrsuwxxz{}()ACJOPR";

pub fn random_grid(seed: u64, alphabet: &str, width: usize, height: usize) -> String {
    let (mut dice, mut text) = (Dice(seed), String::new());
    for y in 0..height {
        let start = if y == 0 && alphabet.contains('(') { r#"#@&"RBUS"4("HTRF"4("# } else { "" };
        text += start;
        text.extend((start.len()..width).map(|_| char::from(dice.pick(alphabet.as_bytes()))));
        text.push('\n');
    }
    text
}

/// A game whose code snakes over a wide grid, and may draw `character` on any cell, or on any cell of some rows.
pub fn drawing(character: char, on_rows: bool, width: usize, height: usize) -> String {
    // Without input the game ends at once, so the warm-up sees no drawing.
    let mut text = format!("&1+!#@_{:>1$}\n", 'v', width - 7);
    for y in 0..height / 2 {
        let row = if on_rows { super::number(2 * y as i64 + 1).concat() } else { "&".into() };
        text += &format!("v{:>1$}\n>{2:<3$}v\n", '<', width - 1, format!("\"{character}\"&{row}p"), width - 2);
    }
    text + &format!("{:>width$}\n", '@')
}

/// Befunge-98 whose `j` or SUBR's `C` may land on any cell of a row of this width.
pub fn wide_table(width: usize, calls: bool) -> String {
    let target = format!("&{}%", super::number(width as i64).concat());
    let row = "1+".repeat(width / 2);
    if calls { format!("\"RBUS\"4($$#@{target}10C@\n{row}0R\n") } else { format!("#@{target}j{row}.@\n") }
}

/// Befunge-98 with many instructions whose operand comes from arithmetic on a large remainder.
pub fn arithmetic_before(instruction: &str, count: usize) -> String {
    format!("#@{}@\n", format!("&aa*5*%:*:+{instruction}").repeat(count))
}

/// A square field of `?`, with a loop behind it that counts down its input.
pub fn loop_behind_a_field(side: usize) -> String {
    let (top, row) = ("v".repeat(side + 1), format!(">{}v\n", "?".repeat(side)));
    format!(
        "{top}\n{} {}v\n{indent}>&>1-:#v_.@\n{indent}  ^    <\n",
        row.repeat(side),
        ">".repeat(side),
        indent = " ".repeat(side + 1)
    )
}
