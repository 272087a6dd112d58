//! Runs a graph without lowering it, and checks every claim that the compiler makes of it on the way.
//!
//! The interpreter holds the machine's state, and stands in for the fallback.

use crate::dialect::Outside;
use crate::geometry::{Address, Direction, Pos, State};
use crate::interpret::{Console, Machine, Stop};
use crate::ir::{
    Assumption, AssumptionId, Block, BlockId, Case, CellSet, End, Graph, Inst, Op, Ranges, StackEffect, Temp, Value,
    is_inert,
};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use std::rc::Rc;

/// More blocks than any test's program runs, unless it is miscompiled into a loop.
const MAX_BLOCKS: u64 = 1_000_000;

pub struct Evaluator<'a, C> {
    graph: &'a Graph<'a>,
    watched: CellSet,
    pub machine: Machine<'a>,
    console: C,
    /// A refund may take it below zero for a while.
    pub steps: i64,
    pub native_blocks: u64,
    temps: PrimaryMap<Temp, i64>,
    ranges: SecondaryMap<BlockId, Option<Rc<Ranges<'a>>>>,
    /// The assumptions that have been seen to hold since the fallback last ran. `write` changes no assumed cell.
    verified: EntitySet<AssumptionId>,
}

/// Where control goes after a block.
enum Next {
    Block(BlockId),
    Fallback(State),
}

impl<'a, C: Console> Evaluator<'a, C> {
    pub fn new(graph: &'a Graph<'a>, machine: Machine<'a>, console: C) -> Self {
        Self {
            graph,
            watched: graph.watched_cells(),
            machine,
            console,
            steps: 0,
            native_blocks: 0,
            temps: PrimaryMap::new(),
            ranges: SecondaryMap::new(),
            verified: EntitySet::new(),
        }
    }

    pub fn run(&mut self) -> Stop {
        let mut next = self.machine.reached_limit().map_or(Ok(Next::Block(BlockId::START)), Err);
        loop {
            next = match next {
                Ok(Next::Block(id)) => self.block(id),
                Ok(Next::Fallback(state)) => self.fall_back(state).map(Next::Block),
                Err(stop) => return stop,
            };
        }
    }

    /// Takes at least one step, and goes on to the first entry that may be entered.
    fn fall_back(&mut self, state: State) -> Result<BlockId, Stop> {
        self.machine.state = state;
        self.verified.clear();
        loop {
            if let Some(limit) = self.graph.rules.max_steps.filter(|&limit| self.steps >= limit as i64) {
                return Err(Stop::StepLimit(limit));
            }
            self.steps += 1;
            self.machine.steps = 0;
            self.machine.step(&mut self.console)?;
            let may_enter = |block: &Block| {
                block.start == self.machine.state
                    && block.case != Some(Case::Other)
                    && self.meets_facts(block)
                    && self.is_fresh(block)
            };
            if let Some(&entry) = self.graph.entries.iter().find(|&&entry| may_enter(&self.graph.blocks[entry])) {
                return Ok(entry);
            }
        }
    }

    fn meets_facts(&self, block: &Block) -> bool {
        let (field, facts) = (&self.machine.field, &block.facts);
        !matches!(block.case, Some(Case::Holding(value)) if field.get(block.start.pos) != value)
            && facts.stack.iter().enumerate().all(|(depth, range)| range.contains(self.peek(depth)))
            && facts.cells.iter().zip(&self.graph.variables).all(|(range, &cell)| range.contains(field.read(cell)))
    }

    fn is_fresh(&self, block: &Block) -> bool {
        block.assumptions().all(|id| self.verified.contains(id) || self.holds(&self.graph.assumptions[id]))
    }

    fn holds(&self, assumption: &Assumption) -> bool {
        assumption.spans.iter().all(|span| {
            (0..span.len()).map(|index| span.cell(index)).all(|pos| {
                let (traced, now) =
                    (self.graph.rules.cells.narrow(self.graph.traced_byte(pos).into()), self.machine.field.get(pos));
                traced == now || !span.quoted && is_inert(traced) && is_inert(now)
            })
        })
    }

