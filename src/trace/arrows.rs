//! Guesses where a program will write arrows in its own path, so that those cells get a case for them.
//!
//! `">"\2*5+1\p` writes `>` on an odd row of column 1, from row 5 on. If the pointer walks down that column, each of
//! those cells becomes a *landing*: a blank of the source that is volatile, with a case that turns.

use super::estimate::{Estimator, Progression};
use super::plan::Plan;
use super::tracer::{Language, Tracer};
use crate::budgets::Work;
use crate::geometry::{Direction, Pos, Rect};
use crate::instruction::Instruction;
use crate::ir::{BlockId, Op, Range, Ranges};
use crate::machine::BLANK;
use std::collections::{BTreeMap, BTreeSet};

/// The most values that a put may choose its arrow from.
const FEW_ARROWS: u64 = 4;
/// This many landings in one line suggest that it has more, if the line is longer than a hand-written switch would be.
const ENOUGH_LANDINGS: usize = 3;
const LONG_LINE: u32 = 100;
/// About what a landing adds to the graph.
const LANDING_SIZE: usize = 40;

/// The cells on which one arrow may be written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Targets {
    arrow: i64,
    cells: Rect,
    x: Progression,
    y: Progression,
}

/// Adds the landings that the puts in the new blocks, and in those before them, may write.
///
/// Each guess is taken whole or not at all. Guesses about lines may cost half of the remaining budget. Arrows written
/// over an area are more likely a drawing, so those guesses may cost only as much as the work so far.
pub fn learn(tracer: &mut Tracer<impl Language>, new_blocks: &[BlockId], all: &mut BTreeSet<Targets>) {
    all.extend(of_puts(tracer, new_blocks));
    all.extend(beside_landings(&tracer.plan, all));
    // A program may write two arrows, the first pointing along a line that is empty until the second is written.
    let has_second_arrows = all.iter().any(|targets| !is_a_line(targets.cells));

    let (mut for_lines, mut for_areas) = (tracer.work.left() / 2, tracer.work.spent.min(tracer.work.left() / 2));
    all.retain(|&targets| {
        let share = if is_a_line(targets.cells) { &mut for_lines } else { &mut for_areas };
        let Some(landings) = new_landings(tracer, targets, has_second_arrows, *share) else {
            tracer.graph.is_over_budget = true;
            return false;
        };
        *share -= Work::of_code(LANDING_SIZE * landings.len());
        let doubtful = landings.iter().filter(|_| !is_a_line(targets.cells)).map(|&pos| (pos, targets.arrow));
        tracer.plan.doubtful.extend(doubtful);
        landings.into_iter().for_each(|pos| tracer.plan.make_volatile(pos, [targets.arrow]));
        true
    });
}

/// The blanks where the arrow would turn the pointer, and has no case yet. `None` if they would cost more than `share`.
fn new_landings(
    tracer: &mut Tracer<impl Language>,
    targets: Targets,
    has_second_arrows: bool,
    share: u64,
) -> Option<Vec<Pos>> {
    let (Tracer { plan, work, .. }, mut landings) = (tracer, Vec::new());
    let (instruction, limit) = (Instruction::decode(targets.arrow, false, &plan.source.rules), work.spent + share);
    for pos in targets.cells() {
        work.charge(1);
        let is_useful = plan.source.grid.byte(pos) == b' '
            && !plan.cases_of(pos).contains(&targets.arrow)
            && match instruction {
                Instruction::Turn(way) => {
                    plan.is_walked(pos, way.is_horizontal())
                        && leads_on(plan, pos, way, work).unwrap_or(has_second_arrows)
                }
                Instruction::Branch([way, _]) => plan.is_walked(pos, way.is_horizontal()),
                _ => is_a_line(targets.cells) && (plan.is_walked(pos, true) || plan.is_walked(pos, false)),
            };
        landings.extend(is_useful.then_some(pos));
        if Work::of_code(LANDING_SIZE * landings.len()) > share || work.spent > limit {
            return None;
        }
    }
    Some(landings)
}

