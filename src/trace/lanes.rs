//! A *lane* is a straight run of blanks with many landings, the cells where an arrow may be written. Native code does
//! not test them one by one: it *seeks* the first cell that stops the pointer, and jumps there by a switch.

use super::starts::{Rank, Start, Test, Tested};
use super::tracer::{Language, Next, Tracer};
use crate::geometry::{Pos, Rect, State};
use crate::instruction::Instruction;
use crate::ir::{End, Op, Span};
use std::rc::Rc;

/// Fewer landings than this are quicker to test.
const MIN_LANDINGS: usize = 8;
/// How many entrances into the middle of a lane get a switch over all the rest of it. Later ones share: see `stretch`.
const WHOLE_SEEKS: usize = 2;

/// Ends the block with a seek, if the cell is a landing with enough others ahead of it.
pub fn seek(tracer: &mut Tracer<impl Language>) -> Option<Next> {
    let (cell, direction) = (tracer.cell, tracer.state.direction);
    if tracer.state.quoted || !tracer.plan.is_landing(cell) {
        return None;
    }
    let stretch = stretch(tracer)?;
    let (&end, landings) = stretch.split_last()?;

    let cells = Rect::cell(cell).hull(Rect::cell(tracer.size().wrapping_neighbour(end, direction.opposite())));
    let span = Span { cells, is_exact: false };
    (0..span.len()).for_each(|index| tracer.visit(span.cell(index)));
    let value = tracer.builder.emit(Op::Seek(cells, direction));
    let mut cases = Vec::new();
    for (pos, has_stopped) in landings.iter().map(|&pos| (pos, true)).chain([(end, false)]) {
        cases.push((distance(cell, pos).into(), tracer.arm_after(Tested::Passing { pos, has_stopped }, Rank::Likely)));
    }
    Some(Next::End(End::Switch { value, cases, default: tracer.arm_after(Tested::Next(Test::Unknown), Rank::Likely) }))
}

/// An arm of a seek's switch. It only counts the steps, so that all seeks share the code at a landing.
pub fn pass_to(tracer: &mut Tracer<impl Language>, landing: Pos, has_stopped: bool) -> Next {
    if tracer.graph.rules.has_inert_cells {
        tracer.builder.count_steps(distance(tracer.cell, landing), b" ");
    }
    let (state, tested) = (State { pos: landing, ..tracer.state }, has_stopped.then_some(Tested::Next(Test::Arrows)));
    Next::End(End::Jump(tracer.block_for(Start { state, tested, given: Vec::new() }, Rank::Likely)))
}

/// The landings from this one on that one seek is to cover, and then the one at which it ends. `None` if they are too few.
///
/// If every block has its own entrance into a lane, a full switch for each would take quadratic space. So later
/// entrances seek only as far as the next round number, and share the seek there: from landing 37 to 48, to 64, to 256,
/// and so on.
fn stretch(tracer: &mut Tracer<impl Language>) -> Option<Vec<Pos>> {
    let (cell, direction) = (tracer.cell, tracer.state.direction);
    let lane = tracer.lanes.get(&(cell, direction)).cloned().unwrap_or_else(|| add_lane(tracer));
    let first = lane.partition_point(|&pos| distance(lane[0], pos) < distance(lane[0], cell));
    if lane.len() - first < MIN_LANDINGS {
        return None;
    }
    let whole = tracer.whole_seeks.entry((lane[0], direction)).or_default();
    whole.extend((whole.len() < WHOLE_SEEKS && !whole.contains(&cell)).then_some(cell));
    if first == 0 || whole.contains(&cell) {
        return Some(lane[first..].to_vec());
    }
    let round_number = 4_usize.pow(1 + first.trailing_zeros() / 2).max(16);
    Some(lane[first..lane.len().min((first + MIN_LANDINGS).next_multiple_of(round_number) + 1)].to_vec())
}

fn add_lane(tracer: &mut Tracer<impl Language>) -> Rc<[Pos]> {
    let (plan, size, direction) = (&tracer.plan, tracer.size(), tracer.state.direction);
    let may_be_passed = |&pos: &Pos| {
        let (byte, rules) = (plan.source.grid.byte(pos), &plan.source.rules);
        // In Befunge-93 a blank takes a step, so an arrow that points along the lane behaves just like one.
        let is_along =
            rules.has_inert_cells && Instruction::decode(byte.into(), false, rules) == Instruction::Turn(direction);
        (byte == b' ' || is_along) && !plan.patched.contains_key(&pos)
    };
    let start = size.ray(tracer.cell, direction.opposite()).take_while(may_be_passed).last().unwrap_or(tracer.cell);
    let cells = size.ray(start, direction).take_while(may_be_passed).inspect(|_| tracer.work.charge(2));
    let lane: Rc<[Pos]> = cells.filter(|&pos| plan.is_landing(pos)).collect();
    tracer.lanes.extend(lane.iter().map(|&pos| ((pos, direction), lane.clone())));
    lane
}

/// The distance between two cells of one line.
fn distance(a: Pos, b: Pos) -> u32 {
    a.x.abs_diff(b.x) + a.y.abs_diff(b.y)
}

#[test]
fn landings_that_were_traced_before_their_lane_was_known_leave_it_one_whole_seek() {
    // The first two landings are written at constant addresses, and the rest by a put that only they lead to.
    let top = "\">\":12p13pv\n>v        <\n  48*12pv\n  48*13pv\n";
    let put = "        >\">\"1&4+pv\n^                <\n";
    let program = format!("{top}{}{put}", "  1.@\n".repeat(60));
    let source = crate::testing::source(&program, &Default::default());
    assert_eq!(crate::testing::traced(&source).lanes().count(), 1);
}
