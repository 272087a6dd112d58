//! Where the pointer can go in Befunge-93, as long as the program does not rewrite itself.

use crate::budgets::Work;
use crate::dialect::Rules;
use crate::geometry::{Pos, Size, State};
use crate::grid::Grid;
use crate::instruction::Instruction;
use std::collections::VecDeque;

pub struct Paths {
    /// Whether the search reached every state before its budget ran out.
    pub complete: bool,
    torus: Size,
    /// For each cell, a bit for each of its eight states that is reached.
    reached: Vec<u8>,
    /// The reached states, as straight runs: each run's first state, and its length.
    lines: Vec<(State, u32)>,
}

impl Paths {
    /// Follows each path to its end, and takes the forks breadth first, so that the budget goes to code near the start.
    pub fn explore(grid: &Grid, rules: &Rules, work: &mut Work) -> Self {
        let torus = grid.size;
        let mut paths = Self { complete: true, torus, reached: vec![0; torus.cells()], lines: Vec::new() };
        let (mut forks, mut next) = (VecDeque::new(), Some(State::default()));
        let mut straight_on = None;
        while let Some(state) = next.take().or_else(|| forks.pop_front()) {
            if paths.contains(state) {
                continue;
            }
            if work.left() == 0 {
                paths.complete = false;
                break;
            }
            // This charge also pays for the callers, which look at each state a few times.
            work.charge(Work::A_LOOKUP);
            paths.reached[torus.index(state.pos)] |= 1 << state.index_in_cell();
            match paths.lines.last_mut() {
                Some((_, len)) if straight_on == Some(state) => *len += 1,
                _ => paths.lines.push((state, 1)),
            }
            straight_on = Some(torus.ahead(state));

            let byte = grid.byte(state.pos);
            if byte == b' ' {
                next = straight_on;
            } else {
                let waiting = forks.len();
                forks.extend(Instruction::decode(byte.into(), state.quoted, rules).successors(state, torus));
                next = if forks.len() == waiting + 1 { forks.pop_back() } else { None };
            }
        }
        paths
    }

    /// The reached states, in the order in which they were found.
    pub fn states(&self) -> impl Iterator<Item = State> {
        let line = |&(first, len): &(State, u32)| {
            std::iter::successors(Some(first), |&state| Some(self.torus.ahead(state))).take(len as usize)
        };
        self.lines.iter().flat_map(line)
    }

    pub fn contains(&self, state: State) -> bool {
        self.bits(state.pos) & 1 << state.index_in_cell() != 0
    }

    pub fn executes(&self, pos: Pos) -> bool {
        self.bits(pos) != 0
    }

    fn bits(&self, pos: Pos) -> u8 {
        self.torus.locate(pos.x.into(), pos.y.into()).map_or(0, |pos| self.reached[self.torus.index(pos)])
    }
}
