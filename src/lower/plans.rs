//! Tiles that are planned at compile time, so that their shape is in the code and they need no cache. There are two uses:
//!
//! - *Variables* outside the torus, which only constant addresses write. Their tile lies in the shared allocation, so
//!   each is one load away.
//! - The memory of a program that is generated from another language. Its thousands of `g`s and `p`s all address a band
//!   of a few columns or rows, and a cache for each would crowd the processor's own. Befunge-98 has no such plans, since
//!   its searches would have to read the whole band.

use super::addresses::{Index, Place, place};
use super::detours::Test;
use super::emitter::Emitter;
use crate::common::abi::{self, MAX_PLANS, PlannedTile, Shared};
use crate::dialect::Outside;
use crate::geometry::{Address, Area, Band, Rect};
use crate::ir::{Block, Graph, Op, Range, Ranges, Sealed, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

/// A band gets a plan if this many `p`s write in it.
const MANY_PUTS: usize = 64;
const MAX_CELLS: i64 = 1 << 25;
/// Constant addresses among a plan's first so many cells need no test, since the run cannot start without those.
const MAX_SURE_CELLS: i64 = 1 << 19;
/// The most columns, and the most rows, in a tile of variables.
const MAX_SIDE: u64 = 32;

#[derive(Clone, Copy)]
pub struct Plan {
    band: Band,
    /// The number of the first line, and how many there are.
    first: i64,
    lines: i64,
    sure_cells: i64,
    /// The tile's offset in the shared allocation, if it is one of variables.
    offset: Option<usize>,
}

impl Plan {
    fn breadth(&self) -> i64 {
        self.band.last - self.band.first + 1
    }

    fn area(&self) -> Area {
        let corner = |across: i64, along: i64| {
            let Place { across: x, along: y } = place(self.band.by_rows, across, along);
            Address { x, y }
        };
        Area { min: corner(self.band.first, self.first), max: corner(self.band.last, self.first + (self.lines - 1)) }
    }

    fn index(&self, address: Address) -> Option<i64> {
        let Place { across, along } = place(self.band.by_rows, address.x, address.y);
        self.area().contains(address).then(|| (along - self.first) * self.breadth() + (across - self.band.first))
    }

    /// Whether an access is likely to lie in this tile.
    fn serves(&self, ranges: &Ranges, x: Value, y: Value) -> bool {
        if self.offset.is_some() {
            return matches!((x, y), (Value::Const(x), Value::Const(y)) if self.area().contains(Address { x, y }));
        }
        let likely = ranges.likely_area(x, y);
        let [first, last] = [likely.min, likely.max].map(|corner| place(self.band.by_rows, corner.x, corner.y).across);
        self.band.first <= first && last <= self.band.last && self.area().meet(likely).is_some()
    }

    pub fn record(&self) -> abi::Plan {
        let (Address { x, y }, breadth) = (self.area().min, self.breadth() as u32);
        let least_lines = (self.sure_cells as u32).div_ceil(breadth);
        abi::Plan {
            x,
            y,
            breadth,
            by_rows: self.band.by_rows.into(),
            lines: self.lines as u32,
            least_lines,
            offset: self.offset.unwrap_or(0) as u64,
        }
    }
}

/// The number of the plan whose tile an access is likely to lie in.
pub fn serving(plans: &[Plan], ranges: &Ranges, x: Value, y: Value) -> Option<usize> {
    plans.iter().position(|plan| plan.serves(ranges, x, y))
}

/// All versions share one memory, and so the plans. The variables take the shared allocation from `offset` on, which
/// moves past them.
pub fn choose(graphs: &[Sealed], offset: &mut usize) -> Vec<Plan> {
    let mut plans = for_busy_bands(graphs);
    for area in areas_of_variables(graphs) {
        if plans.len() < MAX_PLANS && plans.iter().all(|other| other.area().meet(area).is_none()) {
            let (band, lines) = (area.columns(), area.max.y - area.min.y + 1);
            let sure_cells = lines * (band.last - band.first + 1);
            plans.push(Plan { band, first: area.min.y, lines, sure_cells, offset: Some(*offset) });
            *offset += 8 * sure_cells as usize;
        }
    }
    plans
}

/// Small rectangles around the constant addresses outside the torus. They keep clear of all that computed addresses are
/// likely to write, since a planned tile would cut an array in two.
fn areas_of_variables(graphs: &[Sealed]) -> Vec<Area> {
    let (graph, mut areas) = (&graphs[0], Vec::<Area>::new());
    let blocks = || graphs.iter().flat_map(|graph| graph.blocks.values());
    let constant = |op: Op| if let Op::Load(at) | Op::Store(at, _) = op { Some(at) } else { None };
    let outside: BTreeSet<Address> =
        blocks().flat_map(Block::ops).filter_map(constant).filter(|&at| graph.on_torus(at).is_none()).collect();
    if outside.is_empty()
        || outside.len() > (MAX_SIDE * MAX_SIDE) as usize
        || blocks().any(|block| block.end.may_write_cells())
    {
        return areas;
    }
    let mut taken: BTreeSet<Area> = likely_puts(graph).into_iter().collect();
    taken.insert(Rect::whole(graph.grid.size).into());
    let fits = |area: Area| {
        let (width, height) = area.extent();
        width.max(height) < MAX_SIDE && taken.iter().all(|&other| other.meet(area).is_none())
    };
    for cell in outside.into_iter().map(|at| Area { min: at, max: at }) {
        if let Some(area) = areas.iter_mut().find(|area| fits(area.hull(cell))) {
            *area = area.hull(cell);
        } else if areas.len() < MAX_PLANS && fits(cell) {
            areas.push(cell);
        }
    }
    areas
}

fn likely_puts(graph: &Graph) -> Vec<Area> {
    let mut areas = Vec::new();
    for block in graph.blocks.values().filter(|block| block.ops().any(|op| matches!(op, Op::Put { .. }))) {
        let ranges = Ranges::of(graph, block);
        for op in block.ops() {
            if let Op::Put { x, y, .. } = op {
                areas.push(ranges.likely_area(x, y));
            }
        }
    }
    areas
}

fn for_busy_bands(graphs: &[Sealed]) -> Vec<Plan> {
    let (torus, mut plans) = (Area::from(Rect::whole(graphs[0].grid.size)), Vec::<Plan>::new());
    for (band, area) in busy_bands(&graphs[0]) {
        let along = |corner: Address| place(band.by_rows, corner.x, corner.y).along;
        let first = along(if area.meet(torus).is_some() { torus.max + Address::new(1, 1) } else { area.min });
        let most_lines = MAX_CELLS / (band.last - band.first + 1);
        let lines = along(area.max).saturating_sub(first).saturating_add(1).min(most_lines);
        let plan = Plan { band, first, lines, sure_cells: 0, offset: None };
        if lines > 0 && plans.len() < MAX_PLANS && plans.iter().all(|other| other.area().meet(plan.area()).is_none()) {
            plans.push(plan);
        }
    }
    for plan in &mut plans {
        let ops = graphs.iter().flat_map(|graph| graph.blocks.values()).flat_map(|block| block.ops());
        let constant = |op: Op| if let Op::Load(at) | Op::Store(at, _) = op { plan.index(at) } else { None };
        plan.sure_cells =
            ops.filter_map(constant).filter(|&index| index < MAX_SURE_CELLS).max().map_or(0, |last| last + 1);
    }
    plans
}

/// The bands that many puts are likely to write in, the busiest first, each with the part that they write.
fn busy_bands(graph: &Graph) -> Vec<(Band, Area)> {
    let mut bands: BTreeMap<Band, (usize, Area)> = BTreeMap::new();
    if graph.rules.outside != Outside::Kept {
        return Vec::new();
    }
    for likely in likely_puts(graph) {
        if let Some(band) = likely.narrow_band() {
            let (puts, area) = bands.entry(band).or_insert((0, likely));
            (*puts, *area) = (*puts + 1, area.hull(likely));
        }
    }
    let mut busy: Vec<_> = bands.into_iter().filter(|&(_, (puts, _))| puts >= MANY_PUTS).collect();
    busy.sort_by_key(|&(_, (puts, _))| std::cmp::Reverse(puts));
    busy.into_iter().map(|(band, (_, area))| (band, area)).collect()
}

impl Emitter<'_> {
    /// If (`x`, `y`) is likely to lie in a planned tile: the tile's number, the tests that it does, and its index there.
    pub fn in_a_plan(&mut self, x: Value, y: Value) -> Option<(usize, Vec<Test>, Index)> {
        let plans = &self.version.layout.plans;
        let number = serving(plans, &self.ranges, x, y)?;
        let (plan, mut tests) = (plans[number], Vec::new());
        if let (Value::Const(x), Value::Const(y)) = (x, y)
            && let Some(constant) = plan.index(Address { x, y }).filter(|&index| index < plan.sure_cells)
        {
            return Some((number, tests, Index { variable: None, constant }));
        }
        let index = match self.element_in(plan, x, y, &mut tests) {
            Some(index) => index,
            None => {
                let at = place(plan.band.by_rows, x, y);
                let line = self.distance(at.along, plan.first);
                if plan.breadth() == 1 && at.across.constant().is_some() {
                    line
                } else {
                    tests.extend(self.within(at.across, Range::spanning(plan.band.first, plan.band.last)));
                    tests.push(self.compare(IntCC::UnsignedLessThan, line, plan.lines));
                    let (line_start, across) =
                        (self.times(line, plan.breadth()), self.distance(at.across, plan.band.first));
                    self.b.ins().iadd(line_start, across)
                }
            }
        };
        let len = self.load_shared(planned(number) + offset_of!(PlannedTile, len));
        tests.push(Test(IntCC::UnsignedLessThan, index, len));
        Some((number, tests, Index { variable: Some(index), constant: 0 }))
    }

    /// The index of an element of a folded array whose lines are the plan's, which takes no division.
    fn element_in(&mut self, plan: Plan, x: Value, y: Value, tests: &mut Vec<Test>) -> Option<clif::Value> {
        let array = self.folded(x, y)?;
        let start = place(array.by_rows, array.first.x, array.first.y);
        let has_same_lines =
            (array.by_rows, array.period, start.across) == (plan.band.by_rows, plan.breadth(), plan.band.first);
        if !has_same_lines || start.along.abs_diff(plan.first) >= 1 << 32 {
            return None;
        }
        let skipped = (start.along - plan.first) * array.period;
        // Negative elements lie elsewhere. The test of the index excludes them only if `skipped` is not positive.
        if skipped > 0 {
            tests.extend(self.within(array.element, Range::at_least(0)));
        }
        Some(self.distance(array.element, -skipped))
    }

    pub fn planned_cell(&mut self, number: usize, index: Index) -> (clif::Value, i32) {
        if let Some(offset) = self.version.layout.plans[number].offset {
            return self.element(self.base, offset, 8, index);
        }
        let start = self.load_shared(planned(number) + offset_of!(PlannedTile, start));
        self.element(start, 0, 8, index)
    }
}

fn planned(number: usize) -> usize {
    offset_of!(Shared, planned) + number * size_of::<PlannedTile>()
}
