//! The letters that are plain values or jumps. Each has a guard that it means what was guessed.

use super::stacks::pop_values;
use super::{Lack, Traced};
use crate::common::abi::Register;
use crate::common::funge98::fingerprints::Fingerprint::{self, Bool, Fixp, Frth, Modu, Orth, Roma, Subr, Toys};
use crate::common::funge98::fingerprints::{Letters, roma};
use crate::common::vector::Vector;
use crate::geometry::{Address, Direction, State};
use crate::ir::Value::{self, Const};
use crate::ir::{Builder, Facts, Hazard, Op, Operator};
use crate::trace::Instruction;
use crate::trace::blocks::{Site, Tracer, Ways};
use std::collections::BTreeSet;

/// The deepest that FRTH's `P` and `L` reach without a call.
const MAX_DEPTH: i64 = 16;
/// The most values that go along with SUBR's `C` or `R`. The caller's cell and delta lie under them, and must be facts.
const MAX_CARRIED: i64 = Facts::STACK_DEPTH as i64 - 4;

/// What a letter does, once its operands are known.
enum Meaning {
    Plain(Instruction),
    /// With a constant on the right.
    With(Operator, i64),
    /// Pops so many values, and pushes these of them. The deepest is 0.
    Shuffle(i64, Vec<usize>),
    Depth,
    Pick(usize),
    Roll(i64),
    Call {
        count: i64,
        target: Address,
    },
    Return {
        count: i64,
        to: State,
    },
}

impl Tracer<'_, '_> {
    pub(super) fn letter(&mut self, builder: &mut Builder, site: Site, letter: u8) -> Traced {
        let fingerprint = self.guess.letters.get(letter).ok_or(Lack::Form)?;
        let meaning = self.meaning(builder, fingerprint, letter)?;
        self.guard_letter(builder, site, letter, Some(fingerprint));
        match meaning {
            Meaning::Plain(instruction) => self.operations(builder, site).add(instruction),
            Meaning::With(operator, constant) => {
                builder.push(Const(constant));
                self.operations(builder, site).add(Instruction::Binary(operator));
            }
            Meaning::Shuffle(count, order) => shuffle(builder, count, order),
            Meaning::Depth => {
                let depth = builder.depth();
                builder.push(depth);
            }
            Meaning::Pick(depth) => {
                builder.pop();
                let value = builder.peek(depth);
                builder.push(value);
            }
            Meaning::Roll(depth) => self.roll(builder, site, depth),
            Meaning::Call { count, target } => return self.call_subroutine(builder, site, count, target),
            Meaning::Return { count, to } => {
                shuffle(builder, 5 + count, 4..4 + count as usize);
                return Ok(self.go_to(builder, site, to));
            }
        }
        Ok(self.go_on(builder, site))
    }

    fn meaning(&self, builder: &mut Builder, fingerprint: Fingerprint, letter: u8) -> Result<Meaning, Lack> {
        let binary = |operator: Operator| Meaning::Plain(Instruction::Binary(operator));
        Ok(match (fingerprint, letter) {
            (Bool | Fixp | Orth, b'A') => binary(Operator::And),
            (Bool | Fixp | Orth, b'O') => binary(Operator::Or),
            (Bool | Fixp, b'X') | (Orth, b'E') => binary(Operator::Xor),
            (Modu, b'R') => binary(Operator::Rem),
            (Bool, b'N') => Meaning::With(Operator::Xor, -1),
            (Fixp | Toys, b'N') => Meaning::With(Operator::Mul, -1),
            (Toys, b'D') => Meaning::With(Operator::Sub, 1),
            (Toys, b'I') => Meaning::With(Operator::Add, 1),
            (Roma, _) => Meaning::Plain(Instruction::Push(roma::value(letter))),
            (Frth, b'O') => Meaning::Shuffle(2, vec![0, 1, 0]),
            (Frth, b'R') => Meaning::Shuffle(3, vec![1, 2, 0]),
            (Frth, b'D') => Meaning::Depth,
            (Frth, b'P') => Meaning::Pick(self.count(builder, 0..=MAX_DEPTH)? as usize),
            (Frth, b'L') => {
                let least = if self.graph.rules.settings().follows_cfunge { 0 } else { -MAX_DEPTH };
                Meaning::Roll(self.count(builder, least..=MAX_DEPTH)?)
            }
            (Subr, b'C') if self.guess.letters.get(Letters::RELATIVE).is_none() => {
                let count = self.count(builder, 0..=MAX_CARRIED)?;
                let (y, x) = (self.operand(builder, 1, None)?, self.operand(builder, 2, None)?);
                Meaning::Call { count, target: Address { x, y } }
            }
            (Subr, b'R') => {
                let count = self.count(builder, 0..=MAX_CARRIED)?;
                Meaning::Return { count, to: self.caller(builder, 1 + count as usize)? }
            }
            _ => return Err(Lack::Form),
        })
    }

