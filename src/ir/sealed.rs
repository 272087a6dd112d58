//! A graph that no pass can change any more, and the watches that its code relies on.
//!
//! Which cells need a watch depends on every edge and entry, so it is decided last. Only this type is lowered.

use super::{AssumptionId, BlockId, CellSet, Graph, ZoneId};
use crate::geometry::Direction;
use cranelift_entity::{PrimaryMap, SecondaryMap};

/// For each zone, the assumptions that its stale flag covers, sorted.
pub type Zones = PrimaryMap<ZoneId, Vec<AssumptionId>>;

pub struct Sealed<'a> {
    graph: Graph<'a>,
    pub zones: Zones,
    /// The cells of all the assumptions in `zones`.
    pub watched: CellSet,
    /// For each direction, the cells that seeks scan. A write to one must be reported to the runtime.
    pub sought: [Option<CellSet>; 4],
    /// For each block, the most steps from its start to the next entry, where the step counter is next tested.
    pub horizons: SecondaryMap<BlockId, i64>,
}

impl<'a> Sealed<'a> {
    pub fn new(graph: Graph<'a>, zones: Zones) -> Self {
        let watched = graph.cells_of(zones.values().flatten().copied());
        let mut horizons = SecondaryMap::new();
        for (id, block) in graph.blocks.iter().rev() {
            let untested = block.end.targets().filter(|&target| !graph.is_entry(target));
            horizons[id] = i64::from(block.steps) + untested.map(|target| horizons[target]).max().unwrap_or(0);
        }
        Self { sought: Direction::ALL.map(|direction| graph.lane_cells(direction)), graph, zones, watched, horizons }
    }
}

impl<'a> std::ops::Deref for Sealed<'a> {
    type Target = Graph<'a>;

    fn deref(&self) -> &Graph<'a> {
        &self.graph
    }
}
