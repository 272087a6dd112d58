//! The constant data that describes the program to the runtime. `abi` declares its records.

use super::Version;
use super::caches::Caches;
use super::emitter::Needs;
use super::lanes;
use super::object::Text;
use super::plans::{self, Plan};
use super::watches::Watches;
use crate::build::Build;
use crate::common::abi::{self, Record, Shared};
use crate::dialect::{Cells, Outside, Rules, ZeroDivisor};
use crate::geometry::Address;
use crate::ir::{Block, BlockId, Case, Graph, Op, Range, Sealed};
use cranelift_entity::EntityRef;
use std::mem::offset_of;

/// Fewer equal bytes than this are not worth a run.
const MIN_REPEAT: usize = 24;

/// Where the cells are kept. Offsets are in the allocation that starts with [`Shared`].
pub struct Layout {
    pub marks: usize,
    pub cells: usize,
    pub caches: Caches,
    pub plans: Vec<Plan>,
}

impl Layout {
    pub fn new(graphs: &[Sealed]) -> Self {
        let flags = graphs.iter().map(|graph| graph.zones.len()).max().unwrap_or(0);
        let mut offset = (size_of::<Shared>() + flags).next_multiple_of(64);
        let plans = plans::choose(graphs, &mut offset);
        let caches = Caches::new(graphs, &plans, offset);
        let marks = caches.end;
        let size = graphs[0].grid.size;
        let lines = if graphs[0].rules.outside == Outside::Space { (size.width + size.height) as usize } else { 0 };
        Self { marks, cells: place_the_cells(&graphs[0], marks + size.cells() + lines), caches, plans }
    }
}

/// Chooses the cells' offset, from `least` on.
///
/// AMD's processors guess that a load gets its value from a recent store if the two offsets agree in their low ten bits,
/// and a wrong guess stalls. So the variables are kept clear of the words at the start of [`Shared`], which all code loads.
/// For a program that is generated from C, that halves the time.
fn place_the_cells(graph: &Graph, least: usize) -> usize {
    const PERIOD: usize = 1 << 10;
    const LINE: usize = 64;
    let mut stores = [0; PERIOD / LINE];
    for op in graph.blocks.values().flat_map(Block::ops) {
        if let Op::Store(at, _) = op
            && let Some(pos) = graph.on_torus(at)
        {
            stores[8 * graph.grid.size.index(pos) % PERIOD / LINE] += 1;
        }
    }
    let clashes = |&offset: &usize| -> usize {
        let is_clash = |line: &usize| (offset + line * LINE) % PERIOD < offset_of!(Shared, forbidding_marks);
        (0..stores.len()).filter(is_clash).map(|line| stores[line]).sum()
    };
    let first = least.next_multiple_of(LINE);
    (first..first + PERIOD).step_by(LINE).min_by_key(clashes).unwrap_or(first)
}

/// `needs` are those of the first version.
pub fn write(versions: &[Version], text: &Text, needs: Needs, name: &[u8], build: &Build) -> Vec<u8> {
    let Version { graph, layout, .. } = &versions[0];
    let (rules, grid) = (&graph.rules, graph.grid);
    let (cell_bias, cell_mask) = rules.cells.bias_and_mask();
    let (runs, literals) = compress(&grid.bytes);
    // Watches are armed at start-up if patched code must start stale, or if a write outside the torus may block a wrap.
    let watches_from_start = needs.watches || rules.outside == Outside::Space || !graph.patched.is_empty();

    let is_over_budget = versions.iter().any(|version| version.graph.is_over_budget);
    let mut image = vec![0; size_of::<abi::Program>()];
    let versions: Vec<abi::Version> = versions.iter().map(|version| write_version(&mut image, version, text)).collect();
    let program = abi::Program {
        max_steps: rules.max_steps.unwrap_or(abi::NO_LIMIT),
        max_output: rules.max_output.unwrap_or(abi::NO_LIMIT),
        width: grid.size.width,
        height: grid.size.height,
        cell_bias,
        cell_mask,
        rules: flags(rules, build) | if is_over_budget { abi::OVER_BUDGET } else { 0 },
        native_cells: if watches_from_start { abi::EVERYTHING } else { needs.cells as u32 },
        max_misses: graph.budgets.misses,
        marks_offset: layout.marks as u32,
        cells_offset: layout.cells as u32,
        runs: slice(&mut image, &runs),
        literals: slice(&mut image, &literals),
        name: slice(&mut image, name),
        plans: slice(&mut image, &Vec::from_iter(layout.plans.iter().map(Plan::record))),
        versions: slice(&mut image, &versions),
    };
    let mut header = Vec::new();
    program.write(&mut header);
    image[..header.len()].copy_from_slice(&header);
    image
}