    fn guard_letter(&mut self, builder: &mut Builder, site: Site, letter: u8, fingerprint: Option<Fingerprint>) {
        let ((word, mask), mut expected) = (Letters::place(letter), Letters::default());
        expected.set(letter, fingerprint);
        let all = builder.emit(Op::Register(Register::LETTERS[word]));
        let own = builder.binary(Operator::And, all, Const(mask));
        let is_right = builder.binary(Operator::Equal, own, Const(expected.0[word]));
        self.operations(builder, site).guard(is_right, Hazard::Binding);
    }

    /// On a stack that is too short, it does not pop what is not there.
    fn roll(&mut self, builder: &mut Builder, site: Site, depth: i64) {
        if depth < 0 {
            let top = depth.unsigned_abs() as usize;
            return shuffle(builder, 2 - depth, [top].into_iter().chain(0..top));
        }
        if (builder.pushed() as i64) < depth + 2 {
            let values = builder.depth();
            let is_deep_enough = builder.binary(Operator::Greater, values, Const(depth + 1));
            self.operations(builder, site).guard(is_deep_enough, Hazard::Stacks);
        }
        shuffle(builder, depth + 2, (1..=depth as usize).chain([0]));
    }

    fn call_subroutine(&mut self, builder: &mut Builder, site: Site, count: i64, target: Address) -> Traced {
        self.guard_letter(builder, site, Letters::RELATIVE, None);
        let start = self.resting_on(target - Vector::RIGHT, Direction::Right).ok_or(Lack::Form)?;
        let arguments = pop_values(builder, 3 + count);
        let (cell, delta) = (Address::from(site.pos), site.state.direction.delta());
        let caller = [cell.x, cell.y, delta.x, delta.y].map(Const);
        caller.iter().chain(&arguments[..count as usize]).for_each(|&value| builder.push(value));
        self.note_return(site);
        Ok(self.go_to(builder, site, start))
    }

    pub(super) fn note_return(&mut self, call: Site) {
        if let Ways::Followed(course) = &mut self.ways {
            course.returns.insert(call.onwards());
        }
    }

    pub(super) fn returns(&self) -> Vec<State> {
        if let Ways::Followed(course) = &self.ways { course.returns.iter().copied().collect() } else { Vec::new() }
    }

    /// The state that the four values from this depth down stand for. Each narrows the calls that it could be.
    fn caller(&self, builder: &mut Builder, depth: usize) -> Result<State, Lack> {
        let mut callers = self.returns();
        for index in 0..4 {
            let part = |caller: &State| {
                let delta = caller.direction.delta();
                [delta.y, delta.x, caller.pos.y.into(), caller.pos.x.into()][index]
            };
            let likely: BTreeSet<i64> = callers.iter().map(part).collect();
            let value = self
                .constant(builder, depth + index)
                .ok_or(Lack::Operand(depth + index, likely.into_iter().collect()))?;
            callers.retain(|caller| part(caller) == value);
        }
        callers.first().copied().ok_or(Lack::Form)
    }
}

fn shuffle(builder: &mut Builder, count: i64, order: impl IntoIterator<Item = usize>) {
    let values: Vec<Value> = pop_values(builder, count);
    order.into_iter().for_each(|index| builder.push(values[index]));
}
