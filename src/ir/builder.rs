//! Builds one block, folding as it goes. The tracer feeds it cells, and the passes feed it other blocks.

use super::{Block, End, Exit, Expected, Graph, Hazard, Inst, Op, Operator, StackEffect, Temp, Value};
use crate::common::abi::Register;
use crate::dialect::{Outside, Rules};
use crate::geometry::{Address, Pos, Size, State};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

const NO_RESULT: Value = Value::Const(0);

pub struct Builder {
    torus: Size,
    outside: Outside,
    has_exact_depth: bool,
    /// The block so far. `finish` sets its end.
    pub(super) block: Block,
    /// The cell that new instructions come from.
    pub pos: Pos,
    /// For common subexpression elimination: the pure operations, guards and assumptions so far.
    computed: FxHashMap<Op, Value>,
    /// The results of loads and gets that no write has outdated.
    known_cells: Vec<(Op, Value)>,
    registers: [Option<Value>; Register::ALL.len()],
    /// Each `PushUnder` since the last exit, with its value. A later `PopUnder` cancels the latest.
    pushed_under: Vec<(Temp, Value)>,
    /// The exit of the first guard that always fails, and the number of instructions before it. `finish` cuts the block
    /// there.
    dead_end: Option<(Exit, usize)>,
    exits: usize,
}

impl Builder {
    pub fn new(torus: Size, rules: &Rules, start: State) -> Self {
        let (block, computed) = (Block::leaving(start), FxHashMap::default());
        Self {
            torus,
            outside: rules.outside,
            has_exact_depth: rules.has_exact_depth,
            block,
            pos: start.pos,
            computed,
            known_cells: Vec::new(),
            registers: Default::default(),
            pushed_under: Vec::new(),
            dead_end: None,
            exits: 0,
        }
    }

    /// An empty block to take the place of `block`.
    pub fn replacing(graph: &Graph, block: &Block) -> Self {
        let mut builder = Self::new(graph.grid.size, &graph.rules, block.start);
        builder.block = Block { case: block.case, facts: block.facts.clone(), ..builder.block };
        builder
    }

    /// A constant-time approximation of [`Block::is_full`].
    pub fn is_full(&self) -> bool {
        let StackEffect { popped, pushed } = &self.block.stack;
        self.block.insts.len() >= Block::MAX_INSTS
            || self.exits >= Block::MAX_EXITS
            || pushed.len().max(*popped) >= Block::MAX_SLOTS
    }

    /// The block so far, without its end.
    pub fn block(&self) -> &Block {
        &self.block
    }

    pub fn start(&self) -> State {
        self.block.start
    }

    /// Counts steps, over cells that the source spells as `text`.
    pub fn count_steps(&mut self, steps: u32, text: &[u8]) {
        self.block.steps += steps;
        for &byte in text {
            if self.block.text.len() < Block::MAX_TEXT && (byte != b' ' || self.block.text.last() != Some(&b' ')) {
                self.block.text.push(byte);
            }
        }
    }

    pub fn push(&mut self, value: Value) {
        self.block.stack.pushed.push(value);
    }

    pub fn peek(&mut self, depth: usize) -> Value {
        let StackEffect { popped, pushed } = &self.block.stack;
        match depth.checked_sub(pushed.len()) {
            Some(below) => self.emit(Op::Input(popped + below)),
            None => pushed[pushed.len() - 1 - depth],
        }
    }

    pub fn pop(&mut self) -> Value {
        let value = self.peek(0);
        self.block.stack.then(1, []);
        value
    }

    /// Pops `count` values, and returns them with the deepest first.
    pub fn pop_values(&mut self, count: i64) -> Vec<Value> {
        let mut values: Vec<Value> = (0..count).map(|_| self.pop()).collect();
        values.reverse();
        values
    }

    /// How many values are certainly on the stack.
    pub fn pushed(&self) -> usize {
        self.block.stack.pushed.len()
    }

    /// The stack's exact depth at this point of the block, computed at run time.
    pub fn depth(&mut self) -> Value {
        let [popped, pushed] = [self.block.stack.popped, self.pushed()].map(|count| Value::Const(count as i64));
        let mut left = self.emit(Op::Depth);
        if popped != Value::Const(0) {
            let (is_enough, rest) =
                (self.binary(Operator::Greater, left, popped), self.binary(Operator::Sub, left, popped));
            left = self.emit(Op::Select(is_enough, rest, Value::Const(0)));
        }
        self.binary(Operator::Add, left, pushed)
    }

