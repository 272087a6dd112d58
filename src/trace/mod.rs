//! Grid to graph: every reachable (cell, direction, mode) state, merged into blocks.

mod arrows;
pub mod befungulator;
mod blocks;
mod explore;
mod funge98;
mod lanes;
mod operations;
mod plan;
mod steps;
mod volatile;

use crate::instruction::Instruction;
use explore::Reachable;
use plan::Plan;

use crate::budgets::Budgets;
use crate::diagnostic::Diagnostic;
use crate::dialect::ZeroDivisor;
use crate::geometry::{Pos, State};
use crate::ir::{Block, End, Graph, Hazard, Op, Ranges};
use crate::profile::Profile;
use crate::source::Source;
use blocks::Ways;
use funge98::Course;
use std::collections::{BTreeMap, BTreeSet};

/// Stopping short of the fixed point is safe: a store to a cell that is not volatile keeps its watch.
const MAX_ROUNDS: usize = 6;
/// A graph with more blocks than this is traced twice, which finds its variables, and again only for new landings.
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
    /// A `(` that reflects: the four letters that it is given, the top one first, and the count above them, if any.
    FailedLoad {
        name: [u8; 4],
        count: Option<i64>,
    },
    /// One that Befunge-98 runs.
    Tab,
    /// A letter that no `(` on any way binds.
    Unbound(u8),
    /// An instruction that is not allowed.
    Refused(u8),
    /// The line ahead holds no instruction.
    Lost,
}

/// A place where a volatile cell is executed: this many steps into the block that starts at `block`.
pub struct VolatileRun {
    pub cell: Pos,
    pub block: State,
    pub steps: u32,
}

/// Stores make cells volatile, and volatile cells lead to more code: this repeats until neither happens.
///
/// For a general version there are `wildcards`, which in Befunge-93 get a case for every instruction.
pub fn trace<'a>(
    source: &'a Source,
    profile: &Profile,
    budgets: &Budgets,
    wildcards: Option<&[Pos]>,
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
    let mut plan = Plan::from_profile(source, profile, budgets.states);
    let mut trace = match source.rules.is_funge98() {
        true => trace_funge98(&mut plan, profile, budgets.graph, wildcards.is_some()),
        false => trace_befunge93(&mut plan, profile, budgets.graph, wildcards.unwrap_or_default()),
    };
    trace.graph.budgets = *budgets;
    trace.graph.tidy();
    Ok(trace)
}

/// Adds to the plan what this round's stores and puts show. Returns whether to trace again, as `is_unsettled` asks to.
fn learn(
    round: usize,
    graph: &Graph,
    profile: &Profile,
    walks: impl Fn(Pos, bool) -> bool,
    is_unsettled: bool,
    plan: &mut Plan,
) -> bool {
    if round == MAX_ROUNDS {
        return false;
    }
    let has_new_landings = arrows::learn(graph, profile, &walks, plan);
    if round >= 2 && graph.blocks.len() > LARGE && !has_new_landings {
        return false;
    }
    learn_from_stores(graph, |pos| walks(pos, false) || walks(pos, true), plan) || has_new_landings || is_unsettled
}

fn trace_befunge93<'a>(plan: &mut Plan<'a>, profile: &Profile, budget: usize, wildcards: &[Pos]) -> Trace<'a> {
    let mut round = 1;
    loop {
        let reachable = Reachable::explore(plan, false);
        let mut trace = blocks::build(plan, Ways::Explored(&reachable), profile, budget);
        if !learn(round, &trace.graph, profile, |pos, is_vertical| reachable.walks(pos, is_vertical), false, plan) {
            if !wildcards.is_empty() {
                wildcards.iter().for_each(|&pos| plan.make_wildcard(pos));
                trace = blocks::build(plan, Ways::Explored(&Reachable::explore(plan, false)), profile, budget);
            }
            forget_assumptions_if_unwritable(&mut trace);
            return trace;
        }
        round += 1;
    }
}

/// Each round also starts from the joins and the calls that the last one found.
fn trace_funge98<'a>(plan: &mut Plan<'a>, profile: &Profile, budget: usize, is_general: bool) -> Trace<'a> {
    let (mut course, mut round) = (Course::new(plan.source), 1);
    loop {
        let mut trace = blocks::build(plan, Ways::Followed(&mut course), profile, budget);
        let is_unsettled = !course.next_round();
        let walks = |pos: Pos, is_vertical: bool| course.walked.contains(&(pos, is_vertical));
        if !learn(round, &trace.graph, profile, walks, is_unsettled, plan) {
            if is_general && course.has_blocks {
                plan.guesses_offset = false;
                trace = blocks::build(plan, Ways::Followed(&mut course), profile, budget);
            }
            trace
                .findings
                .retain(|&(_, finding)| !matches!(finding, Finding::Unbound(letter) if course.may_bind(letter)));
            return trace;
        }
        round += 1;
    }
}

/// Returns whether an executed cell gained a case.
fn learn_from_stores(graph: &Graph, runs: impl Fn(Pos) -> bool, plan: &mut Plan) -> bool {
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
        let mut cases = if values.len() <= MAX_STORED_VALUES { values } else { BTreeSet::new() };
        // In Befunge-98 data would reflect, and lead the tracer backwards through the code.
        cases.retain(|value| !graph.rules.is_funge98() || (32..127).contains(value));
        changed |= plan.make_volatile(pos, cases) && runs(pos);
    }
    changed
}

/// If no executed cell can ever change, the fallback too stays within the graph, and nothing needs a watch.
fn forget_assumptions_if_unwritable(trace: &mut Trace) {
    let graph = &mut trace.graph;
    let watched = graph.assumed_cells();
    let may_change_code = |op: Op| match op {
        Op::Put { .. } => true,
        Op::Store(address, _) => watched.contains(address),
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
