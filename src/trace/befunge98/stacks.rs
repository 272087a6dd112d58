//! `{`, `}`, `u` and `n`, which work on whole stacks.

use super::knowledge::{Given, Tracer};
use super::likely::{self, Traced};
use super::registers::{self, OFFSET, OFFSET_BITS};
use crate::common::abi::Register;
use crate::ir::Value::Const;
use crate::ir::{End, Hazard, Op, Restack};
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;

/// The most values that are moved one by one.
const MAX_MOVED: i64 = 16;

pub fn restack(tracer: &mut Tracer, change: Restack) -> Next {
    tracer.go_on();
    let given = Vec::from_iter(matches!(change, Restack::Finish(_)).then_some(Given::Changed(OFFSET_BITS)));
    Next::End(End::Restack(change, tracer.block_given(tracer.onwards(), given, Rank::Likely)))
}

pub fn begin_block(tracer: &mut Tracer) -> Traced {
    likely::with_count(tracer, -MAX_MOVED..=MAX_MOVED, |tracer, count| {
        registers::guess_after_begin(tracer);
        let (builder, offset) = (&mut tracer.builder, tracer.legacy.guess.offset);
        builder.pop();
        let carried = builder.pop_values(count);
        (count..0).for_each(|_| builder.push(Const(0)));
        for (register, new) in OFFSET.into_iter().zip([offset.x, offset.y]) {
            let old = builder.emit(Op::Register(register));
            builder.push(old);
            builder.emit(Op::SetRegister(register, Const(new)));
        }
        carried.iter().for_each(|&value| builder.push(value));
        Some(restack(tracer, Restack::Begin(carried.len())))
    })
}

pub fn end_block(tracer: &mut Tracer) -> Traced {
    with_a_stack_under(tracer, |tracer, count| {
        let builder = &mut tracer.builder;
        let carried = builder.pop_values(count);
        for register in OFFSET.into_iter().rev() {
            let old = builder.emit(Op::PopUnder);
            builder.emit(Op::SetRegister(register, old));
        }
        (count..0).for_each(|_| _ = builder.emit(Op::PopUnder));
        carried.iter().for_each(|&value| builder.push(value));
        registers::guess_after_end(tracer);
        restack(tracer, Restack::Finish(carried.len()))
    })
}

pub fn under(tracer: &mut Tracer) -> Traced {
    with_a_stack_under(tracer, |tracer, count| {
        for _ in 0..count {
            let value = tracer.builder.emit(Op::PopUnder);
            tracer.builder.push(value);
        }
        for _ in count..0 {
            let value = tracer.builder.pop();
            tracer.builder.emit(Op::PushUnder(value));
        }
        tracer.go_on()
    })
}

/// Traces a `}` or a `u`: guards that there is a second stack, without which they reflect, and pops the count for
/// `trace`.
fn with_a_stack_under(tracer: &mut Tracer, trace: impl FnOnce(&mut Tracer, i64) -> Next) -> Traced {
    if !registers::may_be_in_a_block(tracer) && !tracer.plan.is_guessing {
        return None;
    }
    likely::with_count(tracer, -MAX_MOVED..=MAX_MOVED, |tracer, count| {
        let level = tracer.builder.emit(Op::Register(Register::Level));
        tracer.guard(level, Hazard::Stacks);
        tracer.builder.pop();
        Some(trace(tracer, count))
    })
}
