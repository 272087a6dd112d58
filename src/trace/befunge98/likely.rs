//! The values that an operand is likely to have. Other values take a slower path, so a wrong list costs only time.

use crate::geometry::{Address, Area};
use crate::ir::Value::{self, Const};
use crate::ir::{Builder, End, Op, Operator, Range};
use crate::trace::starts::{Given, Rank};
use crate::trace::tables;
use crate::trace::tracer::{Next, Tracer};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The most arms that one instruction has of its own. A jump with more likely targets lists them in its table.
pub const MAX_ARMS: usize = 64;
/// How many operations deep an operand's expression is examined.
const MAX_DEPTH: u32 = 6;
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
/// `unknown`.
pub fn values(tracer: &mut Tracer, depth: usize, unknown: Option<RangeInclusive<i64>>) -> Option<BTreeSet<i64>> {
    // No jump has more targets than its line has cells.
    let most = MAX_ARMS.max(tracer.size().width.max(tracer.size().height) as usize);
    let value = operand(tracer, depth);
    let found = of_value(&tracer.builder, value, &unknown, most, MAX_DEPTH)?;
    tracer.work.charge(u64::from(MAX_DEPTH) * found.len() as u64);
    Some(found)
}

/// The likely values of an expression. `4%2*1+` gives 1, 3, 5 and 7, since a remainder is taken not to be negative.
fn of_value(
    builder: &Builder,
    value: Value,
    unknown: &Option<RangeInclusive<i64>>,
    most: usize,
    depth: u32,
) -> Option<BTreeSet<i64>> {
    let of = |operand: Value| of_value(builder, operand, unknown, most, depth - 1);
    let up_to = |last: i64| (0..most as i64).contains(&last).then(|| (0..=last).collect());
    let found: Option<BTreeSet<i64>> = match builder.op(value).filter(|_| depth > 0) {
        _ if let Const(n) = value => Some([n].into()),
        Some(Op::Binary(Operator::Greater | Operator::Equal | Operator::Below, ..)) => up_to(1),
        Some(Op::Binary(Operator::Rem, _, Const(divisor))) => up_to(divisor.saturating_abs() - 1),
        Some(Op::Binary(Operator::And, _, Const(mask))) => up_to(mask),
        // In `~"0"-` the subtraction makes a character count from 0, so the whole difference is taken as the unknown
        // term.
        Some(Op::Binary(Operator::Add, term, Const(..=-32))) if !matches!(builder.op(term), Some(Op::Binary(..))) => {
            None
        }
        Some(Op::Binary(operator, a, b)) => of(a)
            .zip(of(b))
            .filter(|(a, b)| a.len() * b.len() <= MAX_ARMS * most)
            .map(|(a, b)| a.iter().flat_map(|&a| b.iter().map(move |&b| operator.apply(a, b))).collect()),
        _ => None,
    };
    found.filter(|found| found.len() <= most).or_else(|| unknown.clone().map(BTreeSet::from_iter))
}

/// The distinct operands, top first, that the warm-up saw for the jump at this cell.
pub fn seen<'p>(tracer: &Tracer<'p, '_>) -> &'p [[i64; 2]] {
    tracer.profile.operands.get(&tracer.cell).map_or(&[], Vec::as_slice)
}

/// All the cells that two coordinates can name.
pub fn area(tracer: &Tracer, address: [Value; 2]) -> Area {
    let [x, y] = address.map(|value| range(&tracer.builder, value, MAX_DEPTH));
    Area { min: Address::new(x.low(), y.low()), max: Address::new(x.high(), y.high()) }
}

/// A rough range of a value. The IR's `Ranges` cannot serve here, since it needs a finished block.
fn range(builder: &Builder, value: Value, depth: u32) -> Range {
    match (value, builder.op(value)) {
        (Const(n), _) => Range::exactly(n),
        (_, Some(Op::Binary(operator, a, b))) if depth > 0 => {
            range(builder, a, depth - 1).apply(operator, range(builder, b, depth - 1))
        }
        _ => Range::ANY,
    }
}
