//! The fingerprints' letters. A letter's row decides how it is compiled, except for the few here that jump, or that
//! shuffle the stack by a count. Each has a guard that it is still bound as it was traced.

use super::knowledge::{Table, Tracer};
use super::likely::{self, Traced};
use super::tables;
use super::{calls, inline, jumps, registers, walk};
use crate::common::vector::Vector;
use crate::geometry::{Address, Pos};
use crate::ir::Value::{self, Const};
use crate::ir::{Hazard, Operator};
use crate::machine::fingerprints::Fingerprint::{self, Frth, Orth, Subr};
use crate::machine::fingerprints::{Effect, Form, Letters, Meaning};
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;

/// The most values that FRTH's `P` and `L` reach past, or that go along with SUBR's `C` and `R`, without a call.
const MAX_DEPTH: i64 = 48;

pub fn letter(tracer: &mut Tracer, letter: u8) -> Traced {
    registers::with_meaning(tracer, letter, |tracer, meaning| {
        let natively = meaning.and_then(|fingerprint| natively(tracer, fingerprint, letter));
        Some(natively.unwrap_or_else(|| calls::call(tracer, letter, meaning)))
    })
}

/// The form of a letter at `pos`, if that is compiled without a call of the machine.
pub fn inline_form(tracer: &Tracer, meaning: Meaning, pos: Pos) -> Option<Form> {
    let row = meaning.fingerprint().row(meaning.letter())?;
    let is_inline = match row.form {
        Form::Formula(_) => row.effect != Effect::Writes || walk::is_fixed_up_to(tracer, pos),
        // A function that reflects leaves native code, which is too slow for a program that expects it to.
        Form::Function { .. } => !calls::is_bridged(tracer),
        Form::Procedure | Form::Steering => false,
    };
    is_inline.then_some(row.form)
}

fn natively(tracer: &mut Tracer, fingerprint: Fingerprint, letter: u8) -> Traced {
    let meaning = Meaning::new(fingerprint, letter);
    if let Some(form) = inline_form(tracer, meaning, tracer.cell) {
        inline::add_letter(tracer, meaning, form);
        return Some(tracer.go_on());
    }
    let trace: fn(&mut Tracer, u8) -> Traced = match (fingerprint, letter) {
        (Frth, b'P') => |tracer, _| likely::with_count(tracer, 0..=MAX_DEPTH, pick),
        (Frth, b'L') => |tracer, _| {
            let least = if tracer.graph.rules.settings().follows_cfunge { 0 } else { -MAX_DEPTH };
            likely::with_count(tracer, least..=MAX_DEPTH, roll)
        },
        (Orth, b'X' | b'Y') => |tracer, letter| Some(set_coordinate(tracer, letter == b'X')),
        (Subr, b'R') => |tracer, _| return_to_caller(tracer),
        (Subr, b'C' | b'J') => |tracer, letter| {
            registers::with_meaning(tracer, Letters::RELATIVE, |tracer, mode| go_to_routine(tracer, letter, mode))
        },
        _ => return None,
    };
    registers::guard_meaning(tracer, letter, Some(fingerprint));
    trace(tracer, letter)
}

/// Pops `count` values, and pushes those that `order` lists. The deepest is number 0.
fn shuffle(tracer: &mut Tracer, count: i64, order: impl IntoIterator<Item = usize>) -> Traced {
    let values = tracer.builder.pop_values(count);
    order.into_iter().for_each(|index| tracer.builder.push(values[index]));
    Some(tracer.go_on())
}

fn pick(tracer: &mut Tracer, depth: i64) -> Traced {
    tracer.builder.pop();
    let value = tracer.builder.peek(depth as usize);
    tracer.builder.push(value);
    Some(tracer.go_on())
}

/// FRTH's `L` does not pop what a short stack lacks, so such a stack is left to the fallback.
fn roll(tracer: &mut Tracer, depth: i64) -> Traced {
    let top = depth.unsigned_abs() as usize;
    if depth < 0 {
        return shuffle(tracer, 2 - depth, [top].into_iter().chain(0..top));
    }
    if tracer.builder.pushed() < top + 2 {
        let values = tracer.builder.depth();
        let is_deep_enough = tracer.builder.binary(Operator::Greater, values, Const(depth + 1));
        tracer.guard(is_deep_enough, Hazard::Stacks);
    }
    shuffle(tracer, depth + 2, (1..=top).chain([0]))
}

