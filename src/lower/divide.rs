//! Division, which is most of what Befunge programs spend their time on: it is how they index arrays.

use super::detours::Test;
use super::emitter::Emitter;
use crate::ir::{BlockId, Graph, Loops, Op, Operator, Range, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use cranelift_entity::EntitySet;

/// A loop with more instructions than this for each remainder test is not limited by the divider.
const MAX_COST_A_TEST: usize = 7;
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

/// The blocks whose test of a remainder is to use the floating-point divider.
///
/// Trial division is limited by the divider's throughput. A processor has an integer divider and a floating-point one,
/// so a loop's tests alternate between them.
pub fn float_divisions(graph: &Graph, loops: &Loops) -> EntitySet<BlockId> {
    let tests_a_remainder = |id: &BlockId| {
        let block = &graph.blocks[*id];
        matches!(
            block.end.value().and_then(|value| block.op(value)),
            Some(Op::Binary(Operator::Rem, _, Value::Temp(_)))
        )
    };
    let mut blocks = EntitySet::new();
    for members in loops.members(graph).into_values() {
        let tests: Vec<BlockId> = members.iter().copied().filter(tests_a_remainder).collect();
        let cost: usize = members.iter().map(|&id| graph.blocks[id].cost()).sum();
        if cost <= MAX_COST_A_TEST * tests.len() {
            blocks.extend(tests.into_iter().skip(1).step_by(2));
        }
    }
    blocks
}

impl Emitter<'_> {
    /// The result of a `/` or a `%`. Where the block has both, one division serves the pair.
    pub fn divide(&mut self, wanted: Operator, a: Value, b: Value) -> clif::Value {
        let other = if wanted == Operator::Div { Operator::Rem } else { Operator::Div };
        let Some(twin) = self.find(Op::Binary(other, a, b)) else { return self.results([wanted], a, b)[0] };
        let [result, other] = self.results([wanted, other], a, b);
        self.registers.temps[twin] = Some(other);
        result
    }

    fn results<const N: usize>(&mut self, wanted: [Operator; N], a: Value, b: Value) -> [clif::Value; N] {
        match b {
            Value::Const(divisor) => self.by_constant(wanted, a, divisor),
            Value::Temp(_) => self.by_variable(wanted, a, b),
        }
    }

    /// Divides by a constant. Where the warm-up saw only small or non-negative dividends, a test selects a shorter
    /// sequence: a predicted branch costs less than the latency of a sign correction or a wide multiplication.
    fn by_constant<const N: usize>(&mut self, wanted: [Operator; N], a: Value, divisor: i64) -> [clif::Value; N] {
        let (range, dividend, size) = (self.range(a), self.value(a), divisor.unsigned_abs());
        let finish = |this: &mut Self, quotient: clif::Value| {
            wanted.map(|operator| match operator {
                Operator::Div if divisor < 0 => this.b.ins().ineg(quotient),
                Operator::Div => quotient,
                _ => {
                    let product = this.times(quotient, size as i64);
                    this.b.ins().isub(dividend, product)
                }
            })
        };
        let natural = |this: &mut Self, most: i64| {
            let quotient = this.natural_quotient(dividend, size, most as u64);
            let mut results = finish(this, quotient);
            if let Some(remainder) =
                wanted.iter().position(|&operator| operator == Operator::Rem && size.is_power_of_two())
            {
                results[remainder] = this.b.ins().band_imm_u(dividend, (size - 1) as i64);
            }
            results
        };
        let signed = |this: &mut Self| {
            let quotient = this.signed_quotient(dividend, size);
            finish(this, quotient)
        };

        let seen = self.graph.hints.dividends.get(&self.pos()).copied().unwrap_or(Range::ZERO);
        if range.high() > SMALL && seen.is_within(Range::of::<0, SMALL>()) && !size.is_power_of_two() {
            let is_small = self.compare(IntCC::UnsignedLessThanOrEqual, dividend, SMALL);
            self.either(&[is_small], |this| natural(this, SMALL), signed)
        } else if range.low() >= 0 {
            natural(self, range.high())
        } else if seen.low() >= 0 {
            let is_natural = self.compare(IntCC::SignedGreaterThanOrEqual, dividend, 0);
            self.either(&[is_natural], |this| natural(this, range.high().max(0)), signed)
        } else {
            signed(self)
        }
    }

    /// The quotient of a dividend from 0 to `most`, which is below 2^63.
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

    /// Divides by a run-time value, with the faster 32-bit division where both operands fit.
    fn by_variable<const N: usize>(&mut self, wanted: [Operator; N], a: Value, b: Value) -> [clif::Value; N] {
        let (dividend, divisor, fit) = (self.value(a), self.value(b), self.are_small(a, b));
        let narrow = |this: &mut Self| {
            let [a, b] = [dividend, divisor].map(|value| this.b.ins().ireduce(I32, value));
            if wanted[..] == [Operator::Rem] {
                let remainder = this.b.ins().urem(a, b);
                return [this.b.ins().uextend(I64, remainder); N];
            }
            let quotient = this.b.ins().udiv(a, b);
            let quotient = this.b.ins().uextend(I64, quotient);
            wanted.map(
                |operator| if operator == Operator::Div { quotient } else { this.rest(dividend, quotient, divisor) },
            )
        };
        let wide = |this: &mut Self| {
            let both = this.divide_wide(dividend, divisor);
            wanted.map(|operator| both[usize::from(operator == Operator::Rem)])
        };
        self.either(fit.as_slice(), narrow, wide)
    }

    /// A value that is zero exactly when `a % b` is, from the floating-point divider.
    pub fn remainder_in_floats(&mut self, a: Value, b: Value) -> clif::Value {
        let (dividend, divisor, fit) = (self.value(a), self.value(b), self.are_small(a, b));
        let narrow = |this: &mut Self| {
            let [a, b] = [dividend, divisor].map(|value| this.b.ins().fcvt_from_sint(F64, value));
            // Adding 2^52 leaves the nearest integer in the low bits, and needs no test for overflow.
            let (quotient, shift) = (this.b.ins().fdiv(a, b), this.b.ins().f64const((1u64 << 52) as f64));
            let shifted = this.b.ins().fadd(quotient, shift);
            let bits = this.b.ins().bitcast(I64, MemFlagsData::new(), shifted);
            let low = this.b.ins().ireduce(I32, bits);
            let nearest = this.b.ins().uextend(I64, low);
            [this.rest(dividend, nearest, divisor)]
        };
        self.either(fit.as_slice(), narrow, |this| [this.divide_wide(dividend, divisor)[1]])[0]
    }

    /// The test that a dividend and a divisor fit in 32 bits, and that the divisor is not 0, unless that is known.
    fn are_small(&mut self, a: Value, b: Value) -> Option<Test> {
        let mut unproven = Vec::new();
        if !self.range(a).is_within(Range::of::<0, SMALL>()) {
            unproven.push(self.value(a));
        }
        if !self.range(b).is_within(Range::of::<1, SMALL>()) {
            unproven.push(self.distance(b, 1));
        }
        let bits = unproven.into_iter().reduce(|x, y| self.b.ins().bor(x, y))?;
        Some(self.compare(IntCC::UnsignedLessThanOrEqual, bits, SMALL))
    }

    fn rest(&mut self, dividend: clif::Value, quotient: clif::Value, divisor: clif::Value) -> clif::Value {
        let product = self.b.ins().imul(quotient, divisor);
        self.b.ins().isub(dividend, product)
    }

    /// The 64-bit quotient and remainder. `sdiv` traps on a divisor of 0 and can on -1, so for those two the quotient
    /// is `dividend * divisor` and the remainder is 0.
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
