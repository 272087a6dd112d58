//! Simplifies the assumptions, once all the cells that the graph assumes are known.

use crate::dialect::ZeroDivisor;
use crate::ir::{Block, CellSet, End, Graph, Hazard, Op};

/// The tracer begins a new assumption after each write, since the cells before a write may need no watch where those
/// after it do. This joins the two again where the write turns out to change no code.
pub fn join_around_variables(graph: &mut Graph, watched: &CellSet) {
    for block in graph.blocks.values() {
        let mut open = None;
        for op in block.ops() {
            match (op, open) {
                (Op::Assume(later), Some(earlier)) => {
                    let later = std::mem::take(&mut graph.assumptions[later]);
                    graph.assumptions[earlier].include(&later);
                }
                (Op::Assume(first), None) => open = Some(first),
                (Op::Store(address, _), _) if !watched.contains(address) => {}
                (Op::Store(..) | Op::Put { .. }, _) => open = None,
                _ => {}
            }
        }
    }
}

/// If no executed cell can ever change, the fallback too stays within the graph, and nothing needs a watch.
pub fn forget_if_unwritable(graph: &mut Graph, watched: &CellSet) {
    let may_change_code = |op: Op| match op {
        Op::Store(address, _) => watched.contains(address),
        // The user's answer need not be the quotient that addresses and branches were folded with.
        Op::Guard(_, Hazard::ZeroDivisor) => graph.rules.zero_divisor == ZeroDivisor::Asks,
        Op::Put { .. } | Op::Guard(..) => true,
        _ => false,
    };
    // After these ends the fallback may run code that has no block.
    let is_whole = |block: &Block| !matches!(block.end, End::Leave(_) | End::Call { .. });
    if graph.patched.is_empty()
        && graph.blocks.values().all(|block| is_whole(block) && !block.ops().any(may_change_code))
    {
        graph.assumptions.values_mut().for_each(|assumption| assumption.spans.clear());
    }
}
