//! Division, which is most of what Befunge programs spend their time on: it is how they index arrays.

use super::emitter::Emitter;
use crate::ir::{Op, Operator, Range, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

const SMALL: i64 = i32::MAX as i64;

/// The smallest shift from `least` up, with its multiplier, for which
/// `n * multiplier >> shift == n / divisor` for all `n` from 0 to `most`.
fn reciprocal(divisor: u64, most: u64, least: u32) -> (u128, u32) {
    let mut shift = least;
    loop {
        let multiplier = (1u128 << shift).div_ceil(divisor.into());
        let error = multiplier * u128::from(divisor) - (1 << shift);
        if error * u128::from(most) < 1 << shift {
            return (multiplier, shift);
        }
        shift += 1;
    }
}

impl Emitter<'_> {
    pub fn quotient(&mut self, a: Value, b: Value) -> clif::Value {
        let Value::Const(divisor) = b else { return self.divide(a, b, Operator::Div) };
        let (range, dividend) = (self.range(a), self.value(a));
        let size = divisor.unsigned_abs();
        let natural = |this: &mut Self, most: i64| [this.natural_quotient(dividend, size, most as u64)];
        let signed = |this: &mut Self| [this.signed_quotient(dividend, size)];
        // A test that is predicted costs less than a sign correction or a wide multiplication, which are waited for.
        let seen = self.graph.hints.dividends.get(&self.pos()).copied().unwrap_or(Range::ZERO);
        let [quotient] = if range.high() > SMALL && seen.is_within(Range::spanning(0, SMALL)) && !size.is_power_of_two()
        {
            let is_small = self.compare(IntCC::UnsignedLessThanOrEqual, dividend, SMALL);
            self.either(&[is_small], |this| natural(this, SMALL), signed)
        } else if range.low() >= 0 {
            natural(self, range.high())
        } else if seen.low() >= 0 {
            let is_natural = self.compare(IntCC::SignedGreaterThanOrEqual, dividend, 0);
            self.either(&[is_natural], |this| natural(this, range.high().max(0)), signed)
        } else {
            signed(self)
        };
        if divisor < 0 { self.b.ins().ineg(quotient) } else { quotient }
    }

    pub fn remainder(&mut self, a: Value, b: Value) -> clif::Value {
        let Value::Const(divisor) = b else { return self.divide(a, b, Operator::Rem) };
        let quotient = match self.find(Op::Binary(Operator::Div, a, b)) {
            Some(index) => self.value(Value::Temp(index)),
            None => self.quotient(a, b),
        };
        let (dividend, product) = (self.value(a), self.times(quotient, divisor));
        self.b.ins().isub(dividend, product)
    }

    /// For a dividend from 0 to `most`, which is below 2^63.
    pub fn natural_quotient(&mut self, dividend: clif::Value, divisor: u64, most: u64) -> clif::Value {
        if divisor.is_power_of_two() {
            return self.b.ins().ushr_imm_u(dividend, i64::from(divisor.ilog2()));
        }
        let (multiplier, shift) = reciprocal(divisor, most, 0);
        if shift < 64 && multiplier * u128::from(most) < 1 << 64 {
            let product = self.b.ins().imul_imm_s(dividend, multiplier as i64);
            return self.b.ins().ushr_imm_u(product, i64::from(shift));
        }
        let (multiplier, shift) = reciprocal(divisor, most, 64);
        let multiplier = self.constant(multiplier as i64);
        let high = self.b.ins().umulhi(dividend, multiplier);
        if shift == 64 { high } else { self.b.ins().ushr_imm_u(high, i64::from(shift - 64)) }
    }

    /// Rounds down, then corrects a negative dividend's quotient toward zero.
    fn signed_quotient(&mut self, dividend: clif::Value, divisor: u64) -> clif::Value {
        if divisor.is_power_of_two() {
            let bits = i64::from(divisor.ilog2());
            let sign = if bits == 1 { dividend } else { self.b.ins().sshr_imm_u(dividend, 63) };
            let correction = self.b.ins().ushr_imm_u(sign, 64 - bits);
            let corrected = self.b.ins().iadd(dividend, correction);
            return self.b.ins().sshr_imm_u(corrected, bits);
        }
        let (multiplier, shift) = reciprocal(divisor, 1 << 63, 64);
        let factor = self.constant(multiplier as i64);
        let mut high = self.b.ins().smulhi(dividend, factor);
        if (multiplier as i64) < 0 {
            high = self.b.ins().iadd(high, dividend);
        }
        let floor = if shift == 64 { high } else { self.b.ins().sshr_imm_u(high, i64::from(shift - 64)) };
        let sign = self.b.ins().sshr_imm_u(dividend, 63);
        self.b.ins().isub(floor, sign)
    }

    /// By a variable. One division serves a `/` and `%` pair, and it is 32-bit where both operands fit.
    fn divide(&mut self, a: Value, b: Value, wanted: Operator) -> clif::Value {
        let (dividend, divisor) = (self.value(a), self.value(b));
        let mut unproven = Vec::new();
        if !self.range(a).is_within(Range::spanning(0, SMALL)) {
            unproven.push(dividend);
        }
        if !self.range(b).is_within(Range::spanning(1, SMALL)) {
            unproven.push(self.plus(divisor, -1));
        }
        let bits = unproven.into_iter().reduce(|x, y| self.b.ins().bor(x, y));
        let fits = Vec::from_iter(bits.map(|bits| self.compare(IntCC::UnsignedLessThanOrEqual, bits, SMALL)));

        let narrow = |this: &mut Self, operator: Operator| {
            let [a, b] = [dividend, divisor].map(|value| this.b.ins().ireduce(I32, value));
            let result = if operator == Operator::Div { this.b.ins().udiv(a, b) } else { this.b.ins().urem(a, b) };
            this.b.ins().uextend(I64, result)
        };
        let twin = if wanted == Operator::Div { Operator::Rem } else { Operator::Div };
        let Some(twin) = self.find(Op::Binary(twin, a, b)) else {
            let wide = |this: &mut Self| [this.divide_wide(dividend, divisor)[usize::from(wanted == Operator::Rem)]];
            return self.either(&fits, |this| [narrow(this, wanted)], wide)[0];
        };
        let both = |this: &mut Self| {
            let quotient = narrow(this, Operator::Div);
            let product = this.b.ins().imul(quotient, divisor);
            [quotient, this.b.ins().isub(dividend, product)]
        };
        let [quotient, remainder] = self.either(&fits, both, |this| this.divide_wide(dividend, divisor));
        let (result, other) = if wanted == Operator::Div { (quotient, remainder) } else { (remainder, quotient) };
        self.registers.temps[twin] = Some(other);
        result
    }

    /// `sdiv` traps on 0 and can on -1. For both, the quotient is the product and the remainder is 0.
    fn divide_wide(&mut self, dividend: clif::Value, divisor: clif::Value) -> [clif::Value; 2] {
        let (next, one) = (self.plus(divisor, 1), self.constant(1));
        let is_special = self.compare(IntCC::UnsignedLessThan, next, 2);
        let safe = self.select(is_special, one, divisor);
        let quotient = self.b.ins().sdiv(dividend, safe);
        let (whole, product) = (self.b.ins().imul(quotient, safe), self.b.ins().imul(dividend, divisor));
        [self.select(is_special, product, quotient), self.b.ins().isub(dividend, whole)]
    }
}

#[test]
fn reciprocals_divide_exactly() {
    for divisor in [3, 7, 10, 101, 2000, 1_000_000_007, (1 << 62) + 1, i64::MAX as u64] {
        for (most, least) in [(99, 0), (1 << 25, 0), (1 << 63, 64)] {
            let (multiplier, shift) = reciprocal(divisor, most, least);
            assert!(multiplier < 1 << 64);
            for n in
                [0, 1, divisor - 1, divisor, (most / divisor * divisor).saturating_sub(1), most].map(|n| n.min(most))
            {
                assert_eq!((u128::from(n) * multiplier) >> shift, u128::from(n / divisor), "{n} / {divisor}");
            }
        }
    }
}
