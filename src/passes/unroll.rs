//! Copies the body of a small inner loop, so that several laps take one jump back.
//!
//! Only the first copy is an entry, so those laps also test the step counter once, and subtract from it once.

use crate::ir::{Block, BlockId, End, Graph, Loops, Op};
use cranelift_entity::{EntityRef, EntitySet};
use std::collections::BTreeMap;

/// The most laps, and the most instructions and branches, in an unrolled loop.
const MAX_LAPS: usize = 4;
const MAX_COST: usize = 64;
/// In a larger graph, most loops are cold.
const MAX_GRAPH: usize = 20_000;

pub fn run(graph: &mut Graph) {
    if graph.size() > MAX_GRAPH {
        return;
    }
    for (header, body) in inner_loops(graph) {
        let blocks = || body.iter().map(|&id| &graph.blocks[id]);
        let cost: usize = blocks().map(|block| block.cost() + block.end.targets().count()).sum();
        if !blocks().any(calls_the_runtime) {
            unroll(graph, header, &body, MAX_LAPS.min(MAX_COST / cost.max(1)));
        }
    }
    graph.tidy();
}

fn calls_the_runtime(block: &Block) -> bool {
    matches!(block.end, End::Call { .. })
        || block.ops().any(|op| matches!(op, Op::PrintNumber(..) | Op::ReadNumber | Op::Apply(..)))
}

/// The blocks of each loop that has no other inside it, in order.
fn inner_loops(graph: &Graph) -> BTreeMap<BlockId, Vec<BlockId>> {
    let (loops, mut around_others) = (Loops::new(graph), EntitySet::new());
    around_others.extend(graph.entries.iter().filter_map(|&header| loops.outer[header]));
    let mut bodies = loops.members(graph);
    bodies.retain(|&header, _| !around_others.contains(header));
    bodies
}

fn unroll(graph: &mut Graph, header: BlockId, body: &[BlockId], laps: usize) {
    let first_copy = graph.blocks.len();
    let in_lap = |lap: usize, index: usize| match lap % laps {
        0 => body[index],
        lap => BlockId::new(first_copy + (lap - 1) * body.len() + index),
    };
    for _ in 1..laps {
        for &id in body {
            graph.blocks.push(graph.blocks[id].clone());
        }
    }
    for lap in 0..laps {
        for index in 0..body.len() {
            graph.blocks[in_lap(lap, index)].end.update_targets(|target| match body.binary_search(&target) {
                Ok(index) => in_lap(lap + usize::from(target == header), index),
                Err(_) => target,
            });
        }
    }
}
