//! Makes each cell that is written at a constant address volatile, with a case for each value that may be stored there.

use super::tracer::{Language, Tracer};
use crate::geometry::Pos;
use crate::ir::{BlockId, Op, Ranges};
use std::collections::{BTreeMap, BTreeSet};

/// A stored value with no more possibilities than this gets a case for each.
const FEW_VALUES: u64 = 8;
/// A cell that is given more such values than this is a variable, and gets a case for none of them.
const MAX_STORED_VALUES: usize = 16;

/// The values that each cell is given by the blocks so far.
pub type Stored = BTreeMap<Pos, BTreeSet<i64>>;

pub fn learn(tracer: &mut Tracer<impl Language>, new_blocks: &[BlockId], stored: &mut Stored) {
    let (graph, mut written) = (&tracer.graph, BTreeSet::new());
    for block in new_blocks.iter().map(|&id| &graph.blocks[id]).filter(|block| block.exits().next().is_some()) {
        let ranges = Ranges::of(graph, block);
        for op in block.ops() {
            if let Op::Store(address, value) = op
                && let Some(pos) = graph.on_torus(address)
            {
                written.insert(pos);
                let (values, range) = (stored.entry(pos).or_default(), ranges.range(value));
                if range.low().abs_diff(range.high()) < FEW_VALUES && values.len() <= MAX_STORED_VALUES {
                    values.extend(range.low()..=range.high());
                }
            }
        }
    }
    for pos in written {
        let cases = stored[&pos].iter().copied().filter(|_| stored[&pos].len() <= MAX_STORED_VALUES);
        // In Befunge-98 an unprintable value reflects, so a case for it would lead the tracer backwards through the
        // code.
        tracer.plan.make_volatile(pos, cases.filter(|value| graph.rules.has_inert_cells || (32..127).contains(value)));
    }
}
