//! Computed jumps, whose targets come from the grid.
//!
//! A jump pushes the cell and the delta that the pointer is to have, and goes to a *table*, which it shares with the
//! jumps of its kind. The table is a switch, with an arm for each target. For any other pointer it leaves, and the
//! fallback takes the pointer from the stack. So a missing target costs only time.

use super::knowledge::{Given, Pointer, Table, Tracer};
use crate::common::vector::Vector;
use crate::geometry::{Address, Area, Direction, Pos, State};
use crate::instruction::Instruction;
use crate::ir::Value::{self, Const};
use crate::ir::{self, Block, BlockId, Builder, End};
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;
use std::collections::{BTreeMap, BTreeSet};

/// About what a target adds to the graph. No more targets are queued than the budget can then trace.
pub const TARGET_SIZE: usize = 32;

/// The block that holds a table's switch. It has no cell, so it is placed at (0, 0).
pub fn block(tracer: &mut Tracer, table: Table) -> BlockId {
    tracer.language.tables.entry(table).or_default();
    tracer.block_given(State::jumping(Pos::default()), vec![Given::Table(table)], Rank::Likely)
}

/// Moves the pointer to a cell and a delta, given as x, y, dx and dy. The step has been counted.
pub fn jump(tracer: &mut Tracer, table: Table, pointer: [Value; 4]) -> Next {
    if let [Const(x), Const(y), Const(dx), Const(dy)] = pointer
        && let Some(state) = Direction::of(Vector::new(dx, dy)).and_then(|way| tracer.after(Address { x, y }, way))
    {
        return Next::Step(state);
    }
    pointer.into_iter().for_each(|value| tracer.builder.push(value));
    Next::End(End::Jump(block(tracer, table)))
}

/// The cells that a target may rest on: the torus, and one more on each side.
fn target_area(tracer: &Tracer) -> Area {
    Area { min: Address::new(-1, -1), max: Address::new(tracer.size().width.into(), tracer.size().height.into()) }
}

pub fn add_target(tracer: &mut Tracer, table: Table, pointer @ [cell, _]: Pointer, rank: Rank) {
    if target_area(tracer).contains(cell) {
        let near = Pos {
            x: cell.x.clamp(0, target_area(tracer).max.x - 1) as u32,
            y: cell.y.clamp(0, target_area(tracer).max.y - 1) as u32,
        };
        let arm = tracer.block_given(State::jumping(near), vec![Given::Target(pointer)], rank);
        tracer.language.tables.entry(table).or_default().insert(pointer, arm);
    }
}

/// Asks for a table's targets in an area, at `first_rank` and again at the last rank. `add_wanted` adds them once the
/// likelier code is known.
pub fn want(tracer: &mut Tracer, table: Table, area: Area, first_rank: Rank) {
    let Some(area) = area.meet(target_area(tracer)) else { return };
    for rank in [first_rank, Rank::Possible] {
        tracer
            .language
            .wanted
            .entry((rank.max(tracer.starts.rank), table, area))
            .or_insert_with(|| Some(tracer.legacy.guess.clone()));
    }
}

/// Adds the targets that are wanted at the current rank. Returns whether any area was pending.
pub fn add_wanted(tracer: &mut Tracer) -> bool {
    let rank = tracer.starts.rank;
    let due = tracer.language.wanted.iter_mut().filter(|(key, _)| key.0 == rank);
    let due: Vec<_> = due.filter_map(|(&(_, table, area), guess)| Some((table, area, guess.take()?))).collect();
    for (table, Area { min, max }, guess) in due.clone() {
        tracer.legacy.guess = guess;
        for cell in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| Address { x, y })) {
            if tracer.affordable(TARGET_SIZE) == 0 {
                tracer.graph.is_over_budget = true;
                break;
            }
            tracer.work.charge(1);
            let direction = match table {
                Table::Arrows => arrow_at(tracer, cell),
                Table::Line(direction, _) => Some(direction),
                _ => Some(Direction::Right),
            };
            let is_due = |way: &Direction| {
                table == Table::Arrows || rank == Rank::Possible || starts_new_code(tracer, cell, *way)
            };
            if let Some(way) = direction.filter(is_due) {
                add_target(tracer, table, [cell, way.delta()], rank);
            }
        }
    }
    !due.is_empty()
}

