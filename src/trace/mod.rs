//! Grid to graph: every reachable (cell, direction, mode) state, merged into blocks.

pub mod befungulator;
mod blocks;
mod explore;
mod instruction;
mod plan;

pub use explore::Reachable;
pub use instruction::{Instruction, wraps};
pub use plan::Plan;

use crate::diagnostic::Diagnostic;
use crate::dialect::ZeroDivisor;
use crate::geometry::Pos;
use crate::ir::{Block, End, Evaluation, Graph, Hazard, Op};
use crate::profile::Profile;
use crate::source::Source;

/// Stopping short of the fixed point is safe: a store to a cell that is not volatile keeps its watch.
const MAX_ROUNDS: usize = 6;
/// A stored value with no more possibilities than this gets a case for each.
const FEW_VALUES: u64 = 8;

pub struct Trace<'a> {
    pub graph: Graph<'a>,
    pub findings: Vec<(Pos, Finding)>,
    /// Whether the size budget allowed every state.
    pub complete: bool,
}

/// What the tracer noticed about a cell, for `befc check`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    ZeroDivisor,
    /// A constant address.
    Outside(i64, i64),
    /// A constant, and what a cell keeps of it.
    Cut(i64, i64),
    Volatile,
}

/// Stores make cells volatile, and volatile cells lead to more code: this repeats until neither happens.
pub fn trace<'a>(source: &'a Source, hints: &Profile) -> Result<Trace<'a>, Diagnostic> {
    if source.rules.is_befungulator() {
        return Ok(Trace { graph: befungulator::trace(source, |_| ())?, findings: Vec::new(), complete: true });
    }
    let mut plan = Plan::from_hints(source, hints);
    let mut round = 1;
    loop {
        let reachable = Reachable::explore(&plan);
        let mut trace = blocks::build(&plan, &reachable, hints);
        if round == MAX_ROUNDS || !learn_from_stores(&trace.graph, &reachable, &mut plan) {
            forget_paths_if_unwritable(&mut trace);
            trace.graph.tidy();
            return Ok(trace);
        }
        round += 1;
    }
}

/// Returns whether an executed cell gained a case.
fn learn_from_stores(graph: &Graph, reachable: &Reachable, plan: &mut Plan) -> bool {
    let mut changed = false;
    for block in &graph.blocks {
        let evaluation = Evaluation::new(graph, block, &block.facts);
        for op in block.ops() {
            if let Op::Store(pos, value) = op {
                let range = evaluation.range(value);
                let values = (range.low().abs_diff(range.high()) < FEW_VALUES).then_some(range.low()..=range.high());
                changed |= plan.make_volatile(pos, values.into_iter().flatten()) && reachable.executes(pos);
            }
        }
    }
    changed
}

/// If no executed cell can ever change, the fallback too stays within the graph, and nothing needs a watch.
fn forget_paths_if_unwritable(trace: &mut Trace) {
    let graph = &mut trace.graph;
    let watched = graph.watched_cells();
    let may_change_code = |op: Op| match op {
        Op::Put { .. } => true,
        Op::Store(pos, _) => watched.contains(pos),
        // The user's answer need not be the quotient that addresses and branches were folded with.
        Op::Guard(_, Hazard::ZeroDivisor) => graph.source.rules.zero_divisor == ZeroDivisor::Asks,
        _ => false,
    };
    // Code after a guard that always fails is reached through the fallback, and has no block.
    let is_whole = |block: &Block| !matches!(block.end, End::Leave(_));
    if !graph.open
        && !trace.findings.iter().any(|&(_, finding)| finding == Finding::Volatile)
        && graph.blocks.iter().all(|block| is_whole(block) && !block.ops().any(may_change_code))
    {
        graph.paths.iter_mut().for_each(|path| path.cells.clear());
    }
}
