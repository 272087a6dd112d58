//! Chooses each block's *frame*: the values that it receives in registers if it has several predecessors. A block with
//! one predecessor inherits all that is available there.
//!
//! Any choice is correct, since an edge converts between the frames at its ends. A good one leaves
//! nothing to convert on the edges that run most.

use super::caches::Caches;
use super::ports::Ports;
use crate::common::abi::{Register, Shared};
use crate::geometry::Address;
use crate::ir::{Block, BlockId, End, Graph, Loops, Op, Role};
use cranelift_codegen::ir as clif;
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

pub const MAX_HELD: usize = 6;
const MAX_CACHED: usize = 6;
/// The registers of x86-64 that are left for a frame, beside those that a block computes in.
const REGISTERS_FOR_FRAMES: usize = 8;

/// A word of the machine's state that is always written through to memory, and may also be cached in a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    StackTop,
    OutputCursor,
    InputNext,
    Random,
    Register(Register),
    Cell(Address),
    /// What a `g` has read at a computed address. An unrolled loop would otherwise read it again in each copy.
    Found([Coordinate; 2]),
    /// The word at this offset, in the cache of a `g` or `p`. Only the runtime writes it.
    OfACache(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Coordinate {
    Constant(i64),
    Lowered(clif::Value),
}

impl Word {
    /// Where it lies in [`Shared`], unless it is a cell.
    pub fn offset(self) -> usize {
        match self {
            Self::StackTop => offset_of!(Shared, stack_top),
            Self::OutputCursor => offset_of!(Shared, output_cursor),
            Self::InputNext => offset_of!(Shared, input_next),
            Self::Random | Self::Cell(_) | Self::Found(_) => offset_of!(Shared, random),
            Self::Register(register) => offset_of!(Shared, registers) + 8 * register as usize,
            Self::OfACache(offset) => offset,
        }
    }

    pub fn is_of_a_cache(self) -> bool {
        matches!(self, Self::OfACache(_))
    }
}

#[derive(Clone, Default)]
pub struct Frame {
    /// How many values from the top of the stack are in registers.
    pub held: usize,
    /// In Befunge-98, a lower bound on the stack's depth. Holding more values than this would add zeros to a short
    /// stack.
    pub certain: usize,
    pub cached: Vec<Word>,
    /// Steps that are taken, but not yet subtracted from the counter.
    pub owed: i64,
}

pub type Frames = SecondaryMap<BlockId, Frame>;

pub fn choose(graph: &Graph, loops: &Loops, ports: &Ports, caches: &Caches) -> Frames {
    let mut frames = Frames::with_capacity(graph.blocks.len());
    hold_stack(graph, loops, &mut frames);
    favour_the_way_round(graph, loops, &mut frames);
    if graph.rules.has_exact_depth {
        hold_only_what_is_there(graph, &mut frames);
    }
    ports.jump_table.iter().for_each(|&target| frames[target].held = held_through_a_table(graph));
    for members in loops.members(graph).values() {
        cache_words(graph, loops, members, &mut frames);
        keep_caches_at_hand(graph, caches, members, &mut frames);
    }
    defer_steps(graph, loops, &mut frames);
    frames
}

/// How many values every target of the shared jump table holds: one indirect jump serves them all, so they must agree.
/// Unless the depth is exact, they hold the value that was switched on.
pub fn held_through_a_table(graph: &Graph) -> usize {
    usize::from(!graph.rules.has_exact_depth)
}

/// Finds a lower bound on the stack's depth at each block, and holds no more than that. A block that pushes two values
/// leaves at least two, whatever it found. The fallback checks the bound at an entry, like a fact.
fn hold_only_what_is_there(graph: &Graph, frames: &mut Frames) {
    for id in graph.blocks.keys() {
        let is_root = id == BlockId::START || graph.role != Role::First && graph.is_entry(id);
        frames[id].certain = if is_root { 0 } else { MAX_HELD };
    }
    let mut work: BTreeSet<BlockId> = graph.blocks.keys().collect();
    while let Some(id) = work.pop_first() {
        let block = &graph.blocks[id];
        let left = match block.end {
            End::Call { .. } => 0,
            End::Restack(change, _) => change.carried(),
            _ => frames[id].certain.saturating_sub(block.stack.popped) + block.stack.pushed.len(),
        };
        frames[id].held = frames[id].held.min(frames[id].certain);
        for target in block.end.targets() {
            if left < frames[target].certain {
                frames[target].certain = left;
                work.insert(target);
            }
        }
    }
}

/// Holds, throughout a nest of loops, all that lies above the deepest value that the nest reads.
///
/// In a loop of two blocks, `:` and then `+`, the first is entered with one value held and the second with two. So
/// neither edge moves a value between registers and memory.
fn hold_stack(graph: &Graph, loops: &Loops, frames: &mut Frames) {
    let heights = stack_heights(graph, loops);
    let nest = |id: BlockId| loops.around(id).last().unwrap_or(id);
    let mut deepest_read = SecondaryMap::with_default(i64::MAX);
    for (id, block) in &graph.blocks {
        deepest_read[nest(id)] = deepest_read[nest(id)].min(heights[id] - block.depth() as i64);
    }
    let demands = stack_demands(graph);
    for id in graph.blocks.keys() {
        frames[id].held = (heights[id] - deepest_read[nest(id)]).min(demands[id]) as usize;
    }
}

/// For each block, how far the stack has grown since the start, along the main way to it.
fn stack_heights(graph: &Graph, loops: &Loops) -> SecondaryMap<BlockId, i64> {
    let mut heights = SecondaryMap::with_default(0);
    for id in graph.blocks.keys() {
        heights[id] = loops.main_predecessor(id).map_or(0, |from| heights[from] + graph.blocks[from].stack.growth());
    }
    heights
}

/// Where paths of different stack heights join, adjusts the frames so that the likeliest edge within the loop moves
/// nothing.
fn favour_the_way_round(graph: &Graph, loops: &Loops, frames: &mut Frames) {
    for (id, block) in graph.blocks.iter().rev() {
        if loops.innermost[id].is_none() || loops.is_header(id) {
            continue;
        }
        let edges = block.end.targets().zip(&loops.chances[id]);
        let onwards = edges.filter(|&(to, _)| loops.innermost[to] == loops.innermost[id]);
        if let Some((likeliest, _)) = onwards.max_by(|a, b| a.1.total_cmp(b.1)) {
            let held = (frames[likeliest].held as i64 - block.stack.growth()).max(block.depth() as i64);
            frames[id].held = MAX_HELD.min(held as usize);
        }
    }
}

/// For each block, how many values from the top it or its successors may read. The search stops at a table.
fn stack_demands(graph: &Graph) -> SecondaryMap<BlockId, i64> {
    let mut demands = SecondaryMap::with_default(0);
    // Each round carries the demands back over one more edge that closes a loop.
    for _ in 0..4 {
        for (id, block) in graph.blocks.iter().rev() {
            let later = block
                .end
                .targets()
                .filter(|_| !block.end.is_table() && !block.end.has_effect())
                .map(|target| demands[target])
                .max()
                .unwrap_or(0);
            demands[id] = (later - block.stack.growth()).max(block.depth() as i64).min(MAX_HELD as i64);
        }
    }
    demands
}

/// The words that a block reads before it writes them, and those that it writes.
#[derive(Default)]
struct Accesses {
    reads: BTreeSet<Word>,
    writes: BTreeSet<Word>,
}

impl Accesses {
    fn of(block: &Block, moves_stack_top: bool) -> Self {
        let mut accesses = Self::default();
        if moves_stack_top {
            accesses.update(Word::StackTop);
        }
        for op in block.ops() {
            match op {
                Op::Load(address) => accesses.read(Word::Cell(address)),
                Op::Store(address, _) => _ = accesses.writes.insert(Word::Cell(address)),
                Op::PrintByte(_) => accesses.update(Word::OutputCursor),
                Op::ReadByte => accesses.update(Word::InputNext),
                Op::HasByte => accesses.read(Word::InputNext),
                Op::Random => accesses.update(Word::Random),
                _ => {}
            }
        }
        accesses
    }

    fn read(&mut self, word: Word) {
        if !self.writes.contains(&word) {
            self.reads.insert(word);
        }
    }

    fn update(&mut self, word: Word) {
        self.read(word);
        self.writes.insert(word);
    }
}

/// Caches the words that one loop both reads and writes, wherever in it they may be read before they are written.
fn cache_words(graph: &Graph, loops: &Loops, members: &[BlockId], frames: &mut Frames) {
    let successors =
        |id: BlockId| graph.blocks[id].end.targets().filter(move |&to| loops.innermost[to] == loops.innermost[id]);
    let mut accesses = Vec::new();
    for &id in members {
        let (block, held) = (&graph.blocks[id], frames[id].held);
        let spills = successors(id).any(|to| held as i64 + block.stack.growth() != frames[to].held as i64);
        accesses.push(Accesses::of(block, spills || block.depth() > held));
    }
    let carried = most_read_of_the_written(&accesses);

    // Two backward sweeps of liveness: the second sees what the header needs. A word that is missed only costs a load.
    for _ in 0..2 {
        for (&id, Accesses { reads, writes }) in members.iter().zip(&accesses).rev() {
            let is_needed_later = |word: &Word| successors(id).any(|to| frames[to].cached.contains(word));
            let is_live = |word: &&Word| reads.contains(word) || !writes.contains(word) && is_needed_later(word);
            frames[id].cached = carried.iter().filter(is_live).copied().collect();
        }
    }
}

/// Keeps all the caches of a loop's `g`s and `p`s in registers, if there are enough to spare.
fn keep_caches_at_hand(graph: &Graph, caches: &Caches, members: &[BlockId], frames: &mut Frames) {
    let words: BTreeSet<Word> = members.iter().flat_map(|&id| caches.words_of(graph, &graph.blocks[id])).collect();
    if members.iter().all(|&id| frames[id].held + frames[id].cached.len() + words.len() <= REGISTERS_FOR_FRAMES) {
        members.iter().for_each(|&id| frames[id].cached.extend(&words));
    }
}

fn most_read_of_the_written(accesses: &[Accesses]) -> Vec<Word> {
    let written: BTreeSet<&Word> = accesses.iter().flat_map(|block| &block.writes).collect();
    let mut readers: BTreeMap<Word, usize> = BTreeMap::new();
    for word in accesses.iter().flat_map(|block| &block.reads).filter(|word| written.contains(word)) {
        *readers.entry(*word).or_default() += 1;
    }
    let mut words: Vec<Word> = readers.keys().copied().collect();
    words.sort_by_key(|word| std::cmp::Reverse(readers[word]));
    words.truncate(MAX_CACHED);
    words
}

/// Defers subtracting steps along each block's likeliest incoming edge, so that a lap of a loop subtracts once.
fn defer_steps(graph: &Graph, loops: &Loops, frames: &mut Frames) {
    let steps = |id: BlockId| i64::from(graph.blocks[id].steps);
    for id in graph.blocks.keys() {
        frames[id].owed = loops.main_predecessor(id).map_or(0, |from| frames[from].owed + steps(from));
    }
}
