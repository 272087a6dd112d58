//! Cuts a large graph into regions, each of which is lowered by itself, as one Cranelift function.
//!
//! Register allocation takes quadratic time in one huge function, and linear time in many small ones. Blocks
//! are taken in the source's order, since a generator puts the code of one function together.

use crate::geometry::Pos;
use crate::ir::{BlockId, End, Graph, Op, RegionId};
use cranelift_entity::{EntityRef, SecondaryMap};

/// What it costs to cut an edge that closes a loop, where another costs 1.
const LOOP_WEIGHT: i64 = 4;

pub fn run(graph: &mut Graph) {
    let order = source_order(graph);
    let crossings = crossings(graph, &order);
    // A table is not lowered case by case.
    let size = |id: BlockId| if graph.blocks[id].end.is_table() { 1 } else { graph.blocks[id].size() };

    let (mut cuts, mut start) = (Vec::new(), 0);
    while start < order.len() {
        let (mut limit, mut total) = (start, 0);
        while limit < order.len() && total < graph.budgets.region {
            total += size(order[limit]);
            limit += 1;
        }
        let end = ((start + limit).div_ceil(2)..=limit).rev().min_by_key(|&end| crossings[end]).unwrap_or(limit);
        cuts.push(start..end);
        start = end;
    }
    for (region, cut) in cuts.into_iter().enumerate() {
        order[cut].iter().for_each(|&id| graph.blocks[id].region = RegionId::new(region));
    }
}

/// The blocks, sorted by their place in the source. An empty block sorts with the one that it jumps to.
fn source_order(graph: &Graph) -> Vec<BlockId> {
    let mut places: SecondaryMap<BlockId, Pos> = SecondaryMap::new();
    for (id, block) in graph.blocks.iter().rev() {
        let first_work = block.insts.values().find(|inst| !matches!(inst.op, Op::Assume(_) | Op::Refund(_)));
        places[id] = match (first_work, &block.end) {
            (Some(inst), _) => inst.pos,
            (None, &End::Jump(target)) if target > id => places[target],
            (None, &End::Jump(target)) => graph.blocks[target].start.pos,
            (None, _) => block.end_pos,
        };
    }
    let mut order: Vec<BlockId> = graph.blocks.keys().collect();
    order.sort_by_key(|&id| places[id]);
    order
}

/// For each place in the order, the weight of the edges that a cut before it would cross.
fn crossings(graph: &Graph, order: &[BlockId]) -> Vec<i64> {
    let mut places = SecondaryMap::new();
    order.iter().enumerate().for_each(|(place, &id)| places[id] = place);
    let mut changes = vec![0; order.len() + 1];
    for (id, block) in graph.blocks.iter().filter(|(_, block)| !block.end.is_table()) {
        for target in block.end.targets().filter(|&target| !graph.blocks[target].end.is_table()) {
            let weight = if target <= id { LOOP_WEIGHT } else { 1 };
            changes[places[id].min(places[target]) + 1] += weight;
            changes[places[id].max(places[target]) + 1] -= weight;
        }
    }
    for place in 1..changes.len() {
        changes[place] += changes[place - 1];
    }
    changes
}
