//! Groups blocks into zones, each with one stale flag, which is tested on the way into the zone.
//!
//! Native code leaves before it changes a watched cell, so no flag changes while it runs, and a loop
//! within one zone tests nothing. But one overwritten cell makes its whole zone stale, so a block that
//! may well be a way never taken, through data, keeps a zone to itself.

use crate::ir::{Block, Evaluation, Flow, Graph, Op, Rect};

/// More areas than this are replaced by the one that holds them all.
const MAX_AREAS: usize = 32;

pub fn one_for_each_block(graph: &mut Graph) {
    for (block, zone) in graph.blocks.iter_mut().zip(0..) {
        block.zone = Some(zone);
    }
    forget_empty_zones(graph);
}

pub fn share(graph: &mut Graph) {
    let flow = Flow::new(graph);
    let areas = written_areas(graph);
    let mut untaken = vec![false; graph.blocks.len()];
    graph.blocks.iter().filter_map(|block| block.end.untaken_target()).for_each(|target| untaken[target] = true);
    let mut has_inner_loop = vec![false; graph.blocks.len()];
    flow.outer.iter().flatten().for_each(|&header| has_inner_loop[header] = true);

    for (id, is_untaken) in untaken.into_iter().enumerate() {
        let (block, header) = (&graph.blocks[id], flow.innermost[id]);
        let paths = || block.paths().map(|path| &graph.paths[path]);
        let lies_in = |area: &&Rect| paths().flat_map(|path| &path.cells).any(|&(pos, _)| area.contains(pos));
        let hit: Vec<&Rect> = areas.iter().filter(lies_in).collect();
        // A way never taken can close a loop around the whole program, start-up code included.
        let may_run_once = header.is_none_or(|header| flow.outer[header].is_none() && has_inner_loop[header]);
        let is_aimed_at = hit.iter().any(|area| area.min.x == area.max.x || area.min.y == area.max.y);
        let is_suspect = may_run_once || is_aimed_at || is_untaken || paths().any(|path| path.doubtful);
        let stands_alone = graph.open && paths().next().is_some() || !hit.is_empty() && is_suspect;

        // The lowest is the loop's main zone, if that is among them.
        let neighbours = flow.forward[id].iter().filter(|&&(from, _)| flow.innermost[from] == header || hit.is_empty());
        let inherited = neighbours.filter_map(|&(from, _)| graph.blocks[from].zone).min();
        graph.blocks[id].zone = inherited.filter(|_| !stands_alone && !graph.is_entry(id)).or(Some(id as u32));
    }
    forget_empty_zones(graph);
}

/// Where native code may write on watched cells.
fn written_areas(graph: &Graph) -> Vec<Rect> {
    let areas_of = |block: &Block| {
        let evaluation = Evaluation::new(graph, block, &block.facts);
        let area = |op: Op| match op {
            Op::Put { x, y, reach, .. } => Some(reach.clip(evaluation.range(x), evaluation.range(y))),
            Op::Store(pos, _) => Some(Rect::cell(pos)),
            _ => None,
        };
        block.insts.iter().filter(|inst| inst.exit.is_some()).filter_map(|inst| area(inst.op)).collect::<Vec<_>>()
    };
    let mut areas: Vec<Rect> = graph.blocks.iter().flat_map(areas_of).collect();
    areas.sort();
    areas.dedup();
    if areas.len() > MAX_AREAS { Vec::from_iter(areas.into_iter().reduce(Rect::hull)) } else { areas }
}

/// A zone without a watched cell is never stale. The others are numbered from 0.
fn forget_empty_zones(graph: &mut Graph) {
    let (mut numbers, mut count) = (vec![None; graph.blocks.len()], 0);
    for block in graph.blocks.iter().filter(|block| block.paths().any(|path| !graph.paths[path].cells.is_empty())) {
        if let Some(number @ None) = block.zone.map(|zone| &mut numbers[zone as usize]) {
            *number = Some(count);
            count += 1;
        }
    }
    graph.blocks.iter_mut().for_each(|block| block.zone = block.zone.and_then(|zone| numbers[zone as usize]));
}
