//! Operations on floats. The IR carries a float as its bits, with one pattern for all NaNs. A chain of operations stays
//! in float registers, and a NaN gets that pattern only where the bits are needed.

use super::emitter::Emitter;
use crate::ir::{Op, Operator, Unary, Value};
use crate::machine::operators::{NAN, SINGLE_NAN};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};

impl Emitter<'_> {
    /// The `result` of an operator on its operand.
    pub fn unary(&mut self, result: Value, operator: Unary, operand: Value) -> clif::Value {
        match operator {
            Unary::ToInteger => {
                // Saturation gives `i64::MIN` for what is too small, but not for what is too large or a NaN.
                let (float, end) = (self.float(operand), self.b.ins().f64const(-(i64::MIN as f64)));
                let (integer, least) = (self.b.ins().fcvt_to_sint_sat(I64, float), self.constant(i64::MIN));
                let fits = self.b.ins().fcmp(FloatCC::LessThan, float, end);
                self.b.ins().select(fits, integer, least)
            }
            Unary::ToSingle => {
                let single = self.single(result);
                let bits = self.b.ins().bitcast(I32, MemFlagsData::new(), single);
                let bits = self.b.ins().sextend(I64, bits);
                self.unless_nan(single, bits, SINGLE_NAN)
            }
            Unary::FromInteger | Unary::FromSingle | Unary::SquareRoot => self.bits_of(result),
        }
    }

    /// The bits of a result that is a double.
    pub fn bits_of(&mut self, result: Value) -> clif::Value {
        let float = self.float(result);
        let bits = self.b.ins().bitcast(I64, MemFlagsData::new(), float);
        self.unless_nan(float, bits, NAN)
    }

    fn unless_nan(&mut self, float: clif::Value, bits: clif::Value, nan: i64) -> clif::Value {
        let (is_nan, nan) = (self.b.ins().fcmp(FloatCC::Unordered, float, float), self.constant(nan));
        self.b.ins().select(is_nan, nan, bits)
    }

    /// A value as a double in a float register.
    fn float(&mut self, value: Value) -> clif::Value {
        if let Some(&(_, known)) = self.registers.floats.iter().find(|&&(other, _)| other == value) {
            return known;
        }
        let float = match self.block.op(value) {
            Some(Op::Binary(operator, a, b)) if operator.is_of_floats() => {
                let (a, b) = (self.float(a), self.float(b));
                match operator {
                    Operator::FloatAdd => self.b.ins().fadd(a, b),
                    Operator::FloatSub => self.b.ins().fsub(a, b),
                    Operator::FloatMul => self.b.ins().fmul(a, b),
                    _ => self.b.ins().fdiv(a, b),
                }
            }
            Some(Op::Unary(Unary::FromInteger, integer)) => {
                let integer = self.value(integer);
                self.b.ins().fcvt_from_sint(F64, integer)
            }
            Some(Op::Unary(Unary::FromSingle, single)) => {
                let single = self.single(single);
                self.b.ins().fpromote(F64, single)
            }
            Some(Op::Unary(Unary::SquareRoot, square)) => {
                let square = self.float(square);
                self.b.ins().sqrt(square)
            }
            _ => {
                let bits = self.value(value);
                self.b.ins().bitcast(F64, MemFlagsData::new(), bits)
            }
        };
        self.registers.floats.push((value, float));
        float
    }

    /// A value as a single in a float register.
    fn single(&mut self, value: Value) -> clif::Value {
        if let Some(Op::Unary(Unary::ToSingle, double)) = self.block.op(value) {
            let double = self.float(double);
            return self.b.ins().fdemote(F32, double);
        }
        let bits = self.value(value);
        let low_half = self.b.ins().ireduce(I32, bits);
        self.b.ins().bitcast(F32, MemFlagsData::new(), low_half)
    }
}
