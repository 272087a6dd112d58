//! The graph's invariants. Builds with debug assertions check them after every pass.

use super::{Block, BlockId, CellSet, End, Graph, Inst, Op, Sealed, StackEffect, Temp, Value};
use crate::dialect::Outside;
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Graph<'_> {
    pub fn verify(&self) -> Result<(), String> {
        let first = self.blocks.get(BlockId::START);
        require!(first.is_some_and(|block| block.start == Default::default()), "b0 is not the start");
        require!(self.entries.is_sorted(), "the entries are out of order");
        for (id, block) in &self.blocks {
            self.verify_block(id, block).map_err(|fault| format!("{id}: {fault}"))?;
        }
        let watched = self.assumed_cells();
        for (id, block) in &self.blocks {
            for (temp, inst) in &block.insts {
                self.verify_inst(block, temp, inst, &watched).map_err(|fault| format!("{id}: {temp} {fault}"))?;
            }
        }
        Ok(())
    }

    fn verify_block(&self, id: BlockId, block: &Block) -> Result<(), String> {
        for target in block.end.targets() {
            require!(self.blocks.is_valid(target), "it leads to {target}, which does not exist");
            require!(target > id || self.is_entry(target), "it leads back to {target}, which is no entry");
        }
        if let End::Switch { cases, .. } = &block.end {
            require!(!block.end.is_table() || cases.is_sorted_by(|a, b| a.0 < b.0), "its table is out of order");
            let values: BTreeSet<i64> = cases.iter().map(|&(value, _)| value).collect();
            require!(values.len() == cases.len(), "its switch has a case twice");
        }
        let end = block.insts.next_key();
        require!(is_sound(block, &block.stack, end) && block.depth() < Block::STACK_BOUND, "bad stack effect");
        require!(
            block.end.value().is_none_or(|value| is_defined(block, value, end)),
            "its end tests an undefined value"
        );
        if let End::Restack(change, _) = block.end {
            require!(change.carried() <= block.stack.pushed.len(), "it carries values that it has not pushed");
        }
        if let End::Call { cases, .. } = &block.end {
            let starts_there =
                |&(case, target): &(i64, BlockId)| case == i64::from(self.number(self.blocks[target].start));
            require!(cases.iter().all(starts_there), "its call leads to another state than it tests for");
        }
        require!(block.facts.cells.len() <= self.variables.len(), "it has facts about unknown variables");
        for assumption in block.assumptions() {
            require!(self.assumptions.is_valid(assumption), "it assumes {assumption}, which does not exist");
        }
        Ok(())
    }

    fn verify_inst(&self, block: &Block, temp: Temp, inst: &Inst, watched: &CellSet) -> Result<(), String> {
        let mut has_operands = true;
        inst.op.for_each_operand(|value| has_operands &= is_defined(block, value, temp));
        require!(has_operands, "uses a value that is not defined before it");
        if let Op::Load(address) | Op::Store(address, _) = inst.op {
            require!(self.rules.is_unbounded() || self.on_torus(address).is_some(), "names no cell");
        }
        match (inst.op, &inst.exit) {
            (Op::Guard(..) | Op::Put { .. } | Op::Store(..), Some(exit)) => {
                require!(is_sound(block, &exit.stack, temp) && exit.steps <= block.steps, "has a bad exit");
            }
            (_, Some(_)) => return Err("cannot leave".into()),
            (Op::Guard(..), None) => return Err("has no exit".into()),
            (Op::Put { reach, .. }, None) => {
                require!(reach.is_none() && self.rules.outside != Outside::LostWithAWarning, "has no exit");
            }
            (Op::Store(address, _), None) => {
                require!(!watched.contains(address), "stores to a watched cell without an exit");
            }
            (_, None) => {}
        }
        Ok(())
    }
}

impl Sealed<'_> {
    /// Checks the rule that makes guesses about code safe: a stale flag covers every assumption that follows a write.
    ///
    /// An exit leads to the fallback, which may write anywhere, and comes back only at an entry. So code runs after a
    /// write if it follows one in the graph, or follows an entry.
    pub fn verify_watches(&self) -> Result<(), String> {
        let writers = self
            .blocks
            .values()
            .filter(|block| block.end.may_write_cells() || block.insts.values().any(Inst::may_change_code));
        let mut work: Vec<BlockId> = writers.flat_map(|block| block.end.targets()).collect();
        work.extend(&self.entries);
        let mut after_a_write = EntitySet::new();
        while let Some(id) = work.pop() {
            if after_a_write.insert(id) {
                work.extend(self.blocks[id].end.targets());
            }
        }

        for (id, block) in &self.blocks {
            let covered = block.zone.and_then(|zone| self.zones.get(zone)).map_or(&[][..], Vec::as_slice);
            let mut is_after_a_write = after_a_write.contains(id);
            for inst in block.insts.values() {
                is_after_a_write |= inst.may_change_code();
                let Op::Assume(assumed) = inst.op else { continue };
                let assumption = &self.assumptions[assumed];
                let is_certain = assumption.is_empty() || !is_after_a_write && !assumption.awaits_writes;
                require!(is_certain || covered.binary_search(&assumed).is_ok(), "{id}: no stale flag covers {assumed}");
            }
        }
        Ok(())
    }
}

