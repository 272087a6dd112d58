//! Guesses where on the torus each computed put writes, so that cells elsewhere can be followed as variables.
//!
//! The guess is guarded for free, by the bounds check that the put needs anyway.
//!
//! This pass also makes the graph general if the program looks likely to run code that the graph lacks.

use super::analysis;
use crate::geometry::Rect;
use crate::ir::{End, Facts, Graph, Hazard, Op, Ranges};

pub fn run(graph: &mut Graph) {
    analysis::choose_variables(graph);
    let (facts, unknown) = (analysis::analyse(graph, true), Facts::default());
    for id in graph.blocks.keys() {
        let block = &graph.blocks[id];
        let ranges = Ranges::given(graph, block, facts[id].as_ref().unwrap_or(&unknown), true);
        let is_general = graph.is_general || facts[id].is_some() && may_meet_unknown_code(&ranges);
        let mut guesses = Vec::new();
        for (temp, inst) in &block.insts {
            if let Op::Put { x, y, value, reach: Some(reach) } = inst.op {
                let seen = graph.hints.footprints.get(&inst.pos).and_then(|seen| seen.on_torus?.meet(reach));
                let reach = reach.clip(ranges.likely_area(x, y)).into_iter().chain(seen).reduce(Rect::hull);
                guesses.push((temp, Op::Put { x, y, value, reach }));
            }
        }
        graph.is_general = is_general;
        for (temp, put) in guesses {
            graph.blocks[id].insts[temp].op = put;
        }
    }
}

fn may_meet_unknown_code(ranges: &Ranges) -> bool {
    let may_fail = |op: Op| matches!(op, Op::Guard(passes, Hazard::UnknownCode) if ranges.range(passes).contains(0));
    matches!(ranges.block.end, End::Leave(_)) || ranges.block.ops().any(may_fail)
}
