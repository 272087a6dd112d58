//! A *lane* is a straight run of blanks with many landings. The pointer does not test them one by one: it seeks the
//! first cell that stops it, and jumps there as a computed `j` does, by a switch.

use super::blocks::{Given, Next, Site, Tracer};
use super::volatile::Test;
use super::{Instruction, Plan};
use crate::geometry::{Direction, Pos, Rect, State};
use crate::ir::{Builder, End, Op};
use rustc_hash::FxHashMap;

/// Fewer landings than this are quicker to test.
const MIN_LANDINGS: usize = 8;
/// So many ways into a lane each get a switch for all the rest of it.
const WHOLE_SEEKS: u32 = 2;

#[derive(Default)]
pub(super) struct Lanes {
    all: Vec<Lane>,
    /// For a landing, its lane and its number in that.
    places: FxHashMap<(Pos, Direction), (usize, usize)>,
}

struct Lane {
    /// In the order that the pointer meets them.
    landings: Vec<Pos>,
    seeks: u32,
}

impl Lanes {
    /// The landings from this one on that one seek is to cover, and the one at which it ends.
    ///
    /// If every block has its own way into a lane, a switch for each would take quadratic space. So later ways seek
    /// only as far as the next round number, and share the seek there: from landing 37 to 48, to 64, to 256, and so on.
    fn stretch(&mut self, plan: &Plan, pos: Pos, direction: Direction) -> &[Pos] {
        if !self.places.contains_key(&(pos, direction)) {
            self.add(plan, pos, direction);
        }
        let (lane, first) = self.places[&(pos, direction)];
        let lane = &mut self.all[lane];
        let mut last = lane.landings.len() - 1;
        lane.seeks += 1;
        if lane.seeks > WHOLE_SEEKS && first > 0 {
            let round_number = 4_usize.pow(1 + first.trailing_zeros() / 2).max(16);
            last = last.min((first + MIN_LANDINGS).next_multiple_of(round_number));
        }
        &lane.landings[first..=last]
    }

    fn add(&mut self, plan: &Plan, pos: Pos, direction: Direction) {
        let size = plan.source.grid.size;
        let run = |from: Pos, way: Direction| {
            std::iter::successors(Some(from), move |&pos| size.neighbour(pos, way))
                .take_while(|&pos| may_be_passed(plan, pos, direction))
        };
        let start = run(pos, direction.opposite()).last().unwrap_or(pos);
        let landings: Vec<Pos> = run(start, direction).filter(|&pos| plan.is_landing(pos)).collect();
        for (number, &pos) in landings.iter().enumerate() {
            self.places.insert((pos, direction), (self.all.len(), number));
        }
        self.all.push(Lane { landings, seeks: 0 });
    }
}

/// In Befunge-93 an arrow along the lane is as good as a blank, since both take a step.
fn may_be_passed(plan: &Plan, pos: Pos, direction: Direction) -> bool {
    let (byte, rules) = (plan.source.grid.byte(pos), &plan.source.rules);
    let is_along =
        !rules.is_funge98() && Instruction::decode(byte.into(), false, rules) == Instruction::Turn(direction);
    (byte == b' ' || is_along) && !plan.patched.contains_key(&pos)
}

impl Tracer<'_, '_> {
    /// Ends the block with a seek, if the site is a landing with enough others ahead of it.
    pub(super) fn seek(&mut self, builder: &mut Builder, site: Site) -> Option<Next> {
        if site.state.quoted || !self.plan.is_landing(site.pos) {
            return None;
        }
        let direction = site.state.direction;
        let stretch = self.lanes.stretch(self.plan, site.pos, direction);
        let (&end, landings) = stretch.split_last().filter(|_| stretch.len() >= MIN_LANDINGS)?;
        let landings = landings.to_vec();

        let cells = Rect::cell(site.pos).hull(Rect::cell(self.cell_before(end, direction)));
        let value = builder.emit(Op::Seek(cells, direction));
        let mut cases = Vec::new();
        for (pos, has_stopped) in landings.into_iter().map(|pos| (pos, true)).chain([(end, false)]) {
            cases.push((distance(site.pos, pos).into(), self.arm(site.state, Given::Passing { pos, has_stopped })));
        }
        Some(Next::End(End::Switch { value, cases, default: self.arm(site.state, Given::Next(Test::Unknown)) }))
    }

    /// An arm of that switch. It only counts the steps, so that all seeks share the code at a landing.
    pub(super) fn pass_to(&mut self, builder: &mut Builder, site: Site, landing: Pos, has_stopped: bool) -> Next {
        let mut state = State { pos: landing, ..site.state };
        if self.graph.rules.is_funge98() {
            state.pos = if landing == site.pos { site.state.pos } else { self.cell_before(landing, state.direction) };
        } else {
            builder.count_steps(distance(site.pos, landing), b" ");
        }
        Next::End(End::Jump(match has_stopped {
            true => self.block_given(state, vec![Given::Next(Test::Arrows)]),
            false => self.block_at(state),
        }))
    }

    fn cell_before(&self, pos: Pos, direction: Direction) -> Pos {
        self.graph.grid.size.wrapping_neighbour(pos, direction.opposite())
    }
}

/// Between two cells of one line.
fn distance(a: Pos, b: Pos) -> u32 {
    a.x.abs_diff(b.x) + a.y.abs_diff(b.y)
}