    fn block(&mut self, id: BlockId) -> Result<Next, Stop> {
        let block = &self.graph.blocks[id];
        assert!(self.meets_facts(block), "the facts of {id} do not hold");
        self.native_blocks += 1;
        assert!(self.native_blocks < MAX_BLOCKS, "the graph does not end");
        let lacks_steps =
            self.graph.rules.max_steps.is_some_and(|limit| self.steps + i64::from(block.steps) > limit as i64);
        if lacks_steps || !self.is_fresh(block) {
            return Ok(Next::Fallback(block.start));
        }

        let ranges = self.ranges[id].get_or_insert_with(|| Rc::new(Ranges::of(self.graph, block))).clone();
        self.temps.clear();
        for (temp, inst) in &block.insts {
            let Some(result) = self.inst(inst)? else {
                let exit = inst.exit.as_ref().unwrap_or_else(|| panic!("{temp} of {id} must leave, and has no exit"));
                self.finish(&exit.stack, exit.steps);
                return Ok(Next::Fallback(exit.state));
            };
            let range = ranges.range(Value::Temp(temp));
            assert!(range.contains(result), "{temp} of {id} is {result}, and not {range}");
            self.temps.push(result);
        }

        self.finish(&block.stack, block.steps);
        Ok(match block.end {
            End::Jump(target) => Next::Block(target),
            End::Branch { value, targets, .. } => Next::Block(targets[usize::from(self.value(value) != 0)]),
            End::Switch { value, ref cases, default } => Next::Block(
                cases.iter().find(|&&(case, _)| case == self.value(value)).map_or(default, |&(_, target)| target),
            ),
            End::Leave(state) => Next::Fallback(state),
            End::Halt => return Err(Stop::End),
        })
    }

    /// The result, or `None` if it leaves.
    fn inst(&mut self, inst: &Inst) -> Result<Option<i64>, Stop> {
        let address = |x: Value, y: Value| Address { x: self.value(x), y: self.value(y) };
        Ok(Some(match inst.op {
            Op::Input(depth) => self.peek(depth),
            Op::Binary(operator, a, b) => operator.apply(self.value(a), self.value(b)),
            Op::Select(test, a, b) => self.value(if self.value(test) != 0 { a } else { b }),
            Op::IsInert(value) => is_inert(self.value(value)).into(),
            Op::Load(address) => self.machine.field.read(address),
            Op::Get(x, y) => self.machine.field.read(address(x, y)),
            Op::Store(address, value) => return self.write(address, self.value(value)),
            Op::Put { x, y, value, reach } => match self.graph.on_torus(address(x, y)) {
                Some(pos) if reach.is_none_or(|reach| !reach.contains(pos)) => return Ok(None),
                _ => return self.write(address(x, y), self.value(value)),
            },
            // The IR has the byte before the dialect narrows it.
            Op::ReadByte => self.execute(inst.pos, b'~', 0).map(|byte| if byte < -1 { byte + 256 } else { byte })?,
            Op::ReadNumber => self.execute(inst.pos, b'&', 0)?,
            Op::Random => self.execute(inst.pos, b'?', 0).map(|_| self.machine.state.direction as i64)?,
            Op::PrintByte(value) => self.execute(inst.pos, b',', self.value(value))?,
            Op::PrintNumber(value, _) => self.execute(inst.pos, b'.', self.value(value))?,
            Op::Guard(passes, _) => return Ok((self.value(passes) != 0).then_some(0)),
            Op::Assume(assumption) => {
                let holds = !self.verified.insert(assumption) || self.holds(&self.graph.assumptions[assumption]);
                assert!(holds, "{assumption} was broken while its block ran");
                0
            }
            Op::Refund(steps) => {
                self.steps -= self.value(steps);
                0
            }
        }))
    }

    fn write(&mut self, address: Address, value: i64) -> Result<Option<i64>, Stop> {
        assert_eq!(value, self.graph.rules.cells.narrow(value), "a stored value does not fit its cell");
        let must_leave = match self.graph.on_torus(address) {
            Some(pos) => self.watched.contains(pos) && self.machine.field.get(pos) != value,
            None => {
                self.graph.rules.outside == Outside::LostWithAWarning && self.machine.lost_write.is_none() && value != 0
            }
        };
        if must_leave { Ok(None) } else { self.machine.field.write(address, value).map(|()| Some(0)) }
    }

    /// Has the interpreter do an instruction's input, output or choice, on a stack of one value. Returns the new top.
    fn execute(&mut self, pos: Pos, instruction: u8, top: i64) -> Result<i64, Stop> {
        assert_eq!(self.machine.field.get(pos), i64::from(instruction), "{pos} no longer holds its instruction");
        let stack = std::mem::replace(&mut self.machine.stack, vec![top]);
        (self.machine.state, self.machine.steps) = (State { pos, direction: Direction::Right, quoted: false }, 0);
        self.machine.step(&mut self.console)?;
        Ok(std::mem::replace(&mut self.machine.stack, stack).pop().unwrap_or(0))
    }

    fn finish(&mut self, effect: &StackEffect, steps: u32) {
        let pushed: Vec<i64> = effect.pushed.iter().map(|&value| self.value(value)).collect();
        self.machine.stack.truncate(self.machine.stack.len().saturating_sub(effect.popped));
        self.machine.stack.extend(pushed);
        self.steps += i64::from(steps);
    }

    fn peek(&self, depth: usize) -> i64 {
        self.machine.stack.iter().nth_back(depth).copied().unwrap_or(0)
    }

    fn value(&self, value: Value) -> i64 {
        match value {
            Value::Temp(temp) => self.temps[temp],
            Value::Const(n) => n,
        }
    }
}
