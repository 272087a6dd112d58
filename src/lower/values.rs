//! Pure values. Each is emitted where it is first needed, so what only a cold path needs stays there.

use super::detours::Test;
use super::emitter::Emitter;
use crate::ir::{Op, Operator, Temp, Value, is_inert};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode};

impl Emitter<'_> {
    pub fn value(&mut self, value: Value) -> clif::Value {
        let temp = match value {
            Value::Const(n) => return self.constant(n),
            Value::Temp(temp) => temp,
        };
        if let Some(known) = self.registers.temps[temp] {
            return known;
        }
        let user = self.b.srcloc();
        self.locate(self.block.insts[temp].pos);
        let result = self.compute(value, self.block.insts[temp].op);
        self.b.set_srcloc(user);
        self.registers.temps[temp] = Some(result);
        result
    }

    /// The result of `op`, if the block has it.
    pub fn find(&self, op: Op) -> Option<Temp> {
        self.block.insts.iter().find(|(_, inst)| inst.op == op).map(|(temp, _)| temp)
    }

    fn compute(&mut self, value: Value, op: Op) -> clif::Value {
        match op {
            Op::Input(depth) => self.input(depth),
            Op::Depth => self.depth(),
            Op::Binary(operator @ (Operator::Div | Operator::Rem), a, b) => self.divide(operator, a, b),
            Op::Binary(Operator::Add, a, Value::Const(n)) => {
                let a = self.value(a);
                self.plus(a, n)
            }
            Op::Binary(Operator::Mul, a, Value::Const(n)) => {
                let a = self.value(a);
                self.times(a, n)
            }
            Op::Unary(operator, operand) => self.unary(value, operator, operand),
            Op::Binary(operator, ..) if operator.is_of_floats() => self.bits_of(value),
            Op::Binary(
                operator @ (Operator::Add
                | Operator::Sub
                | Operator::Mul
                | Operator::And
                | Operator::Or
                | Operator::Xor
                | Operator::ShiftLeft
                | Operator::ShiftRight),
                a,
                b,
            ) => {
                let (a, b) = (self.value(a), self.value(b));
                match operator {
                    Operator::Add => self.b.ins().iadd(a, b),
                    Operator::Sub => self.b.ins().isub(a, b),
                    Operator::Mul => self.b.ins().imul(a, b),
                    Operator::Or => self.b.ins().bor(a, b),
                    Operator::Xor => self.b.ins().bxor(a, b),
                    Operator::ShiftLeft => self.b.ins().ishl(a, b),
                    Operator::ShiftRight => self.b.ins().sshr(a, b),
                    _ => self.b.ins().band(a, b),
                }
            }
            Op::Select(test, a, b) => {
                let (a, b, test) = (self.value(a), self.value(b), self.test(test));
                self.select(test, a, b)
            }
            Op::IsInert(value) => self.is_inert(value),
            // Only comparisons are left: results that are not pure are known before they are used.
            _ => {
                let test = self.test(value);
                let flag = self.flag(test);
                self.b.ins().uextend(I64, flag)
            }
        }
    }

    pub fn select(&mut self, test: Test, a: clif::Value, b: clif::Value) -> clif::Value {
        let flag = self.flag(test);
        self.b.ins().select(flag, a, b)
    }

    /// Multiplies, by a shift and at most one addition where that will do.
    pub fn times(&mut self, value: clif::Value, n: i64) -> clif::Value {
        match n {
            1 => value,
            2 => self.b.ins().iadd(value, value),
            3 | 5 | 9 => {
                let most = self.b.ins().ishl_imm_u(value, i64::from(n.ilog2()));
                self.b.ins().iadd(value, most)
            }
            4.. if n.count_ones() == 1 => self.b.ins().ishl_imm_u(value, i64::from(n.ilog2())),
            _ => self.b.ins().imul_imm_s(value, n),
        }
    }

    pub fn plus(&mut self, value: clif::Value, n: i64) -> clif::Value {
        if n == 0 {
            return value;
        }
        // Fold two additions of constants into one. Cranelift would too, but would spend a register on one constant.
        match self.as_sum(value) {
            Some((term, offset)) => self.plus(term, offset.wrapping_add(n)),
            None => self.b.ins().iadd_imm_s(value, n),
        }
    }

    /// A value as another plus a constant, if that is how it was made.
    fn as_sum(&self, value: clif::Value) -> Option<(clif::Value, i64)> {
        let dfg = &self.b.func.dfg;
        let InstructionData::Binary { opcode: Opcode::Iadd, args: [term, constant] } =
            dfg.insts[dfg.value_def(value).inst()?]
        else {
            return None;
        };
        Some((term, self.as_constant(constant)?))
    }

    pub fn as_constant(&self, value: clif::Value) -> Option<i64> {
        let dfg = &self.b.func.dfg;
        match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
            _ => None,
        }
    }

    /// The test that `value` is not zero.
    pub fn test(&mut self, value: Value) -> Test {
        let is_at_hand = matches!(value, Value::Temp(temp) if self.registers.temps[temp].is_some());
        let (condition, a, b) = match self.block.op(value) {
            Some(Op::Binary(Operator::Greater, a @ Value::Const(_), b)) => (IntCC::SignedLessThan, b, a),
            Some(Op::Binary(Operator::Greater, a, b)) => (IntCC::SignedGreaterThan, a, b),
            Some(Op::Binary(Operator::Below, a, b)) => (IntCC::UnsignedLessThan, a, b),
            Some(Op::Binary(Operator::Equal, a, Value::Const(0))) => return self.test(a).negated(),
            Some(Op::Binary(Operator::Equal, a, b)) => (IntCC::Equal, a, b),
            Some(Op::Binary(Operator::Sub, a, b)) if !is_at_hand => (IntCC::NotEqual, a, b),
            Some(Op::Binary(Operator::Add, a, Value::Const(n))) if !is_at_hand => {
                let (a, offset) = self.nearest_sum(a);
                (IntCC::NotEqual, a, Value::Const(offset.wrapping_sub(n)))
            }
            Some(Op::Binary(Operator::Rem, a, b @ Value::Temp(_)))
                if !is_at_hand && self.version.float_divisions.contains(self.id) =>
            {
                let remainder = self.remainder_in_floats(a, b);
                return self.compare(IntCC::NotEqual, remainder, 0);
            }
            _ => (IntCC::NotEqual, value, Value::Const(0)),
        };
        Test(condition, self.value(a), self.value(b))
    }

    /// The latest computed value of the form `term + constant`, with that constant, or else `term` and 0. Testing a
    /// counter after its increment ends the old value's live range.
    fn nearest_sum(&self, term: Value) -> (Value, i64) {
        let known = self.block.insts.keys().filter(|&temp| self.registers.temps[temp].is_some()).map(Value::Temp);
        let mut sums = known.map(|value| (value, self.block.split_offset(value)));
        sums.rfind(|(_, (base, _))| *base == term).map_or((term, 0), |(value, (_, offset))| (value, offset))
    }

    fn is_inert(&mut self, value: Value) -> clif::Value {
        let value = self.value(value);
        let inert: u128 = (0..128).filter(|&value| is_inert(value)).map(|value| 1 << value).sum();
        let [low, high, one] = [inert as i64, (inert >> 64) as i64, 1].map(|n| self.constant(n));
        let is_low = self.compare(IntCC::UnsignedLessThan, value, 64);
        let word = self.select(is_low, low, high);
        // A shift counts modulo 64.
        let shifted = self.b.ins().ushr(word, value);
        let bit = self.b.ins().band(shifted, one);
        let is_ascii = self.compare(IntCC::UnsignedLessThan, value, 128);
        self.select(is_ascii, bit, one)
    }
}
