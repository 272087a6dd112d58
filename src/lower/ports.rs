//! A *port* is a block at which a region can be entered: from the runtime, from another region, or through the jump
//! table that all regions share.

use crate::ir::{Block, BlockId, End, Graph, RegionId};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

/// The rows of the shared jump table that serve one switch.
#[derive(Clone, Copy)]
pub struct TableRows {
    pub first_row: usize,
    pub first_case: i64,
    pub len: usize,
}

pub struct Ports {
    /// The ports of each region. A caller names one by its index.
    pub regions: PrimaryMap<RegionId, Vec<BlockId>>,
    /// For each block that is a port, its index among those of its region.
    pub index: SecondaryMap<BlockId, Option<u32>>,
    /// The blocks that end in a jump through the shared jump table. Each region that leads to one has a copy of it.
    pub dispatchers: FxHashMap<BlockId, TableRows>,
    pub jump_table: Vec<BlockId>,
}

impl Ports {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.blocks.values().map(|block| block.region.index() + 1).max().unwrap_or(0);
        let mut ports = Self {
            regions: vec![Vec::new(); count].into(),
            index: SecondaryMap::new(),
            dispatchers: FxHashMap::default(),
            jump_table: Vec::new(),
        };
        if ports.regions.len() > 1 {
            graph.blocks.iter().for_each(|(id, block)| ports.add_table(id, block));
        }

        let mut wanted = [&[BlockId::START][..], &graph.entries].concat();
        for (id, block) in &graph.blocks {
            let is_dispatcher = ports.dispatchers.contains_key(&id);
            let is_elsewhere = |target: &BlockId| {
                graph.blocks[*target].region != block.region && !ports.dispatchers.contains_key(target)
            };
            wanted.extend(block.end.targets().filter(|target| is_dispatcher || is_elsewhere(target)));
        }
        // In the graph's order, which Cranelift's layout then follows.
        wanted.sort_unstable();
        wanted.dedup();
        for id in wanted {
            let region = &mut ports.regions[graph.blocks[id].region];
            ports.index[id] = Some(region.len() as u32);
            region.push(id);
        }
        ports
    }

    fn add_table(&mut self, id: BlockId, block: &Block) {
        let End::Switch { cases, default, .. } = &block.end else { return };
        let keys = || cases.iter().map(|&(case, _)| case);
        let (Some(first_case), Some(last_case)) = (keys().min(), keys().max()) else { return };
        if !block.end.is_table() || !End::is_dense(cases.len(), last_case.abs_diff(first_case)) {
            return;
        }
        let rows = TableRows {
            first_row: self.jump_table.len(),
            first_case,
            len: last_case.abs_diff(first_case) as usize + 1,
        };
        self.jump_table.resize(rows.first_row + rows.len, *default);
        for &(case, target) in cases {
            self.jump_table[rows.first_row + case.abs_diff(first_case) as usize] = target;
        }
        self.dispatchers.insert(id, rows);
    }
}
