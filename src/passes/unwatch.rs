//! Lifts the watch from start-up code, which programs like to reuse as data.
//!
//! A path needs no watch if it can only run before every write that might hit code, and before every
//! entry. A store to a cell that nothing watches needs no exit.

use crate::ir::{Builder, Graph, Op, Value};

pub fn run(graph: &mut Graph) {
    drop_needless_exits(graph);
    let source = graph.source;
    let mut exposed: Vec<bool> = (0..graph.blocks.len()).map(|id| graph.is_entry(id)).collect();
    for id in 0..graph.blocks.len() {
        let block = &graph.blocks[id];
        let mut builder = Builder::replacing(source.grid.size, block);
        let end = builder.append_with(block, |_, index, op| {
            exposed[id] |= matches!(op, Op::Put { .. } | Op::Store(..)) && block.insts[index].exit.is_some();
            let Op::Assume(path) = op else { return None };
            let cells = &graph.paths[path].cells;
            let is_generated = || cells.iter().any(|&(pos, value)| value != source.initial(pos));
            (cells.is_empty() || !exposed[id] && !is_generated()).then_some(Value::Const(0))
        });
        for target in block.end.targets() {
            exposed[target] |= exposed[id];
        }
        graph.blocks[id] = builder.finish(end);
    }
    drop_needless_exits(graph);
    graph.tidy();
}

fn drop_needless_exits(graph: &mut Graph) {
    let watched = graph.watched_cells();
    for block in &mut graph.blocks {
        for inst in &mut block.insts {
            if matches!(inst.op, Op::Store(pos, _) if !watched.contains(pos)) {
                inst.exit = None;
            }
        }
        block.remove_unused();
    }
}
