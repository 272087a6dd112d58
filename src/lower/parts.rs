//! Cuts a large graph into parts, each a Cranelift function.
//!
//! Register allocation takes quadratic time in one huge function, and linear time in many small ones.
//! An edge from one part to another goes through the runtime, by a gate, as a re-entry does.

use crate::ir::{BlockId, Graph};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Part {
    pub blocks: Range<BlockId>,
    /// The gates that lead into it, by their numbers.
    pub gates: Vec<usize>,
}

impl Part {
    pub fn ids(&self) -> impl Iterator<Item = BlockId> + use<> {
        (self.blocks.start.index()..self.blocks.end.index()).map(BlockId::new)
    }
}

pub struct Parts {
    pub parts: Vec<Part>,
    /// Each gate's block: the start, the entries in the order of their table, then the rest.
    pub gates: Vec<BlockId>,
    /// The gate to each block that has one, the start aside.
    pub gate_to: FxHashMap<BlockId, usize>,
}

impl Parts {
    pub fn new(graph: &Graph, budget: usize) -> Self {
        let mut parts: Vec<Part> =
            cut(graph, budget).into_iter().map(|blocks| Part { blocks, gates: Vec::new() }).collect();
        let (mut gates, mut gate_to) = (vec![BlockId::START], FxHashMap::default());
        let crossings = parts.iter().flat_map(|part| {
            let targets = part.ids().flat_map(|id| graph.blocks[id].end.targets());
            targets.filter(|target| !part.blocks.contains(target))
        });
        for block in super::image::sorted_entries(graph).into_iter().chain(crossings) {
            gate_to.entry(block).or_insert_with(|| {
                gates.push(block);
                gates.len() - 1
            });
        }

        // In the graph's order, which Cranelift's layout then follows.
        let mut ordered: Vec<usize> = (0..gates.len()).collect();
        ordered.sort_by_key(|&gate| gates[gate]);
        for gate in ordered {
            let part = parts.partition_point(|part| part.blocks.end <= gates[gate]);
            parts[part].gates.push(gate);
        }
        Self { parts, gates, gate_to }
    }
}

/// Cuts where the fewest loops are cut.
fn cut(graph: &Graph, budget: usize) -> Vec<Range<BlockId>> {
    let count = graph.blocks.len();
    // For each block, how many loops a cut before it would cut.
    let mut cut_loops = vec![0; count + 1];
    for (id, block) in &graph.blocks {
        for header in block.end.targets().filter(|&target| target < id) {
            cut_loops[header.index() + 1] += 1;
            cut_loops[id.index() + 1] -= 1;
        }
    }
    (1..=count).for_each(|id| cut_loops[id] += cut_loops[id - 1]);

    let (mut ranges, mut start) = (Vec::new(), 0);
    while start < count {
        let (mut limit, mut size) = (start, 0);
        while limit < count && size < budget {
            size += graph.blocks[BlockId::new(limit)].size();
            limit += 1;
        }
        let end = ((start + limit).div_ceil(2)..=limit).rev().min_by_key(|&end| cut_loops[end]).unwrap_or(limit);
        ranges.push(BlockId::new(start)..BlockId::new(end));
        start = end;
    }
    ranges
}
