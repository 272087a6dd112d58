//! Groups blocks into zones, each with one stale flag, which is tested on the way into the zone.
//!
//! Native code leaves before it changes a watched cell, so no flag changes while it runs, and a loop
//! within one zone tests nothing. But one overwritten cell makes its whole zone stale, so a block that
//! may well be a way never taken, through data, keeps a zone to itself. The rest of a region is
//! one zone. In a general graph, each block has its own.

use crate::geometry::Rect;
use crate::ir::{BlockId, End, Graph, Loops, Op, Ranges, Role, ZoneId};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

/// More targets than this are replaced by the one that holds them all.
const MAX_TARGETS: usize = 32;

pub fn one_for_each_block(graph: &mut Graph) {
    assign(graph, |id| id);
}

pub fn run(graph: &mut Graph) {
    if graph.role == Role::General {
        return one_for_each_block(graph);
    }
    let loops = Loops::new(graph);
    let suspects = Suspects::new(graph, &loops);
    // Each zone is named after its first block.
    let (mut leaders, mut main_leaders) =
        (SecondaryMap::with_default(BlockId::START), SecondaryMap::<_, Option<BlockId>>::new());
    for (id, block) in &graph.blocks {
        leaders[id] = if suspects.include(id) { id } else { *main_leaders[block.region].get_or_insert(id) };
    }
    assign(graph, |id| leaders[id]);
}

/// The evidence that a block is not really code.
struct Suspects<'a> {
    graph: &'a Graph<'a>,
    loops: &'a Loops,
    /// Where native code may write on watched cells.
    targets: Vec<Rect>,
    /// The blocks that a branch never led to, though the warm-up saw it often.
    untaken: EntitySet<BlockId>,
    /// The headers of the outermost loops that have others inside them.
    around_loops: EntitySet<BlockId>,
}

impl<'a> Suspects<'a> {
    fn new(graph: &'a Graph, loops: &'a Loops) -> Self {
        let (mut untaken, mut around_loops) = (EntitySet::new(), EntitySet::new());
        for (id, block) in &graph.blocks {
            if let End::Branch { targets, odds, .. } = block.end {
                untaken
                    .extend((0..2).filter(|&side| odds.are_known() && odds.taken[side] == 0).map(|side| targets[side]));
            }
            around_loops.extend(loops.outer[id].filter(|&outer| loops.outer[outer].is_none()));
        }
        Self { graph, loops, targets: write_targets(graph), untaken, around_loops }
    }

    /// Whether a block's cells are likely to be overwritten.
    fn include(&self, id: BlockId) -> bool {
        let assumptions = || self.graph.blocks[id].assumptions().map(|assumption| &self.graph.assumptions[assumption]);
        let is_in_reach = self.targets.iter().any(|&target| assumptions().any(|assumption| assumption.meets(target)));
        // A way never taken can close a loop around the whole program, start-up code included.
        let may_run_once = self.loops.innermost[id].is_none_or(|header| self.around_loops.contains(header));
        let may_be_data = self.untaken.contains(id) || assumptions().any(|assumption| assumption.may_be_data);
        is_in_reach && (may_run_once || may_be_data) || assumptions().any(|assumption| assumption.awaits_writes)
    }
}

fn write_targets(graph: &Graph) -> Vec<Rect> {
    let mut targets = Vec::new();
    for block in graph.blocks.values().filter(|block| block.exits().next().is_some()) {
        let ranges = Ranges::of(graph, block);
        for inst in block.insts.values().filter(|inst| inst.exit.is_some()) {
            targets.extend(match inst.op {
                Op::Put { x, y, reach, .. } => reach.and_then(|reach| reach.clip(ranges.area(x, y))),
                Op::Store(address, _) => graph.on_torus(address).map(Rect::cell),
                _ => None,
            });
        }
    }
    targets.sort();
    targets.dedup();
    if targets.len() > MAX_TARGETS { Vec::from_iter(targets.into_iter().reduce(Rect::hull)) } else { targets }
}

/// Numbers the groups of blocks that have the same leader. One without a watched cell is never stale, and is no zone.
fn assign(graph: &mut Graph, leader: impl Fn(BlockId) -> BlockId) {
    let (mut zones, mut count) = (SecondaryMap::<BlockId, Option<ZoneId>>::new(), 0);
    for (id, block) in &graph.blocks {
        let has_cells = block.assumptions().any(|assumption| !graph.assumptions[assumption].spans.is_empty());
        if has_cells && zones[leader(id)].is_none() {
            zones[leader(id)] = Some(ZoneId::new(count));
            count += 1;
        }
    }
    for (id, block) in &mut graph.blocks {
        block.zone = zones[leader(id)];
    }
    graph.zone_count = Some(count);
}
