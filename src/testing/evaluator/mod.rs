//! Runs a program's versions without lowering them, and checks every claim that the compiler makes on the way.
//!
//! The evaluator follows the protocol of an executable. A stale flag is tested only on the way into a zone, and the
//! step counter only at an entry. The interpreter holds the machine's state, and stands in for the fallback, which
//! comes back at entries, counts misses, and turns to the general version.

mod befunge98;

use crate::common::abi::MAX_RESULTS;
use crate::dialect::Outside;
use crate::geometry::{Address, Direction, Pos, State};
use crate::interpret::{Console, Machine, Stop};
use crate::ir::{
    Assumption, AssumptionId, Block, BlockId, Case, CellSet, End, Inst, Op, Ranges, Routine, Sealed, Span, StackEffect,
    Temp, Value, ZoneId, is_inert,
};
use crate::machine::BLANK;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use std::rc::Rc;

/// More blocks than any test's program runs, unless it is miscompiled into a loop.
const MAX_BLOCKS: u64 = 1_000_000;

pub struct Evaluator<'a, C> {
    /// The version in use.
    graph: &'a Sealed<'a>,
    /// The general version, until the run turns to it.
    pub general: Option<&'a Sealed<'a>>,
    /// The cells that the blocks of `graph` assume, watched or not.
    assumed: CellSet,
    misses: u64,
    pub machine: Machine<'a>,
    console: C,
    /// The steps taken. An `Op::Refund` may take this below zero for a while.
    pub steps: i64,
    pub native_blocks: u64,
    temps: PrimaryMap<Temp, i64>,
    returned: [i64; MAX_RESULTS],
    ranges: SecondaryMap<BlockId, Option<Rc<Ranges<'a>>>>,
    /// The assumptions that have been seen to hold since a cell of the torus last changed.
    verified: EntitySet<AssumptionId>,
}

/// Where control goes after a block.
enum Next {
    /// The next block, and its predecessor unless it is entered from the fallback.
    Block(BlockId, Option<BlockId>),
    /// The fallback goes on from this state, or if there is none, from where a call has left the pointer.
    Fallback(Option<State>),
}

