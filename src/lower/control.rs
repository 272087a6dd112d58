//! Edges between blocks and between regions, and the ways in from the runtime and out to it.

use super::detours::{Test, arguments};
use super::emitter::{Emitter, Registers, TRUSTED};
use super::frames::{MAX_HELD, held_through_a_table};
use super::functions::{Callee, Import};
use super::ports::TableRows;
use crate::common::abi::{self, Cause, Shared};
use crate::geometry::State;
use crate::ir::{BlockId, End, Exit, Range, Routine, StackEffect, Value, ZoneId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData};
use cranelift_entity::EntityRef;
use std::mem::offset_of;

/// With more cases than this, a search is faster than a test for each.
const MAX_TESTS: usize = 6;
/// With more separate runs of cases than this, a hash is faster than a search.
const MAX_SEARCHED: usize = 32;
/// A hash multiplies by one of the first few powers of this.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
const HASHES_TRIED: u32 = 8;
/// The difference of any two of these values fits in 32 bits.
const SMALL: Range = Range::of::<{ -(1 << 29) }, { 1 << 29 }>();
/// An edge with less of a chance than this is laid out with the cold code.
const RARE: f64 = 0.04;

/// All that an edge needs to know of the code before it.
#[derive(Clone, Copy)]
struct Edge<'a> {
    stack: &'a StackEffect,
    steps: u32,
    /// A zone that is known not to be stale.
    zone: Option<ZoneId>,
}

/// Whether a search would find few runs of neighbouring cases to make jump tables of.
fn is_sparse(cases: &[(i64, BlockId)]) -> bool {
    cases.windows(2).filter(|pair| pair[0].0.abs_diff(pair[1].0) > 1).count() > MAX_SEARCHED
}

