//! Lifts the watch from start-up code, which programs like to reuse as data.
//!
//! Code needs no watch if it can only run before every write that might hit code, and before every
//! entry. A store to a cell that nothing watches needs no exit.

use crate::ir::{Block, BlockId, Builder, Graph, Op, Temp, Value};
use cranelift_entity::EntitySet;

pub fn run(graph: &mut Graph) {
    drop_needless_exits(graph);
    if drop_early_assumptions(graph) {
        drop_needless_exits(graph);
    }
    graph.tidy();
}

/// Returns whether it dropped any that had cells.
fn drop_early_assumptions(graph: &mut Graph) -> bool {
    // The blocks before which code may have changed. Only entries have predecessors that come later.
    let mut late: EntitySet<BlockId> = EntitySet::new();
    late.extend(graph.entries.iter().copied());
    let mut has_dropped_cells = false;
    for id in graph.blocks.keys() {
        let block = &graph.blocks[id];
        let mut is_late = late.contains(id);
        let mut needless = Vec::new();
        for (temp, inst) in &block.insts {
            match inst.op {
                Op::Put { .. } | Op::Store(..) => is_late |= inst.exit.is_some(),
                Op::Assume(assumption) => {
                    let assumption = &graph.assumptions[assumption];
                    if assumption.spans.is_empty() || !is_late && !assumption.awaits_writes {
                        has_dropped_cells |= !assumption.spans.is_empty();
                        needless.push(temp);
                    }
                }
                _ => {}
            }
        }
        if is_late {
            late.extend(block.end.targets());
        }
        if !needless.is_empty() {
            graph.blocks[id] = without(graph, block, |temp| needless.contains(&temp));
        }
    }
    has_dropped_cells
}

fn without(graph: &Graph, block: &Block, is_dropped: impl Fn(Temp) -> bool) -> Block {
    let mut builder = Builder::replacing(graph, block);
    let end = builder.append_with(block, |_, temp, _| is_dropped(temp).then_some(Value::Const(0)));
    builder.finish(end)
}

fn drop_needless_exits(graph: &mut Graph) {
    let (watched, torus) = (graph.watched_cells(), graph.grid.size);
    for block in graph.blocks.values_mut() {
        let mut has_changed = false;
        for inst in block.insts.values_mut().filter(|inst| inst.exit.is_some()) {
            if let Op::Store(address, _) = inst.op
                && !torus.locate(address.x, address.y).is_some_and(|pos| watched.contains(pos))
            {
                (inst.exit, has_changed) = (None, true);
            }
        }
        if has_changed {
            block.remove_unused();
        }
    }
}
