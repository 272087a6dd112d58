//! `k`. A small count that is known, or likely, is unrolled. Any other is a cycle in the graph.
//!
//! The fallback cannot resume between two repeats. So a lap of the cycle does one repeat, and leaves the pointer before
//! the `k` again, with a count that is 1 less. `5k:` goes on as `4k:` would, and the fallback can take over from there.

use super::knowledge::{Given, Tracer};
use super::likely::{self, Traced};
use super::tables;
use super::{calls, inline, letters, registers, walk};
use crate::geometry::{Pos, State};
use crate::ir::Value::{self, Const};
use crate::ir::{BlockId, End, Hazard, Odds, Op, Operator};
use crate::machine::fingerprints::Meaning;
use crate::trace::operations;
use crate::trace::starts::{Rank, Start};
use crate::trace::tracer::Next;

const MAX_UNROLLED: i64 = 32;
/// The instructions that never leave native code, and so can be unrolled.
const PLAIN: &[u8] = b"0123456789abcdef+-*/%`!:\\$.,z";

pub fn iterate(tracer: &mut Tracer) -> Traced {
    let (pos, byte) = calls::repeated(tracer)?;
    let most = if PLAIN.contains(&byte) { MAX_UNROLLED } else { 0 };
    if let Some(next) =
        likely::with_count(tracer, i64::MIN..=most, |tracer, count| Some(unroll(tracer, pos, byte, count)))
    {
        return Some(next);
    }
    match byte {
        b'g' | b'p' if byte == b'g' || walk::is_fixed_up_to(tracer, pos) => cycle(tracer, pos, |tracer| {
            let offset = registers::offset(tracer);
            (if byte == b'g' { operations::get } else { operations::put })(tracer, offset);
        }),
        b'~' => cycle(tracer, pos, |tracer| read(tracer, Op::HasByte, Op::ReadByte)),
        b'&' => cycle(tracer, pos, |tracer| read(tracer, Op::HasNumber, Op::ReadNumber)),
        b'A'..=b'Z' => registers::with_meaning(tracer, byte, |tracer, fingerprint| {
            let meaning = fingerprint.map(|fingerprint| Meaning::new(fingerprint, byte));
            let inline = meaning.and_then(|meaning| Some((meaning, letters::inline_form(tracer, meaning, pos)?)));
            let (meaning, form) = inline?;
            cycle(tracer, pos, |tracer| inline::add_letter(tracer, meaning, form))
        }),
        _ if PLAIN.contains(&byte) => {
            cycle(tracer, pos, |tracer| operations::add(tracer, inline::plain_instruction(tracer, byte)))
        }
        _ => None,
    }
}

fn unroll(tracer: &mut Tracer, pos: Pos, byte: u8, count: i64) -> Next {
    tracer.builder.pop();
    tracer.builder.pos = pos;
    for _ in 0..count {
        operations::add(tracer, inline::plain_instruction(tracer, byte));
        tracer.builder.count_steps(1, &[]);
    }
    tracer.go_to(match count {
        ..0 => tracer.reflected(),
        0 => tracer.size().ahead(State { pos, ..tracer.state }),
        1.. => tracer.onwards(),
    })
}

/// At the end of the input, the fallback does the remaining repeats, which reflect.
fn read(tracer: &mut Tracer, test: Op, read: Op) {
    let has_input = tracer.builder.emit(test);
    tracer.guard(has_input, Hazard::UnknownCode);
    let value = tracer.builder.emit(read);
    tracer.builder.push(value);
}

/// Traces one part of the cycle: the way in, a lap, or the last repeat. `repeat` adds the work of the instruction at
/// `pos`.
fn cycle(tracer: &mut Tracer, pos: Pos, repeat: impl FnOnce(&mut Tracer)) -> Traced {
    let (count, is_a_lap) = (likely::operand(tracer, 0), tracer.given.contains(&Given::Repeating));
    if !is_a_lap && count != Const(1) {
        return enter(tracer, count);
    }
    tracer.keep_exit();
    tracer.builder.pop();
    tracer.builder.pos = pos;
    repeat(tracer);
    tracer.builder.count_steps(1, &[]);
    let onwards = tracer.go_on();
    if !is_a_lap {
        return Some(onwards);
    }
    // The `k` itself takes one step, which the last repeat counts. A lap needs that step to be left, and gives it back.
    tracer.builder.emit(Op::Refund(Const(1)));
    let left = tracer.builder.binary(Operator::Sub, count, Const(1));
    tracer.builder.push(left);
    let last = part(tracer, Given::Operand(0, 1));
    Some(lap_or(tracer, left, last))
}

/// A negative count is left to a call.
fn enter(tracer: &mut Tracer, count: Value) -> Traced {
    if tracer.given.contains(&Given::Outcome(false)) {
        return None;
    }
    if let Const(2..) = count {
        return Some(Next::End(End::Jump(part(tracer, Given::Repeating))));
    }
    let few = [1, 0].map(|count| (vec![count], part(tracer, Given::Operand(0, count))));
    let negative = part(tracer, Given::Outcome(false));
    let others = tables::switch_on_top(tracer, few.into(), negative);
    Some(lap_or(tracer, count, others))
}

fn lap_or(tracer: &mut Tracer, count: Value, otherwise: BlockId) -> Next {
    let (value, lap) = (tracer.builder.binary(Operator::Greater, count, Const(1)), part(tracer, Given::Repeating));
    Next::End(End::Branch { value, targets: [otherwise, lap], odds: Odds::mostly(1) })
}

/// An arm of the cycle. It forgets what was given of the stack, which each repeat changes.
fn part(tracer: &mut Tracer, count: Given) -> BlockId {
    let lasting = tracer.given.iter().filter(|given| matches!(given, Given::Binding(..)));
    let given = lasting.copied().chain([count]).collect();
    tracer.block_for(Start { state: tracer.state, tested: tracer.tested, given }, Rank::Likely)
}
