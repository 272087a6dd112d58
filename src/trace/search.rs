//! The search: it traces blocks until no new way, join or volatile cell turns up, or until the budget is spent.
//!
//! A join or a store is often found after the code that it concerns has been traced. Only those blocks are traced
//! again. Stopping at any point is safe: an untraced block leaves for the fallback, and an outdated one still watches
//! its cells.

use super::starts::{Rank, Start};
use super::tracer::{Language, Next, Tracer};
use super::{arrows, stores};
use crate::budgets::Work;
use crate::geometry::{Pos, Rect, State};
use crate::ir::{Assumption, Block, BlockId, Builder, CellSet, End, Op, Span};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

/// Guesses may add twice the size of the code that surely runs, plus `LEAST_FOR_GUESSES`, plus `FOR_AN_UNUSED_CELL` for
/// each non-blank cell that this code does not cross along its row, if the program has computed jumps.
const LEAST_FOR_GUESSES: usize = 4000;
const FOR_AN_UNUSED_CELL: usize = 16;

pub struct Search<'p, 'a, L: Language> {
    pub tracer: Tracer<'p, 'a, L>,
    /// `open` has the blocks that may still be traced again, and `new` those that `learn` has not seen yet.
    open: Vec<BlockId>,
    new: Vec<BlockId>,
    stored: stores::Stored,
    arrows: BTreeSet<arrows::Targets>,
}

impl<'p, 'a, L: Language> Search<'p, 'a, L> {
    pub fn new(mut tracer: Tracer<'p, 'a, L>) -> Self {
        tracer.block_at(State::default());
        Self { tracer, open: Vec::new(), new: Vec::new(), stored: stores::Stored::new(), arrows: BTreeSet::new() }
    }

    /// Traces the ways of one rank, and all that they lead to. Returns whether the budget allowed that.
    pub fn run(&mut self, rank: Rank) -> bool {
        self.tracer.starts.rank = rank;
        while self.tracer.work.left() > 0 {
            if let Some((id, start, legacy, is_retracing)) = self.tracer.starts.next() {
                (self.tracer.id, self.tracer.legacy, self.tracer.is_retracing) = (id, legacy, is_retracing);
                self.trace_block(start);
            } else if !(self.retrace_outdated() || self.learn() || L::add_waiting_ways(&mut self.tracer)) {
                return true;
            }
        }
        false
    }

    /// Traces the ways that are only guessed, within their share of the budget. They leave the finished code as it is.
    pub fn follow_guesses(&mut self) {
        let Tracer { graph, plan, work, language, .. } = &mut self.tracer;
        let cells = graph.grid.bytes.iter().enumerate().filter(|&(_, &byte)| byte != b' ');
        let is_unused = |pos: Pos| !plan.is_walked(pos, false) && !plan.is_walked(pos, true);
        let unused = cells.filter(|&(index, _)| is_unused(graph.grid.size.pos(index)));
        let unused = if language.has_computed_jumps() { unused.count() } else { 0 };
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

    fn trace_block(&mut self, start: Start<L::Given>) {
        let tracer = &mut self.tracer;
        tracer.builder = Builder::new(tracer.size(), &tracer.graph.rules, start.state);
        tracer.begin_assumption();
        (tracer.state, tracer.tested, tracer.given) = (start.state, start.tested, start.given.clone());
        let mut steps = 0;
        let end = loop {
            let next = L::step(tracer);
            tracer.given.clear();
            (tracer.tested, tracer.kept_exit) = (None, None);
            steps += 1;
            match next {
                Next::End(end) => break end,
                Next::Step(next) if may_run_on(tracer, &start, steps, next) => tracer.state = next,
                Next::Step(next) => break End::Jump(tracer.block_at(next)),
            }
        };
        let spare = Builder::new(tracer.size(), &tracer.graph.rules, start.state);
        let mut block = std::mem::replace(&mut tracer.builder, spare).finish(end);
        start.tested.inspect(|tested| tested.restrict(&mut block));
        start.given.into_iter().for_each(|given| L::restrict(given, &mut block));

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
fn may_run_on<L: Language>(tracer: &mut Tracer<L>, start: &Start<L::Given>, steps: u32, next: State) -> bool {
    if tracer.starts.is_join(next) || tracer.builder.is_full() || tracer.work.left() == 0 {
        return false;
    }
    if let Some(verdict) = L::may_run_on(start, steps, next) {
        return verdict;
    }
    // A state that another block has passed is a join. When a block is traced again, those marks are its own.
    !tracer.starts.pass(next) || tracer.is_retracing
}