/// The targets of the computed puts that write nothing but arrows and blanks.
fn of_puts(
    Tracer { graph, profile, plan, work, .. }: &mut Tracer<impl Language>,
    blocks: &[BlockId],
) -> BTreeSet<Targets> {
    let mut seen: BTreeMap<i64, Rect> = BTreeMap::new();
    for (&pos, values) in profile.changed_code.iter().filter(|&(&pos, _)| plan.source.grid.byte(pos) == b' ') {
        for &(arrow, _) in values.iter().filter(|&&(value, _)| plan.turns(value)) {
            seen.entry(arrow).and_modify(|all| *all = all.hull(Rect::cell(pos))).or_insert(Rect::cell(pos));
        }
    }

    let mut all = BTreeSet::new();
    for block in
        blocks.iter().map(|&id| &graph.blocks[id]).filter(|block| block.ops().any(|op| matches!(op, Op::Put { .. })))
    {
        let ranges = Ranges::of(graph, block);
        for inst in block.insts.values() {
            let Op::Put { x, y, value, .. } = inst.op else { continue };
            let Some(cells) = Rect::whole(graph.grid.size).clip(ranges.likely_area(x, y)) else { continue };
            let is_drawing = !is_a_line(cells) && seen.is_empty() && profile.puts.contains_key(&inst.pos);
            let [by_x, by_y, by_value] = [x, y, value].map(|value| Estimator::new(block, work).of(value).progression);
            for arrow in arrows(ranges.range(value), by_value, plan).into_iter().filter(|_| !is_drawing) {
                // If the put takes its column from a variable, only the warm-up shows which line it writes on.
                let seen_line = seen.get(&arrow).filter(|line| is_a_line(**line) && line.min != line.max);
                let narrowed = seen_line.and_then(|&line| cells.meet(whole_line(line, plan)));
                let cells = narrowed.filter(|_| !is_a_line(cells)).unwrap_or(cells);
                all.insert(Targets { arrow, cells, x: by_x, y: by_y });
            }
        }
    }
    all
}

/// The arrows that a value may be. The list is empty if it may also be something other than an arrow or a blank.
fn arrows(range: Range, progression: Progression, plan: &Plan) -> Vec<i64> {
    if range.low().abs_diff(range.high()) / progression.step.max(1) >= FEW_ARROWS {
        return Vec::new();
    }
    let values: Vec<i64> = progression.across(range).filter(|&n| n != BLANK).collect();
    if values.iter().all(|&value| plan.turns(value)) { values } else { Vec::new() }
}

/// Guesses that a long line with several landings has more, unless a computed put already covers it. Where each jump
/// writes its arrow at a constant address, the search would otherwise find the landings one at a time.
fn beside_landings(plan: &Plan, of_puts: &BTreeSet<Targets>) -> Vec<Targets> {
    let torus = Rect::whole(plan.source.grid.size);
    let mut counts: BTreeMap<(i64, Rect), usize> = BTreeMap::new();
    for (pos, arrow) in plan.written_arrows() {
        if let Instruction::Turn(way) = Instruction::decode(arrow, false, &plan.source.rules) {
            *counts.entry((arrow, line_through(pos, way.is_horizontal(), torus))).or_default() += 1;
        }
    }
    let mut more = Vec::new();
    for ((arrow, cells), count) in counts {
        let accounts_for_it = |put: &Targets| put.arrow == arrow && put.cells.contains(cells.max);
        let len = (cells.max.x - cells.min.x).max(cells.max.y - cells.min.y);
        if count >= ENOUGH_LANDINGS && len >= LONG_LINE && !of_puts.iter().any(accounts_for_it) {
            more.push(Targets { arrow, cells, x: Progression::ANY, y: Progression::ANY });
        }
    }
    more
}

/// Whether the first non-blank cell in this direction is anything but an arrow that points straight back. `None` if the
/// rest of the line is blank.
fn leads_on(plan: &Plan, from: Pos, way: Direction, work: &mut Work) -> Option<bool> {
    let grid = &plan.source.grid;
    let line = grid.size.line(from, way).skip(1).take_while(|&pos| pos != from);
    let first = line.inspect(|_| work.charge(1)).find(|&pos| grid.byte(pos) != b' ')?;
    Some(Instruction::decode(grid.byte(first).into(), false, &plan.source.rules) != Instruction::Turn(way.opposite()))
}

fn is_a_line(cells: Rect) -> bool {
    cells.min.x == cells.max.x || cells.min.y == cells.max.y
}

fn whole_line(part: Rect, plan: &Plan) -> Rect {
    line_through(part.min, part.min.x == part.max.x, Rect::whole(plan.source.grid.size))
}

fn line_through(Pos { x, y }: Pos, is_vertical: bool, torus: Rect) -> Rect {
    match is_vertical {
        true => Rect { min: Pos { x, y: 0 }, max: Pos { x, ..torus.max } },
        false => Rect { min: Pos { x: 0, y }, max: Pos { y, ..torus.max } },
    }
}

impl Targets {
    fn cells(self) -> impl Iterator<Item = Pos> {
        let Rect { min, max } = self.cells;
        let row = move |y: u32| (min.x..=max.x).filter(move |&x| self.x.contains(x)).map(move |x| Pos { x, y });
        (min.y..=max.y).filter(move |&y| self.y.contains(y)).flat_map(row)
    }
}
