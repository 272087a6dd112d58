//! `g` and `p`. Each tries the torus, unless it is unlikely to hit that, and then its cache.

use super::addresses::{Addressing, Index};
use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::{Coordinate, Word};
use crate::common::abi::{self, Cause, Shared};
use crate::dialect::Outside;
use crate::geometry::{Address, Pos, Rect};
use crate::ir::{Exit, Expected, Op, Range, Value};
use crate::machine::BLANK;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

/// A put whose value is already lowered.
#[derive(Clone, Copy)]
struct Write<'a> {
    x: Value,
    y: Value,
    value: clif::Value,
    /// A put without an exit is known to write outside the torus.
    exit: Option<&'a Exit>,
}

impl Emitter<'_> {
    pub fn load_cell_at(&mut self, address: Address) -> clif::Value {
        let Some(pos) = self.graph.on_torus(address) else {
            return self.get_outside(Value::Const(address.x), Value::Const(address.y));
        };
        self.need(Rect::cell(pos));
        self.load_cell(self.index_of(pos))
    }

    pub fn store_cell_at(&mut self, address: Address, value: clif::Value) {
        let Some(pos) = self.graph.on_torus(address) else {
            return self.put_outside_torus([address.x, address.y].map(Value::Const), value, |_| ());
        };
        self.need(Rect::cell(pos));
        let (base, offset) = self.cell(self.index_of(pos));
        self.b.ins().store(TRUSTED, value, base, offset);
    }

    pub fn get(&mut self, x: Value, y: Value, expected: Expected) -> clif::Value {
        let word = self.steady(x).zip(self.steady(y)).map(|(x, y)| Word::Found([x, y]));
        let value = word.and_then(|word| self.remembered(word)).unwrap_or_else(|| self.get_afresh(x, y, expected));
        word.inspect(|&word| self.remember(word, value));
        value
    }

    /// A coordinate that is likely to be the same in the next lap: a constant, or the value of a variable.
    fn steady(&mut self, value: Value) -> Option<Coordinate> {
        let is_a_variable = matches!(self.block.op(value), Some(Op::Load(_)));
        value
            .constant()
            .map(Coordinate::Constant)
            .or_else(|| is_a_variable.then(|| Coordinate::Lowered(self.value(value))))
    }

    /// `g` at (x, 3) becomes `if x < width { cells[3 * width + x] } else { 0 }`, and with unbounded memory the `else`
    /// looks in a cache.
    fn get_afresh(&mut self, x: Value, y: Value, expected: Expected) -> clif::Value {
        let torus = Rect::whole(self.graph.grid.size);
        let is_unbounded = self.graph.rules.is_unbounded();
        if is_unbounded && (expected == Expected::Outside || torus.clip(self.ranges.likely_area(x, y)).is_none()) {
            let is_written =
                self.block.ops().any(|op| matches!(op, Op::Put { x: px, y: py, .. } if (px, py) == (x, y)));
            return if is_written { self.get_outside_for_a_put(x, y) } else { self.get_outside(x, y) };
        }
        let (tests, addressing) = self.address_on_torus(x, y, torus);
        let miss = |this: &mut Self| match addressing {
            _ if is_unbounded => this.get_outside(x, y),
            Addressing::Coordinates(..) => this.constant(0),
            // A folded array's test fails for some cells of the torus too.
            Addressing::Folded(..) => this.get_by_coordinates(x, y),
        };
        let is_rare = self.seldom_leaves_torus(x, y);
        self.choose(&tests, is_rare, |this| [this.get_on_torus(addressing)], |this| [miss(this)])[0]
    }

    fn get_by_coordinates(&mut self, x: Value, y: Value) -> clif::Value {
        let tests = self.bounds(x, y, Rect::whole(self.graph.grid.size));
        self.either(&tests, |this| [this.get_on_torus(Addressing::Coordinates(x, y))], |this| [this.constant(0)])[0]
    }

    fn get_on_torus(&mut self, addressing: Addressing) -> clif::Value {
        self.need(Rect::whole(self.graph.grid.size));
        let index = self.index_on_torus(addressing);
        self.load_cell(index)
    }

    pub fn store(&mut self, address: Address, value: Value, exit: Option<&Exit>) {
        let stored = self.value(value);
        match (exit.filter(|_| self.graph.watched.contains(address)), self.graph.on_torus(address)) {
            (Some(exit), Some(pos)) => self.leave_if_watched(self.index_of(pos), value, exit),
            (exit, _) => self.leave_if_on_a_wrap(Write {
                x: Value::Const(address.x),
                y: Value::Const(address.y),
                value: stored,
                exit,
            }),
        }
        if let Some(pos) = self.graph.on_torus(address) {
            self.note_if_sought([address.x, address.y].map(Value::Const), self.index_of(pos), Rect::cell(pos), value);
        }
        self.write(Word::Cell(address), stored);
        self.forget(|word| matches!(word, Word::Found(_)));
    }

    /// `p` at (x, 3) becomes `if x is within reach { test the watch; cells[3 * width + x] = value } else { ... }`.
    pub fn put(&mut self, x: Value, y: Value, value: Value, reach: Option<Rect>, exit: Option<&Exit>) {
        let (write, area) = (Write { x, y, value: self.value(value), exit }, self.ranges.area(x, y));
        let on_torus = reach.and_then(|reach| reach.clip(area));
        if let (Some(reach), Some(on_torus), Some(exit)) = (reach, on_torus, exit) {
            let (tests, addressing) = self.address_on_torus(x, y, reach);
            let hit = |this: &mut Self| this.put_on_torus([x, y], addressing, on_torus, value, exit);
            self.fork(&tests, self.seldom_leaves_torus(x, y), hit, |this| this.put_outside(write));
        } else {
            self.put_outside(write);
        }

        let graph = self.graph;
        let may_be_hit = |cell: Address| match graph.on_torus(cell) {
            Some(pos) => on_torus.is_some_and(|on_torus| on_torus.contains(pos)),
            None => area.contains(cell),
        };
        self.forget(|word| match word {
            Word::Cell(cell) => may_be_hit(cell),
            _ => matches!(word, Word::Found(_)),
        });
    }

    fn put_on_torus(&mut self, at: [Value; 2], addressing: Addressing, within: Rect, value: Value, exit: &Exit) {
        let index = self.index_on_torus(addressing);
        if self.graph.watched.meets(within) {
            self.leave_if_watched(index, value, exit);
        }
        self.note_if_sought(at, index, within, value);
        self.need(within);
        let (value, (base, offset)) = (self.value(value), self.cell(index));
        self.b.ins().store(TRUSTED, value, base, offset);
    }

    /// Leaves if the cell is on the torus after all.
    fn put_outside(&mut self, write: Write) {
        let Write { x, y, value, exit } = write;
        self.leave_if_on_a_wrap(write);
        match self.graph.rules.outside {
            Outside::Kept | Outside::Space => {
                self.put_outside_torus([x, y], value, |this| this.leave_if_on_torus(write))
            }
            Outside::Lost => self.leave_if_on_torus(write),
            Outside::LostWithAWarning => {
                self.leave_if_on_torus(write);
                // The fallback reports the first lost write and clears the mask, so later ones do not leave.
                let mask = self.load_shared(offset_of!(Shared, lost_write_mask));
                let unreported = self.b.ins().band(value, mask);
                let is_silent = self.compare(IntCC::Equal, unreported, 0);
                exit.inspect(|exit| self.unless(is_silent, |this| this.leave(exit, Cause::LostWrite)));
            }
        }
    }

    fn leave_if_on_torus(&mut self, Write { x, y, exit, .. }: Write) {
        let torus = Rect::whole(self.graph.grid.size);
        if let Some(exit) = exit.filter(|_| torus.clip(self.ranges.area(x, y)).is_some()) {
            let tests = self.bounds(x, y, torus);
            self.when(&tests, |this| this.leave(exit, Cause::OutOfReach));
        }
    }

    /// Whether the way past the torus belongs with the cold code, for the `g` or `p` that is being lowered.
    fn seldom_leaves_torus(&self, x: Value, y: Value) -> bool {
        if !self.graph.rules.is_unbounded() {
            return true;
        }
        if self.graph.hints.footprints.contains_key(&self.pos()) {
            return self.graph.hints.stays_on_torus(self.pos());
        }
        // The warm-up never ran this instruction, so only the ranges can tell.
        let likely = self.ranges.likely_area(x, y);
        self.graph.on_torus(likely.min).is_some() && self.graph.on_torus(likely.max).is_some()
    }

    /// Leaves before a write that would change what a watched cell means.
    fn leave_if_watched(&mut self, index: Index, value: Value, exit: &Exit) {
        self.needs.watches = true;
        let (base, offset) = self.element(self.base, self.version.layout.marks, 1, index);
        let mark = self.b.ins().load(I8, TRUSTED, base, offset);
        let watches = if value.constant().is_some_and(|value| self.graph.may_pass(value)) {
            abi::WATCHED
        } else {
            abi::WATCHED | abi::WATCHED_BLANK
        };
        let watch = self.b.ins().band_imm_u(mark, i64::from(watches));
        let is_free = Test(IntCC::Equal, watch, self.b.ins().iconst(I8, 0));
        let watched = |this: &mut Self| {
            let value = this.value(value);
            let is_forbidden = this.forbids(mark, value);
            let is_change = Test(IntCC::NotEqual, this.load_cell(index), value);
            this.when(&[is_forbidden, is_change], |this| this.leave(exit, Cause::CodeChanged));
        };
        self.fork(&[is_free], true, |_| (), watched);
    }

    /// Leaves before a write outside the torus that would put an instruction in the way of code that wraps.
    fn leave_if_on_a_wrap(&mut self, Write { x, y, value, exit }: Write) {
        let (Some(exit), size) = (exit, self.graph.grid.size) else { return };
        for (is_vertical, coordinate, count) in [(false, y, size.height), (true, x, size.width)] {
            if !self.graph.watched.has_line_through(self.ranges.area(x, y), is_vertical) {
                continue;
            }
            let is_a_line = Vec::from_iter(self.within(coordinate, Range::spanning(0, i64::from(count) - 1)));
            let test_the_mark = |this: &mut Self| {
                let first = size.cells() + abi::line(0, is_vertical, size.height) as usize;
                let index = Index { variable: Some(this.value(coordinate)), constant: first as i64 };
                let (base, offset) = this.element(this.base, this.version.layout.marks, 1, index);
                let is_watched =
                    Test(IntCC::NotEqual, this.b.ins().load(I8, TRUSTED, base, offset), this.b.ins().iconst(I8, 0));
                let is_filled = this.compare(IntCC::NotEqual, value, BLANK);
                this.when(&[is_watched, is_filled], |this| this.leave(exit, Cause::WrapBlocked));
            };
            self.fork(&is_a_line, false, test_the_mark, |_| ());
        }
    }

    /// The test that a cell's mark forbids writing `value`. A cell that is watched only as a blank may take any inert
    /// value.
    fn forbids(&mut self, mark: clif::Value, value: clif::Value) -> Test {
        let last = self.constant(127);
        let row = self.b.ins().umin(value, last);
        let address = self.b.ins().iadd(self.base, row);
        let forbidding = self.b.ins().load(I8, TRUSTED, address, offset_of!(Shared, forbidding_marks) as i32);
        Test(IntCC::NotEqual, self.b.ins().band(mark, forbidding), self.b.ins().iconst(I8, 0))
    }

    fn index_of(&self, pos: Pos) -> Index {
        Index { variable: None, constant: self.graph.grid.size.index(pos) as i64 }
    }

    fn need(&mut self, cells: Rect) {
        self.needs.cells = self.needs.cells.max(self.graph.grid.size.index(cells.max) + 1);
    }

    fn cell(&mut self, index: Index) -> (clif::Value, i32) {
        self.element(self.base, self.version.layout.cells, 8, index)
    }

    fn load_cell(&mut self, index: Index) -> clif::Value {
        let (base, offset) = self.cell(index);
        self.b.ins().load(I64, TRUSTED, base, offset)
    }
}
