//! The values that an operand is likely to have. Other values take a slower path, so a wrong list costs only time.

use super::knowledge::{Given, Tracer};
use super::tables;
use crate::budgets::Work;
use crate::geometry::{Address, Area};
use crate::ir::Value::{self, Const};
use crate::ir::{End, Range};
use crate::trace::estimate::Estimator;
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;
use std::ops::RangeInclusive;

/// The most arms that one instruction has of its own. A jump with more likely targets lists them in its table.
pub const MAX_ARMS: usize = 64;
/// How many of the top values an arm is told of, if they are constants. SUBR's `C` has three operands.
const OPERANDS: usize = 3;

/// The outcome of tracing a step inline. `None` means that the step must be a call, and that only guards were emitted.
pub type Traced = Option<Next>;

/// The value this deep in the stack. It is a constant if this arm was given one.
pub fn operand(tracer: &mut Tracer, depth: usize) -> Value {
    let given = tracer.given.iter().find_map(|&given| match given {
        Given::Operand(at, value) if at == depth => Some(Const(value)),
        _ => None,
    });
    given.unwrap_or_else(|| tracer.builder.peek(depth))
}

/// Passes the constants on top of the stack to the arms, which are separate blocks and would not otherwise see them.
pub fn tell_arms_the_constants(tracer: &mut Tracer) {
    for depth in 0..OPERANDS.min(tracer.builder.pushed()) {
        let constant = tracer.builder.peek(depth).constant();
        tracer.given.extend(constant.map(|value| Given::Operand(depth, value)));
    }
}

/// Ends the block with a switch. Each of `tops` lists operands, top first, and gets an arm. The default arm has rank
/// `others`.
pub fn fork(tracer: &mut Tracer, tops: impl Iterator<Item = Vec<i64>>, others: Rank) -> Next {
    tell_arms_the_constants(tracer);
    let mut cases = Vec::new();
    for top in tops {
        let given: Vec<Given> = top.iter().enumerate().map(|(depth, &value)| Given::Operand(depth, value)).collect();
        cases.push((top, tracer.arm(&given, Rank::Likely)));
    }
    let default = tracer.arm(&[Given::OtherOperands], others);
    Next::End(End::Jump(tables::switch_on_top(tracer, cases, default)))
}

/// Calls `trace` for an instruction whose count is on top of the stack. A variable count gets an arm for each likely
/// value. `None` if a count lies outside `allowed`, or none can be guessed.
pub fn with_count(
    tracer: &mut Tracer,
    allowed: RangeInclusive<i64>,
    trace: impl FnOnce(&mut Tracer, i64) -> Traced,
) -> Traced {
    if let Const(count) = operand(tracer, 0) {
        return trace(tracer, Some(count).filter(|count| allowed.contains(count))?);
    }
    let counts = values(tracer, 0, None)
        .filter(|counts| counts.len() <= MAX_ARMS && counts.iter().all(|count| allowed.contains(count)))?;
    Some(fork(tracer, counts.into_iter().map(|count| vec![count]), Rank::Likely))
}

/// The values that the block's arithmetic suggests for an operand. A term that it does not explain is taken to lie in
/// `unexplained`.
pub fn values(tracer: &mut Tracer, depth: usize, unexplained: Option<Range>) -> Option<Vec<i64>> {
    // No jump has more targets than its line has cells.
    let line = tracer.size().width.max(tracer.size().height) as usize;
    let (value, most) = (operand(tracer, depth), MAX_ARMS.max(line).min(tracer.affordable(tables::TARGET_SIZE)).max(1));
    let estimate =
        Estimator { unexplained, most, ..Estimator::new(tracer.builder.block(), &mut tracer.work) }.of(value);
    let values = estimate.values().filter(|values| values.len() <= most)?;
    tracer.work.charge(Work::A_LOOKUP * values.len() as u64);
    Some(values)
}

/// The distinct operands, top first, that the warm-up saw for the jump at this cell.
pub fn seen<'p>(tracer: &Tracer<'p, '_>) -> &'p [[i64; 2]] {
    tracer.profile.operands.get(&tracer.cell).map_or(&[], Vec::as_slice)
}

/// All the cells that two coordinates can name.
pub fn area(tracer: &mut Tracer, address: [Value; 2]) -> Area {
    let [x, y] = address.map(|value| Estimator::new(tracer.builder.block(), &mut tracer.work).of(value).bounds);
    Area { min: Address::new(x.low(), y.low()), max: Address::new(x.high(), y.high()) }
}
