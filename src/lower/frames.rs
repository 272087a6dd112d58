//! What each block receives in registers.
//!
//! Any choice is correct, since an edge converts between the frames at its ends. A good one leaves
//! nothing to convert on the edges that run most.

use crate::geometry::Pos;
use crate::ir::{Block, BlockId, Flow, Graph, Op};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const MAX_HELD: usize = 6;
const MAX_CACHED: usize = 6;

/// A word of memory that is always written through, and that a loop may also carry in a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Home {
    StackTop,
    OutputCursor,
    InputNext,
    Random,
    Cell(Pos),
}

#[derive(Clone, Default)]
pub struct Frame {
    /// How many values from the top of the stack.
    pub held: usize,
    pub cached: Vec<Home>,
    /// Steps that are taken, but not yet subtracted from the counter.
    pub owed: i64,
    /// The most steps from here to the next entry, which is where the counter is next tested.
    pub horizon: i64,
}

pub fn choose(graph: &Graph, flow: &Flow) -> Vec<Frame> {
    let mut frames = vec![Frame::default(); graph.blocks.len()];
    hold_stack(graph, flow, &mut frames);
    cache_homes(graph, flow, &mut frames);
    defer_steps(graph, flow, &mut frames);
    frames
}

fn growth(block: &Block) -> i64 {
    block.stack.pushed.len() as i64 - block.stack.popped as i64
}

/// Holds, throughout a nest of loops, all that lies above the deepest value that the nest reads.
fn hold_stack(graph: &Graph, flow: &Flow, frames: &mut [Frame]) {
    let mut heights = vec![0; frames.len()];
    let mut floors: FxHashMap<BlockId, i64> = FxHashMap::default();
    let nest = |id: BlockId| flow.loops_around(id).last().unwrap_or(id);
    for (id, block) in graph.blocks.iter().enumerate() {
        heights[id] = flow.main_predecessor(id).map_or(0, |from| heights[from] + growth(&graph.blocks[from]));
        let floor = floors.entry(nest(id)).or_insert(i64::MAX);
        *floor = (heights[id] - block.depth() as i64).min(*floor);
    }
    for (id, frame) in frames.iter_mut().enumerate() {
        frame.held = MAX_HELD.min((heights[id] - floors[&nest(id)]) as usize);
    }
}

/// Caches the homes that a loop both reads and writes, wherever in the loop they may be read before they are written.
fn cache_homes(graph: &Graph, flow: &Flow, frames: &mut [Frame]) {
    let mut loops: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
    for (id, header) in flow.innermost.iter().enumerate() {
        header.iter().for_each(|&header| loops.entry(header).or_default().push(id));
    }
    for (header, members) in loops {
        let inside = |id: BlockId| graph.blocks[id].end.targets().filter(|&to| flow.innermost[to] == Some(header));
        let accesses: Vec<(BTreeSet<Home>, BTreeSet<Home>)> = members
            .iter()
            .map(|&id| {
                let block = &graph.blocks[id];
                let spills = inside(id).any(|to| frames[id].held as i64 + growth(block) != frames[to].held as i64);
                reads_and_writes(block, spills || block.depth() > frames[id].held)
            })
            .collect();
        let written: BTreeSet<Home> = accesses.iter().flat_map(|(_, writes)| writes).copied().collect();
        let mut counts: BTreeMap<Home, usize> = BTreeMap::new();
        accesses
            .iter()
            .flat_map(|(reads, _)| reads.intersection(&written))
            .for_each(|&home| *counts.entry(home).or_default() += 1);
        let mut carried: Vec<Home> = counts.keys().copied().collect();
        carried.sort_by_key(|home| std::cmp::Reverse(counts[home]));
        carried.truncate(MAX_CACHED);

        // Backwards twice: the second time sees what the header needs. A miss only costs a load.
        for _ in 0..2 {
            for (&id, (reads, writes)) in members.iter().zip(&accesses).rev() {
                let needed_later = |home: &Home| inside(id).any(|to| frames[to].cached.contains(home));
                let live =
                    carried.iter().filter(|home| reads.contains(home) || !writes.contains(home) && needed_later(home));
                frames[id].cached = live.copied().collect();
            }
        }
    }
}

fn reads_and_writes(block: &Block, moves_stack_top: bool) -> (BTreeSet<Home>, BTreeSet<Home>) {
    let mut reads = BTreeSet::from_iter(moves_stack_top.then_some(Home::StackTop));
    let mut writes = reads.clone();
    for op in block.ops() {
        let (home, is_read, is_written) = match op {
            Op::Load(pos) => (Home::Cell(pos), true, false),
            Op::Store(pos, _) => (Home::Cell(pos), false, true),
            Op::PrintByte(_) => (Home::OutputCursor, true, true),
            Op::ReadByte => (Home::InputNext, true, true),
            Op::Random => (Home::Random, true, true),
            _ => continue,
        };
        reads.extend((is_read && !writes.contains(&home)).then_some(home));
        writes.extend(is_written.then_some(home));
    }
    (reads, writes)
}

/// Lets steps pile up along each block's main way in, so that a lap of a loop subtracts once.
fn defer_steps(graph: &Graph, flow: &Flow, frames: &mut [Frame]) {
    let steps = |id: BlockId| i64::from(graph.blocks[id].steps);
    for id in 0..frames.len() {
        frames[id].owed = flow.main_predecessor(id).map_or(0, |from| frames[from].owed + steps(from));
    }
    for id in (0..frames.len()).rev() {
        let untested = graph.blocks[id].end.targets().filter(|&to| !graph.is_entry(to));
        frames[id].horizon = steps(id) + untested.map(|to| frames[to].horizon).max().unwrap_or(0);
    }
}
