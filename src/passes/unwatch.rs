//! Drops the exit of each store to a cell that no block assumes, and the assumptions that have no cells.
//!
//! No pass adds to the assumed cells, so no later pass can need a dropped exit.

use crate::ir::{Builder, Graph, Op, Value};

pub fn run(graph: &mut Graph) {
    let assumed = graph.assumed_cells();
    for id in graph.blocks.keys() {
        let is_needless = |op: Op| match op {
            Op::Store(address, _) => !assumed.contains(address),
            Op::Assume(assumption) => graph.assumptions[assumption].is_empty(),
            _ => false,
        };
        let block = &graph.blocks[id];
        let mut candidates =
            block.insts.values().filter(|inst| inst.exit.is_some() || matches!(inst.op, Op::Assume(_)));
        if !candidates.any(|inst| is_needless(inst.op)) {
            continue;
        }
        let mut builder = Builder::replacing(graph, block);
        let end = builder.append_with(block, |builder, _, op| match op {
            _ if !is_needless(op) => None,
            Op::Store(..) => Some(builder.emit(op)),
            _ => Some(Value::Const(0)),
        });
        graph.blocks[id] = builder.finish(end);
    }
    graph.tidy();
}
