//! Loops and estimated frequencies. Only heuristics use them, never correctness.
//!
//! Blocks are numbered in reverse postorder, so an edge to the same or a lower number closes a loop.

use super::{BlockId, End, Graph};

/// How often a loop is guessed to go round.
const LAPS: f64 = 8.0;
/// How often the warm-up must have seen a branch for its odds to count.
const ENOUGH: u64 = 16;

/// Reverse postorder from the start, then from each of `roots` that is still unvisited.
pub(super) fn reverse_postorder(graph: &Graph, roots: &[BlockId]) -> Vec<BlockId> {
    let mut seen = vec![false; graph.blocks.len()];
    let mut order = Vec::new();
    for &root in [0].iter().chain(roots) {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut trail = vec![(root, graph.blocks[root].end.targets())];
        let first = order.len();
        while let Some((block, targets)) = trail.last_mut() {
            match targets.find(|&target| !std::mem::replace(&mut seen[target], true)) {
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

pub struct Flow {
    /// For each block, the edges that come from lower numbers, with their frequencies.
    pub forward: Vec<Vec<(BlockId, f64)>>,
    /// For each block, the header of its innermost loop. A header is in its own loop.
    pub innermost: Vec<Option<BlockId>>,
    /// For each header, the header of the loop around it.
    pub outer: Vec<Option<BlockId>>,
    /// For each block, the probability of each edge.
    pub chances: Vec<Vec<f64>>,
}

impl Flow {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let mut flow = Self {
            forward: vec![Vec::new(); count],
            innermost: vec![None; count],
            outer: vec![None; count],
            chances: Vec::new(),
        };
        flow.find_loops(graph);
        for (id, block) in graph.blocks.iter().enumerate() {
            let is_header = flow.innermost[id] == Some(id);
            let chances = flow.estimate(id, &block.end);
            let arriving: f64 = flow.forward[id].iter().map(|&(_, frequency)| frequency).sum();
            let frequency = arriving.clamp(1e-30, 1e30) * if is_header { LAPS } else { 1.0 };
            for (target, chance) in block.end.targets().zip(&chances).filter(|&(target, _)| target > id) {
                flow.forward[target].push((id, frequency * chance));
            }
            flow.chances.push(chances);
        }
        flow
    }

    /// Walks back from each loop's last blocks to its header, inner loops first, each collapsed once found.
    fn find_loops(&mut self, graph: &Graph) {
        let mut predecessors = vec![Vec::new(); graph.blocks.len()];
        for (id, block) in graph.blocks.iter().enumerate() {
            block.end.targets().for_each(|target| predecessors[target].push(id));
        }
        let mut collapsed: Vec<BlockId> = (0..graph.blocks.len()).collect();
        for &header in graph.entries.iter().rev() {
            self.innermost[header] = Some(header);
            let mut work = predecessors[header].clone();
            while let Some(mut block) = work.pop() {
                while collapsed[block] != block {
                    collapsed[block] = collapsed[collapsed[block]];
                    block = collapsed[block];
                }
                // A lower number is the way in, or a side entrance.
                if block > header {
                    collapsed[block] = header;
                    let is_header = self.innermost[block].is_some();
                    *if is_header { &mut self.outer[block] } else { &mut self.innermost[block] } = Some(header);
                    work.extend(&predecessors[block]);
                }
            }
        }
    }

    fn estimate(&self, id: BlockId, end: &End) -> Vec<f64> {
        let weights: Vec<f64> = match end {
            End::Branch { odds, .. } if odds.taken[0] + odds.taken[1] >= ENOUGH => {
                odds.taken.iter().map(|&count| count as f64 + 0.5).collect()
            }
            _ => end.targets().map(|target| if self.leaves_loop(id, target) { 1.0 } else { LAPS }).collect(),
        };
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    }

    /// The headers of the loops around a block, innermost first. Deeper nests than any real program's are cut short.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header]).take(16)
    }

    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost[from].is_some_and(|header| self.loops_around(to).all(|other| other != header))
    }

    /// The predecessor that a block is most often reached from, back edges aside.
    pub fn main_predecessor(&self, block: BlockId) -> Option<BlockId> {
        self.forward[block].iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(from, _)| from)
    }
}

impl End {
    /// The target that the warm-up never saw this branch take, though it saw the branch often.
    pub fn untaken_target(&self) -> Option<BlockId> {
        let Self::Branch { targets, odds, .. } = self else { return None };
        (0..2).find(|&side| odds.taken[side] == 0 && odds.taken[1 - side] >= ENOUGH).map(|side| targets[side])
    }
}
