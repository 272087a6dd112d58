//! The instructions of Befunge-93 as IR. Befunge-98 shares most of them.

use super::findings::Finding;
use super::tracer::{Language, Next, Tracer};
use crate::dialect::ZeroDivisor;
use crate::geometry::{Direction, Rect, State};
use crate::instruction::{Instruction, wraps};
use crate::ir::Value::{self, Const};
use crate::ir::{End, Expected, Hazard, Op, Operator, Routine};

/// About what a way out of a field adds to the graph.
const WAY_SIZE: usize = 20;

/// Does an instruction's work, counts its step, and moves the pointer.
pub fn execute(tracer: &mut Tracer<impl Language>, instruction: Instruction) -> Next {
    if instruction != Instruction::Nothing {
        add(tracer, instruction);
    }
    let (grid, cell) = (tracer.graph.grid, tracer.cell);
    if instruction == Instruction::Random
        && let Some(ways) = tracer.plan.fields.ways_out(grid, cell, &mut tracer.work)
    {
        let ways = ways.into_iter().take(tracer.affordable(WAY_SIZE).max(1));
        let cases = ways.map(|way| (tracer.graph.number(way).into(), tracer.block_at(way))).collect();
        return Next::End(End::Call { onwards: tracer.state, routine: Routine::Field, may: 0, cases });
    }
    tracer.builder.count_steps(1, &[grid.byte(cell)]);
    match instruction {
        Instruction::Branch(ways) => {
            let targets = ways.map(|way| tracer.block_at(tracer.heading(way)));
            let odds = tracer.profile.branches.get(&cell).copied().unwrap_or_default();
            Next::End(End::Branch { value: tracer.builder.pop(), targets, odds })
        }
        Instruction::Random => {
            let [first @ .., default] = Direction::ALL.map(|way| tracer.block_at(tracer.heading(way)));
            Next::End(End::Switch {
                value: tracer.builder.emit(Op::Random),
                cases: (0..).zip(first).collect(),
                default,
            })
        }
        _ => {
            let state = State { pos: cell, ..tracer.state };
            let Some(next) = instruction.successors(state, grid.size).next() else { return Next::End(End::Halt) };
            tracer.update_assumption(|assumption| assumption.may_be_data |= wraps(state, next));
            Next::Step(next)
        }
    }
}

/// Adds an instruction's work on the stack, the cells and the streams.
pub fn add(tracer: &mut Tracer<impl Language>, instruction: Instruction) {
    if let Instruction::Binary(operator @ (Operator::Div | Operator::Rem)) = instruction {
        check_divisor(tracer, operator);
    }
    let builder = &mut tracer.builder;
    let result = match instruction {
        Instruction::Push(value) => Const(value),
        Instruction::Binary(operator) => {
            let (right, left) = (builder.pop(), builder.pop());
            builder.binary(operator, left, right)
        }
        Instruction::Not => {
            let value = builder.pop();
            builder.binary(Operator::Equal, value, Const(0))
        }
        Instruction::Duplicate => {
            // On an empty stack this leaves two zeros.
            let top = builder.pop();
            builder.push(top);
            top
        }
        Instruction::Swap => {
            let (top, below) = (builder.pop(), builder.pop());
            builder.push(top);
            below
        }
        Instruction::ReadNumber => builder.emit(Op::ReadNumber),
        Instruction::ReadByte => {
            let byte = builder.emit(Op::ReadByte);
            builder.narrow(byte, tracer.graph.rules.input)
        }
        Instruction::Get => return get(tracer, [Const(0); 2]),
        Instruction::Put => return put(tracer, [Const(0); 2]),
        Instruction::Drop => {
            builder.pop();
            return;
        }
        Instruction::PrintNumber | Instruction::PrintByte => {
            let value = builder.pop();
            builder.emit(if instruction == Instruction::PrintByte {
                Op::PrintByte(value)
            } else {
                Op::PrintNumber(value, b' ')
            });
            return;
        }
        _ => return,
    };
    builder.push(result);
}

/// A zero divisor that does more than push zero is left to the fallback.
fn check_divisor(tracer: &mut Tracer<impl Language>, operator: Operator) {
    let divisor = tracer.builder.peek(0);
    if divisor == Const(0) {
        tracer.find(tracer.cell, Finding::ZeroDivisor);
    }
    if let (ZeroDivisor::Fails, _) | (ZeroDivisor::Asks, Operator::Div) = (tracer.graph.rules.zero_divisor, operator) {
        tracer.guard(divisor, Hazard::ZeroDivisor);
    }
}

/// Traces a `g`. Here and in the next two functions, `offset` is Befunge-98's storage offset.
pub fn get(tracer: &mut Tracer<impl Language>, offset: [Value; 2]) {
    let [x, y] = pop_address(tracer, offset);
    let value = tracer.builder.emit(Op::Get(x, y, Expected::Anywhere));
    tracer.builder.push(value);
}

pub fn put(tracer: &mut Tracer<impl Language>, offset: [Value; 2]) {
    tracer.keep_exit();
    let address = pop_address(tracer, offset);
    let value = tracer.builder.pop();
    store(tracer, address, value);
}

pub fn pop_address(tracer: &mut Tracer<impl Language>, offset: [Value; 2]) -> [Value; 2] {
    let (y, x) = (tracer.builder.pop(), tracer.builder.pop());
    let address = [(x, offset[0]), (y, offset[1])].map(|(n, offset)| tracer.builder.binary(Operator::Add, n, offset));
    if let [Const(x), Const(y)] = address
        && !tracer.graph.rules.is_unbounded()
        && tracer.size().locate(x, y).is_none()
    {
        tracer.find(tracer.cell, Finding::Outside(x, y));
    }
    address
}

pub fn store(tracer: &mut Tracer<impl Language>, [x, y]: [Value; 2], whole: Value) {
    let value = tracer.builder.narrow(whole, tracer.graph.rules.cells);
    if let (Const(whole), Const(kept)) = (whole, value)
        && whole != kept
    {
        tracer.find(tracer.cell, Finding::Cut(whole, kept));
    }
    tracer.builder.emit_with(Op::Put { x, y, value, reach: Some(Rect::whole(tracer.size())) }, Some(tracer.exit()));
    tracer.begin_assumption();
}
