//! The fingerprint letters that are compiled inline. Each has a guard that it is still bound as it was traced.

use super::likely::{self, Traced};
use super::{calls, jumps, registers};
use crate::common::vector::Vector;
use crate::geometry::Address;
use crate::instruction::Instruction;
use crate::ir::Value::{self, Const};
use crate::ir::{Hazard, Operator};
use crate::machine::fingerprints::Fingerprint::{self, Bool, Fixp, Frth, Modu, Orth, Roma, Strn, Subr, Toys};
use crate::machine::fingerprints::{Letters, roma};
use crate::trace::starts::{Rank, Table};
use crate::trace::tracer::{Next, Tracer};
use crate::trace::{operations, tables};

/// The most values that FRTH's `P` and `L` reach past, or that go along with SUBR's `C` and `R`, without a call.
const MAX_DEPTH: i64 = 48;

pub fn letter(tracer: &mut Tracer, letter: u8) -> Traced {
    registers::with_meaning(tracer, letter, |tracer, meaning| {
        let natively = meaning.and_then(|fingerprint| natively(tracer, fingerprint, letter));
        Some(natively.unwrap_or_else(|| calls::call(tracer, letter, meaning)))
    })
}

fn natively(tracer: &mut Tracer, fingerprint: Fingerprint, letter: u8) -> Traced {
    use Instruction::{Binary, Push};
    let guard = |tracer: &mut Tracer| registers::guard_meaning(tracer, letter, Some(fingerprint));
    let instructions: &[Instruction] = match (fingerprint, letter) {
        (Bool | Fixp | Orth, b'A') => &[Binary(Operator::And)],
        (Bool | Fixp | Orth, b'O') => &[Binary(Operator::Or)],
        (Bool | Fixp, b'X') | (Orth, b'E') => &[Binary(Operator::Xor)],
        (Modu, b'R') => &[Binary(Operator::Rem)],
        (Bool, b'N') => &[Push(-1), Binary(Operator::Xor)],
        (Fixp | Toys, b'N') => &[Push(-1), Binary(Operator::Mul)],
        (Toys, b'D') => &[Push(1), Binary(Operator::Sub)],
        (Toys, b'I') => &[Push(1), Binary(Operator::Add)],
        (Roma, _) => &[Push(roma::value(letter))],
        (Frth, _) | (Orth, b'X' | b'Y') | (Subr, b'C' | b'J' | b'R') => {
            guard(tracer);
            return match fingerprint {
                Frth => forth(tracer, letter),
                Orth => Some(set_coordinate(tracer, letter == b'X')),
                _ if letter == b'R' => return_to_caller(tracer),
                _ => registers::with_meaning(tracer, Letters::RELATIVE, |tracer, mode| {
                    go_to_routine(tracer, letter, mode)
                }),
            };
        }
        (Strn, b'G' | b'P') => {
            let [x, y] = [(1, tracer.guess.offset.x), (0, tracer.guess.offset.y)]
                .map(|(depth, offset)| Some(likely::operand(tracer, depth).constant()?.wrapping_add(offset)));
            tracer.graph.hints.strings.insert((x?, y));
            return None;
        }
        _ => return None,
    };
    guard(tracer);
    instructions.iter().for_each(|&instruction| operations::add(tracer, instruction));
    Some(tracer.go_on())
}

/// Pops `count` values, and pushes those that `order` lists. The deepest is number 0.
fn shuffle(tracer: &mut Tracer, count: i64, order: impl IntoIterator<Item = usize>) -> Traced {
    let values = tracer.builder.pop_values(count);
    order.into_iter().for_each(|index| tracer.builder.push(values[index]));
    Some(tracer.go_on())
}

fn forth(tracer: &mut Tracer, letter: u8) -> Traced {
    let least = if letter == b'P' || tracer.graph.rules.settings().follows_cfunge { 0 } else { -MAX_DEPTH };
    match letter {
        b'O' => shuffle(tracer, 2, [0, 1, 0]),
        b'R' => shuffle(tracer, 3, [1, 2, 0]),
        b'D' => {
            let depth = tracer.builder.depth();
            tracer.builder.push(depth);
            Some(tracer.go_on())
        }
        b'P' => likely::with_count(tracer, least..=MAX_DEPTH, |tracer, depth| {
            tracer.builder.pop();
            let value = tracer.builder.peek(depth as usize);
            tracer.builder.push(value);
            Some(tracer.go_on())
        }),
        _ => likely::with_count(tracer, least..=MAX_DEPTH, roll),
    }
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
        tables::want(tracer, table, likely::area(tracer, [x, y]), Rank::Plausible);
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
    tables::want(tracer, Table::Routines, likely::area(tracer, cell), Rank::Plausible);
    let mut targets: Vec<Address> = likely::seen(tracer).iter().map(|&[y, x]| Address { x, y }).collect();
    if let [Some(xs), Some(ys)] = depths.map(|depth| likely::values(tracer, depth, None))
        && xs.len().min(ys.len()) == 1
    {
        targets.extend(xs.iter().flat_map(|&x| ys.iter().map(move |&y| Address { x, y })));
    }
    let guessed_offset = if offset == [Const(0); 2] { Vector::ZERO } else { tracer.guess.offset };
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
