//! The builder's algebra: constant folding and the identities that Befunge's idioms call for.

use super::Operator::{self, *};
use super::Value::{self, Const};
use super::{Builder, End, Op, is_inert};

impl Builder {
    pub fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(operator, left, right))
    }

    /// What a cell of this width keeps of `value`.
    pub fn narrow(&mut self, value: Value, cells: crate::dialect::Cells) -> Value {
        let (bias, mask) = cells.bias_and_mask();
        let biased = self.binary(Add, value, Const(bias));
        let kept = self.binary(And, biased, Const(mask));
        self.binary(Sub, kept, Const(bias))
    }

    /// A value that equals `op`, or else the operation to emit.
    pub(super) fn simplify(&mut self, op: Op) -> Result<Value, Op> {
        match op {
            Op::Binary(operator, a, b) => self.simplify_binary(operator, a, b),
            Op::Select(test, a, b) => {
                let (test, negated) = self.truth(test);
                let (a, b) = if negated { (b, a) } else { (a, b) };
                match test {
                    Const(0) => Ok(b),
                    Const(_) => Ok(a),
                    _ if a == b => Ok(a),
                    _ => Err(Op::Select(test, a, b)),
                }
            }
            Op::Unary(operator, Const(value)) => Ok(Const(operator.apply(value, f64::sqrt))),
            Op::IsInert(Const(value)) => Ok(Const(is_inert(value).into())),
            _ => Err(op),
        }
    }

    fn simplify_binary(&mut self, operator: Operator, a: Value, b: Value) -> Result<Value, Op> {
        // Constants sort last, so they end up on the right.
        let (a, b) = if matches!(operator, Add | Mul | Equal | And | Or | Xor) { (a.min(b), a.max(b)) } else { (a, b) };
        Ok(match (operator, a, b) {
            (_, Const(a), Const(b)) => Const(operator.apply(a, b)),
            (Add | Or | Xor | ShiftLeft | ShiftRight, _, Const(0)) | (Mul | Div, _, Const(1)) | (And, _, Const(-1)) => {
                a
            }
            (Mul | Div | Rem | And, _, Const(0)) | (Rem, _, Const(1 | -1)) | (Div | Rem, Const(0), _) => Const(0),
            (Sub | Greater, ..) if a == b => Const(0),
            (Equal, ..) if a == b => Const(1),
            (Mul | Div, _, Const(-1)) => self.binary(Sub, Const(0), a),
            (Sub, _, Const(n)) => self.binary(Add, a, Const(n.wrapping_neg())),
            (Add | Mul, _, Const(n)) => match self.block.op(a) {
                Some(Op::Binary(inner, term, Const(m))) if inner == operator => {
                    self.binary(operator, term, Const(operator.apply(m, n)))
                }
                _ => return Err(Op::Binary(operator, a, b)),
            },
            (Equal, _, Const(n)) => match (self.truth(a), self.block.split_offset(a), self.block.op(a)) {
                ((simpler, false), ..) if n == 0 && simpler != a => self.binary(Equal, simpler, b),
                (_, (term, offset), _) if offset != 0 => self.binary(Equal, term, Const(n.wrapping_sub(offset))),
                (.., Some(Op::Binary(Sub, left, right))) if n == 0 => self.binary(Equal, left, right),
                _ => return Err(Op::Binary(operator, a, b)),
            },
            (Or, ..) if let Some(whole) = self.rejoined([a, b]) => whole,
            _ => return Err(Op::Binary(operator, a, b)),
        })
    }

    /// The double that FPDP has split in two, if these are its halves in their places again: `x << 32 >> 32 & 0xffffffff`
    /// and `x >> 32 << 32`.
    fn rejoined(&self, [low, high]: [Value; 2]) -> Option<Value> {
        let undo = |value: Value, operator: Operator, n: i64| match self.block.op(value)? {
            Op::Binary(found, inner, Const(m)) if (found, m) == (operator, n) => Some(inner),
            _ => None,
        };
        let of_low = undo(undo(undo(low, And, 0xffff_ffff)?, ShiftRight, 32)?, ShiftLeft, 32)?;
        let of_high = undo(undo(high, ShiftLeft, 32)?, ShiftRight, 32)?;
        (of_low == of_high).then_some(of_low)
    }

    /// A cheaper value to test in place of `value`, and whether the test is then negated. `!!!` becomes one negation.
    fn truth(&mut self, value: Value) -> (Value, bool) {
        match self.block.op(value) {
            Some(Op::Binary(Equal, inner, Const(0))) => {
                let (inner, negated) = self.truth(inner);
                (inner, !negated)
            }
            Some(Op::Binary(Rem, dividend, Const(n))) if n > 0 && n.count_ones() == 1 => {
                (self.binary(And, dividend, Const(n - 1)), false)
            }
            _ => (value, false),
        }
    }

    pub(super) fn simplify_end(&mut self, end: End) -> End {
        match end {
            End::Branch { value, mut targets, mut odds } => {
                let (value, negated) = self.truth(value);
                if negated {
                    targets.reverse();
                    odds.taken.reverse();
                }
                match value {
                    Const(n) => End::Jump(targets[usize::from(n != 0)]),
                    _ if targets[0] == targets[1] => End::Jump(targets[0]),
                    _ => End::Branch { value, targets, odds },
                }
            }
            End::Switch { ref cases, default, .. } if cases.is_empty() => End::Jump(default),
            End::Switch { value: Const(value), default, .. } => End::Jump(end.target_for(value).unwrap_or(default)),
            _ => end,
        }
    }
}
