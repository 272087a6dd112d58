//! The search: it traces blocks until no new way, join or volatile cell turns up, or until the budget is spent.
//!
//! A join or a store is often found after the code that it concerns has been traced. Only those blocks are traced
//! again. Stopping at any point is safe: an untraced block leaves for the fallback, and an outdated one still watches
//! its cells.

use super::starts::{Given, Rank, Start};
use super::tracer::{Next, Tracer};
use super::{arrows, stores, tables};
use crate::budgets::Work;
use crate::geometry::{Pos, Rect, State};
use crate::ir::{Assumption, Block, BlockId, Builder, CellSet, End, Op, Span};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

/// Guesses may add twice the size of the code that surely runs, plus `LEAST_FOR_GUESSES`, plus `FOR_AN_UNUSED_CELL` for
/// each non-blank cell that this code does not cross along its row, if a table wants targets.
const LEAST_FOR_GUESSES: usize = 4000;
const FOR_AN_UNUSED_CELL: usize = 16;
/// A jump into the middle of other code gets a copy of it up to the next coordinate that is a multiple of this.
/// Otherwise a row of jump targets would be cut into blocks of one cell.
const ENTRANCE_CELLS: u32 = 16;

pub struct Search<'p, 'a> {
    pub tracer: Tracer<'p, 'a>,
    step: fn(&mut Tracer) -> Next,
    /// `open` has the blocks that may still be traced again, and `new` those that `learn` has not seen yet.
    open: Vec<BlockId>,
    new: Vec<BlockId>,
    stored: stores::Stored,
    arrows: BTreeSet<arrows::Targets>,
}

impl<'p, 'a> Search<'p, 'a> {
    pub fn new(mut tracer: Tracer<'p, 'a>, step: fn(&mut Tracer) -> Next) -> Self {
        tracer.block_at(State::default());
        let (open, new, stored, arrows) = Default::default();
        Self { tracer, step, open, new, stored, arrows }
    }

    /// Traces the ways of one rank, and all that they lead to. Returns whether the budget allowed that.
    pub fn run(&mut self, rank: Rank) -> bool {
        self.tracer.starts.rank = rank;
        while self.tracer.work.left() > 0 {
            if let Some((id, start, guess, is_retracing)) = self.tracer.starts.next() {
                (self.tracer.id, self.tracer.guess, self.tracer.is_retracing) = (id, guess, is_retracing);
                self.trace_block(start);
            } else if !(self.retrace_outdated() || self.learn() || tables::add_wanted(&mut self.tracer)) {
                return true;
            }
        }
        false
    }

    /// Traces the ways that are only guessed, within their share of the budget. They leave the finished code as it is.
    pub fn follow_guesses(&mut self) {
        let Tracer { graph, plan, work, wanted, .. } = &mut self.tracer;
        let cells = graph.grid.bytes.iter().enumerate().filter(|&(_, &byte)| byte != b' ');
        let is_unused = |pos: Pos| !plan.is_walked(pos, false) && !plan.is_walked(pos, true);
        let unused = cells.filter(|&(index, _)| is_unused(graph.grid.size.pos(index)));
        let unused = if wanted.is_empty() { 0 } else { unused.count() };
        let share = Work::of_code(2 * graph.size() + LEAST_FOR_GUESSES + FOR_AN_UNUSED_CELL * unused);
        let limit = work.limit;
        (work.limit, plan.is_guessing) = (limit.min(work.spent + share), true);
        for rank in [Rank::Plausible, Rank::Possible] {
            self.tracer.starts.freeze();
            self.open.clear();
            self.tracer.graph.is_over_budget |= !self.run(rank);
        }
        self.tracer.work.limit = limit;
    }

