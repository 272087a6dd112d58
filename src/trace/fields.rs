//! Finds the *fields*: areas that are filled with `?`.
//!
//! The fallback crosses a field faster than native code would, so only a few small ones are traced. For the others the
//! graph has just the ways out, so that the loops behind them are compiled.

use crate::budgets::Work;
use crate::geometry::{Direction, Pos, State};
use crate::grid::Grid;
use std::collections::{BTreeMap, BTreeSet};

/// Fewer `?`s than this side by side are ordinary code.
const LEAST_CELLS: usize = 9;
/// How many cells of fields are traced in all.
const MAX_TRACED: usize = 300;

#[derive(Default)]
pub struct Fields {
    /// For each cell, whether it is a `?` that has been seen, and if so whether it is traced. Empty until one is seen.
    is_traced: Vec<Option<bool>>,
    traced_cells: usize,
    /// The ways out of each field that is not traced, by the cell at which it was first entered.
    ways_out: BTreeMap<Pos, BTreeSet<State>>,
}

impl Fields {
    /// `None` if the `?` at this cell is to be traced. Otherwise the ways out of its field, which only the first
    /// entrance lists.
    pub fn ways_out(&mut self, grid: &Grid, cell: Pos, work: &mut Work) -> Option<Vec<State>> {
        self.is_traced.resize(grid.size.cells(), None);
        if self.is_traced[grid.size.index(cell)].is_none() && grid.byte(cell) == b'?' {
            self.survey(grid, cell, work);
        }
        let is_traced = self.is_traced[grid.size.index(cell)].unwrap_or(true);
        (!is_traced).then(|| self.ways_out.get(&cell).into_iter().flatten().copied().collect())
    }

    /// The indices of the `?`s that have been seen.
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.is_traced.iter().enumerate().filter(|(_, seen)| seen.is_some()).map(|(index, _)| index)
    }

    fn survey(&mut self, grid: &Grid, first: Pos, work: &mut Work) {
        let (mut cells, mut ways_out, mut next) = (vec![first], BTreeSet::new(), 0);
        self.is_traced[grid.size.index(first)] = Some(false);
        while let Some(&cell) = cells.get(next) {
            work.charge(Work::A_LOOKUP);
            for state in Direction::ALL.map(|way| grid.size.ahead(State::new(cell, way))) {
                if grid.byte(state.pos) != b'?' {
                    ways_out.insert(state);
                } else if self.is_traced[grid.size.index(state.pos)].replace(false).is_none() {
                    cells.push(state.pos);
                }
            }
            next += 1;
        }
        if cells.len() >= LEAST_CELLS {
            if self.traced_cells + cells.len() > MAX_TRACED {
                self.ways_out.insert(first, ways_out);
                return;
            }
            self.traced_cells += cells.len();
        }
        cells.into_iter().for_each(|cell| self.is_traced[grid.size.index(cell)] = Some(true));
    }
}
