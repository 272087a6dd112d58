//! The steps of Befunge-98.
//!
//! A step walks over blanks and comments, and assumes them. An instruction that needs a constant gets an arm for each
//! value that is likely. Whatever has no form in the IR is a call to the fallback, which runs that one instruction.

mod calls;
mod jumps;
mod letters;
mod likely;
mod registers;
mod stacks;
mod walk;

use super::findings::Finding;
use super::plan::TracedAs;
use super::starts::{Given, Rank};
use super::tracer::{Next, Tracer};
use super::{operations, volatile};
use crate::geometry::State;
use crate::instruction::Instruction;
use crate::ir::Value::Const;
use crate::ir::{End, Odds, Op, Operator, Restack};
use crate::machine::BLANK;
use likely::Traced;

/// The most repeats of a `k` that are unrolled.
const MAX_REPEATS: i64 = 32;

pub fn step(tracer: &mut Tracer) -> Next {
    let state = tracer.state;
    if let [given @ (Given::Changed(_) | Given::Reflected)] = tracer.given[..] {
        if let Given::Changed(registers) = given {
            registers::settle(tracer, registers);
        }
        return Next::End(End::Jump(tracer.block_at(state)));
    }
    let cell = match state.quoted {
        true if tracer.size().is_first(state.pos, state.direction) => {
            return walk::spaces_in_a_string(tracer, state.pos);
        }
        true => Some(state.pos),
        false => walk::to_an_instruction(tracer, state.pos, false),
    };
    cell.map_or(tracer.leave(), |cell| volatile::run_cell(tracer, cell, execute))
}

fn execute(tracer: &mut Tracer, value: i64) -> Next {
    let byte = u8::try_from(value).unwrap_or(0);
    match tracer.state.quoted {
        true if value == BLANK => walk::spaces_in_a_string(tracer, tracer.onwards().pos),
        true => operations::execute(tracer, Instruction::decode(value, true, &tracer.graph.rules)),
        false => natively(tracer, byte).unwrap_or_else(|| calls::call(tracer, byte, None)),
    }
}

fn natively(tracer: &mut Tracer, byte: u8) -> Traced {
    if matches!(byte, b'g' | b'p' | b'A'..=b'Z') {
        registers::adopt_what_was_seen(tracer);
    }
    if byte == b'\t' && tracer.graph.grid.byte(tracer.cell) == byte {
        tracer.find(tracer.cell, Finding::Tab);
    }
    match byte {
        b' ' | b';' => Some(walk::pass_volatile_cell(tracer, byte == b';')),
        b'#' => Some(walk::skip(tracer, 1)),
        b'\'' => Some(fetch(tracer)),
        b's' => store(tracer),
        b'g' | b'p' => {
            let offset = registers::offset(tracer);
            (if byte == b'g' { operations::get } else { operations::put })(tracer, offset);
            Some(tracer.go_on())
        }
        b'~' => Some(read(tracer, Op::HasByte, Op::ReadByte)),
        b'&' => Some(read(tracer, Op::HasNumber, Op::ReadNumber)),
        b'w' => Some(compare(tracer)),
        b'j' => Some(jumps::jump(tracer)),
        b'k' => iterate(tracer),
        b'x' => jumps::set_delta(tracer),
        b'n' => Some(stacks::restack(tracer, Restack::Clear)),
        b'{' => stacks::begin_block(tracer),
        b'}' => stacks::end_block(tracer),
        b'u' => stacks::under(tracer),
        b'A'..=b'Z' => letters::letter(tracer, byte),
        b'(' | b')' | b'y' | b'i' | b'o' | b'=' | b't' | b'q' => None,
        // On a guessed path, a byte that is no instruction means that the path has run into a comment or into data.
        b'h' | b'l' | b'm' | ..b' ' | 127.. if tracer.plan.is_guessing => Some(tracer.leave()),
        _ => Some(operations::execute(tracer, plain_instruction(tracer, byte))),
    }
}

/// The meaning of a byte that `natively` has no arm for.
fn plain_instruction(tracer: &Tracer, byte: u8) -> Instruction {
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

fn fetch(tracer: &mut Tracer) -> Next {
    let next = tracer.size().neighbour(tracer.cell, tracer.state.direction);
    let value = match next.map(|pos| (pos, tracer.plan.traced_as(pos, true))) {
        None => Const(BLANK),
        Some((pos, TracedAs::Cases(..))) => tracer.builder.emit(Op::Load(pos.into())),
        Some((pos, TracedAs::Value(value))) => {
            tracer.assume(pos, value);
            Const(value)
        }
    };
    tracer.builder.push(value);
    walk::skip(tracer, 1)
}

fn store(tracer: &mut Tracer) -> Traced {
    let pos = tracer.size().neighbour(tracer.cell, tracer.state.direction)?;
    operations::store(tracer, [Const(pos.x.into()), Const(pos.y.into())], tracer.builder.exit(tracer.state));
    Some(walk::skip(tracer, 1))
}

fn read(tracer: &mut Tracer, test: Op, read: Op) -> Next {
    if tracer.given.contains(&Given::Outcome(true)) {
        let value = tracer.builder.emit(read);
        tracer.builder.push(value);
        tracer.go_on()
    } else if tracer.given.contains(&Given::Outcome(false)) {
        tracer.update_assumption(|assumption| assumption.may_be_data = true);
        tracer.go_to(tracer.reflected())
    } else {
        let targets =
            [tracer.arm(&[Given::Outcome(false)], Rank::Unlikely), tracer.arm(&[Given::Outcome(true)], Rank::Likely)];
        Next::End(End::Branch { value: tracer.builder.emit(test), targets, odds: Odds::mostly(1) })
    }
}

fn compare(tracer: &mut Tracer) -> Next {
    let builder = &mut tracer.builder;
    let (right, left) = (builder.pop(), builder.pop());
    let [greater, less] = [(left, right), (right, left)].map(|(a, b)| builder.binary(Operator::Greater, a, b));
    let (value, turned) = (builder.binary(Operator::Sub, greater, less), tracer.state.direction.turned_right());
    tracer.go_on();
    let cases = vec![(0, tracer.block_at(tracer.onwards())), (1, tracer.block_at(tracer.heading(turned)))];
    Next::End(End::Switch { value, cases, default: tracer.block_at(tracer.heading(turned.opposite())) })
}

/// Traces a `k`. The fallback cannot resume between two repeats, so only an instruction without an exit is unrolled.
fn iterate(tracer: &mut Tracer) -> Traced {
    let (pos, byte) = calls::repeated(tracer)?;
    let is_plain = b"0123456789abcdef+-*/%`!:\\$.,z".contains(&byte);
    likely::with_count(tracer, -MAX_REPEATS..=if is_plain { MAX_REPEATS } else { 0 }, |tracer, count| {
        tracer.builder.pop();
        tracer.builder.pos = pos;
        for _ in 0..count {
            operations::add(tracer, plain_instruction(tracer, byte));
            tracer.builder.count_steps(1, &[]);
        }
        Some(tracer.go_to(match count {
            ..0 => tracer.reflected(),
            0 => tracer.size().ahead(State { pos, ..tracer.state }),
            1.. => tracer.onwards(),
        }))
    })
}
