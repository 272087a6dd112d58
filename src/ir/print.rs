//! The graph as text, for people.

use super::{Block, BlockId, Case, End, Graph, Hazard, Op, Operator, Range, Restack, Routine, StackEffect, Value};
use crate::common::abi::Register;
use std::fmt::{self, Display, Formatter};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Temp(temp) => write!(f, "{temp}"),
            Self::Const(n) => write!(f, "{n}"),
        }
    }
}

impl Display for Range {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self.low(), self.high()) {
            (low, high) if low == high => write!(f, "= {low}"),
            (i64::MIN, high) => write!(f, "<= {high}"),
            (low, i64::MAX) => write!(f, ">= {low}"),
            (low, high) => write!(f, "in {low}..={high}"),
        }
    }
}

impl Display for StackEffect {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let pushed: Vec<String> = self.pushed.iter().map(Value::to_string).collect();
        write!(f, "pop {}, push [{}]", self.popped, pushed.join(", "))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Input(depth) => write!(f, "stack[{depth}]"),
            Self::Binary(operator, a, b) => {
                let symbol = match operator {
                    Operator::Add => "+",
                    Operator::Sub => "-",
                    Operator::Mul => "*",
                    Operator::Div => "/",
                    Operator::Rem => "%",
                    Operator::Greater => ">",
                    Operator::Below => "below",
                    Operator::Equal => "==",
                    Operator::And => "&",
                    Operator::Or => "|",
                    Operator::Xor => "^",
                    Operator::ShiftLeft => "<<",
                    Operator::ShiftRight => ">>",
                    Operator::FloatAdd => "+.",
                    Operator::FloatSub => "-.",
                    Operator::FloatMul => "*.",
                    Operator::FloatDiv => "/.",
                };
                write!(f, "{a} {symbol} {b}")
            }
            Self::Unary(operator, value) => write!(f, "{operator:?} {value}"),
            Self::Apply(meaning, [a, b, c, d]) => {
                write!(f, "apply {} to {a}, {b}, {c}, {d}", Routine::Procedure(meaning))
            }
            Self::Returned(index) => write!(f, "returned[{index}]"),
            Self::Select(test, a, b) => write!(f, "if {test} then {a} else {b}"),
            Self::IsInert(value) => write!(f, "is_inert {value}"),
            Self::Load(pos) => write!(f, "load {pos}"),
            Self::Get(x, y, _) => write!(f, "get ({x}, {y})"),
            Self::Store(pos, value) => write!(f, "store {pos} <- {value}"),
            Self::Put { x, y, value, reach: Some(reach) } => write!(f, "put ({x}, {y}) <- {value} within {reach}"),
            Self::Put { x, y, value, reach: None } => write!(f, "put ({x}, {y}) <- {value} outside"),
            Self::Seek(cells, direction) => write!(f, "seek {} in {cells}", direction.name()),
            Self::ReadByte => f.write_str("read_byte"),
            Self::ReadNumber => f.write_str("read_number"),
            Self::Random => f.write_str("random"),
            Self::PrintByte(value) => write!(f, "print_byte {value}"),
            Self::PrintNumber(value, then) => write!(f, "print_number {value}, {then}"),
            Self::Guard(value, Hazard::UnknownCode) => write!(f, "guard {value}"),
            Self::Guard(value, Hazard::ZeroDivisor) => write!(f, "guard divisor {value}"),
            Self::Guard(value, hazard) => write!(f, "guard {value}, of {hazard:?}"),
            Self::Depth => f.write_str("depth"),
            Self::Register(register) => write!(f, "load {register:?}"),
            Self::SetRegister(register, value) => write!(f, "store {register:?} <- {value}"),
            Self::PopUnder => f.write_str("pop_under"),
            Self::PushUnder(value) => write!(f, "push_under {value}"),
            Self::HasByte => f.write_str("has_byte"),
            Self::HasNumber => f.write_str("has_number"),
            Self::Assume(assumption) => write!(f, "assume {assumption}"),
            Self::Refund(steps) => write!(f, "refund {steps} steps"),
        }
    }
}

