//! The constant data that describes the program to the runtime. `abi` declares its records.

use super::Decisions;
use super::frames::Frames;
use super::watches::Watches;
use crate::abi::{self, Record, Shared};
use crate::dialect::{Cells, Outside, ZeroDivisor};
use crate::geometry::{Address, State};
use crate::ir::{BlockId, Graph, Range};
use cranelift_entity::EntityRef;

/// Fewer equal bytes than this are not worth a run.
const MIN_REPEAT: usize = 24;

/// Offsets in the allocation that starts with [`Shared`].
#[derive(Clone, Copy)]
pub struct Layout {
    zone_count: usize,
    pub marks: usize,
    pub cells: usize,
}

impl Layout {
    pub fn new(graph: &Graph) -> Self {
        let zone_count = graph.zone_count.unwrap_or(0);
        let marks = size_of::<Shared>() + zone_count;
        Self { zone_count, marks, cells: (marks + graph.grid.size.cells()).next_multiple_of(64) }
    }
}

pub fn state(graph: &Graph, state: State) -> u32 {
    abi::state(graph.grid.size.index(state.pos) as u32, state.direction as u32, state.quoted)
}

/// The entries in the order of their table.
pub fn sorted_entries(graph: &Graph) -> Vec<BlockId> {
    let mut entries = graph.entries.clone();
    entries.sort_by_key(|&id| state(graph, graph.blocks[id].start));
    entries
}

pub fn write(decisions: &Decisions, gates: &[abi::Gate], exits: &[abi::Exit], quiet: bool) -> Vec<u8> {
    let Decisions { graph, frames, layout, .. } = decisions;
    let (rules, grid) = (&graph.rules, &graph.grid);
    let flags = [
        (rules.full_instruction_set, abi::FULL_INSTRUCTION_SET),
        (rules.zero_divisor == ZeroDivisor::Asks, abi::ZERO_DIVISOR_ASKS),
        (rules.zero_divisor == ZeroDivisor::Fails, abi::ZERO_DIVISOR_FAILS),
        (rules.input == Cells::I8, abi::SIGNED_INPUT),
        (quiet, abi::QUIET),
        (rules.is_unbounded(), abi::UNBOUNDED),
        (rules.outside == Outside::LostWithAWarning && !quiet, abi::NAMES_LOST_WRITE),
    ];
    let (cell_bias, cell_mask) = rules.cells.bias_and_mask();
    let (runs, literals) = compress(&grid.bytes);
    let (entries, facts) = entries(graph, frames);

    let watches = Watches::of(graph);
    let mut image = vec![0; size_of::<abi::Program>()];
    let program = abi::Program {
        max_steps: rules.max_steps.unwrap_or(abi::NO_LIMIT),
        max_output: rules.max_output.unwrap_or(abi::NO_LIMIT),
        width: grid.size.width,
        height: grid.size.height,
        cell_bias,
        cell_mask,
        rules: flags.iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag).sum(),
        zone_count: layout.zone_count as u32,
        marks_offset: layout.marks as u32,
        cells_offset: layout.cells as u32,
        runs: table(&mut image, &runs),
        literals: table(&mut image, &literals),
        assumption_count: watches.assumption_count.into(),
        spans: table(&mut image, &watches.spans),
        text: table(&mut image, &watches.text),
        dependencies: table(&mut image, &watches.dependencies),
        entries: table(&mut image, &entries),
        facts: table(&mut image, &facts),
        gates: table(&mut image, gates),
        exits: table(&mut image, exits),
    };
    let mut header = Vec::new();
    program.write(&mut header);
    image[..header.len()].copy_from_slice(&header);
    image
}

fn table(image: &mut Vec<u8>, rows: &[impl Record]) -> abi::Table {
    image.resize(image.len().next_multiple_of(8), 0);
    let table = abi::Table { offset: image.len() as u32, len: rows.len() as u32 };
    rows.iter().for_each(|row| row.write(image));
    table
}

fn compress(bytes: &[u8]) -> (Vec<abi::Run>, Vec<u8>) {
    let (mut runs, mut literals, mut pending) = (Vec::new(), Vec::new(), 0);
    for same in bytes.chunk_by(|a, b| a == b) {
        if same.len() < MIN_REPEAT {
            literals.extend_from_slice(same);
            pending += same.len() as u32;
        } else {
            runs.push(abi::Run {
                literals: std::mem::take(&mut pending),
                repeat: same.len() as u32,
                byte: same[0].into(),
            });
        }
    }
    runs.push(abi::Run { literals: pending, ..abi::Run::default() });
    (runs, literals)
}

fn entries(graph: &Graph, frames: &Frames) -> (Vec<abi::Entry>, Vec<abi::Fact>) {
    let (mut entries, mut facts) = (Vec::new(), Vec::new());
    for id in sorted_entries(graph) {
        let (block, first_fact) = (&graph.blocks[id], facts.len());
        let variables = graph.variables.iter().copied().zip(block.facts.cells.iter().copied());
        let case = block.case.map(|value| (block.start.pos.into(), Range::exactly(value)));
        for (Address { x, y }, range) in case.into_iter().chain(variables).filter(|&(_, range)| range != Range::ANY) {
            facts.push(abi::Fact { low: range.low(), high: range.high(), depth: abi::NO_DEPTH, x, y });
        }
        for (depth, range) in (0..).zip(&block.facts.stack).filter(|&(_, &range)| range != Range::ANY) {
            facts.push(abi::Fact { low: range.low(), high: range.high(), depth, x: 0, y: 0 });
        }
        entries.push(abi::Entry {
            state: state(graph, block.start),
            zone: block.zone.map_or(abi::NO_ZONE, |zone| zone.index() as u32),
            held: frames[id].held as u32,
            first_fact: first_fact as u32,
            fact_count: (facts.len() - first_fact) as u32,
        });
    }
    (entries, facts)
}