    fn trace_block(&mut self, start: Start) {
        let tracer = &mut self.tracer;
        tracer.builder = Builder::new(tracer.size(), &tracer.graph.rules, start.state);
        tracer.begin_assumption();
        (tracer.state, tracer.given) = (start.state, start.given.clone());
        let mut steps = 0;
        let end = loop {
            let next = if tracer.state.is_jumping { tables::land(tracer) } else { (self.step)(tracer) };
            tracer.given.clear();
            steps += 1;
            match next {
                Next::End(end) => break end,
                Next::Step(next) if may_run_on(tracer, &start, steps, next) => tracer.state = next,
                Next::Step(next) => break End::Jump(tracer.block_at(next)),
            }
        };
        let spare = Builder::new(tracer.size(), &tracer.graph.rules, start.state);
        let mut block = std::mem::replace(&mut tracer.builder, spare).finish(end);
        start.given.into_iter().for_each(|given| given.restrict(&mut block));

        tracer.work.charge_code(block.size());
        let old = std::mem::replace(&mut tracer.graph.blocks[tracer.id], block);
        tracer.work.refund_code(old.size());
        tracer.is_retracing = false;
        self.open.push(tracer.id);
        self.new.push(tracer.id);
    }

    /// Queues the blocks that run over a late join, or over a cell whose plan has changed. Returns whether any such
    /// cell was pending.
    fn retrace_outdated(&mut self) -> bool {
        let Tracer { graph, plan, starts, work, findings, volatile_runs, lanes, .. } = &mut self.tracer;
        if plan.outdated.is_empty() && starts.late_cells.is_empty() {
            return false;
        }
        lanes.retain(|_, _| plan.outdated.is_empty());
        let cells = plan.outdated.drain(..).chain(starts.late_cells.drain(..));
        let spans = cells.map(|pos| Span { cells: Rect::cell(pos), is_exact: true }).collect();
        let changed = CellSet::new(graph.grid.size, [&Assumption { spans, ..Assumption::default() }].into_iter());
        let mut has_changed = |cells: Rect| {
            work.charge(Work::A_LOOKUP);
            changed.meets(cells)
        };

        let mut tests_a_change = EntitySet::new();
        tests_a_change
            .extend(volatile_runs.iter().filter(|(_, run)| has_changed(Rect::cell(run.cell))).map(|&(id, _)| id));
        let mut is_outdated = |block: &Block| {
            block.ops().any(|op| match op {
                Op::Assume(id) => graph.assumptions[id].spans.iter().any(|span| has_changed(span.cells)),
                Op::Seek(cells, _) => has_changed(cells),
                _ => false,
            })
        };
        let mut outdated = EntitySet::new();
        outdated.extend(
            self.open.iter().copied().filter(|&id| tests_a_change.contains(id) || is_outdated(&graph.blocks[id])),
        );
        work.charge((self.open.len() + findings.len()) as u64);
        self.open.retain(|&id| !outdated.contains(id));
        findings.retain(|&(id, ..)| !outdated.contains(id));
        volatile_runs.retain(|&(id, _)| !outdated.contains(id));
        starts.retrace(outdated.iter());
        true
    }

    /// Looks for the cells that the new blocks may write. Returns whether that has outdated any block.
    fn learn(&mut self) -> bool {
        let mut new = std::mem::take(&mut self.new);
        new.sort_unstable();
        new.dedup();
        if self.tracer.starts.rank < Rank::Possible && !new.is_empty() {
            stores::learn(&mut self.tracer, &new, &mut self.stored);
            arrows::learn(&mut self.tracer, &new, &mut self.arrows);
        }
        !self.tracer.plan.outdated.is_empty()
    }
}

/// Whether the block from `start`, which has taken `steps` steps, may be extended to the state `next`.
fn may_run_on(tracer: &mut Tracer, start: &Start, steps: u32, next: State) -> bool {
    if tracer.starts.is_join(next) || tracer.builder.is_full() || tracer.work.left() == 0 {
        return false;
    }
    if matches!(start.given[..], [Given::Entrance]) {
        let stretch = |state: State| (state.pos.x / ENTRANCE_CELLS, state.pos.y / ENTRANCE_CELLS, state.direction);
        return stretch(next) == stretch(start.state) && steps < ENTRANCE_CELLS;
    }
    // A state that another block has passed is a join. When a block is traced again, those marks are its own.
    !tracer.starts.pass(next) || tracer.is_retracing
}
