//! Finds the cells that a program can execute after it has written them. That excludes a variable that is stored over
//! start-up code, which never runs again.

use crate::geometry::{Pos, Rect};
use crate::ir::{BlockId, Graph, Op, Ranges};
use crate::trace::Trace;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most volatile cells that are looked into. Any others count as rewritten.
const MAX_CELLS: usize = 128;

pub fn rewritten_cells(trace: &Trace) -> BTreeSet<Pos> {
    let graph = &trace.graph;
    let volatile: BTreeSet<Pos> = trace.volatile_runs.iter().map(|run| run.cell).collect();
    let bits: FxHashMap<Pos, u128> =
        volatile.iter().take(MAX_CELLS).enumerate().map(|(index, &cell)| (cell, 1 << index)).collect();
    let writes: SecondaryMap<BlockId, Vec<(u32, u128)>> =
        graph.blocks.keys().map(|id| (id, writes(graph, id, &bits))).collect();

    // For each block, the cells that may have been written before it.
    let mut before: SecondaryMap<BlockId, u128> = SecondaryMap::new();
    let mut work: BTreeSet<BlockId> = graph.blocks.keys().collect();
    while let Some(id) = work.pop_first() {
        let after = writes[id].iter().fold(before[id], |written, &(_, cells)| written | cells);
        for target in graph.blocks[id].end.targets() {
            if after & !before[target] != 0 {
                before[target] |= after;
                work.insert(target);
            }
        }
    }

    let mut blocks_at: FxHashMap<_, Vec<BlockId>> = FxHashMap::default();
    graph.blocks.iter().for_each(|(id, block)| blocks_at.entry(block.start).or_default().push(id));
    let mut rewritten = BTreeSet::new();
    for run in &trace.volatile_runs {
        let written_by_then = |id: BlockId| {
            writes[id].iter().filter(|&&(steps, _)| steps < run.steps).fold(before[id], |all, &(_, cells)| all | cells)
        };
        let mut blocks = blocks_at.get(&run.block).into_iter().flatten();
        if bits.get(&run.cell).is_none_or(|bit| blocks.any(|&id| written_by_then(id) & bit != 0)) {
            rewritten.insert(run.cell);
        }
    }
    rewritten
}

/// For each write of a block: the steps before it, and the cells that it may hit.
fn writes(graph: &Graph, id: BlockId, bits: &FxHashMap<Pos, u128>) -> Vec<(u32, u128)> {
    let hit = |pos: Pos, cell: Pos| match graph.hints.footprints.get(&pos) {
        Some(seen) => seen.on_torus.is_some_and(|area| area.contains(cell)),
        None => false,
    };
    let mut writes = Vec::new();
    for inst in graph.blocks[id].insts.values() {
        let cells = match inst.op {
            Op::Store(address, _) => graph.on_torus(address).and_then(|cell| bits.get(&cell)).copied().unwrap_or(0),
            // A computed put could hit nearly anything, so it counts only for the area that it hit in the warm-up.
            Op::Put { .. } => bits.iter().filter(|&(&cell, _)| hit(inst.pos, cell)).map(|(_, bit)| bit).sum(),
            _ => continue,
        };
        writes.extend(inst.exit.as_ref().map(|exit| (exit.steps, cells)));
    }
    writes
}

/// Whether some `p` could write an `@` on executed code, or change that code to lead to one.
pub fn may_write_an_end(graph: &Graph, rewritten: &BTreeSet<Pos>) -> bool {
    let (watched, torus) = (graph.assumed_cells(), Rect::whole(graph.grid.size));
    let ends: &[u8] = if graph.rules.is_befunge98() { b"@q" } else { b"@" };
    let has_an_end = graph.grid.bytes.iter().any(|byte| ends.contains(byte));
    graph.blocks.values().any(|block| {
        let ranges = Ranges::of(graph, block);
        let may_matter = |value| has_an_end || ends.iter().any(|&end| ranges.range(value).contains(end.into()));
        block.ops().any(|op| match op {
            Op::Store(address, value) => {
                let is_volatile = graph.on_torus(address).is_some_and(|cell| rewritten.contains(&cell));
                may_matter(value) && (is_volatile || watched.contains(address))
            }
            Op::Put { x, y, value, .. } => {
                let area = ranges.area(x, y);
                let has_code = |area: Rect| watched.meets(area) || rewritten.iter().any(|&cell| area.contains(cell));
                let meets_a_wrap =
                    [false, true].into_iter().any(|is_vertical| watched.has_line_through(area, is_vertical));
                may_matter(value) && (meets_a_wrap || torus.clip(area).is_some_and(has_code))
            }
            _ => false,
        })
    })
}
