//! Finds every reachable (cell, direction, mode) state, and where ways join.

use super::{Instruction, Plan};
use crate::geometry::{Direction, Pos, Size, State};
use std::collections::VecDeque;

/// In a cell's marks, the bit for a state says that it is reached, and the same bit shifted by this, in several ways.
const JOINED: u32 = 8;

pub struct Reachable {
    /// Whether the budget allowed every state.
    pub complete: bool,
    torus: Size,
    marks: Vec<u16>,
    /// The states, as the first of each straight line of them and its length.
    lines: Vec<(State, u32)>,
}

fn bit(state: State) -> u16 {
    1 << state.index_in_cell()
}

impl Reachable {
    pub fn explore(plan: &Plan, with_wildcards: bool) -> Self {
        let torus = plan.source.grid.size;
        let mut this = Self { complete: true, torus, marks: vec![0; torus.cells()], lines: Vec::new() };
        let (mut forks, mut next, mut count) = (VecDeque::new(), Some(State::default()), 0);
        let mut straight_on = None;
        // Follows each way to its end, and takes the forks breadth first, so that the budget goes to what is near.
        while let Some(state) = next.take().or_else(|| forks.pop_front()) {
            let marks = &mut this.marks[torus.index(state.pos)];
            if *marks & bit(state) != 0 {
                *marks |= bit(state) << JOINED;
                continue;
            }
            if count == plan.max_states {
                this.complete = false;
                continue;
            }
            *marks |= bit(state);
            count += 1;
            match this.lines.last_mut() {
                Some((_, len)) if straight_on == Some(state) => *len += 1,
                _ => this.lines.push((state, 1)),
            }
            straight_on = Some(this.ahead(state));

            if plan.is_blank(state.pos) {
                next = straight_on;
            } else {
                let waiting = forks.len();
                plan.for_each_instruction(state, with_wildcards, |instruction: Instruction| {
                    forks.extend(instruction.successors(state, torus))
                });
                next = if forks.len() == waiting + 1 { forks.pop_back() } else { None };
            }
        }
        this
    }

    fn ahead(&self, state: State) -> State {
        State { pos: self.torus.wrapping_neighbour(state.pos, state.direction), ..state }
    }

    fn marks(&self, pos: Pos) -> u16 {
        self.torus.locate(pos.x.into(), pos.y.into()).map_or(0, |pos| self.marks[self.torus.index(pos)])
    }

    pub fn contains(&self, state: State) -> bool {
        self.marks(state.pos) & bit(state) != 0
    }

    /// Whether a block may run on into this state: it is reachable, and in one way only.
    pub fn is_interior(&self, state: State) -> bool {
        self.marks(state.pos) & (bit(state) | bit(state) << JOINED) == bit(state)
    }

    /// Whether the pointer comes to a cell vertically, or horizontally.
    pub fn walks(&self, pos: Pos, is_vertical: bool) -> bool {
        let ways = Direction::ALL.into_iter().filter(|way| way.is_horizontal() != is_vertical);
        let mut states = ways.flat_map(|direction| [false, true].map(|quoted| State { pos, direction, quoted }));
        states.any(|state| self.contains(state))
    }
}
