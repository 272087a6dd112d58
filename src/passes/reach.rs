//! Guesses where on the torus each computed put writes, so that cells elsewhere can be followed as variables.
//!
//! The guess is guarded for free, by the bounds check that the put needs anyway.

use super::analysis;
use crate::geometry::{Area, Pos, Rect};
use crate::ir::{BlockId, Expected, Facts, Graph, Op, Ranges, Role, Temp};
use rustc_hash::{FxHashMap, FxHashSet};

/// Once this many gets and puts share a band of columns or rows, those that the warm-up ran predict the rest.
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
    let outsiders = if graph.rules.is_unbounded() { outsiders(graph, &accesses) } else { FxHashSet::default() };
    for Access { block, temp, pos, likely } in accesses {
        match &mut graph.blocks[block].insts[temp].op {
            Op::Get(.., expected) if outsiders.contains(&pos) => *expected = Expected::Outside,
            Op::Put { reach, .. } if let Some(old) = *reach => {
                let guess = old.clip(likely).filter(|_| !outsiders.contains(&pos));
                let seen = graph.hints.footprints.get(&pos).and_then(|seen| seen.on_torus?.meet(old));
                *reach = guess.into_iter().chain(seen).reduce(Rect::hull);
            }
            _ => {}
        }
    }
}

fn accesses(graph: &Graph) -> Vec<Access> {
    let (facts, unknown, mut accesses) = (analysis::analyse(graph, true), Facts::default(), Vec::new());
    for (id, block) in &graph.blocks {
        let ranges = Ranges::given(graph, block, facts[id].as_ref().unwrap_or(&unknown), true);
        for (temp, inst) in &block.insts {
            if let Op::Get(x, y, _) | Op::Put { x, y, .. } = inst.op {
                accesses.push(Access { block: id, temp, pos: inst.pos, likely: ranges.likely_area(x, y) });
            }
        }
    }
    accesses
}

/// The gets and puts that probably never touch the torus. Generated programs address all their memory in one way, so
/// the few accesses that the warm-up saw predict the others in the same band.
fn outsiders(graph: &Graph, accesses: &[Access]) -> FxHashSet<Pos> {
    let (mut alike, mut outsiders) = (FxHashMap::<_, Vec<Pos>>::default(), FxHashSet::default());
    for access in accesses {
        alike.entry(access.likely.narrow_band()).or_default().push(access.pos);
    }
    alike.remove(&None);
    for cells in alike.into_values().filter(|cells| cells.len() >= MIN_ALIKE) {
        let mut seen = cells.iter().filter_map(|pos| graph.hints.footprints.get(pos)).peekable();
        if seen.peek().is_some() && seen.all(|footprint| footprint.on_torus.is_none()) {
            outsiders.extend(cells);
        }
    }
    outsiders
}
