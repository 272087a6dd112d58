//! Loops and estimated frequencies. Only heuristics use them, never correctness.

use super::{BlockId, End, Graph};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::BTreeMap;

/// How often a loop is guessed to go round.
const LAPS: f64 = 8.0;
/// Nests that are deeper than any real program's are cut short.
const MAX_DEPTH: usize = 16;

/// Reverse postorder from the start, then from each of `roots` that is still unvisited.
pub(super) fn reverse_postorder(graph: &Graph, roots: &[BlockId]) -> Vec<BlockId> {
    let (mut seen, mut order) = (EntitySet::new(), Vec::new());
    for &root in [BlockId::START].iter().chain(roots) {
        if !seen.insert(root) {
            continue;
        }
        let mut trail = vec![(root, graph.blocks[root].end.targets())];
        let first = order.len();
        while let Some((block, targets)) = trail.last_mut() {
            match targets.find(|&target| seen.insert(target)) {
                Some(target) => trail.push((target, graph.blocks[target].end.targets())),
                None => {
                    order.push(*block);
                    trail.pop();
                }
            }
        }
        order[first..].reverse();
    }
    order
}

#[derive(Default)]
pub struct Loops {
    /// For each block, the header of its innermost loop. A header is in its own loop.
    pub innermost: SecondaryMap<BlockId, Option<BlockId>>,
    /// For each header, the header of the loop around it.
    pub outer: SecondaryMap<BlockId, Option<BlockId>>,
    /// For each block, the edges to it that close no loop, with their frequencies.
    pub arrivals: SecondaryMap<BlockId, Vec<(BlockId, f64)>>,
    /// For each block, the probability of each edge from it.
    pub chances: SecondaryMap<BlockId, Vec<f64>>,
}

impl Loops {
    pub fn new(graph: &Graph) -> Self {
        let mut loops = Self::default();
        loops.find(graph);
        for (id, block) in &graph.blocks {
            let arriving: f64 = loops.arrivals[id].iter().map(|&(_, frequency)| frequency).sum();
            let arriving = if loops.arrivals[id].is_empty() { 1.0 } else { arriving.clamp(1e-30, 1e30) };
            let frequency = if loops.is_header(id) { arriving * LAPS } else { arriving };
            let chances = loops.estimate(id, &block.end);
            for (target, chance) in block.end.targets().zip(&chances).filter(|&(target, _)| target > id) {
                loops.arrivals[target].push((id, frequency * chance));
            }
            loops.chances[id] = chances;
        }
        loops
    }

    /// Walks back from each loop's last blocks to its header, inner loops first, each collapsed once found.
    fn find(&mut self, graph: &Graph) {
        let mut predecessors: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
        for (id, block) in graph.blocks.iter().filter(|(_, block)| !block.end.is_table()) {
            block.end.targets().for_each(|target| predecessors[target].push(id));
        }
        let mut collapsed_into: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
        for &header in graph.entries.iter().rev().filter(|&&entry| !graph.blocks[entry].end.is_table()) {
            self.innermost[header] = Some(header);
            let mut work = predecessors[header].clone();
            while let Some(mut block) = work.pop() {
                while let Some(around) = collapsed_into[block] {
                    collapsed_into[block] = collapsed_into[around].or(Some(around));
                    block = around;
                }
                // A block before the header is the loop's entrance, or a side entrance, and so is not in the loop.
                if block <= header {
                    continue;
                }
                collapsed_into[block] = Some(header);
                if self.is_header(block) {
                    self.outer[block] = Some(header);
                } else {
                    self.innermost[block] = Some(header);
                }
                work.extend(&predecessors[block]);
            }
        }
    }

    fn estimate(&self, id: BlockId, end: &End) -> Vec<f64> {
        let weights: Vec<f64> = match end {
            End::Branch { odds, .. } if odds.are_known() => {
                odds.taken.iter().map(|&count| count as f64 + 0.5).collect()
            }
            _ => end.targets().map(|target| if self.leaves_loop(id, target) { 1.0 } else { LAPS }).collect(),
        };
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    }

    /// For each header, the blocks of its loop that are in no inner one, in order.
    pub fn members(&self, graph: &Graph) -> BTreeMap<BlockId, Vec<BlockId>> {
        let mut members: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for id in graph.blocks.keys() {
            if let Some(header) = self.innermost[id] {
                members.entry(header).or_default().push(id);
            }
        }
        members
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The headers of the loops around a block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header]).take(MAX_DEPTH)
    }

    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost[from].is_some_and(|header| self.around(to).all(|other| other != header))
    }

    /// The predecessor that a block is most often reached from, back edges aside.
    pub fn main_predecessor(&self, block: BlockId) -> Option<BlockId> {
        self.arrivals[block].iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(from, _)| from)
    }
}
