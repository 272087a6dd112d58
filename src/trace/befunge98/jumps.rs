//! `j` and `x`. Their likely operands get arms, and any others go through a table.

use super::knowledge::{Given, Table, Tracer};
use super::likely::{self, MAX_ARMS, Traced};
use super::tables;
use super::walk;
use crate::common::vector::Vector;
use crate::geometry::{Address, Direction, Pos, State};
use crate::instruction::Instruction;
use crate::ir::Value::{self, Const};
use crate::ir::{End, Expected, Line, Odds, Op, Operator, Range};
use crate::machine::BLANK;
use crate::trace::plan::TracedAs;
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;
use std::collections::BTreeSet;

/// The longest distance that a `j` is guessed to take when its operand's arithmetic gives no clue.
const FURTHEST: i64 = 15;

pub fn line_table(tracer: &Tracer) -> Table {
    Table::Line(tracer.state.direction, Line::through(tracer.cell, tracer.state.direction).index)
}

/// The coordinates of the current cell plus `by`.
fn moved(tracer: &mut Tracer, by: [Value; 2]) -> [Value; 2] {
    [(by[0], tracer.cell.x), (by[1], tracer.cell.y)]
        .map(|(by, own)| tracer.builder.binary(Operator::Add, by, Const(own.into())))
}

pub fn jump(tracer: &mut Tracer) -> Next {
    let (distance, table, delta) = (likely::operand(tracer, 0), line_table(tracer), tracer.state.direction.delta());
    if let Const(cells) = distance {
        tracer.builder.pop();
        let is_an_arm = !tracer.given.is_empty() || tracer.tested.is_some();
        tracer.update_assumption(|assumption| assumption.may_be_data |= is_an_arm);
        return walk::skip(tracer, cells);
    }
    let by = [delta.x, delta.y].map(|part| tracer.builder.binary(Operator::Mul, distance, Const(part)));
    let [x, y] = moved(tracer, by);
    if tracer.given.contains(&Given::Outcome(true)) {
        tracer.builder.pop();
        tracer.go_on();
        return tables::jump(tracer, table, [x, y, Const(delta.x), Const(delta.y)]);
    }
    let len = i64::from(tracer.size().along(tracer.state.direction));
    if tracer.given.contains(&Given::Outcome(false)) {
        tracer.builder.pop();
        return walk::skip(tracer, len);
    }

    if !tracer.given.contains(&Given::OtherOperands) {
        let area = likely::area(tracer, [x, y]);
        tables::want(tracer, table, area, Rank::Plausible);
        let mut distances = BTreeSet::from_iter(likely::values(tracer, 0, Range::new(0, FURTHEST)).unwrap_or_default());
        distances.extend(likely::seen(tracer).iter().map(|top| top[0]));
        distances.retain(|cells| cells.unsigned_abs() <= len as u64 + FURTHEST as u64);
        if (1..=MAX_ARMS).contains(&distances.len()) {
            return likely::fork(tracer, distances.into_iter().map(|cells| vec![cells]), Rank::Plausible);
        }
        for cells in distances {
            tables::add_target(tracer, table, [Address::from(tracer.cell) + delta * cells, delta], Rank::Likely);
        }
    }
    // A jump past the source's edge wraps to the line's first cell whatever its distance, so one arm serves all such
    // jumps.
    let is_within = tracer.builder.binary(Operator::Below, if delta.y == 0 { x } else { y }, Const(len));
    let targets =
        [tracer.arm(&[Given::Outcome(false)], Rank::Plausible), tracer.arm(&[Given::Outcome(true)], Rank::Likely)];
    Next::End(End::Branch { value: is_within, targets, odds: Odds::mostly(1) })
}

pub fn set_delta(tracer: &mut Tracer) -> Traced {
    let delta = [1, 0].map(|depth| likely::operand(tracer, depth));
    if let [Const(x), Const(y)] = delta {
        return set_constant_delta(tracer, Vector::new(x, y));
    }
    let (cell, ahead) = (Address::from(tracer.cell), moved(tracer, delta));
    if !tracer.given.contains(&Given::OtherOperands) {
        let mut deltas = likely_deltas(tracer);
        // With no likely delta, the pointer is likely to land on any arrow that it can reach.
        let is_open = deltas.is_empty();
        let area = likely::area(tracer, ahead);
        tables::want(tracer, Table::Arrows, area, if is_open { Rank::Likely } else { Rank::Plausible });
        for delta in Vector::CARDINAL.into_iter().filter(|&delta| area.contains(cell + delta)) {
            tables::add_target(tracer, Table::Arrows, [cell, delta], Rank::Possible);
        }
        deltas.extend(likely::seen(tracer).iter().map(|&[y, x]| Vector::new(x, y)));
        deltas.retain(|&delta| delta.direction().is_some() || tracer.graph.on_torus(cell + delta).is_some());
        if !is_open && deltas.len() <= MAX_ARMS {
            return Some(likely::fork(tracer, deltas.into_iter().map(|delta| vec![delta.y, delta.x]), Rank::Plausible));
        }
        for delta in deltas {
            let on_an_arrow = tables::arrow_at(tracer, cell + delta).map(|way| [cell + delta, way.delta()]);
            if let Some(pointer) = on_an_arrow.or(delta.direction().map(|_| [cell, delta])) {
                tables::add_target(tracer, Table::Arrows, pointer, Rank::Likely);
            }
        }
    }
    tracer.builder.pop_values(2);
    tracer.go_on();
    let pointer = run_an_arrow_ahead(tracer, ahead, delta);
    Some(tables::jump(tracer, Table::Arrows, pointer))
}