impl<'a, C: Console> Evaluator<'a, C> {
    pub fn new(versions: &'a [Sealed<'a>], machine: Machine<'a>, console: C) -> Self {
        Self {
            graph: &versions[0],
            general: versions.get(1),
            assumed: versions[0].assumed_cells(),
            misses: 0,
            machine,
            console,
            steps: 0,
            native_blocks: 0,
            temps: PrimaryMap::new(),
            returned: [0; MAX_RESULTS],
            ranges: SecondaryMap::new(),
            verified: EntitySet::new(),
        }
    }

    pub fn run(&mut self) -> Stop {
        let mut next = self.machine.reached_limit().map_or(Ok(Next::Block(BlockId::START, None)), Err);
        loop {
            next = match next {
                Ok(Next::Block(id, from)) => self.block(id, from),
                Ok(Next::Fallback(state)) => self.fall_back(state).map(|entry| Next::Block(entry, None)),
                Err(stop) => return stop,
            };
        }
    }

    /// Takes at least one step, and goes on to the first entry that may be entered.
    fn fall_back(&mut self, state: Option<State>) -> Result<BlockId, Stop> {
        state.inspect(|&state| befunge98::move_to(&mut self.machine, state));
        loop {
            self.step()?;
            if let Some(entry) = self.entry_here() {
                return Ok(entry);
            }
        }
    }

    fn step(&mut self) -> Result<(), Stop> {
        if let Some(limit) = self.graph.rules.max_steps.filter(|_| self.passes_limit(1)) {
            return Err(Stop::StepLimit(limit));
        }
        self.steps += 1;
        self.machine.steps = 0;
        self.machine.step(&mut self.console)?;
        if self.machine.written.is_some() {
            self.verified.clear();
        }
        Ok(())
    }

    fn passes_limit(&self, steps: i64) -> bool {
        self.graph.rules.max_steps.is_some_and(|limit| self.steps + steps > limit as i64)
    }

    fn entry_here(&mut self) -> Option<BlockId> {
        let (graph, state) = (self.graph, befunge98::state(&self.machine)?);
        let is_here = |&id: &BlockId| graph.blocks[id].start == state && graph.blocks[id].can_be_entered();
        let mut candidates = graph.entries.iter().copied().filter(is_here).peekable();
        let is_a_general_entry = |general: &Sealed| general.entries.iter().any(|&id| general.blocks[id].start == state);
        let is_passed_by = self.machine.funge.is_some() && self.general.is_some_and(is_a_general_entry);
        self.misses += u64::from(candidates.peek().is_some() || is_passed_by);
        if let Some(general) = self.general.take_if(|_| self.misses > graph.budgets.misses) {
            (self.graph, self.ranges, self.verified) = (general, SecondaryMap::new(), EntitySet::new());
            self.assumed = general.assumed_cells();
            return None;
        }
        candidates.find(|&id| self.meets_facts(&graph.blocks[id]) && self.is_fresh(graph.blocks[id].zone))
    }

    fn meets_facts(&self, block: &Block) -> bool {
        let (machine, facts) = (&self.machine, &block.facts);
        !matches!(block.case, Some(Case::Holding(pos, value)) if machine.read(pos.into()) != value)
            && facts.stack.iter().enumerate().all(|(depth, range)| range.contains(machine.peek(depth)))
            && facts.cells.iter().zip(&self.graph.variables).all(|(range, &cell)| range.contains(machine.read(cell)))
            && facts.registers.iter().zip(befunge98::registers(machine)).all(|(range, value)| range.contains(value))
    }

    /// Whether all of a zone's assumptions hold, which is what its stale flag would say.
    fn is_fresh(&mut self, zone: Option<ZoneId>) -> bool {
        let graph = self.graph;
        zone.is_none_or(|zone| graph.zones[zone].iter().all(|&assumption| self.still_holds(assumption)))
    }

    fn still_holds(&mut self, id: AssumptionId) -> bool {
        let holds = self.verified.contains(id) || self.holds(&self.graph.assumptions[id]);
        self.verified.extend(holds.then_some(id));
        holds
    }

    fn holds(&self, assumption: &Assumption) -> bool {
        let holds = |pos: Pos, is_exact: bool| {
            let traced = self.graph.rules.cells.narrow(self.graph.traced_byte(pos).into());
            let now = self.machine.read(pos.into());
            traced == now || !is_exact && self.graph.may_pass(traced) && self.graph.may_pass(now)
        };
        assumption.spans.iter().all(|span| (0..span.len()).all(|index| holds(span.cell(index), span.is_exact)))
            && assumption.lines.iter().all(|&line| befunge98::is_clear(&self.machine, line))
    }

    fn block(&mut self, id: BlockId, from: Option<BlockId>) -> Result<Next, Stop> {
        let graph = self.graph;
        let block = &graph.blocks[id];
        assert!(self.meets_facts(block), "the facts of {id} do not hold");
        self.native_blocks += 1;
        assert!(self.native_blocks < MAX_BLOCKS, "the graph does not end");
        let place = |id: BlockId| (graph.blocks[id].zone, graph.blocks[id].region);
        let is_stale = from.map(place) != Some(place(id)) && !self.is_fresh(block.zone);
        if is_stale || (id == BlockId::START || graph.is_entry(id)) && self.passes_limit(graph.horizons[id]) {
            return Ok(Next::Fallback(Some(block.start)));
        }
        assert!(!self.passes_limit(block.steps.into()), "{id} runs past the step limit");

        let ranges = self.ranges[id].get_or_insert_with(|| Rc::new(Ranges::of(self.graph, block))).clone();
        self.temps.clear();
        for (temp, inst) in &block.insts {
            let Some(result) = self.inst(inst)? else {
                let exit = inst.exit.as_ref().unwrap_or_else(|| panic!("{temp} of {id} must leave, and has no exit"));
                self.finish(&exit.stack, exit.steps);
                return Ok(Next::Fallback(Some(exit.state)));
            };
            let range = ranges.range(Value::Temp(temp));
            assert!(range.contains(result), "{temp} of {id} is {result}, and not {range}");
            self.temps.push(result);
        }

        self.finish(&block.stack, block.steps);
        let target = match block.end {
            End::Jump(target) => target,
            End::Branch { value, targets, .. } => targets[usize::from(self.value(value) != 0)],
            End::Switch { value, ref cases, default } => {
                cases.iter().find(|&&(case, _)| case == self.value(value)).map_or(default, |&(_, target)| target)
            }
            End::Call { onwards, routine: Routine::Field, .. } => return Ok(Next::Fallback(Some(onwards))),
            End::Call { onwards, routine, may, ref cases } => {
                return self.call(id, onwards, routine, may, cases);
            }
            End::Restack(change, target) => self.restack(change).map(|()| target)?,
            End::Leave(state) => return Ok(Next::Fallback(Some(state))),
            End::Halt => return Err(Stop::End),
        };
        Ok(Next::Block(target, Some(id)))
    }

    /// Evaluates one instruction. Returns its result, or `None` if it takes its exit.
    fn inst(&mut self, inst: &Inst) -> Result<Option<i64>, Stop> {
        let address = |x: Value, y: Value| Address { x: self.value(x), y: self.value(y) };
        Ok(Some(match inst.op {
            Op::Input(depth) => self.machine.peek(depth),
            Op::Depth => self.machine.stack().len() as i64,
            Op::Register(register) => befunge98::registers(&self.machine)[register as usize],
            Op::Binary(operator, a, b) => operator.apply(self.value(a), self.value(b)),
            Op::Unary(operator, value) => operator.apply(self.value(value), f64::sqrt),
            Op::Apply(meaning, operands) => self.apply(meaning, operands)?,
            Op::Returned(index) => self.returned[index],
            Op::Select(test, a, b) => self.value(if self.value(test) != 0 { a } else { b }),
            Op::IsInert(value) => is_inert(self.value(value)).into(),
            Op::Load(address) => self.machine.read(address),
            Op::Get(x, y, _) => self.machine.read(address(x, y)),
            Op::Seek(cells, direction) => self.seek(Span { cells, is_exact: false }, direction),
            Op::Store(address, value) => return self.write(address, self.value(value)),
            Op::Put { x, y, value, reach } => match self.graph.on_torus(address(x, y)) {
                Some(pos) if reach.is_none_or(|reach| !reach.contains(pos)) => return Ok(None),
                _ => return self.write(address(x, y), self.value(value)),
            },
            Op::SetRegister(..) | Op::PopUnder | Op::PushUnder(_) | Op::HasByte | Op::HasNumber => {
                self.befunge98_op(inst.op)?
            }
            Op::ReadByte | Op::ReadNumber | Op::Random | Op::PrintByte(_) | Op::PrintNumber(..)
                if self.graph.rules.is_befunge98() =>
            {
                self.befunge98_op(inst.op)?
            }
            // The IR has the byte before the dialect narrows it.
            Op::ReadByte => self.execute(inst.pos, b'~', 0).map(|byte| if byte < -1 { byte + 256 } else { byte })?,
            Op::ReadNumber => self.execute(inst.pos, b'&', 0)?,
            Op::Random => self.execute(inst.pos, b'?', 0).map(|_| self.machine.state.direction as i64)?,
            Op::PrintByte(value) => self.execute(inst.pos, b',', self.value(value))?,
            Op::PrintNumber(value, _) => self.execute(inst.pos, b'.', self.value(value))?,
            Op::Guard(passes, _) => return Ok((self.value(passes) != 0).then_some(0)),
            Op::Assume(assumption) => {
                assert!(self.still_holds(assumption), "{assumption} is broken, and its code runs");
                0
            }
            Op::Refund(steps) => {
                self.steps -= self.value(steps);
                0
            }
        }))
    }

    fn seek(&self, span: Span, direction: Direction) -> i64 {
        let mut values: Vec<i64> = (0..span.len()).map(|index| self.machine.read(span.cell(index).into())).collect();
        if matches!(direction, Direction::Left | Direction::Up) {
            values.reverse();
        }
        let is_passed = |&&value: &&i64| match self.graph.rules.is_befunge98() {
            true => value == BLANK,
            false => is_inert(value) || value == i64::from(b">v<^"[direction as usize]),
        };
        values.iter().take_while(is_passed).count() as i64
    }

    fn write(&mut self, address: Address, value: i64) -> Result<Option<i64>, Stop> {
        assert_eq!(value, self.graph.rules.cells.narrow(value), "a stored value does not fit its cell");
        let is_watched = self.graph.watched.contains(address);
        let must_leave = match (self.graph.on_torus(address), self.graph.rules.outside) {
            (Some(_), _) => is_watched && self.machine.read(address) != value,
            (None, Outside::LostWithAWarning) => self.machine.lost_write.is_none() && value != 0,
            (None, _) => is_watched && value != BLANK,
        };
        if must_leave {
            return Ok(None);
        }
        if self.assumed.contains(address) {
            self.verified.clear();
        }
        match self.graph.rules.is_befunge98() {
            true => self.machine.with_world(&mut self.console, |machine, _| machine.put(address, value))?,
            false => self.machine.field.write(address, value)?,
        }
        Ok(Some(0))
    }

    /// Has the interpreter run an instruction of input, output or `?`, on a stack of one value. Returns the new top.
    /// The instruction is passed in, since its cell need not hold it: a dead store to that cell may have been dropped.
    fn execute(&mut self, pos: Pos, instruction: u8, top: i64) -> Result<i64, Stop> {
        let stack = std::mem::replace(&mut self.machine.stack, vec![top]);
        self.machine.state = State::new(pos, Direction::Right);
        self.machine.execute(instruction, &mut self.console)?;
        Ok(std::mem::replace(&mut self.machine.stack, stack).pop().unwrap_or(0))
    }

    fn finish(&mut self, effect: &StackEffect, steps: u32) {
        let pushed: Vec<i64> = effect.pushed.iter().map(|&value| self.value(value)).collect();
        befunge98::replace_top(&mut self.machine, effect.popped, pushed);
        self.steps += i64::from(steps);
    }

    fn value(&self, value: Value) -> i64 {
        match value {
            Value::Temp(temp) => self.temps[temp],
            Value::Const(n) => n,
        }
    }
}
