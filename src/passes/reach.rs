//! Guesses where on the torus each computed put writes, so that cells elsewhere can be followed as variables.
//!
//! The guess is guarded for free, by the bounds check that the put needs anyway.

use super::analysis;
use crate::geometry::{Area, Pos, Rect};
use crate::ir::{BlockId, Facts, Graph, Op, Ranges, Role, Temp};
use rustc_hash::FxHashMap;

/// How many gets and puts must use the same columns, or rows, for those that the warm-up saw to speak for all.
const MIN_ALIKE: usize = 16;

/// A computed get or put.
struct Access {
    block: BlockId,
    temp: Temp,
    pos: Pos,
    likely: Area,
}

pub fn run(graph: &mut Graph) {
    if graph.role == Role::General {
        return;
    }
    analysis::choose_variables(graph);
    let accesses = accesses(graph);
    if graph.rules.is_unbounded() {
        generalise_footprints(graph, &accesses);
    }
    for Access { block, temp, pos, likely } in accesses {
        if let Op::Put { reach, .. } = &mut graph.blocks[block].insts[temp].op
            && let Some(old) = *reach
        {
            let guess = old.clip(likely).filter(|_| !graph.hints.stay_outside.contains(&pos));
            let seen = graph.hints.footprints.get(&pos).and_then(|seen| seen.on_torus?.meet(old));
            *reach = guess.into_iter().chain(seen).reduce(Rect::hull);
        }
    }
}

fn accesses(graph: &Graph) -> Vec<Access> {
    let (facts, unknown, mut accesses) = (analysis::analyse(graph, true), Facts::default(), Vec::new());
    for (id, block) in &graph.blocks {
        let ranges = Ranges::given(graph, block, facts[id].as_ref().unwrap_or(&unknown), true);
        for (temp, inst) in &block.insts {
            if let Op::Get(x, y) | Op::Put { x, y, .. } = inst.op {
                accesses.push(Access { block: id, temp, pos: inst.pos, likely: ranges.likely_area(x, y) });
            }
        }
    }
    accesses
}

/// A generator spells every access to its memory alike, and the warm-up sees only a few of them.
fn generalise_footprints(graph: &mut Graph, accesses: &[Access]) {
    let mut alike: FxHashMap<_, Vec<Pos>> = FxHashMap::default();
    for access in accesses {
        alike.entry(access.likely.narrow_band()).or_default().push(access.pos);
    }
    alike.remove(&None);
    for cells in alike.into_values().filter(|cells| cells.len() >= MIN_ALIKE) {
        let mut seen = cells.iter().filter_map(|pos| graph.hints.footprints.get(pos)).peekable();
        if seen.peek().is_some() && seen.all(|footprint| footprint.on_torus.is_none()) {
            graph.hints.stay_outside.extend(cells);
        }
    }
}