fn is_defined(block: &Block, value: Value, before: Temp) -> bool {
    value.temp().is_none_or(|temp| temp < before && block.insts[temp].op.has_result())
}

fn is_sound(block: &Block, stack: &StackEffect, before: Temp) -> bool {
    stack.popped.max(stack.pushed.len()) < Block::STACK_BOUND
        && stack.pushed.iter().all(|&value| is_defined(block, value, before))
}

#[test]
fn each_rule_rejects() {
    use super::{AssumptionId, Hazard, Range};
    use crate::geometry::Address;
    use cranelift_entity::EntityRef;

    // A loop with an exit and an assumption in its one block, b1.
    let source = crate::testing::source("v\n>&&&p", &Default::default());
    let sound = crate::testing::traced(&source);
    assert_eq!(sound.verify(), Ok(()));

    const B1: fn() -> BlockId = || BlockId::new(1);
    fn add(graph: &mut Graph, op: Op, leaves: bool) {
        let block = &mut graph.blocks[B1()];
        let exit = block.exits().next().cloned().filter(|_| leaves).map(Box::new);
        block.insts.push(Inst { op, pos: block.end_pos, exit });
    }
    fn undefined() -> Value {
        Value::Temp(Temp::new(99))
    }
    type Spoil = fn(&mut Graph);
    let faults: [(&str, Spoil); 18] = [
        ("not the start", |graph| graph.blocks[BlockId::START].start.quoted = true),
        ("out of order", |graph| graph.entries.push(BlockId::START)),
        ("b9, which does not exist", |graph| graph.blocks[B1()].end = End::Jump(BlockId::new(9))),
        ("no entry", |graph| graph.entries.clear()),
        ("bad stack effect", |graph| graph.blocks[B1()].stack.pushed.push(undefined())),
        ("bad stack effect", |graph| add(graph, Op::Input(Block::STACK_BOUND), false)),
        ("tests an undefined", |graph| {
            graph.blocks[B1()].end = End::Switch { value: undefined(), cases: vec![], default: B1() }
        }),
        ("table is out of order", |graph| {
            graph.blocks[B1()].end = End::Switch { value: Value::Const(0), cases: vec![(0, B1()); 99], default: B1() }
        }),
        ("a case twice", |graph| {
            graph.blocks[B1()].end = End::Switch { value: Value::Const(0), cases: vec![(0, B1()); 2], default: B1() }
        }),
        ("unknown variables", |graph| graph.blocks[B1()].facts.cells.push(Range::ZERO)),
        ("a99, which does not exist", |graph| add(graph, Op::Assume(AssumptionId::new(99)), false)),
        ("not defined before", |graph| add(graph, Op::PrintByte(undefined()), false)),
        ("names no cell", |graph| add(graph, Op::Load(Address { x: -1, y: 0 }), false)),
        ("bad exit", |graph| graph.blocks[B1()].steps = 0),
        ("cannot leave", |graph| add(graph, Op::ReadByte, true)),
        ("has no exit", |graph| add(graph, Op::Guard(Value::Const(1), Hazard::UnknownCode), false)),
        ("has no exit", |graph| graph.blocks[B1()].insts.values_mut().for_each(|inst| inst.exit = None)),
        ("watched cell", |graph| add(graph, Op::Store(Address { x: 2, y: 1 }, Value::Const(0)), false)),
    ];
    for (words, spoil) in faults {
        let mut graph = sound.clone();
        spoil(&mut graph);
        let verdict = graph.verify();
        assert!(verdict.as_ref().is_err_and(|fault| fault.contains(words)), "{words}: {verdict:?}");
    }
}

#[test]
fn code_after_a_write_or_an_entry_needs_a_flag() {
    for (program, needs_a_flag) in [("&.@", false), ("&&&p@", true), ("v\n>&.", true)] {
        let source = crate::testing::source(program, &Default::default());
        let mut graph = crate::testing::traced(&source);
        let first_cell = super::Span { cells: crate::geometry::Rect::cell(Default::default()), is_exact: false };
        // The tracer forgets the cells of a program that cannot write.
        graph.assumptions.values_mut().for_each(|assumption| assumption.add(first_cell));
        assert_eq!(Sealed::new(graph.clone(), Default::default()).verify_watches().is_err(), needs_a_flag);
        assert_eq!(crate::passes::seal(graph, &mut |_, _| ()).unwrap().verify_watches(), Ok(()));
    }
}
