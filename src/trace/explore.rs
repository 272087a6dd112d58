//! Finds every reachable (cell, direction, mode) state, and where paths join.

use super::Plan;
use crate::geometry::{Direction, Pos, State};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// States past this many are left to the fallback.
const MAX_STATES: usize = 1 << 20;

pub struct Reachable {
    states: Vec<State>,
    /// Whether the budget allowed them all.
    pub complete: bool,
    /// For each state, whether there are several ways to it.
    joins: FxHashMap<State, bool>,
}

impl Reachable {
    pub fn explore(plan: &Plan) -> Self {
        let (mut states, mut joins) = (Vec::new(), FxHashMap::default());
        let mut work = VecDeque::from([State::default()]);
        while states.len() < MAX_STATES
            && let Some(state) = work.pop_front()
        {
            if *joins.entry(state).and_modify(|join| *join = true).or_insert(false) {
                continue;
            }
            states.push(state);
            let waiting = work.len();
            plan.for_each_instruction(state, |instruction| {
                work.extend(instruction.successors(state, plan.source.grid.size))
            });
            if work.len() == waiting + 1 {
                work.rotate_right(1);
            }
        }
        let complete = work.is_empty();
        for state in work {
            joins.entry(state).and_modify(|join| *join = true);
        }
        Self { states, complete, joins }
    }

    /// Along each path, and breadth first from one path to the next.
    pub fn states(&self) -> impl Iterator<Item = State> {
        self.states.iter().copied()
    }

    pub fn contains(&self, state: State) -> bool {
        self.joins.contains_key(&state)
    }

    /// Whether a block may run on into this state: it is reachable, and in one way only.
    pub fn is_interior(&self, state: State) -> bool {
        self.joins.get(&state) == Some(&false)
    }

    pub fn executes(&self, pos: Pos) -> bool {
        let in_mode = |quoted| Direction::ALL.iter().any(|&direction| self.contains(State { pos, direction, quoted }));
        in_mode(false) || in_mode(true)
    }
}
