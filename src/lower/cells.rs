//! `g` and `p`. Each tries the torus, then a window, as far as it is likely to hit them, and then calls the runtime.

use super::addresses::{Addressing, Index};
use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::{Callee, Import};
use crate::common::abi::{self, Cause, Shared};
use crate::dialect::Outside;
use crate::geometry::{Address, Pos, Rect};
use crate::ir::{Exit, Expected, Range, Value, Window};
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
        match self.fixed_place(address) {
            Some(place) if self.graph.on_torus(address).is_none() => self.load_outside(place),
            Some((base, offset)) => self.b.ins().load(I64, TRUSTED, base, offset),
            None => self.get_outside(Value::Const(address.x), Value::Const(address.y)),
        }
    }

    pub fn store_cell_at(&mut self, address: Address, value: clif::Value) {
        match self.fixed_place(address) {
            Some(place) if self.graph.on_torus(address).is_none() => self.store_outside(place, value),
            Some((base, offset)) => _ = self.b.ins().store(TRUSTED, value, base, offset),
            None => {
                self.put_outside(Write { x: Value::Const(address.x), y: Value::Const(address.y), value, exit: None })
            }
        }
    }

    /// Where a constant address lies in memory, unless that takes a test to find out.
    fn fixed_place(&mut self, address: Address) -> Option<(clif::Value, i32)> {
        let (size, windows) = (self.graph.grid.size, &self.version.layout.windows);
        let at = |constant: usize| Index { variable: None, constant: constant as i64 };
        if let Some(pos) = self.graph.on_torus(address) {
            self.need(Rect::cell(pos));
            return Some(self.cell(at(size.index(pos))));
        }
        if let Ok(slot) = windows.pinned.binary_search(&address) {
            return Some(self.cell(at(size.cells() + slot)));
        }
        let mapped_index = |window: &Window| window.index(address).filter(|&index| index < window.first_cells);
        let (number, index) =
            windows.all.iter().enumerate().find_map(|(number, window)| Some((number, mapped_index(window)?)))?;
        Some(self.window_cell(number, at(index as usize)))
    }

    /// `g` at (x, 3) becomes `if x < width { cells[3 * width + x] } else { 0 }`, and with unbounded memory the `else`
    /// looks in a window.
    pub fn get(&mut self, x: Value, y: Value, expected: Expected) -> clif::Value {
        let torus = Rect::whole(self.graph.grid.size);
        let is_unbounded = self.graph.rules.is_unbounded();
        if is_unbounded && (expected == Expected::Outside || torus.clip(self.ranges.likely_area(x, y)).is_none()) {
            return self.get_outside(x, y);
        }
        let (tests, addressing) = self.address_on_torus(x, y, torus);
        let miss = |this: &mut Self| match addressing {
            _ if is_unbounded => this.get_outside(x, y),
            Addressing::Coordinates(..) => this.constant(0),
            // A folded array's test fails for some cells of the torus too.
            Addressing::Folded(..) => this.get_by_coordinates(x, y),
        };
        self.choose(&tests, self.window(x, y).is_none(), |this| [this.get_on_torus(addressing)], |this| [miss(this)])[0]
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

    /// Reads through a window or the runtime. That is right for a cell on the torus too, but slow.
    fn get_outside(&mut self, x: Value, y: Value) -> clif::Value {
        let Some((number, window)) = self.window(x, y) else {
            let arguments = [self.value(x), self.value(y)];
            return self.call(Callee::Runtime(Import::Get), &arguments)[0];
        };
        let (tests, index) = self.address_in_window(x, y, number, window);
        self.either(&tests, |this| [this.get_in_window(number, index)], |this| [this.get_by_rare_call(x, y)])[0]
    }

    fn get_in_window(&mut self, number: usize, index: Index) -> clif::Value {
        let place = self.window_cell(number, index);
        self.load_outside(place)
    }

    fn load_outside(&mut self, (base, offset): (clif::Value, i32)) -> clif::Value {
        let stored = self.b.ins().load(I64, TRUSTED, base, offset);
        self.flip_blank(stored)
    }

    fn store_outside(&mut self, (base, offset): (clif::Value, i32), value: clif::Value) {
        let stored = self.flip_blank(value);
        self.b.ins().store(TRUSTED, stored, base, offset);
    }

    /// Converts between a cell's value and its stored form outside the torus. The XOR makes zeroed memory read as
    /// blanks.
    fn flip_blank(&mut self, value: clif::Value) -> clif::Value {
        match self.graph.rules.outside.blank() {
            0 => value,
            blank => self.b.ins().bxor_imm_u(value, blank),
        }
    }

    fn get_by_rare_call(&mut self, x: Value, y: Value) -> clif::Value {
        let arguments = [self.value(x), self.value(y)];
        self.call_rarely(Import::Get, &arguments);
        self.load_shared(offset_of!(Shared, fetched))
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
    }

    /// `p` at (x, 3) becomes `if x is within reach { test the watch; cells[3 * width + x] = value } else { ... }`.
    pub fn put(&mut self, x: Value, y: Value, value: Value, reach: Option<Rect>, exit: Option<&Exit>) {
        let (write, area) = (Write { x, y, value: self.value(value), exit }, self.ranges.area(x, y));
        let on_torus = reach.and_then(|reach| reach.clip(area));
        if let (Some(reach), Some(on_torus), Some(exit)) = (reach, on_torus, exit) {
            let (tests, addressing) = self.address_on_torus(x, y, reach);
            let hit = |this: &mut Self| this.put_on_torus([x, y], addressing, on_torus, value, exit);
            self.fork(&tests, self.window(x, y).is_none(), hit, |this| this.put_outside(write));
        } else {
            self.put_outside(write);
        }

        let graph = self.graph;
        let may_be_hit = |cell: Address| match graph.on_torus(cell) {
            Some(pos) => on_torus.is_some_and(|on_torus| on_torus.contains(pos)),
            None => area.contains(cell),
        };
        self.forget(|word| matches!(word, Word::Cell(cell) if may_be_hit(cell)));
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

    fn put_in_window(&mut self, number: usize, index: Index, value: clif::Value) {
        let place = self.window_cell(number, index);
        self.store_outside(place, value);
    }

    /// Leaves if the cell is on the torus after all.
    fn put_outside(&mut self, write: Write) {
        let Write { x, y, value, exit } = write;
        self.leave_if_on_a_wrap(write);
        match (self.graph.rules.outside, self.window(x, y)) {
            (Outside::Kept | Outside::Space, Some((number, window))) => {
                let (tests, index) = self.address_in_window(x, y, number, window);
                let rare = Callee::rare(Import::PutOutside, &*self.version.isa);
                self.fork(
                    &tests,
                    true,
                    |this| this.put_in_window(number, index, value),
                    |this| this.put_by_call(write, rare),
                );
            }
            (Outside::Kept | Outside::Space, None) => self.put_by_call(write, Callee::Runtime(Import::PutOutside)),
            (Outside::Lost, _) => self.leave_if_on_torus(write),
            (Outside::LostWithAWarning, _) => {
                self.leave_if_on_torus(write);
                // The fallback reports the first lost write and clears the mask, so later ones do not leave.
                let mask = self.load_shared(offset_of!(Shared, lost_write_mask));
                let unreported = self.b.ins().band(value, mask);
                let is_silent = self.compare(IntCC::Equal, unreported, 0);
                exit.inspect(|exit| self.unless(is_silent, |this| this.leave(exit, Cause::LostWrite)));
            }
        }
    }

    fn put_by_call(&mut self, write: Write, callee: Callee) {
        self.leave_if_on_torus(write);
        let arguments = [self.value(write.x), self.value(write.y), write.value];
        self.call(callee, &arguments);
    }

    fn leave_if_on_torus(&mut self, Write { x, y, exit, .. }: Write) {
        let torus = Rect::whole(self.graph.grid.size);
        if let Some(exit) = exit.filter(|_| torus.clip(self.ranges.area(x, y)).is_some()) {
            let tests = self.bounds(x, y, torus);
            self.when(&tests, |this| this.leave(exit, Cause::OutOfReach));
        }
    }

    fn window(&self, x: Value, y: Value) -> Option<(usize, Window)> {
        let seen = x.temp().or(y.temp()).and_then(|_| self.graph.hints.footprints.get(&self.pos()));
        self.version.layout.windows.for_access(self.ranges.likely_area(x, y), seen)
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
