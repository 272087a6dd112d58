//! Decides which assumptions need a watch, and groups their blocks into zones, each with one stale flag.
//!
//! Start-up code needs no watch, since it runs before any write. That matters because programs often reuse it as data.
//!
//! A flag is tested on the way into its zone. Native code leaves before it changes a watched cell, so no flag changes
//! while it runs, and a loop within one zone tests nothing. But one overwritten cell makes its whole zone stale. So a
//! block that is likely to be overwritten, such as a path through data that never runs, gets a zone to itself. The rest
//! of a region is one zone. In a general graph, each block has its own.

use crate::geometry::Rect;
use crate::ir::{AssumptionId, BlockId, End, Graph, Loops, Op, Ranges, Role, ZoneId, Zones};
use cranelift_entity::{EntitySet, SecondaryMap};

/// With more write targets than this, their bounding rectangle stands for them all.
const MAX_TARGETS: usize = 32;

/// For each block, those of its assumptions that a write could have broken by the time that it runs.
type AtRisk = SecondaryMap<BlockId, Vec<AssumptionId>>;

pub fn assign(graph: &mut Graph) -> Zones {
    let at_risk = assumptions_at_risk(graph);
    let leaders = leaders(graph, &at_risk);
    // Blocks with nothing at risk are never stale, and make no zone by themselves.
    let (mut zones, mut zone_of) = (Zones::new(), SecondaryMap::<BlockId, Option<ZoneId>>::new());
    for id in graph.blocks.keys().filter(|&id| !at_risk[id].is_empty()) {
        let zone = *zone_of[leaders[id]].get_or_insert_with(|| zones.push(Vec::new()));
        zones[zone].extend(&at_risk[id]);
    }
    for covered in zones.values_mut() {
        covered.sort_unstable();
        covered.dedup();
    }
    for (id, block) in &mut graph.blocks {
        block.zone = zone_of[leaders[id]];
    }
    zones
}

fn assumptions_at_risk(graph: &Graph) -> AtRisk {
    // `late` holds the blocks that may run after code has changed. One forward sweep finds them, since only entries
    // have later predecessors.
    let (mut late, mut at_risk) = (EntitySet::new(), AtRisk::new());
    late.extend(graph.entries.iter().copied());
    for (id, block) in &graph.blocks {
        let mut is_late = late.contains(id);
        for inst in block.insts.values() {
            is_late |= inst.may_change_code();
            let Op::Assume(assumed) = inst.op else { continue };
            let assumption = &graph.assumptions[assumed];
            if !assumption.is_empty() && (is_late || assumption.awaits_writes) {
                at_risk[id].push(assumed);
            }
        }
        if is_late || block.end.may_write_cells() {
            late.extend(block.end.targets());
        }
    }
    at_risk
}

/// For each block, the first of those that it shares a zone with.
fn leaders(graph: &Graph, at_risk: &AtRisk) -> SecondaryMap<BlockId, BlockId> {
    let (mut leaders, mut first_in_region) =
        (SecondaryMap::with_default(BlockId::START), SecondaryMap::<_, Option<BlockId>>::new());
    let suspects = (graph.role != Role::General).then(|| Suspects::new(graph));
    for (id, block) in &graph.blocks {
        let is_alone = suspects.as_ref().is_none_or(|suspects| suspects.include(id, &at_risk[id]));
        leaders[id] = if is_alone { id } else { *first_in_region[block.region].get_or_insert(id) };
    }
    leaders
}

/// The evidence that a block is not really code.
struct Suspects<'a> {
    graph: &'a Graph<'a>,
    loops: Loops,
    /// The assumptions with a cell where native code may write.
    in_reach: EntitySet<AssumptionId>,
    /// The blocks that a branch never led to, though the warm-up saw it often.
    untaken: EntitySet<BlockId>,
    /// The headers of the outermost loops that have others inside them.
    around_loops: EntitySet<BlockId>,
}

impl<'a> Suspects<'a> {
    fn new(graph: &'a Graph) -> Self {
        let (loops, targets, mut in_reach) = (Loops::new(graph), write_targets(graph), EntitySet::new());
        for (id, assumption) in &graph.assumptions {
            let is_in_reach = !assumption.lines.is_empty() || targets.iter().any(|&target| assumption.meets(target));
            in_reach.extend(is_in_reach.then_some(id));
        }
        let (mut untaken, mut around_loops) = (EntitySet::new(), EntitySet::new());
        for (id, block) in &graph.blocks {
            if let End::Branch { targets, odds, .. } = block.end {
                untaken
                    .extend((0..2).filter(|&side| odds.are_known() && odds.taken[side] == 0).map(|side| targets[side]));
            }
            around_loops.extend(loops.outer[id].filter(|&outer| loops.outer[outer].is_none()));
        }
        Self { graph, loops, in_reach, untaken, around_loops }
    }

    /// Whether a block's cells are likely to be overwritten.
    fn include(&self, id: BlockId, at_risk: &[AssumptionId]) -> bool {
        let assumptions = || at_risk.iter().map(|&assumption| &self.graph.assumptions[assumption]);
        let is_in_reach = at_risk.iter().any(|&assumption| self.in_reach.contains(assumption));
        // A path that never runs can close a false loop around the whole program, so an outermost loop may be start-up
        // code.
        let may_run_once = self.loops.innermost[id].is_none_or(|header| self.around_loops.contains(header));
        let may_be_data = self.untaken.contains(id) || assumptions().any(|assumption| assumption.may_be_data);
        is_in_reach && (may_run_once || may_be_data) || assumptions().any(|assumption| assumption.awaits_writes)
    }
}

fn write_targets(graph: &Graph) -> Vec<Rect> {
    let calls_write = graph.blocks.values().any(|block| block.end.may_write_cells());
    let mut targets = Vec::from_iter(calls_write.then_some(Rect::whole(graph.grid.size)));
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
