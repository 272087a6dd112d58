//! What holds on entry to each block: ranges for the top of the stack and for the variables.
//!
//! This is abstract interpretation over intervals. In a first version, facts flow only from the start, and the fallback
//! checks an entry's facts before it returns there. In the other roles the entries are roots too, so no new facts flow
//! into them.

use crate::common::abi::Register;
use crate::geometry::Address;
use crate::ir::{Block, BlockId, End, Facts, Graph, Loops, Op, Operator, Range, Ranges, Role, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most cells that are tracked as variables. The limit keeps the analysis linear.
const MAX_VARIABLES: usize = 48;
/// The default widening thresholds, to which each loop adds the constants that it tests. The outermost leave room for a
/// few additions, since one overflow would lose both bounds.
const THRESHOLDS: [i64; 7] = [-(1 << 61), -(1 << 31), -1, 0, 1, (1 << 31) - 1, 1 << 61];
/// The most thresholds that one loop's tests add.
const MAX_THRESHOLDS: usize = 64;
/// After this many changes to a block's facts, a bound that moves goes straight to the extreme.
const MAX_CHANGES: u32 = 48;

/// The facts on entry to each block, or `None` if the block is unreachable.
pub type AllFacts = SecondaryMap<BlockId, Option<Facts>>;

/// Adds the cells that are loaded most to the graph's variables.
pub fn choose_variables(graph: &mut Graph) {
    let mut loads: FxHashMap<Address, usize> = FxHashMap::default();
    for op in graph.blocks.values().flat_map(Block::ops) {
        if let Op::Load(address) = op {
            *loads.entry(address).or_default() += 1;
        }
    }
    let mut new: Vec<Address> = loads.keys().copied().filter(|address| !graph.variables.contains(address)).collect();
    new.sort_by_key(|address| (std::cmp::Reverse(loads[address]), *address));
    new.truncate(MAX_VARIABLES - graph.variables.len());
    new.sort();
    graph.variables.extend(new);
}

/// With `guesses`, each put is taken to write only where it is likely to.
pub fn analyse(graph: &Graph, guesses: bool) -> AllFacts {
    let loops = Loops::new(graph);
    let mut facts = roots(graph, guesses);
    let mut work: BTreeSet<BlockId> = graph.blocks.keys().filter(|&id| facts[id].is_some()).collect();
    let mut changes: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    // For each loop header, extra widening thresholds: the constants that the loop compares with, and their neighbours.
    let mut thresholds: SecondaryMap<BlockId, BTreeSet<i64>> = SecondaryMap::new();

    while let Some(id) = work.pop_first() {
        let (block, Some(entry)) = (&graph.blocks[id], &facts[id]) else { continue };
        let ranges = Ranges::given(graph, block, entry, guesses);
        if let (Some(header), Some(limit)) = (loops.innermost[id], compared_constant(&ranges))
            && thresholds[header].len() < MAX_THRESHOLDS
        {
            thresholds[header].extend([limit.saturating_sub(1), limit, limit.saturating_add(1)]);
        }
        for (target, arriving) in block.end.targets().zip(ranges.edges()) {
            let merged = match (&facts[target], arriving) {
                (_, None) => continue,
                (None, Some(arriving)) => arriving,
                (Some(old), Some(arriving)) if changes[target] > MAX_CHANGES => {
                    combine(old, &arriving, |old, new| widen(old, new, [].iter()))
                }
                (Some(old), Some(arriving)) if target <= id => {
                    combine(old, &arriving, |old, new| widen(old, new, THRESHOLDS.iter().chain(&thresholds[target])))
                }
                (Some(old), Some(arriving)) => combine(old, &arriving, Range::join),
            };
            if facts[target].as_ref() != Some(&merged) {
                facts[target] = Some(merged);
                changes[target] += 1;
                work.insert(target);
            }
        }
    }

    // Keep each block's old facts: earlier passes relied on them, so the entries must still check them.
    for (id, block) in &graph.blocks {
        facts[id] = facts[id].take().and_then(|new| new.meet(&block.facts));
    }
    facts
}

/// What holds before the program has run.
pub fn initial_facts(graph: &Graph) -> Facts {
    let cells = graph.variables.iter().map(|&address| Range::exactly(graph.initial(address))).collect();
    let registers = vec![Range::ZERO; if graph.rules.has_stack_of_stacks { Register::ALL.len() } else { 0 }];
    Facts { stack: vec![Range::ZERO; Facts::STACK_DEPTH], cells, registers }
}

fn roots(graph: &Graph, guesses: bool) -> AllFacts {
    let mut facts = AllFacts::with_capacity(graph.blocks.len());
    facts[BlockId::START] = Some(initial_facts(graph));
    if graph.role == Role::General || graph.role == Role::Only && !guesses {
        for &entry in &graph.entries {
            facts[entry] = Some(graph.blocks[entry].facts.clone());
        }
    }
    facts
}

/// The constant that a block's branch compares a value with.
fn compared_constant(ranges: &Ranges) -> Option<i64> {
    let End::Branch { value, .. } = ranges.block.end else { return None };
    match ranges.block.op(value)? {
        Op::Binary(Operator::Add, _, Value::Const(n)) => n.checked_neg(),
        Op::Binary(Operator::Sub | Operator::Equal | Operator::Greater, a, b) => {
            ranges.range(b).constant().or(ranges.range(a).constant())
        }
        _ => None,
    }
}

/// Moves each bound that grew to the next threshold, so that loops settle in a few rounds.
fn widen<'a>(old: Range, new: Range, thresholds: impl Iterator<Item = &'a i64> + Clone) -> Range {
    let mut widened = old;
    if new.low() < old.low() {
        let below = thresholds.clone().filter(|&&threshold| threshold <= new.low()).max();
        widened = widened.join(Range::exactly(below.copied().unwrap_or(i64::MIN)));
    }
    if new.high() > old.high() {
        let above = thresholds.filter(|&&threshold| threshold >= new.high()).min();
        widened = widened.join(Range::exactly(above.copied().unwrap_or(i64::MAX)));
    }
    widened
}

fn combine(old: &Facts, new: &Facts, merge: impl Fn(Range, Range) -> Range) -> Facts {
    let pairwise = |old: &[Range], new: &[Range]| old.iter().zip(new).map(|(&old, &new)| merge(old, new)).collect();
    Facts {
        stack: pairwise(&old.stack, &new.stack),
        cells: pairwise(&old.cells, &new.cells),
        registers: pairwise(&old.registers, &new.registers),
    }
    .trimmed()
}
