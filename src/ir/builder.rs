//! Builds one block, folding as it goes. The tracer feeds it cells, and the passes feed it other blocks.

use super::{Block, End, Exit, Hazard, Inst, Op, StackEffect, Value};
use crate::geometry::{Pos, Size, State};
use rustc_hash::FxHashMap;

pub struct Builder {
    size: Size,
    /// Finished but for its end.
    pub(super) block: Block,
    /// The cell that new instructions come from.
    pub pos: Pos,
    /// Results that can be used again: of pure operations, and of loads and gets that no write has outdated.
    available: FxHashMap<Op, Value>,
    /// The exit of a guard that always fails, and the length of the block before it.
    dead_end: Option<(Exit, usize)>,
    exits: usize,
}

impl Builder {
    pub fn new(size: Size, start: State) -> Self {
        let block = Block::leaving(start);
        Self { size, block, pos: start.pos, available: FxHashMap::default(), dead_end: None, exits: 0 }
    }

    /// An empty block to take the place of `block`.
    pub fn replacing(size: Size, block: &Block) -> Self {
        let mut builder = Self::new(size, block.start);
        (builder.block.premise, builder.block.facts) = (block.premise, block.facts.clone());
        builder
    }

    /// Like [`Block::is_full`], in constant time.
    pub fn is_full(&self) -> bool {
        let StackEffect { popped, pushed } = &self.block.stack;
        self.block.insts.len() >= Block::MAX_INSTS
            || self.exits >= Block::MAX_EXITS
            || pushed.len().max(*popped) >= Block::MAX_SLOTS
    }

    /// Counts the step of a cell that the source spells as `byte`.
    pub fn count_step(&mut self, byte: u8) {
        self.block.steps += 1;
        self.spell(&[byte]);
    }