impl Display for Routine {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (instruction, fingerprint) = match *self {
            Self::Machine(instruction) => return write!(f, "`{}` slowly", char::from(instruction)),
            Self::Field => return f.write_str("a field of `?`"),
            Self::Begin(_) => return f.write_str("`{`"),
            Self::Finish => return f.write_str("`}`"),
            Self::Under => return f.write_str("`u`"),
            Self::Procedure(meaning) => (meaning.letter(), meaning.fingerprint()),
            Self::Load(fingerprint) => (b'(', fingerprint),
            Self::Unload(fingerprint) => (b')', fingerprint),
        };
        write!(f, "`{}` of {}", char::from(instruction), fingerprint.name().escape_ascii())
    }
}

impl Display for End {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Jump(target) => write!(f, "jump {target}"),
            Self::Branch { value, targets: [zero, nonzero], .. } => {
                write!(f, "if {value} then {nonzero} else {zero}")
            }
            Self::Switch { value, cases, default } => {
                write!(f, "switch {value}: ")?;
                cases.iter().try_for_each(|(case, target)| write!(f, "{case} -> {target}, "))?;
                write!(f, "else {default}")
            }
            Self::Call { routine, cases, .. } => {
                write!(f, "call {routine}: ")?;
                cases.iter().try_for_each(|(_, target)| write!(f, "{target}, "))?;
                f.write_str("or leave")
            }
            Self::Restack(Restack::Begin(count), target) => write!(f, "begin a stack with {count}, jump {target}"),
            Self::Restack(Restack::Finish(count), target) => write!(f, "finish a stack with {count}, jump {target}"),
            Self::Restack(Restack::Clear, target) => write!(f, "clear the stack, jump {target}"),
            Self::Leave(state) => write!(f, "leave at {state}"),
            Self::Halt => f.write_str("halt"),
        }
    }
}

impl Graph<'_> {
    /// A block's heading, and a line for each thing that it does.
    pub fn describe(&self, id: BlockId) -> (String, Vec<String>) {
        let block = &self.blocks[id];
        let mut heading = format!("{id}: {}, {} step", block.start, block.steps);
        heading.extend((block.steps != 1).then_some('s'));
        match block.case {
            Some(Case::Holding(_, value)) => heading += &format!(", holding {value}"),
            Some(Case::Other) => heading += ", never entered",
            None => {}
        }
        heading.extend((block.region.as_u32() > 0).then(|| format!(", {}", block.region)));
        heading.extend(block.zone.map(|zone| format!(", {zone}")));
        heading.extend(self.is_entry(id).then_some(", entry"));

        let mut lines = Vec::from_iter(self.is_entry(id).then(|| self.describe_facts(block)).flatten());
        for (temp, inst) in &block.insts {
            let mut text = if inst.op.has_result() { format!("{temp} = {}", inst.op) } else { inst.op.to_string() };
            text.extend(inst.exit.as_ref().map(|exit| format!(", or leave with {}", exit.stack)));
            lines.push(format!("{text:<31} ; {}", inst.pos));
        }
        if block.stack.popped > 0 || !block.stack.pushed.is_empty() {
            lines.push(block.stack.to_string());
        }
        lines.push(format!("{:<31} ; {}", block.end.to_string(), block.end_pos));
        (heading, lines)
    }

    fn describe_facts(&self, block: &Block) -> Option<String> {
        let mut depth = 0;
        let stack = block.facts.stack.chunk_by(|a, b| a == b).map(|run| {
            let first = depth;
            depth += run.len();
            (if run.len() == 1 { format!("stack[{first}]") } else { format!("stack[{first}..{depth}]") }, &run[0])
        });
        let cells = self.variables.iter().map(ToString::to_string).zip(&block.facts.cells);
        let registers = Register::ALL.iter().map(|register| format!("{register:?}")).zip(&block.facts.registers);
        let known = stack.chain(cells).chain(registers).filter(|(_, range)| **range != Range::ANY);
        let facts: Vec<String> = known.map(|(name, range)| format!("{name} {range}")).collect();
        (!facts.is_empty()).then(|| format!("given {}", facts.join(", ")))
    }
}

impl Display for Graph<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for id in self.blocks.keys() {
            let (heading, lines) = self.describe(id);
            writeln!(f, "{heading}")?;
            lines.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        Ok(())
    }
}
