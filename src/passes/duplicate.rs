//! Tail duplication: inside loops, copies a small block into those that jump to it.
//!
//! That saves the jump and often decides the copy's branch. Copying a loop's test to its bottom
//! rotates the loop.

use crate::ir::{Block, BlockId, Builder, Case, End, Graph, Loops};

/// The most instructions copied into one block.
const MAX_COST: usize = 12;
/// The largest block copied, counting what costs no instruction too: its edges and its assumptions.
const MAX_SIZE: usize = 300;

pub fn run(graph: &mut Graph) {
    let loops = Loops::new(graph);
    // Later blocks first, so that what is copied has had its own jump replaced.
    for id in graph.blocks.keys().rev().filter(|&id| loops.innermost[id].is_some()) {
        let block = &graph.blocks[id];
        let End::Jump(next) = block.end else { continue };
        if next == id || block.is_full() || !is_small(&graph.blocks[next]) || leads_to_a_case(graph, next) {
            continue;
        }
        let mut builder = Builder::replacing(graph, block);
        builder.append(block);
        let end = builder.append(&graph.blocks[next]);
        let decides = end.targets().count() < graph.blocks[next].end.targets().count();
        if decides || saves_a_jump(graph, &loops, id, next) {
            graph.blocks[id] = builder.finish(end);
        }
    }
    graph.tidy();
}

fn is_small(block: &Block) -> bool {
    block.cost() <= MAX_COST && block.size() <= MAX_SIZE && !block.is_full()
}

/// Whether a block tests for the end of the input. A copy of the test would make the arm that reads a loop header, and
/// the fallback cannot enter that arm.
fn leads_to_a_case(graph: &Graph, id: BlockId) -> bool {
    let end = &graph.blocks[id].end;
    graph.rules.reads_reflect && end.targets().any(|target| graph.blocks[target].case == Some(Case::Other))
}

fn saves_a_jump(graph: &Graph, loops: &Loops, from: BlockId, to: BlockId) -> bool {
    // A small loop may share its header with the loop around it, and then its test leaves neither.
    let ends_a_lap = |target: BlockId| loops.leaves_loop(to, target) || target == from;
    let is_loop_test = || to < from && graph.blocks[to].end.targets().any(ends_a_lap);
    // An empty block costs nothing: the branch before it goes straight to its target.
    graph.blocks[from].cost() > 0
        && loops.innermost[from] == loops.innermost[to]
        && (!graph.is_entry(to) || is_loop_test())
}