    fn spell(&mut self, bytes: &[u8]) {
        for &byte in bytes {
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

    /// The exit that resumes at `state`, with the stack and the steps as they are now.
    pub fn exit(&self, state: State) -> Exit {
        Exit { state, stack: self.block.stack.clone(), steps: self.block.steps }
    }

    /// Adds an operation that has no exit.
    pub fn emit(&mut self, op: Op) -> Value {
        self.emit_with(op, None)
    }

    pub fn emit_with(&mut self, op: Op, exit: Option<Exit>) -> Value {
        const NO_RESULT: Value = Value::Const(0);
        let op = match self.simplify(op) {
            Ok(value) => return value,
            Err(op) => op,
        };
        match op {
            Op::Get(Value::Const(x), Value::Const(y)) if let Some(pos) = self.size.locate(x, y) => {
                return self.emit(Op::Load(pos));
            }
            Op::Put { x: Value::Const(x), y: Value::Const(y), value, reach }
                if let Some(pos) = self.size.locate(x, y) =>
            {
                return match pos {
                    _ if reach.contains(pos) => self.emit_with(Op::Store(pos, value), exit),
                    // Facts further on rely on this put leaving.
                    _ => self.emit_with(Op::Guard(Value::Const(0), Hazard::UnknownCode), exit),
                };
            }
            Op::Guard(Value::Const(passes), _) => {
                if passes == 0 && self.dead_end.is_none() {
                    self.dead_end = exit.map(|exit| (exit, self.block.insts.len()));
                }
                return NO_RESULT;
            }
            Op::Refund(Value::Const(0)) => return NO_RESULT,
            Op::Store(pos, value) => {
                self.available.retain(|known, _| !matches!(known, Op::Get(..)));
                self.available.insert(Op::Load(pos), value);
            }
            Op::Put { reach, .. } => self.available.retain(|known, _| match *known {
                Op::Load(pos) => !reach.contains(pos),
                other => !matches!(other, Op::Get(..)),
            }),
            _ => {}
        }

        let result = Value::Temp(self.block.insts.len());
        if !op.has_effect() || matches!(op, Op::Guard(..)) {
            let known = *self.available.entry(op).or_insert(result);
            if known != result {
                return known;
            }
        }
        self.exits += usize::from(exit.is_some());
        self.block.insts.push(Inst { op, pos: self.pos, exit: exit.map(Box::new) });
        result
    }

    /// Goes on with the work of `block`, and returns its end.
    pub fn append(&mut self, block: &Block) -> End {
        self.append_with(block, |_, _, _| None)
    }

    /// Like `append`, but `replace` sees each operation first, with its index, and may stand in for it.
    pub fn append_with(
        &mut self,
        block: &Block,
        mut replace: impl FnMut(&mut Self, usize, Op) -> Option<Value>,
    ) -> End {
        let mut results = Vec::with_capacity(block.insts.len());
        let translate =
            |results: &[Value], value: Value| if let Value::Temp(index) = value { results[index] } else { value };
        for (index, inst) in block.insts.iter().enumerate() {
            self.pos = inst.pos;
            let op = inst.op.map(|value| translate(&results, value));
            let exit = inst.exit.as_ref().map(|exit| {
                let mut new = self.exit(exit.state);
                new.steps += exit.steps;
                new.stack.then(exit.stack.popped, exit.stack.pushed.iter().map(|&value| translate(&results, value)));
                new
            });
            results.push(replace(self, index, op).unwrap_or_else(|| match op {
                Op::Input(depth) => self.peek(depth),
                _ => self.emit_with(op, exit),
            }));
        }
        self.block.stack.then(block.stack.popped, block.stack.pushed.iter().map(|&value| translate(&results, value)));
        self.block.steps += block.steps;
        self.spell(&block.text);
        self.pos = block.end_pos;
        let mut end = block.end.clone();
        end.update_value(|value| translate(&results, value));
        self.simplify_end(end)
    }

    /// The stack and the steps so far.
    pub fn progress(&self) -> (StackEffect, u32) {
        (self.block.stack.clone(), self.block.steps)
    }

    /// Exchanges the stack and the steps so far for others, to build two ways from one point.
    pub fn swap_progress(&mut self, stack: StackEffect, steps: u32) -> (StackEffect, u32) {
        (std::mem::replace(&mut self.block.stack, stack), std::mem::replace(&mut self.block.steps, steps))
    }

    pub fn finish(mut self, end: End) -> Block {
        self.block.end = self.simplify_end(end);
        let mut block = Block { end_pos: self.pos, ..self.block };
        if let Some((exit, len)) = self.dead_end {
            block.insts.truncate(len);
            (block.end, block.end_pos) = (End::Leave(exit.state), exit.state.pos);
            (block.stack, block.steps) = (exit.stack, exit.steps);
        }
        let ops: Vec<Op> = block.ops().collect();
        let exits = block.insts.iter_mut().filter_map(|inst| inst.exit.as_mut());
        exits.map(|exit| &mut exit.stack).chain([&mut block.stack]).for_each(|stack| stack.trim(&ops));
        block.remove_unused();
        block
    }
}

impl StackEffect {
    /// Follows this effect with another.
    pub fn then(&mut self, popped: usize, pushed: impl IntoIterator<Item = Value>) {
        self.popped += popped.saturating_sub(self.pushed.len());
        self.pushed.truncate(self.pushed.len().saturating_sub(popped));
        self.pushed.extend(pushed);
    }

    /// Leaves out the values that are popped only to be pushed back.
    fn trim(&mut self, ops: &[Op]) {
        let in_place =
            |&(&value, depth): &(&Value, usize)| matches!(value, Value::Temp(n) if ops[n] == Op::Input(depth));
        let unchanged = self.pushed.iter().zip((0..self.popped).rev()).take_while(in_place).count();
        self.pushed.drain(..unchanged);
        self.popped -= unchanged;
    }
}

impl Block {
    pub fn remove_unused(&mut self) {
        let mut used: Vec<bool> = self.ops().map(Op::has_effect).collect();
        let mark = |used: &mut [bool], value: Value| {
            if let Value::Temp(index) = value {
                used[index] = true;
            }
            value
        };
        self.end.update_value(|value| mark(&mut used, value));
        self.stack.pushed.iter().for_each(|&value| _ = mark(&mut used, value));
        for (index, inst) in self.insts.iter_mut().enumerate().rev() {
            if used[index] {
                inst.update_uses(|value| mark(&mut used, value));
            }
        }

        let indices: Vec<usize> =
            used.iter().scan(0, |next, &used| Some(std::mem::replace(next, *next + usize::from(used)))).collect();
        let renumber = |value: Value| if let Value::Temp(index) = value { Value::Temp(indices[index]) } else { value };
        let mut keep = used.iter();
        self.insts.retain(|_| keep.next() == Some(&true));
        self.insts.iter_mut().for_each(|inst| inst.update_uses(renumber));
        self.stack.pushed.iter_mut().for_each(|value| *value = renumber(*value));
        self.end.update_value(renumber);
    }
}
