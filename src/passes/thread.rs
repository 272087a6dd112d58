//! Jump threading: where what is known on an edge decides the tests that follow, the edge goes straight to their
//! outcome.
//!
//! So a constant that enters a ladder becomes a direct jump, and a loop over a volatile cell becomes one loop for each
//! case. The pass needs no global analysis: it carries facts only into blocks with a single predecessor.

use super::propagate::fold_op;
use crate::ir::{Block, BlockId, Builder, End, Facts, Graph, Op, Operator, Range, Ranges, Value};

/// The most blocks, and the most instructions, that one edge gets a copy of.
const MAX_BLOCKS: usize = 16;
const MAX_COST: usize = 24;

/// Blocks that an edge passes for certain, each with what holds as it is entered, and the block after them.
struct Shortcut {
    passed: Vec<(BlockId, Facts)>,
    target: BlockId,
}

pub fn run(graph: &mut Graph) {
    let predecessors = graph.predecessor_counts();
    for id in graph.blocks.keys() {
        let block = &graph.blocks[id];
        if block.end.is_table() {
            continue;
        }
        let ranges = Ranges::of(graph, block);
        let (edges, two_tops) = (ranges.edges(), two_tops(&ranges));
        let mut targets: Vec<BlockId> = block.end.targets().collect();
        for (target, facts) in targets.iter_mut().zip(edges) {
            let Some(facts) = facts.and_then(|facts| facts.meet(&graph.blocks[*target].facts)) else { continue };
            if let Some(shortcut) = follow(graph, id, *target, facts.clone()) {
                *target = add_block(graph, &shortcut);
            } else if let Some(choice) = two_tops.and_then(|tops| add_choice(graph, id, *target, &facts, tops)) {
                *target = choice;
            } else if predecessors[*target] == 1 {
                graph.blocks[*target].facts = facts;
            }
        }
        let mut targets = targets.into_iter();
        graph.blocks[id].end.update_targets(|old| targets.next().unwrap_or(old));
    }
    graph.tidy();
}

/// The longest known path from an edge that ends in a decided test, plus any empty blocks after that test.
///
/// If an edge brings a 1 to `b1: jump b2`, `b2: if top then b3 else b4`, `b3: jump b5` and `b5: top + 7, jump b6`, all
/// four are certain. But copying b5 would decide nothing, so the shortcut passes three and leads to b5.
fn follow(graph: &Graph, from: BlockId, first: BlockId, facts: Facts) -> Option<Shortcut> {
    let (mut passed, after_the_last) = certain_way(graph, from, first, facts);
    let (mut worthwhile, mut is_inside_a_loop) = (0, false);
    for (index, &(id, _)) in passed.iter().enumerate() {
        let block = &graph.blocks[id];
        // Stop at a loop header: a jump into the middle of a loop costs more than one test saves. A ladder's switch is
        // exempt, since it only looks like a loop.
        is_inside_a_loop = !is_switch(block) && (is_inside_a_loop || id > from && graph.is_entry(id));
        let is_free = worthwhile > 0 && worthwhile == index && block.cost() == 0;
        if !is_inside_a_loop && (block.end.value().is_some() || is_free) {
            worthwhile = index + 1;
        }
    }
    let target = passed.get(worthwhile).map_or(after_the_last, |&(id, _)| id);
    passed.truncate(worthwhile);
    (worthwhile > 0).then_some(Shortcut { passed, target })
}

/// The blocks that an edge passes for certain, as far as they may be copied, and the block after them.
fn certain_way(graph: &Graph, from: BlockId, mut id: BlockId, mut facts: Facts) -> (Vec<(BlockId, Facts)>, BlockId) {
    let (mut passed, mut cost) = (Vec::new(), 0);
    while passed.len() < MAX_BLOCKS && id != from && passed.iter().all(|&(other, _)| other != id) {
        let block = &graph.blocks[id];
        cost += block.cost() + block.stack.pushed.len();
        if cost > MAX_COST || !is_copyable(block) {
            break;
        }
        let Some((next, known)) = only_edge(&Ranges::given(graph, block, &facts, false)) else { break };
        passed.push((id, facts));
        (id, facts) = (next, known);
    }
    (passed, id)
}

fn is_switch(block: &Block) -> bool {
    matches!(block.end, End::Switch { .. })
}

fn is_copyable(block: &Block) -> bool {
    let is_harmless =
        |op: Op| op.is_pure() || matches!(op, Op::Assume(_) | Op::Refund(_) | Op::Load(_) | Op::Register(_));
    !block.end.has_effect()
        && block.insts.len() <= MAX_COST
        && block.depth() <= Facts::STACK_DEPTH
        && block.ops().all(is_harmless)
}

/// The edge that a block takes, if that is certain, with what holds on it.
fn only_edge(ranges: &Ranges) -> Option<(BlockId, Facts)> {
    if let End::Switch { value, .. } = ranges.block.end {
        return Some((ranges.block.end.target_for(ranges.range(value).constant()?)?, ranges.at_end()));
    }
    let mut taken = ranges.block.end.targets().zip(ranges.edges()).filter_map(|(target, facts)| Some((target, facts?)));
    taken.next().filter(|_| taken.next().is_none())
}

fn add_block(graph: &mut Graph, shortcut: &Shortcut) -> BlockId {
    let (first, facts) = &shortcut.passed[0];
    let mut builder = Builder::replacing(graph, &graph.blocks[*first]);
    for (id, facts) in &shortcut.passed {
        let ranges = Ranges::given(graph, &graph.blocks[*id], facts, false);
        builder.append_with(ranges.block, |builder, temp, op| fold_op(graph, &ranges, builder, temp, op));
    }
    let block = Block { facts: facts.clone(), ..builder.finish(End::Jump(shortcut.target)) };
    graph.blocks.push(block)
}

/// The two values that a block can leave on top, if it computes the top from a truth value. `!5*3+` leaves 3 or 8,
/// which is how a program picks a jump target without a branch.
fn two_tops(ranges: &Ranges) -> Option<[i64; 2]> {
    let top = *ranges.block.stack.pushed.last()?;
    let mut term = top;
    while let Op::Binary(Operator::Add | Operator::Mul, inner, Value::Const(_))
    | Op::Binary(Operator::Sub, Value::Const(_), inner) = ranges.block.op(term)?
    {
        term = inner;
    }
    (term != top && ranges.range(term) == Range::BOOLEAN).then(|| [ranges.range(top).low(), ranges.range(top).high()])
}

/// Adds a block that tests for each of `tops` that decides a later switch, and jumps straight to that outcome.
fn add_choice(graph: &mut Graph, from: BlockId, target: BlockId, facts: &Facts, tops: [i64; 2]) -> Option<BlockId> {
    let mut cases = Vec::new();
    for top in tops {
        let known = Facts { stack: vec![Range::exactly(top)], ..Facts::default() }.meet(facts);
        let Some(shortcut) = known.and_then(|known| follow(graph, from, target, known)) else { continue };
        if shortcut.passed.iter().any(|&(id, _)| is_switch(&graph.blocks[id])) {
            cases.push((top, add_block(graph, &shortcut)));
        }
    }
    let mut builder = Builder::replacing(graph, &graph.blocks[target]);
    let value = builder.peek(0);
    if cases.is_empty() {
        return None;
    }
    // The cases are folded with the edge's facts, so the fallback must check those if it enters here.
    let choice = Block { facts: facts.clone(), ..builder.finish(End::Switch { value, cases, default: target }) };
    Some(graph.blocks.push(choice))
}
