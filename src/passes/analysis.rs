//! What holds on entry to each block: ranges for the top of the stack and for the variables.
//!
//! An abstract interpretation over intervals. In an open graph the entries are roots as well as the
//! start. In a closed one they are not: the fallback must meet the facts before it comes back.

use crate::geometry::Pos;
use crate::ir::{Block, BlockId, End, Evaluation, Facts, Flow, Graph, Op, Operator, Range, Rect, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most cells followed, which keeps the analysis linear.
const MAX_VARIABLES: usize = 48;
/// Where a growing bound stops if no test in its loop suggests better. They leave room for a few
/// additions, since one overflow would lose both bounds.
const LADDER: [i64; 7] = [-(1 << 61), -(1 << 31), -1, 0, 1, (1 << 31) - 1, 1 << 61];
/// After this many changes to a block's facts, a bound that moves goes straight to the extreme.
const PATIENCE: u32 = 48;

/// Shrinks the reach of a put, given its x and y.
pub type Narrowing<'a> = &'a dyn Fn(&Evaluation, Value, Value, Rect) -> Rect;

/// Adds the cells that are loaded most to the graph's variables.
pub fn choose_variables(graph: &mut Graph) {
    let mut loads: FxHashMap<Pos, usize> = FxHashMap::default();
    for op in graph.blocks.iter().flat_map(Block::ops) {
        if let Op::Load(pos) = op {
            *loads.entry(pos).or_default() += 1;
        }
    }
    let mut new: Vec<Pos> = loads.keys().copied().filter(|pos| !graph.variables.contains(pos)).collect();
    new.sort_by_key(|pos| (std::cmp::Reverse(loads[pos]), *pos));
    new.truncate(MAX_VARIABLES - graph.variables.len());
    new.sort();
    graph.variables.extend(new);
}

/// The facts for each block, or `None` where it cannot be reached.
pub fn analyse(graph: &Graph, narrow: Narrowing) -> Vec<Option<Facts>> {
    let flow = Flow::new(graph);
    let mut facts = roots(graph);
    let mut work: BTreeSet<BlockId> = (0..facts.len()).filter(|&id| facts[id].is_some()).collect();
    let mut changes = vec![0; facts.len()];
    // For each loop, the constants that it compares with.
    let mut stops: Vec<BTreeSet<i64>> = vec![BTreeSet::new(); facts.len()];

    while let Some(id) = work.pop_first() {
        let (block, Some(entry)) = (&graph.blocks[id], &facts[id]) else { continue };
        let evaluation = Evaluation::with_reach(graph, block, entry, narrow);
        if let (Some(header), Some(limit)) = (flow.innermost[id], compared_constant(&evaluation)) {
            stops[header].extend([limit.saturating_sub(1), limit, limit.saturating_add(1)]);
        }
        for (target, arriving) in block.end.targets().zip(evaluation.edges()) {
            let Some(arriving) = arriving else { continue };
            let widen = |old: Range, new: Range| match () {
                _ if changes[target] > PATIENCE => widen(old, new, [].into_iter()),
                _ if target <= id => widen(old, new, LADDER.into_iter().chain(stops[target].iter().copied())),
                _ => old.join(new),
            };
            let merged = facts[target].as_ref().map_or_else(|| arriving.clone(), |old| combine(old, &arriving, widen));
            if facts[target].as_ref() != Some(&merged) {
                facts[target] = Some(merged);
                changes[target] += 1;
                work.insert(target);
            }
        }
    }
    // What earlier passes relied on must still be checked at the entries.
    facts.into_iter().zip(&graph.blocks).map(|(new, block)| restrict(new?, &block.facts)).collect()
}

fn roots(graph: &Graph) -> Vec<Option<Facts>> {
    let mut facts = vec![None; graph.blocks.len()];
    let cells = graph.variables.iter().map(|&pos| Range::exactly(graph.source.initial(pos))).collect();
    facts[0] = Some(Facts { stack: vec![Range::ZERO; Facts::STACK_DEPTH], cells });
    if graph.open {
        graph.entries.iter().for_each(|&entry| facts[entry] = Some(Facts::default()));
    }
    facts
}

/// The constant that a block's branch compares a value with.
fn compared_constant(evaluation: &Evaluation) -> Option<i64> {
    let End::Branch { value, .. } = evaluation.block().end else { return None };
    match evaluation.block().op(value)? {
        Op::Binary(Operator::Add, _, Value::Const(n)) => n.checked_neg(),
        Op::Binary(Operator::Sub | Operator::Equal | Operator::Greater, a, b) => {
            evaluation.range(b).constant().or(evaluation.range(a).constant())
        }
        _ => None,
    }
}

/// Moves each bound that grew to the next of `stops`, so that loops settle in a few rounds.
fn widen(old: Range, new: Range, stops: impl Iterator<Item = i64> + Clone) -> Range {
    let below = || stops.clone().filter(|&stop| stop <= new.low()).max().unwrap_or(i64::MIN);
    let above = || stops.clone().filter(|&stop| stop >= new.high()).min().unwrap_or(i64::MAX);
    Range::spanning(
        if new.low() < old.low() { below() } else { old.low() },
        if new.high() > old.high() { above() } else { old.high() },
    )
}

fn combine(old: &Facts, new: &Facts, merge: impl Fn(Range, Range) -> Range) -> Facts {
    let pairwise = |old: &[Range], new: &[Range]| old.iter().zip(new).map(|(&old, &new)| merge(old, new)).collect();
    Facts { stack: pairwise(&old.stack, &new.stack), cells: pairwise(&old.cells, &new.cells) }
}

/// `None` if the two contradict each other, so that no state meets both.
fn restrict(mut facts: Facts, also: &Facts) -> Option<Facts> {
    for (ranges, also) in [(&mut facts.stack, &also.stack), (&mut facts.cells, &also.cells)] {
        ranges.resize(ranges.len().max(also.len()), Range::ANY);
        for (range, &also) in ranges.iter_mut().zip(also) {
            *range = range.meet(also)?;
        }
    }
    Some(facts)
}

#[test]
fn contradictory_facts_make_a_block_unreachable() {
    let top = |low, high| Facts { stack: vec![Range::spanning(low, high)], cells: vec![] };
    assert!(restrict(top(0, 5), &top(3, 9)) == Some(top(3, 5)));
    assert!(restrict(top(0, 2), &top(3, 9)).is_none());
}