/// The deltas that the operands' arithmetic suggests. Unless it explains both x and y, they are the cardinal directions
/// that agree with what it does explain.
fn likely_deltas(tracer: &mut Tracer) -> BTreeSet<Vector> {
    let [xs, ys] = [1, 0].map(|depth| likely::values(tracer, depth, None));
    if let (Some(xs), Some(ys)) = (&xs, &ys)
        && xs.len().min(ys.len()) <= MAX_ARMS
        && xs.len() * ys.len() <= tracer.affordable(tables::TARGET_SIZE)
    {
        tracer.work.charge((xs.len() * ys.len()) as u64);
        return xs.iter().flat_map(|&x| ys.iter().map(move |&y| Vector::new(x, y))).collect();
    }
    let fits = |values: &Option<Vec<i64>>, part: i64| values.as_ref().is_none_or(|values| values.contains(&part));
    Vector::CARDINAL.into_iter().filter(|delta| fits(&xs, delta.x) && fits(&ys, delta.y)).collect()
}

/// The pointer's cell and delta after an `x`. If the cell `ahead` holds an arrow at run time, that step is taken too,
/// so that the table needs only one target for each arrow.
fn run_an_arrow_ahead(tracer: &mut Tracer, ahead: [Value; 2], delta: [Value; 2]) -> [Value; 4] {
    let (builder, cell) = (&mut tracer.builder, Address::from(tracer.cell));
    let value = builder.emit(Op::Get(ahead[0], ahead[1], Expected::Anywhere));
    let [right, left, down, up] = b"><v^".map(|arrow| builder.binary(Operator::Equal, value, Const(arrow.into())));
    let [dx, dy] = [(right, left), (down, up)].map(|(more, less)| builder.binary(Operator::Sub, more, less));
    let is_arrow = builder.binary(Operator::Or, dx, dy);
    builder.count_steps(1, b"");
    if tracer.graph.rules.max_steps.is_some() {
        let untaken = builder.binary(Operator::Equal, is_arrow, Const(0));
        builder.emit(Op::Refund(untaken));
    }
    [(ahead[0], Const(cell.x)), (ahead[1], Const(cell.y)), (dx, delta[0]), (dy, delta[1])]
        .map(|(after_arrow, otherwise)| builder.emit(Op::Select(is_arrow, after_arrow, otherwise)))
}

/// Traces an `x` with a constant delta. No state has a non-cardinal delta, so such an `x` is traced only if the pointer
/// flies over blanks onto an arrow, which makes its delta cardinal again.
fn set_constant_delta(tracer: &mut Tracer, delta: Vector) -> Traced {
    let mut next = Direction::of(delta).map(|direction| tracer.heading(direction));
    if next.is_none() {
        let flight = flight(tracer, delta, |value| value != BLANK);
        let &(pos, _) = flight.last().filter(|&&(_, value)| value != BLANK)?;
        next = Some(tracer.size().ahead(State::new(pos, tables::arrow_at(tracer, pos.into())?)));
        flight.into_iter().for_each(|(pos, value)| tracer.assume(pos, value));
        tracer.builder.count_steps(1, &[]);
    }
    tracer.builder.pop_values(2);
    Some(tracer.go_to(next?))
}

/// The states after the first arrow or branch that a flying pointer meets, where the fallback can return to native
/// code. A pointer *flies* when its delta is not cardinal.
pub fn ends_of_flight(tracer: &mut Tracer) -> Vec<State> {
    let [Const(x), Const(y)] = [1, 0].map(|depth| likely::operand(tracer, depth)) else { return Vec::new() };
    let rules = tracer.graph.rules;
    let ways = |value: i64| match Instruction::decode(value, false, &rules) {
        Instruction::Turn(way) => vec![way],
        Instruction::Branch(ways) => ways.into(),
        _ => Vec::new(),
    };
    let Some((pos, value)) = flight(tracer, Vector::new(x, y), |value| !ways(value).is_empty()).pop() else {
        return Vec::new();
    };
    ways(value).into_iter().map(|way| tracer.size().ahead(State::new(pos, way))).collect()
}

/// The cells that a delta leads over, with their values, up to the first that `is_last` accepts. The list stops short
/// of a volatile cell, and at the torus's edge.
fn flight(tracer: &mut Tracer, delta: Vector, is_last: impl Fn(i64) -> bool) -> Vec<(Pos, i64)> {
    let (mut cells, mut at) = (Vec::new(), Address::from(tracer.cell) + delta);
    while delta != Vector::ZERO
        && cells.last().is_none_or(|&(_, value)| !is_last(value))
        && let Some(pos) = tracer.graph.on_torus(at)
        && let TracedAs::Value(value) = tracer.plan.traced_as(pos, false)
    {
        tracer.work.charge(1);
        cells.push((pos, value));
        at = at + delta;
    }
    cells
}