    /// The exit that resumes at `state`, with the stack and the steps as they are now.
    pub fn exit(&self, state: State) -> Exit {
        Exit { state, stack: self.block.stack.clone(), steps: self.block.steps }
    }

    /// Restores the stack and the step count of an exit, so that another path can be built from there.
    pub fn rewind(&mut self, to: Exit) {
        (self.block.stack, self.block.steps) = (to.stack, to.steps);
    }

    /// Adds an operation that has no exit.
    pub fn emit(&mut self, op: Op) -> Value {
        self.emit_with(op, None)
    }

    pub fn emit_with(&mut self, op: Op, exit: Option<Exit>) -> Value {
        let op = match self.simplify(op) {
            Ok(value) => return value,
            Err(op) => op,
        };
        match op {
            Op::Get(..) | Op::Load(_) => self.read(op),
            Op::Register(register) => match self.registers[register as usize] {
                Some(value) => value,
                None => {
                    let value = self.add(op, None);
                    *self.registers[register as usize].insert(value)
                }
            },
            Op::SetRegister(register, value) => {
                self.registers[register as usize] = Some(value);
                self.add(op, None)
            }
            Op::Put { .. } | Op::Store(..) => {
                self.write(op, exit);
                NO_RESULT
            }
            Op::Guard(Value::Const(passes), _) => {
                if passes == 0 && self.dead_end.is_none() {
                    self.dead_end = exit.map(|exit| (exit, self.block.insts.len()));
                    self.pushed_under.clear();
                }
                NO_RESULT
            }
            Op::PushUnder(value) => {
                self.pushed_under.push((self.block.insts.next_key(), value));
                self.add(op, None)
            }
            Op::PopUnder => {
                let Some((push, value)) = self.pushed_under.pop() else { return self.add(op, None) };
                // Turn the push into an unused pure operation, which `finish` drops.
                self.block.insts[push].op = Op::Depth;
                value
            }
            Op::Refund(Value::Const(0)) => NO_RESULT,
            _ if op.is_pure() || matches!(op, Op::Guard(..) | Op::Assume(_)) => {
                let new = Value::Temp(self.block.insts.next_key());
                let known = *self.computed.entry(op).or_insert(new);
                if known == new { self.add(op, exit) } else { known }
            }
            _ => self.add(op, exit),
        }
    }

    fn add(&mut self, op: Op, exit: Option<Exit>) -> Value {
        if exit.is_some() {
            self.exits += 1;
            self.pushed_under.clear();
        }
        Value::Temp(self.block.insts.push(Inst { op, pos: self.pos, exit: exit.map(Box::new) }))
    }

    fn read(&mut self, op: Op) -> Value {
        if let Op::Get(Value::Const(x), Value::Const(y), _) = op {
            let is_cell = self.outside.has_cells() || self.torus.locate(x, y).is_some();
            return if is_cell { self.read(Op::Load(Address { x, y })) } else { Value::Const(0) };
        }
        let cell = if let Op::Get(x, y, _) = op { Op::Get(x, y, Expected::Anywhere) } else { op };
        if let Some(&(_, value)) = self.known_cells.iter().find(|&&(known, _)| known == cell) {
            return value;
        }
        let value = self.add(op, None);
        self.known_cells.push((cell, value));
        value
    }

