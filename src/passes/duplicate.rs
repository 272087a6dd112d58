//! Copies a small block into those that jump to it, inside loops.
//!
//! That saves the jump and often decides the copy's branch. Copying a loop's test to its bottom
//! rotates the loop.

use crate::ir::{BlockId, Builder, End, Flow, Graph};

/// The most instructions copied into one block.
const BUDGET: usize = 12;

pub fn run(graph: &mut Graph) {
    let flow = Flow::new(graph);
    // Later blocks first, so that what is copied has had its own jump replaced.
    for id in (0..graph.blocks.len()).rev().filter(|&id| flow.innermost[id].is_some()) {
        let End::Jump(next) = graph.blocks[id].end else { continue };
        if next == id
            || graph.blocks[next].cost() > BUDGET
            || graph.blocks[id].is_full()
            || graph.blocks[next].is_full()
        {
            continue;
        }
        let mut builder = Builder::replacing(graph.source.grid.size, &graph.blocks[id]);
        builder.append(&graph.blocks[id]);
        let end = builder.append(&graph.blocks[next]);
        let decides = end.targets().count() < graph.blocks[next].end.targets().count();
        if decides || saves_a_jump(graph, &flow, id, next) {
            graph.blocks[id] = builder.finish(end);
        }
    }
    graph.tidy();
}

fn saves_a_jump(graph: &Graph, flow: &Flow, from: BlockId, to: BlockId) -> bool {
    let is_loop_test = || to < from && graph.blocks[to].end.targets().any(|target| flow.leaves_loop(to, target));
    // An empty block costs nothing: the branch before it goes straight to its target.
    graph.blocks[from].cost() > 0
        && flow.innermost[from] == flow.innermost[to]
        && (!graph.is_entry(to) || is_loop_test())
}
