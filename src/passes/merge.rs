//! Joins a block with the one that it jumps to, where nothing else leads there.

use crate::ir::{Builder, End, Graph};

pub fn run(graph: &mut Graph) {
    let predecessors = graph.predecessor_counts();
    let mut absorbed = vec![false; graph.blocks.len()];
    let is_sole_way =
        |end: &End| if let End::Jump(next) = *end { (predecessors[next] == 1).then_some(next) } else { None };
    for id in 0..graph.blocks.len() {
        if absorbed[id] || is_sole_way(&graph.blocks[id].end).is_none() {
            continue;
        }
        let mut builder = Builder::replacing(graph.source.grid.size, &graph.blocks[id]);
        let mut end = builder.append(&graph.blocks[id]);
        while let Some(next) = is_sole_way(&end).filter(|&next| !builder.is_full() && !graph.blocks[next].is_full()) {
            end = builder.append(&graph.blocks[next]);
            absorbed[next] = true;
        }
        graph.blocks[id] = builder.finish(end);
    }
    graph.tidy();
}