fn write_version(image: &mut Vec<u8>, version: &Version, text: &Text) -> abi::Version {
    let Version { graph, ports, .. } = version;
    let port = |id: BlockId| abi::Port {
        offset: text.offset(version.callee(graph.blocks[id].region)),
        index: ports.index[id].unwrap_or_default(),
    };
    let ((entries, facts), watches) = (entries(version, port), Watches::of(graph));
    let jump_table: Vec<abi::Port> = ports.jump_table.iter().map(|&id| port(id)).collect();
    abi::Version {
        zone_count: graph.zones.len() as u32,
        assumption_count: watches.assumption_count,
        start: port(BlockId::START),
        spans: slice(image, &watches.spans),
        text: slice(image, &watches.text),
        dependencies: slice(image, &watches.dependencies),
        lanes: slice(image, &lanes::records(graph)),
        entries: slice(image, &entries),
        facts: slice(image, &facts),
        jump_table: slice(image, &jump_table),
    }
}

fn flags(rules: &Rules, build: &Build) -> u32 {
    let quiet = build.quiet;
    let flags = [
        (rules.full_instruction_set, abi::FULL_INSTRUCTION_SET),
        (rules.zero_divisor == ZeroDivisor::Asks, abi::ZERO_DIVISOR_ASKS),
        (rules.zero_divisor == ZeroDivisor::Fails, abi::ZERO_DIVISOR_FAILS),
        (rules.input == Cells::I8, abi::SIGNED_INPUT),
        (quiet, abi::QUIET),
        (rules.outside == Outside::LostWithAWarning && !quiet, abi::NAMES_LOST_WRITE),
        (!build.training.is_empty() || build.training_steps.is_some(), abi::TRAINED),
        (rules.allow.files, abi::ALLOWS_FILES),
        (rules.allow.commands, abi::ALLOWS_COMMANDS),
        (rules.allow.environment, abi::ALLOWS_ENVIRONMENT),
        (rules.settings().follows_cfunge, abi::FOLLOWS_CFUNGE),
    ];
    flags.iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag).sum()
}

fn slice(image: &mut Vec<u8>, rows: &[impl Record]) -> abi::Slice {
    image.resize(image.len().next_multiple_of(8), 0);
    let slice = abi::Slice { offset: image.len() as u32, len: rows.len() as u32 };
    rows.iter().for_each(|row| row.write(image));
    slice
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

fn entries(version: &Version, port: impl Fn(BlockId) -> abi::Port) -> (Vec<abi::Entry>, Vec<abi::Fact>) {
    let (graph, mut entries, mut facts) = (version.graph, Vec::new(), Vec::new());
    for &id in graph.entries.iter().filter(|&&id| graph.blocks[id].can_be_entered()) {
        let (block, first_fact) = (&graph.blocks[id], facts.len());
        add_facts(graph, block, version.frames[id].certain, &mut facts);
        entries.push(abi::Entry {
            state: graph.number(block.start),
            zone: block.zone.map_or(abi::NO_ZONE, |zone| zone.index() as u32),
            held: version.frames[id].held as u32,
            first_fact: first_fact as u32,
            fact_count: (facts.len() - first_fact) as u32,
            port: port(id),
        });
    }
    entries.sort_by_key(|entry| entry.state);
    (entries, facts)
}

fn add_facts(graph: &Graph, block: &Block, certain_depth: usize, facts: &mut Vec<abi::Fact>) {
    let mut add = |range: Range, depth: u64, Address { x, y }: Address| {
        if range != Range::ANY {
            facts.push(abi::Fact { low: range.low(), high: range.high(), depth, x, y });
        }
    };
    if let Some(Case::Holding(cell, value)) = block.case {
        add(Range::exactly(value), abi::OF_A_CELL, cell.into());
    }
    if certain_depth > 0 {
        add(Range::at_least(certain_depth as i64), abi::OF_THE_DEPTH, Address::ZERO);
    }
    for (&range, number) in block.facts.registers.iter().zip(0..) {
        add(range, abi::OF_A_REGISTER, Address::new(number, 0));
    }
    for (&range, &address) in block.facts.cells.iter().zip(&graph.variables) {
        add(range, abi::OF_A_CELL, address);
    }
    for (&range, depth) in block.facts.stack.iter().zip(0..) {
        add(range, depth, Address::ZERO);
    }
}