    fn write(&mut self, op: Op, exit: Option<Exit>) {
        let torus = self.torus;
        // An assumption may need a watch after this write even if it needed none before, so it must be emitted again.
        if exit.is_some() {
            self.computed.retain(|known, _| !matches!(known, Op::Assume(_)));
        }
        match op {
            Op::Put { x: Value::Const(x), y: Value::Const(y), value, reach } => {
                match (torus.locate(x, y), self.outside) {
                    (Some(pos), _) if reach.is_some_and(|reach| reach.contains(pos)) => {
                        self.write(Op::Store(pos.into(), value), exit);
                    }
                    // A put outside its reach must leave, because later facts rely on that.
                    (Some(_), _) => _ = self.emit_with(Op::Guard(Value::Const(0), Hazard::UnknownCode), exit),
                    (None, Outside::Kept) => self.write(Op::Store(Address { x, y }, value), None),
                    // The store keeps its exit, since the cell may lie on a line that code wraps on.
                    (None, Outside::Space) => self.write(Op::Store(Address { x, y }, value), exit),
                    (None, Outside::LostWithAWarning) if value != Value::Const(0) => {
                        self.add(Op::Put { x: Value::Const(x), y: Value::Const(y), value, reach: None }, exit);
                    }
                    (None, _) => {}
                }
            }
            Op::Put { x, y, value, reach } => {
                let is_spared = |pos: Pos| reach.is_none_or(|reach| !reach.contains(pos));
                self.known_cells.retain(|&(known, _)| {
                    matches!(known, Op::Load(Address { x, y }) if torus.locate(x, y).is_some_and(is_spared))
                });
                if self.outside.has_cells() {
                    self.known_cells.push((Op::Get(x, y, Expected::Anywhere), value));
                }
                self.add(op, exit);
            }
            Op::Store(address, value) => {
                self.known_cells.retain(|&(known, _)| matches!(known, Op::Load(other) if other != address));
                self.known_cells.push((Op::Load(address), value));
                self.add(op, exit);
            }
            _ => {}
        }
    }

    /// Appends the instructions and the stack effect of `block`, and returns its end in terms of the new values.
    pub fn append(&mut self, block: &Block) -> End {
        self.append_with(block, |_, _, _| None)
    }

    /// Like `append`, but `replace` sees each instruction first, with its new operands, and may stand in for it.
    pub fn append_with(&mut self, block: &Block, mut replace: impl FnMut(&mut Self, Temp, Op) -> Option<Value>) -> End {
        let mut results: PrimaryMap<Temp, Value> = PrimaryMap::with_capacity(block.insts.len());
        let translate =
            |results: &PrimaryMap<Temp, Value>, value: Value| value.temp().map_or(value, |temp| results[temp]);
        for (temp, inst) in &block.insts {
            self.pos = inst.pos;
            let op = inst.op.map(|value| translate(&results, value));
            let exit = inst.exit.as_ref().map(|exit| {
                let mut new = self.exit(exit.state);
                new.steps += exit.steps;
                new.stack.then(exit.stack.popped, exit.stack.pushed.iter().map(|&value| translate(&results, value)));
                new
            });
            results.push(replace(self, temp, op).unwrap_or_else(|| match op {
                Op::Input(depth) => self.peek(depth),
                Op::Depth => self.depth(),
                _ => self.emit_with(op, exit),
            }));
        }
        self.block.stack.then(block.stack.popped, block.stack.pushed.iter().map(|&value| translate(&results, value)));
        self.count_steps(block.steps, &block.text);
        self.pos = block.end_pos;
        // Resolve a switch on a constant first, to avoid cloning a large table.
        let known = block.end.value().and_then(|value| translate(&results, value).constant());
        if let Some(target) = known.and_then(|value| block.end.target_for(value)) {
            return End::Jump(target);
        }
        let mut end = block.end.clone();
        end.update_value(|value| translate(&results, value));
        self.simplify_end(end)
    }

    pub fn finish(mut self, end: End) -> Block {
        self.block.end = self.simplify_end(end);
        let mut block = Block { end_pos: self.pos, ..self.block };
        if let Some((exit, len)) = self.dead_end {
            block.insts = block.insts.into_iter().map(|(_, inst)| inst).take(len).collect();
            (block.end, block.end_pos) = (End::Leave(exit.state), exit.state.pos);
            (block.stack, block.steps) = (exit.stack, exit.steps);
        }
        let exits = block.insts.values_mut().filter_map(|inst| inst.exit.as_mut());
        for stack in exits.map(|exit| &mut exit.stack).chain([&mut block.stack]).filter(|_| !self.has_exact_depth) {
            trim(stack, &self.computed);
        }
        block.remove_unused();
        block
    }
}

/// Leaves out the values that are popped only to be pushed back.
fn trim(stack: &mut StackEffect, computed: &FxHashMap<Op, Value>) {
    let is_in_place = |&(value, depth): &(&Value, usize)| computed.get(&Op::Input(depth)) == Some(value);
    let unchanged = stack.pushed.iter().zip((0..stack.popped).rev()).take_while(is_in_place).count();
    stack.pushed.drain(..unchanged);
    stack.popped -= unchanged;
}
