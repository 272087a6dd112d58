//! Finds the arrows that a program writes in its own path with constant operands, as `"^"88+:p` does.
//!
//! A program may reach its first instruction of Befunge-98 only by such an arrow. The test suite Mycology does.

use super::Paths;
use crate::dialect::Rules;
use crate::geometry::{Pos, State};
use crate::grid::Grid;
use crate::instruction::Instruction;

/// The grid with those arrows in place. `None` if there are none.
pub fn with_written_arrows(grid: &Grid, rules: &Rules, paths: &Paths) -> Option<Grid> {
    let mut written: Option<Grid> = None;
    // `stack` holds the constants on top of the program's stack, and is only good for the state `expected`.
    let (mut stack, mut expected): (Vec<i64>, Option<State>) = Default::default();
    for state in paths.states() {
        if expected != Some(state) {
            stack.clear();
        }
        let instruction = Instruction::decode(grid.byte(state.pos).into(), state.quoted, rules);
        if let Some((pos, arrow)) = arrow_on_a_blank(grid, &stack).filter(|_| instruction == Instruction::Put) {
            let copy = written.get_or_insert_with(|| Grid { size: grid.size, bytes: grid.bytes.clone() });
            copy.bytes[grid.size.index(pos)] = arrow;
        }
        fold(instruction, &mut stack);
        expected = instruction.successors(state, grid.size).next();
    }
    written
}

/// The cell and the arrow that a `p` would write with this stack. A write on other code is more likely a variable's.
fn arrow_on_a_blank(grid: &Grid, stack: &[i64]) -> Option<(Pos, u8)> {
    let &[value, x, y] = stack.last_chunk()?;
    let (pos, arrow) = (grid.size.locate(x, y)?, u8::try_from(value).ok()?);
    (b"<>^v".contains(&arrow) && grid.byte(pos) == b' ').then_some((pos, arrow))
}

/// Applies an instruction to the constants, or forgets them all if its result is not a constant.
fn fold(instruction: Instruction, stack: &mut Vec<i64>) {
    match (instruction, &stack[..]) {
        (Instruction::Nothing | Instruction::Turn(_) | Instruction::Skip | Instruction::Quote, _) => {}
        (Instruction::Push(value), _) | (Instruction::Duplicate, &[.., value]) => stack.push(value),
        (Instruction::Binary(operator), &[.., left, right]) => {
            stack.truncate(stack.len() - 2);
            stack.push(operator.apply(left, right));
        }
        _ => stack.clear(),
    }
}