pub fn arrow_at(tracer: &Tracer, cell: Address) -> Option<Direction> {
    let byte = tracer.graph.traced_byte(tracer.graph.on_torus(cell)?);
    if let Instruction::Turn(way) = Instruction::decode(byte.into(), false, &tracer.graph.rules) {
        Some(way)
    } else {
        None
    }
}

/// Whether the cell after `cell` looks like the start of a routine: it holds code that no path runs yet, and either is
/// an arrow or follows a blank, a `;` or an instruction that does not fall through.
fn starts_new_code(tracer: &Tracer, cell: Address, direction: Direction) -> bool {
    let byte = |cell: Address| tracer.graph.on_torus(cell).map_or(b' ', |pos| tracer.graph.traced_byte(pos));
    let next = cell + direction.delta();
    let is_new = tracer.graph.on_torus(next).is_some_and(|pos| !tracer.plan.is_walked(pos, !direction.is_horizontal()));
    is_new && byte(next) != b' ' && (b" <>^v@q;JR".contains(&byte(cell)) || arrow_at(tracer, next).is_some())
}

/// The step of a block that starts in a jump: a table, which [`finish`] fills in, or one of its arms.
pub fn land(tracer: &mut Tracer) -> Next {
    let [Given::Target([cell, delta])] = tracer.given[..] else { return tracer.leave() };
    let Some(state) = Direction::of(delta).and_then(|way| tracer.after(cell, way)) else { return tracer.leave() };
    (0..4).for_each(|_| _ = tracer.builder.pop());
    let is_entrance = tracer.starts.rank == Rank::Possible && !tracer.starts.is_join(state);
    Next::End(End::Jump(tracer.block_given(
        state,
        Vec::from_iter(is_entrance.then_some(Given::Entrance)),
        Rank::Likely,
    )))
}

/// Writes each table's switch, now that all its targets are known.
pub fn finish(tracer: &mut Tracer) {
    for (table, targets) in tracer.language.tables.clone() {
        let (id, blocks) = (block(tracer, table), &tracer.graph.blocks);
        let is_traced = |id: BlockId| !matches!(blocks[id], Block { end: End::Leave(_), steps: 0, .. });
        let targets = targets.into_iter().filter(|&(_, arm)| blocks[arm].end.targets().any(is_traced));
        let cases = targets.map(|([cell, delta], arm)| (vec![delta.y, delta.x, cell.y, cell.x], arm)).collect();
        tracer.state = blocks[id].start;
        let default = tracer.add_block(Block::leaving(tracer.state));
        tracer.graph.blocks[id].end = End::Jump(switch_on_top(tracer, cases, default));
    }
}

/// The values on top of the stack, top first, and the block to go to for them.
type Case = (Vec<i64>, BlockId);

/// A block that tests several values on top of the stack, with one switch after another, and changes nothing.
/// The value that varies least is tested first, so that there are few switches.
pub fn switch_on_top(tracer: &mut Tracer, cases: Vec<Case>, default: BlockId) -> BlockId {
    let Some((first, _)) = cases.first() else { return default };
    let mut depths: Vec<usize> = (0..first.len()).collect();
    depths.sort_by_cached_key(|&depth| cases.iter().map(|(top, _)| top[depth]).collect::<BTreeSet<i64>>().len());
    switch_at(tracer, &depths, cases, default)
}

fn switch_at(tracer: &mut Tracer, depths: &[usize], cases: Vec<Case>, default: BlockId) -> BlockId {
    let Some((&depth, later)) = depths.split_first() else { return cases[0].1 };
    let mut groups: BTreeMap<i64, Vec<Case>> = BTreeMap::new();
    cases.into_iter().for_each(|case| groups.entry(case.0[depth]).or_default().push(case));
    let cases = groups.into_iter().map(|(value, group)| (value, switch_at(tracer, later, group, default))).collect();
    let mut builder = Builder::new(tracer.size(), &tracer.graph.rules, tracer.state);
    let value = builder.peek(depth);
    // The fallback must not enter here: the arms may rely on more than these tests, such as a volatile cell's value.
    tracer.add_block(Block { case: Some(ir::Case::Other), ..builder.finish(End::Switch { value, cases, default }) })
}