impl Emitter<'_> {
    /// Lowers the function's prologue, which jumps to the port with this index.
    pub fn enter_by_port(&mut self, index: clif::Value) {
        let ports = &self.version.ports.regions[self.region];
        let stubs: Vec<clif::Block> = ports.iter().map(|_| self.label()).collect();
        let calls: Vec<_> = stubs.iter().map(|&stub| self.b.func.dfg.block_call(stub, &[])).collect();
        match calls[..] {
            [] => self.return_with(abi::Exit::of(Cause::End)),
            [_] => _ = self.b.ins().jump(stubs[0], &[]),
            [first, ref rest @ ..] => {
                // Index 0 wraps round to the default, which Cranelift takes for the main way in.
                let table = self.b.create_jump_table(JumpTableData::new(first, rest));
                let row = self.plus(index, -1);
                let row = self.b.ins().ireduce(I32, row);
                self.b.ins().br_table(row, table);
            }
        }
        // In a graph of one region, only the runtime comes this way.
        let is_rare = self.version.ports.regions.len() == 1;
        for (stub, &id) in stubs.into_iter().zip(ports) {
            self.aside(stub, is_rare, |this| {
                this.refresh_base();
                this.registers.held = this.take_over(this.version.frames[id].held);
                this.jump(Edge { stack: &StackEffect::default(), steps: 0, zone: None }, id);
            });
        }
    }

    /// Leaves the last steps before the limit to the fallback, which counts them one by one.
    pub fn check_steps(&mut self, id: BlockId) {
        if let Some(counter) = self.registers.counter {
            let has_enough =
                self.compare(IntCC::SignedGreaterThanOrEqual, counter, self.registers.owed + self.graph.horizons[id]);
            let exit = Exit { state: self.graph.blocks[id].start, stack: StackEffect::default(), steps: 0 };
            self.unless(has_enough, |this| this.leave(&exit, Cause::StepLimit));
        }
    }

    pub fn lower_end(&mut self, id: BlockId) {
        let block = self.block;
        let edge = Edge { stack: &block.stack, steps: block.steps, zone: block.zone };
        // The pushed values are computed before the branch, so that each edge does not repeat them.
        if block.end.value().is_some() {
            block.stack.pushed.iter().filter(|value| value.temp().is_some()).for_each(|&value| _ = self.value(value));
        }
        match block.end {
            End::Jump(target) => self.jump(edge, target),
            End::Branch { value, targets, .. } => self.two_way(id, edge, value, targets),
            End::Switch { value, ref cases, default } => {
                let (range, value) = (self.range(value), self.value(value));
                match self.version.ports.dispatchers.get(&id) {
                    Some(&rows) => self.dispatch(edge, value, rows, default),
                    None if is_sparse(cases) => self.switch_by_hash(edge, value, cases, default),
                    None if cases.len() > MAX_TESTS => self.switch_by_search(edge, value, range, cases, default),
                    None => self.switch_by_tests(edge, value, cases, default),
                }
            }
            End::Call { onwards, routine, may, ref cases } => {
                self.call_the_fallback(edge, onwards, routine, may, cases)
            }
            End::Restack(change, target) => {
                let carried = self.restack(&block.stack, change);
                self.jump(Edge { stack: &carried, ..edge }, target);
            }
            End::Leave(state) => {
                self.leave(&Exit { state, stack: block.stack.clone(), steps: block.steps }, Cause::UnknownCode)
            }
            End::Halt => self.return_with(abi::Exit::of(Cause::End)),
        }
    }

    /// Has the fallback run one instruction. All state goes to memory first, and no cached value survives. The step
    /// counter is reloaded, since a `k` may take any number of steps.
    fn call_the_fallback(&mut self, edge: Edge, onwards: State, routine: Routine, may: u64, cases: &[(i64, BlockId)]) {
        let (import, details) = match routine {
            Routine::Machine(instruction) => (Import::Call, vec![instruction.into(), may as i64]),
            Routine::Procedure(meaning) => (Import::Procedure, vec![meaning.0.into()]),
            Routine::Begin(offset) => (Import::Begin, vec![offset.x, offset.y]),
            Routine::Finish => (Import::Finish, Vec::new()),
            Routine::Under => (Import::Under, Vec::new()),
            Routine::Load(fingerprint) => (Import::Load, vec![fingerprint as i64]),
            Routine::Unload(fingerprint) => (Import::Unload, vec![fingerprint as i64]),
            Routine::Field => {
                return self
                    .leave(&Exit { state: onwards, stack: edge.stack.clone(), steps: edge.steps }, Cause::Field);
            }
        };
        self.hold(edge.stack, 0);
        self.save_steps(edge.steps);
        let words = [self.graph.number(onwards).into()].into_iter().chain(details);
        let arguments: Vec<clif::Value> = words.map(|word| self.constant(word)).collect();
        let exit = self.call(Callee::Runtime(import), &arguments)[0];
        let counter = self.registers.counter.map(|_| self.load_shared(offset_of!(Shared, steps)));
        self.registers = Registers { counter, ..Registers::default() };

        let edge = Edge { stack: &StackEffect::default(), steps: 0, zone: edge.zone };
        for &(case, target) in cases {
            let is_case = self.compare(IntCC::Equal, exit, abi::Exit::at(case as u32).encode() as i64);
            self.branch_to(is_case, false, |this| {
                this.check_steps(target);
                this.jump(edge, target);
            });
        }
        self.b.ins().jump(self.epilogue, &[exit.into()]);
    }

    fn two_way(&mut self, id: BlockId, edge: Edge, value: Value, [zero, nonzero]: [BlockId; 2]) {
        // Cranelift lays out a branch's second target first. That should be the rest of the loop.
        let loops = &self.version.loops;
        let merit = |side: usize, to: BlockId| (!loops.leaves_loop(id, to), loops.chances[id][side]);
        let test = self.test(value);
        let (test, far, near) =
            if merit(1, nonzero) > merit(0, zero) { (test.negated(), zero, nonzero) } else { (test, nonzero, zero) };
        // A rare arm within the loop is marked cold, or it would be laid out inline and each lap would jump over it.
        let is_rare = !loops.leaves_loop(id, far) && loops.chances[id][usize::from(far == nonzero)] < RARE;
        self.branch(test, edge, far, is_rare);
        self.jump(edge, near);
    }

    fn switch_by_tests(&mut self, edge: Edge, value: clif::Value, cases: &[(i64, BlockId)], default: BlockId) {
        self.test_each(edge, value, cases);
        self.jump(edge, default);
    }

    /// Takes the edge of the case that equals `value`, and goes on if there is none.
    fn test_each(&mut self, edge: Edge, value: clif::Value, cases: &[(i64, BlockId)]) {
        for &(case, target) in cases {
            let is_case = self.compare(IntCC::Equal, value, case);
            self.branch(is_case, edge, target, false);
        }
    }

    /// Jump tables for the dense runs of cases, and a binary search among those.
    fn switch_by_search(
        &mut self,
        edge: Edge,
        value: clif::Value,
        range: Range,
        cases: &[(i64, BlockId)],
        default: BlockId,
    ) {
        let (mut switch, otherwise) = (cranelift_frontend::Switch::new(), self.label());
        let mut ways = vec![(otherwise, default)];
        // The search is unsigned, so a run must not straddle zero.
        let least = cases.iter().map(|&(case, _)| case).min().unwrap_or(0);
        for &(case, target) in cases {
            let label = self.label();
            switch.set_entry(case.abs_diff(least).into(), label);
            ways.push((label, target));
        }
        let mut index = self.plus(value, least.wrapping_neg());
        // A jump table takes 32 bits, so a wider index needs a test of its own first.
        if range.is_within(SMALL) && cases.iter().all(|&(case, _)| SMALL.contains(case)) {
            index = self.b.ins().ireduce(I32, index);
        }
        switch.emit(&mut self.b, index, otherwise);
        for (label, target) in ways {
            self.aside(label, false, |this| this.jump(edge, target));
        }
    }

    /// A jump table of buckets, most of which hold one case. So the time does not grow with the number of cases.
    fn switch_by_hash(&mut self, edge: Edge, value: clif::Value, cases: &[(i64, BlockId)], default: BlockId) {
        let shift = 63 - cases.len().next_power_of_two().ilog2();
        let buckets_for = |multiplier: u64| {
            let mut buckets = vec![Vec::new(); 1 << (64 - shift)];
            cases
                .iter()
                .for_each(|&case| buckets[((case.0 as u64).wrapping_mul(multiplier) >> shift) as usize].push(case));
            buckets
        };
        let crowding =
            |&multiplier: &u64| buckets_for(multiplier).iter().map(|bucket| bucket.len().pow(2)).sum::<usize>();
        let multiplier =
            (1..=HASHES_TRIED).map(|power| GOLDEN_RATIO.wrapping_pow(power)).min_by_key(crowding).unwrap_or(1);

        let (buckets, otherwise) = (buckets_for(multiplier), self.label());
        let labels: Vec<_> =
            buckets.iter().map(|bucket| if bucket.is_empty() { otherwise } else { self.label() }).collect();
        let calls: Vec<_> =
            [otherwise].iter().chain(&labels).map(|&label| self.b.func.dfg.block_call(label, &[])).collect();
        let table = self.b.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
        let product = self.b.ins().imul_imm_s(value, multiplier as i64);
        let index = self.b.ins().ushr_imm_u(product, i64::from(shift));
        let index = self.b.ins().ireduce(I32, index);
        self.b.ins().br_table(index, table);
        for (label, bucket) in labels.into_iter().zip(&buckets).filter(|(_, bucket)| !bucket.is_empty()) {
            self.aside(label, false, |this| {
                this.test_each(edge, value, bucket);
                this.b.ins().jump(otherwise, &[]);
            });
        }
        self.aside(otherwise, false, |this| this.jump(edge, default));
    }

    /// A tail call through the jump table that all regions share.
    fn dispatch(&mut self, edge: Edge, value: clif::Value, rows: TableRows, default: BlockId) {
        let index = self.plus(value, rows.first_case.wrapping_neg());
        let is_case = self.compare(IntCC::UnsignedLessThan, index, rows.len as i64);
        self.unless(is_case, |this| this.jump_to_region(edge, default));
        let held = self.hold(edge.stack, held_through_a_table(self.graph));
        self.hand_off(&held);

        let (table, scaled) =
            (self.load_shared(offset_of!(Shared, jump_table)), self.times(index, size_of::<abi::Port>() as i64));
        let (row, first) = (self.b.ins().iadd(table, scaled), size_of::<abi::Port>() * rows.first_row);
        let [offset, port] = [offset_of!(abi::Port, offset), offset_of!(abi::Port, index)]
            .map(|field| self.b.ins().uload32(TRUSTED, row, (first + field) as i32));
        let code = self.load_shared(offset_of!(Shared, code));
        let (region, arguments) = (self.b.ins().iadd(code, offset), self.region_arguments(edge, port));
        let signature = self.b.func.signature.clone();
        let signature = self.b.import_signature(signature);
        self.b.ins().return_call_indirect(signature, region, &arguments);
    }

    /// Takes the edge to `target` if the test holds, and otherwise goes on.
    fn branch(&mut self, test: Test, edge: Edge, target: BlockId, is_rare: bool) {
        self.branch_to(test, is_rare, |this| this.jump(edge, target));
    }

    fn branch_to(&mut self, test: Test, is_rare: bool, way: impl FnOnce(&mut Self)) {
        let (flag, taken, next) = (self.flag(test), self.label(), self.label());
        self.b.ins().brif(flag, taken, &[], next, &[]);
        self.aside(taken, is_rare, way);
        self.b.switch_to_block(next);
    }

    fn jump(&mut self, edge: Edge, target: BlockId) {
        let (block, frame) = (&self.graph.blocks[target], &self.version.frames[target]);
        if block.region != self.region && !self.version.ports.dispatchers.contains_key(&target) {
            return self.jump_to_region(edge, target);
        }
        if let Some(zone) = block.zone.filter(|&zone| Some(zone) != edge.zone) {
            self.leave_if_stale(zone, &Exit { state: block.start, stack: edge.stack.clone(), steps: edge.steps });
        }
        if self.version.predecessors[target] == 1 && self.version.ports.index[target].is_none() {
            let at_hand = self.registers.held.len().saturating_sub(edge.stack.popped) + edge.stack.pushed.len();
            let held = self.hold(edge.stack, at_hand.min(MAX_HELD));
            return self.continue_with(target, held, edge.steps);
        }
        let mut values = self.hold(edge.stack, frame.held);
        // Reading a cell may miss, and change the caches. That does no harm, since a frame has their words last.
        values.extend(frame.cached.iter().map(|&word| self.read(word)));
        values.extend(self.steps_left(i64::from(edge.steps) - frame.owed));
        let label = self.label_of(target);
        self.b.ins().jump(label, &arguments(&values));
    }

    fn jump_to_region(&mut self, edge: Edge, target: BlockId) {
        let mut held = self.hold(edge.stack, self.version.frames[target].held);
        held.reverse();
        self.hand_off(&held);
        let port = self.constant(self.version.ports.index[target].unwrap_or_default().into());
        let (region, arguments) =
            (self.function(self.version.callee(self.graph.blocks[target].region)), self.region_arguments(edge, port));
        self.b.ins().return_call(region, &arguments);
    }

    fn region_arguments(&mut self, edge: Edge, port: clif::Value) -> Vec<clif::Value> {
        let mut arguments = vec![self.base, port];
        arguments.extend(self.steps_left(edge.steps.into()));
        arguments
    }

    /// With a step limit, the steps that are left after `steps` more in this block.
    fn steps_left(&mut self, steps: i64) -> Option<clif::Value> {
        self.registers.counter.map(|counter| self.plus(counter, -(self.registers.owed + steps)))
    }

    fn save_steps(&mut self, steps: u32) {
        if let Some(left) = self.steps_left(steps.into()) {
            self.store_shared(offset_of!(Shared, steps), left);
        }
    }

    fn leave_if_stale(&mut self, zone: ZoneId, exit: &Exit) {
        let stale = self.b.ins().load(I8, TRUSTED, self.base, (size_of::<Shared>() + zone.index()) as i32);
        let is_fresh = Test(IntCC::Equal, stale, self.b.ins().iconst(I8, 0));
        self.unless(is_fresh, |this| {
            let zone = this.constant(zone.index() as i64);
            this.store_shared(offset_of!(Shared, stale_zone), zone);
            this.leave(exit, Cause::Stale);
        });
    }

    /// Hands the run to the fallback, with what only registers hold.
    pub fn leave(&mut self, exit: &Exit, cause: Cause) {
        let (values, popped) = self.apply(&exit.stack);
        self.hand_off(&values);
        self.save_steps(exit.steps);
        self.return_with(abi::Exit { cause, state: self.graph.number(exit.state), popped, pushed: values.len() });
    }

    pub fn return_with(&mut self, exit: abi::Exit) {
        let exit = self.b.ins().iconst(I64, exit.encode() as i64);
        self.b.ins().jump(self.epilogue, &arguments(&[exit]));
    }
}
