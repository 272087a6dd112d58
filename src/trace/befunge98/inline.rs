//! The instructions that become operations of the IR and go straight on: among them every letter whose row is a formula
//! or a function, and the values of `y` that need no search.

use super::knowledge::Tracer;
use super::likely::{self, Traced};
use super::registers;
use crate::common::abi::{MAX_OPERANDS, Register};
use crate::instruction::Instruction;
use crate::ir::Value::{self, Const};
use crate::ir::{Expected, Hazard, Op, Operator, Unary};
use crate::machine::fingerprints::formula::Backend;
use crate::machine::fingerprints::{Form, Meaning};
use crate::machine::info;
use crate::trace::operations;
use std::cell::RefCell;

/// The meaning of a byte that needs no code of its own in the tracer.
pub fn plain_instruction(tracer: &Tracer, byte: u8) -> Instruction {
    let direction = tracer.state.direction;
    match (byte, Instruction::decode(byte.into(), false, &tracer.graph.rules)) {
        (b'a'..=b'f', _) => Instruction::Push((byte - b'a' + 10).into()),
        (b'z', _) => Instruction::Nothing,
        (b'[', _) => Instruction::Turn(direction.turned_right().opposite()),
        (b']', _) => Instruction::Turn(direction.turned_right()),
        (_, Instruction::Nothing) => Instruction::Turn(direction.opposite()),
        (_, instruction) => instruction,
    }
}

/// Adds the work of a letter whose row is a formula or a function, with a guard that the letter has this meaning.
pub fn add_letter(tracer: &mut Tracer, meaning: Meaning, form: Form) {
    tracer.keep_exit();
    registers::guard_meaning(tracer, meaning.letter(), Some(meaning.fingerprint()));
    match form {
        Form::Formula(formula) => {
            let compiler = RefCell::new(Compiler { tracer, terms: Vec::new(), read: Vec::new(), written: Vec::new() });
            formula(&compiler);
            compiler.into_inner().write_the_cells();
        }
        Form::Function { pops, pushes, .. } => {
            let mut operands = [Const(0); MAX_OPERANDS];
            operands[..pops].copy_from_slice(&tracer.builder.pop_values(pops as i64));
            let has_worked = tracer.builder.emit(Op::Apply(meaning, operands));
            tracer.guard(has_worked, Hazard::UnknownCode);
            for index in 0..pushes {
                let result = tracer.builder.emit(Op::Returned(index));
                tracer.builder.push(result);
            }
        }
        Form::Procedure | Form::Steering => unreachable!("such a letter is a call"),
    }
}

/// Turns a formula into IR. A term is an index into `terms`.
struct Compiler<'t, 'p, 'a> {
    tracer: &'t mut Tracer<'p, 'a>,
    terms: Vec<Value>,
    read: Vec<[Value; 2]>,
    written: Vec<([Value; 2], Value)>,
}

impl Compiler<'_, '_, '_> {
    fn name(&mut self, value: Value) -> i64 {
        self.terms.push(value);
        self.terms.len() as i64 - 1
    }

    /// If a write leaves, the fallback runs the whole letter again. So no earlier write may change a cell that the
    /// letter has read.
    fn write_the_cells(self) {
        let Self { tracer, read, written, .. } = self;
        for (address, _) in written.iter().rev().skip(1) {
            for other in &read {
                let [x, y] = [0, 1].map(|part| tracer.builder.binary(Operator::Xor, address[part], other[part]));
                let differs = tracer.builder.binary(Operator::Or, x, y);
                tracer.guard(differs, Hazard::UnknownCode);
            }
        }
        for (address, value) in written {
            operations::store(tracer, address, value);
        }
    }
}

/// Adds the operation that `op` makes of some terms, and returns the result's term.
fn emit<const N: usize>(this: &RefCell<Compiler>, terms: [i64; N], op: impl FnOnce([Value; N]) -> Op) -> i64 {
    let op = op(values(this, terms));
    new_term(this, |tracer| tracer.builder.emit(op))
}

fn new_term(this: &RefCell<Compiler>, make: impl FnOnce(&mut Tracer) -> Value) -> i64 {
    let mut this = this.borrow_mut();
    let value = make(this.tracer);
    this.name(value)
}

fn values<const N: usize>(this: &RefCell<Compiler>, terms: [i64; N]) -> [Value; N] {
    terms.map(|term| this.borrow().terms[term as usize])
}

impl Backend for RefCell<Compiler<'_, '_, '_>> {
    fn pop(&self) -> i64 {
        new_term(self, |tracer| tracer.builder.pop())
    }

    fn push(&self, term: i64) {
        let [value] = values(self, [term]);
        self.borrow_mut().tracer.builder.push(value);
    }

    fn constant(&self, n: i64) -> i64 {
        new_term(self, |_| Const(n))
    }

    fn binary(&self, operator: Operator, left: i64, right: i64) -> i64 {
        emit(self, [left, right], |[left, right]| Op::Binary(operator, left, right))
    }

    fn unary(&self, operator: Unary, term: i64) -> i64 {
        emit(self, [term], |[value]| Op::Unary(operator, value))
    }

    fn select(&self, test: i64, then: i64, otherwise: i64) -> i64 {
        emit(self, [test, then, otherwise], |[test, then, otherwise]| Op::Select(test, then, otherwise))
    }

    fn get(&self, at: [i64; 2]) -> i64 {
        let address = values(self, at);
        self.borrow_mut().read.push(address);
        emit(self, at, |[x, y]| Op::Get(x, y, Expected::Anywhere))
    }

    fn put(&self, at: [i64; 2], term: i64) {
        let (address, [value]) = (values(self, at), values(self, [term]));
        self.borrow_mut().written.push((address, value));
    }

    fn offset(&self) -> [i64; 2] {
        let mut this = self.borrow_mut();
        registers::offset(this.tracer).map(|part| this.name(part))
    }

    fn depth(&self) -> i64 {
        new_term(self, |tracer| tracer.builder.depth())
    }
}

/// Traces a `y` that picks a constant, a register or the stack's depth.
pub fn pick_information(tracer: &mut Tracer) -> Traced {
    const STACK_COUNT: i64 = info::FIXED as i64;
    let pick = likely::operand(tracer, 0).constant()?;
    if !matches!(pick, 1..=7 | 10..=15) && !(STACK_COUNT..=STACK_COUNT + 1).contains(&pick) {
        return None;
    }
    let (builder, cell, delta) = (&mut tracer.builder, tracer.cell, tracer.state.direction.delta());
    builder.pop();
    let value = match pick {
        1..=7 => Const(info::constants(tracer.graph.rules.settings())[pick as usize - 1]),
        10..=13 => Const([cell.y.into(), cell.x.into(), delta.y, delta.x][pick as usize - 10]),
        14 => builder.emit(Op::Register(Register::OffsetY)),
        15 => builder.emit(Op::Register(Register::OffsetX)),
        STACK_COUNT => {
            let level = builder.emit(Op::Register(Register::Level));
            builder.binary(Operator::Add, level, Const(1))
        }
        _ => builder.depth(),
    };
    builder.push(value);
    Some(tracer.go_on())
}
