//! Grid to graph: every reachable (cell, direction, mode) state, merged into blocks.

pub mod befungulator;
mod blocks;
mod explore;
mod instruction;
mod operations;
mod plan;

pub use explore::Reachable;
pub use instruction::{Instruction, wraps};
pub use plan::Plan;

use crate::budgets::Budgets;
use crate::diagnostic::Diagnostic;
use crate::dialect::ZeroDivisor;
use crate::geometry::{Pos, State};
use crate::ir::{Block, End, Graph, Hazard, Op, Ranges};
use crate::profile::Profile;
use crate::source::Source;
use std::collections::{BTreeMap, BTreeSet};

/// Stopping short of the fixed point is safe: a store to a cell that is not volatile keeps its watch.
const MAX_ROUNDS: usize = 6;
/// A graph with more blocks than this is traced twice at most, which finds its variables.
const LARGE: usize = 10_000;
/// A stored value with no more possibilities than this gets a case for each.
const FEW_VALUES: u64 = 8;
/// A cell that is given more such values than this is a variable, and gets a case for none of them.
const MAX_STORED_VALUES: usize = 16;

pub struct Trace<'a> {
    pub source: &'a Source,
    pub graph: Graph<'a>,
    pub findings: Vec<(Pos, Finding)>,
    pub volatile_runs: Vec<VolatileRun>,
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
}

/// A place where a volatile cell is executed: this many steps into the block that starts at `block`.
pub struct VolatileRun {
    pub cell: Pos,
    pub block: State,
    pub steps: u32,
}

/// Stores make cells volatile, and volatile cells lead to more code: this repeats until neither happens.
///
/// The `wildcards` get a case for every instruction.
pub fn trace<'a>(
    source: &'a Source,
    profile: &Profile,
    budgets: &Budgets,
    wildcards: &[Pos],
) -> Result<Trace<'a>, Diagnostic> {
    if source.rules.is_befungulator() {
        return Ok(Trace {
            source,
            graph: befungulator::trace(source, |_| ())?,
            findings: Vec::new(),
            volatile_runs: Vec::new(),
            complete: true,
        });
    }
    if source.rules.is_funge98() {
        let blocks = [Block::leaving(State { pos: Pos { x: source.grid.size.width - 1, y: 0 }, ..State::default() })];
        let graph = Graph::new(&source.grid, source.rules, blocks.into_iter().collect());
        return Ok(Trace { source, graph, findings: Vec::new(), volatile_runs: Vec::new(), complete: true });
    }
    let mut plan = Plan::from_profile(source, profile, budgets.states);
    let mut round = 1;
    loop {
        let reachable = Reachable::explore(&plan, false);
        let mut trace = blocks::build(&plan, &reachable, profile, budgets.graph);
        let is_last = round == MAX_ROUNDS || round >= 2 && trace.graph.blocks.len() > LARGE;
        if is_last || !learn_from_stores(&trace.graph, &reachable, &mut plan) {
            if !wildcards.is_empty() {
                wildcards.iter().for_each(|&pos| plan.make_wildcard(pos));
                trace = blocks::build(&plan, &Reachable::explore(&plan, false), profile, budgets.graph);
            }
            forget_assumptions_if_unwritable(&mut trace);
            trace.graph.budgets = *budgets;
            trace.graph.tidy();
            return Ok(trace);
        }
        round += 1;
    }
}

/// Returns whether an executed cell gained a case.
fn learn_from_stores(graph: &Graph, reachable: &Reachable, plan: &mut Plan) -> bool {
    let mut stored: BTreeMap<Pos, BTreeSet<i64>> = BTreeMap::new();
    for block in graph.blocks.values() {
        let ranges = Ranges::of(graph, block);
        for op in block.ops() {
            if let Op::Store(address, value) = op
                && let Some(pos) = graph.on_torus(address)
            {
                let (values, range) = (stored.entry(pos).or_default(), ranges.range(value));
                if range.low().abs_diff(range.high()) < FEW_VALUES && values.len() <= MAX_STORED_VALUES {
                    values.extend(range.low()..=range.high());
                }
            }
        }
    }
    let mut changed = false;
    for (pos, values) in stored {
        let cases = if values.len() <= MAX_STORED_VALUES { values } else { BTreeSet::new() };
        changed |= plan.make_volatile(pos, cases) && reachable.executes(pos);
    }
    changed
}

/// If no executed cell can ever change, the fallback too stays within the graph, and nothing needs a watch.
fn forget_assumptions_if_unwritable(trace: &mut Trace) {
    let graph = &mut trace.graph;
    let watched = graph.assumed_cells();
    let may_change_code = |op: Op| match op {
        Op::Put { .. } => true,
        Op::Store(address, _) => graph.on_torus(address).is_some_and(|pos| watched.contains(pos)),
        // The user's answer need not be the quotient that addresses and branches were folded with.
        Op::Guard(_, Hazard::ZeroDivisor) => graph.rules.zero_divisor == ZeroDivisor::Asks,
        _ => false,
    };
    // Code after a guard that always fails is reached through the fallback, and has no block.
    let is_whole = |block: &Block| !matches!(block.end, End::Leave(_));
    if trace.volatile_runs.is_empty()
        && graph.patched.is_empty()
        && graph.blocks.values().all(|block| is_whole(block) && !block.ops().any(may_change_code))
    {
        graph.assumptions.values_mut().for_each(|assumption| assumption.spans.clear());
    }
}
