//! Joins a block with the one that it jumps to, where nothing else leads there.

use crate::ir::{Builder, End, Graph};
use cranelift_entity::EntitySet;

pub fn run(graph: &mut Graph) {
    let predecessors = graph.predecessor_counts();
    let mut absorbed = EntitySet::new();
    let sole_successor = |end: &End| match *end {
        End::Jump(next) if predecessors[next] == 1 => Some(next),
        _ => None,
    };
    for id in graph.blocks.keys() {
        let block = &graph.blocks[id];
        if absorbed.contains(id) || sole_successor(&block.end).is_none() || block.is_full() {
            continue;
        }
        let mut builder = Builder::replacing(graph, block);
        let mut end = builder.append(block);
        while let Some(next) = sole_successor(&end).filter(|&next| !builder.is_full() && !graph.blocks[next].is_full())
        {
            end = builder.append(&graph.blocks[next]);
            absorbed.insert(next);
        }
        graph.blocks[id] = builder.finish(end);
    }
    graph.tidy();
}
