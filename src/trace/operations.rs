//! An instruction's work on the stack, the cells and the streams, as IR.

use super::blocks::Site;
use super::plan::Class;
use super::{Finding, Instruction};
use crate::dialect::ZeroDivisor;
use crate::geometry::{Pos, Rect};
use crate::ir::Value::{self, Const};
use crate::ir::{Builder, Exit, Expected, Hazard, Op, Operator};
use crate::source::Source;

/// Adds the work of one step to a block.
pub(super) struct Operations<'a> {
    pub builder: &'a mut Builder,
    pub site: Site,
    /// Befunge-98's storage offset.
    pub offset: [Value; 2],
    pub source: &'a Source,
    pub findings: &'a mut Vec<(Pos, Finding)>,
}

impl Operations<'_> {
    pub fn add(&mut self, instruction: Instruction) {
        let result = match instruction {
            Instruction::Push(value) => Const(value),
            Instruction::Binary(operator) => {
                self.check_divisor(operator);
                let (right, left) = (self.builder.pop(), self.builder.pop());
                self.builder.binary(operator, left, right)
            }
            Instruction::Not => {
                let value = self.builder.pop();
                self.builder.binary(Operator::Equal, value, Const(0))
            }
            Instruction::Duplicate => {
                // On an empty stack this leaves two zeros.
                let top = self.builder.pop();
                self.builder.push(top);
                top
            }
            Instruction::Swap => {
                let (top, below) = (self.builder.pop(), self.builder.pop());
                self.builder.push(top);
                below
            }
            Instruction::ReadNumber => self.builder.emit(Op::ReadNumber),
            Instruction::ReadByte => {
                let byte = self.builder.emit(Op::ReadByte);
                self.builder.narrow(byte, self.source.rules.input)
            }
            Instruction::Get => {
                let (x, y) = self.pop_address();
                self.builder.emit(Op::Get(x, y, Expected::Anywhere))
            }
            Instruction::Put => return self.put(),
            Instruction::Drop => {
                self.builder.pop();
                return;
            }
            Instruction::PrintNumber => return self.print(|value| Op::PrintNumber(value, b' ')),
            Instruction::PrintByte => return self.print(Op::PrintByte),
            _ => return,
        };
        self.builder.push(result);
    }

    /// Not zero if a cell's value is of a class.
    pub fn is_of_class(&mut self, value: Value, class: Class) -> Value {
        match class {
            // Without this bit a quote is a space, which is no plain text in Befunge-98 either.
            Class::Text if self.source.rules.is_funge98() => {
                let merged = self.builder.binary(Operator::And, value, Const(!2));
                self.builder.binary(Operator::Sub, merged, Const(b' '.into()))
            }
            Class::Text => self.builder.binary(Operator::Sub, value, Const(b'"'.into())),
            Class::Inert => self.builder.emit(Op::IsInert(value)),
            Class::Digit => {
                let digit = self.digit(value);
                self.builder.binary(Operator::Below, digit, Const(10))
            }
        }
    }

    /// The work of a cell that holds `value`, after a guard that it is of `class`.
    pub fn any_of_class(&mut self, value: Value, class: Class) {
        let passes = self.is_of_class(value, class);
        self.guard_code(passes);
        let pushed = match class {
            Class::Text => value,
            Class::Digit => self.digit(value),
            Class::Inert => return,
        };
        self.builder.push(pushed);
    }

    fn digit(&mut self, value: Value) -> Value {
        self.builder.binary(Operator::Sub, value, Const(b'0'.into()))
    }

    pub fn guard_code(&mut self, passes: Value) {
        self.guard(passes, Hazard::UnknownCode);
    }

    pub fn guard(&mut self, passes: Value, hazard: Hazard) {
        self.builder.emit_with(Op::Guard(passes, hazard), Some(self.builder.exit(self.site.state)));
    }

    fn print(&mut self, op: impl FnOnce(Value) -> Op) {
        let value = self.builder.pop();
        self.builder.emit(op(value));
    }

    /// A zero divisor that does more than push zero is the fallback's business.
    fn check_divisor(&mut self, operator: Operator) {
        if !matches!(operator, Operator::Div | Operator::Rem) {
            return;
        }
        let divisor = self.builder.peek(0);
        if divisor == Const(0) {
            self.findings.push((self.site.pos, Finding::ZeroDivisor));
        }
        if let (ZeroDivisor::Fails, _) | (ZeroDivisor::Asks, Operator::Div) = (self.source.rules.zero_divisor, operator)
        {
            self.guard(divisor, Hazard::ZeroDivisor);
        }
    }

    fn pop_address(&mut self) -> (Value, Value) {
        let (y, x) = (self.builder.pop(), self.builder.pop());
        let [x, y] =
            [(x, self.offset[0]), (y, self.offset[1])].map(|(n, offset)| self.builder.binary(Operator::Add, n, offset));
        if let (Const(x), Const(y)) = (x, y)
            && !self.source.rules.is_unbounded()
            && self.source.grid.size.locate(x, y).is_none()
        {
            self.findings.push((self.site.pos, Finding::Outside(x, y)));
        }
        (x, y)
    }

    fn put(&mut self) {
        let exit = self.builder.exit(self.site.state);
        let (x, y) = self.pop_address();
        self.store(x, y, exit);
    }

    /// Pops a value into a cell.
    pub fn store(&mut self, x: Value, y: Value, exit: Exit) {
        let whole = self.builder.pop();
        let value = self.builder.narrow(whole, self.source.rules.cells);
        if let (Const(whole), Const(kept)) = (whole, value)
            && whole != kept
        {
            self.findings.push((self.site.pos, Finding::Cut(whole, kept)));
        }
        self.builder.emit_with(Op::Put { x, y, value, reach: Some(Rect::whole(self.source.grid.size)) }, Some(exit));
    }
}