/// ORTH's `X` and `Y`.
fn set_coordinate(tracer: &mut Tracer, is_x: bool) -> Next {
    let (value, table, delta) = (tracer.builder.pop(), jumps::line_table(tracer), tracer.state.direction.delta());
    let [x, y] = if is_x { [value, Const(tracer.cell.y.into())] } else { [Const(tracer.cell.x.into()), value] };
    if value.constant().is_none() {
        let area = likely::area(tracer, [x, y]);
        tables::want(tracer, table, area, Rank::Plausible);
    }
    tracer.go_on();
    tables::jump(tracer, table, [x, y, Const(delta.x), Const(delta.y)])
}

/// SUBR's `C` and `J`. After `O`, which sets the `mode`, their target is relative to the storage offset.
fn go_to_routine(tracer: &mut Tracer, letter: u8, mode: Option<Fingerprint>) -> Traced {
    registers::guard_meaning(tracer, Letters::RELATIVE, mode);
    let offset = if mode.is_some() { registers::offset(tracer) } else { [Const(0); 2] };
    let [x, y] = aim(tracer, letter == b'C', offset);
    let jump = |tracer: &mut Tracer| {
        tracer.go_on();
        Some(tables::jump(tracer, Table::Routines, [x, y, Const(1), Const(0)]))
    };
    if letter == b'J' {
        tracer.builder.pop_values(2);
        return jump(tracer);
    }

    let (cell, delta) = (Address::from(tracer.cell), tracer.state.direction.delta());
    tables::add_target(tracer, Table::Returns, [cell, delta], Rank::Likely);
    let natively = likely::with_count(tracer, 0..=MAX_DEPTH, |tracer, count| {
        let arguments = tracer.builder.pop_values(3 + count);
        let caller = [cell.x, cell.y, delta.x, delta.y].map(Const);
        caller.iter().chain(&arguments[..count as usize]).for_each(|&value| tracer.builder.push(value));
        jump(tracer)
    });
    natively.or_else(|| Some(calls::call_and_jump(tracer, letter, Table::Routines)))
}

/// The cell that the pointer rests on after SUBR's jump: the one before the target for `C`, and the target itself for
/// `J`, which therefore skips it. Unless the jump is direct, this also adds its likely targets to the table.
fn aim(tracer: &mut Tracer, is_call: bool, offset: [Value; 2]) -> [Value; 2] {
    let (depths, before) = if is_call { ([2, 1], Vector::RIGHT) } else { ([1, 0], Vector::ZERO) };
    let shift = [tracer.builder.binary(Operator::Sub, offset[0], Const(before.x)), offset[1]];
    let cell = [0, 1].map(|part| {
        let operand = likely::operand(tracer, depths[part]);
        tracer.builder.binary(Operator::Add, operand, shift[part])
    });
    if matches!(cell, [Const(_), Const(_)])
        && likely::operand(tracer, 0).constant().is_some_and(|top| !is_call || top <= MAX_DEPTH)
    {
        return cell;
    }
    let area = likely::area(tracer, cell);
    tables::want(tracer, Table::Routines, area, Rank::Plausible);
    let mut targets: Vec<Address> = likely::seen(tracer).iter().map(|&[y, x]| Address { x, y }).collect();
    if let [Some(xs), Some(ys)] = depths.map(|depth| likely::values(tracer, depth, None))
        && xs.len().min(ys.len()) == 1
    {
        targets.extend(xs.iter().flat_map(|&x| ys.iter().map(move |&y| Address { x, y })));
    }
    let guessed_offset = if offset == [Const(0); 2] { Vector::ZERO } else { tracer.legacy.guess.offset };
    for target in targets {
        tables::add_target(tracer, Table::Routines, [target + guessed_offset - before, Vector::RIGHT], Rank::Likely);
    }
    cell
}

/// SUBR's `R`. The caller's cell and delta lie under the results.
fn return_to_caller(tracer: &mut Tracer) -> Traced {
    let natively = likely::with_count(tracer, 0..=MAX_DEPTH, |tracer, count| {
        let values = tracer.builder.pop_values(5 + count);
        values[4..][..count as usize].iter().for_each(|&value| tracer.builder.push(value));
        tracer.go_on();
        Some(tables::jump(tracer, Table::Returns, std::array::from_fn(|index| values[index])))
    });
    natively.or_else(|| Some(calls::call_and_jump(tracer, b'R', Table::Returns)))
}
