//! `g` and `p`. Each tries the torus, then a window, as far as it is likely to hit them, and then calls the runtime.

use super::addresses::{Addressing, Index};
use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::{Callee, Import};
use super::windows::Window;
use crate::common::abi::{self, Cause, Shared};
use crate::dialect::Outside;
use crate::geometry::{Address, Rect};
use crate::ir::{Exit, Value, is_inert};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

/// A put, with its value at hand.
#[derive(Clone, Copy)]
struct Write<'a> {
    x: Value,
    y: Value,
    value: clif::Value,
    /// Without one, the cell is known to lie outside the torus.
    exit: Option<&'a Exit>,
}

impl Emitter<'_> {
    pub fn load_cell_at(&mut self, address: Address) -> clif::Value {
        match self.fixed_place(address) {
            Some((base, offset)) => self.b.ins().load(I64, TRUSTED, base, offset),
            None => self.get_outside(Value::Const(address.x), Value::Const(address.y)),
        }
    }

    pub fn store_cell_at(&mut self, address: Address, value: clif::Value) {
        match self.fixed_place(address) {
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
        let start = self.window_start(number);
        Some(self.element(start, 0, 8, at(index as usize)))
    }

    pub fn get(&mut self, x: Value, y: Value) -> clif::Value {
        let torus = Rect::whole(self.graph.grid.size);
        if !self.graph.rules.is_unbounded() {
            // A folded array's test fails for some cells of the torus too.
            let zero = |this: &mut Self| [this.constant(0)];
            let (tests, addressing) = self.address_on_torus(x, y, torus);
            let rest = |this: &mut Self| match addressing {
                Addressing::Coordinates(..) => zero(this),
                Addressing::Folded(..) => {
                    let tests = this.bounds(x, y, torus);
                    this.either(&tests, |this| [this.get_on_torus(Addressing::Coordinates(x, y))], zero)
                }
            };
            return self.either(&tests, |this| [this.get_on_torus(addressing)], rest)[0];
        }
        if torus.clip(self.ranges.likely_area(x, y)).is_none() || self.graph.hints.stay_outside.contains(&self.pos()) {
            return self.get_outside(x, y);
        }
        let ((tests, addressing), is_rare) = (self.address_on_torus(x, y, torus), self.window(x, y).is_none());
        self.choose(&tests, is_rare, |this| [this.get_on_torus(addressing)], |this| [this.get_outside(x, y)])[0]
    }

    fn get_on_torus(&mut self, addressing: Addressing) -> clif::Value {
        self.need(Rect::whole(self.graph.grid.size));
        let index = self.index_on_torus(addressing);
        self.load_cell(index)
    }

    /// Right for a cell on the torus too, but slow.
    fn get_outside(&mut self, x: Value, y: Value) -> clif::Value {
        let Some((number, window)) = self.window(x, y) else {
            let arguments = [self.value(x), self.value(y)];
            return self.call(Callee::Runtime(Import::Get), &arguments)[0];
        };
        let (tests, index) = self.address_in_window(x, y, number, window);
        let hit = |this: &mut Self| {
            let start = this.window_start(number);
            let (base, offset) = this.element(start, 0, 8, index);
            [this.b.ins().load(I64, TRUSTED, base, offset)]
        };
        let miss = |this: &mut Self| {
            let arguments = [this.value(x), this.value(y)];
            this.call(Callee::rare(Import::Get, &*this.version.isa), &arguments);
            [this.load_shared(offset_of!(Shared, fetched))]
        };
        self.either(&tests, hit, miss)[0]
    }

    pub fn store(&mut self, address: Address, value: Value, exit: Option<&Exit>) {
        let stored = self.value(value);
        if let (Some(exit), Some(pos)) =
            (exit, self.graph.on_torus(address).filter(|&pos| self.version.watched.contains(pos)))
        {
            self.leave_if_watched(
                Index { variable: None, constant: self.graph.grid.size.index(pos) as i64 },
                value,
                exit,
            );
        }
        self.write(Word::Cell(address), stored);
    }

    pub fn put(&mut self, x: Value, y: Value, value: Value, reach: Option<Rect>, exit: Option<&Exit>) {
        let (write, area) = (Write { x, y, value: self.value(value), exit }, self.ranges.area(x, y));
        let on_torus = reach.and_then(|reach| reach.clip(area));
        if let (Some(reach), Some(on_torus), Some(exit)) = (reach, on_torus, exit) {
            let (tests, addressing) = self.address_on_torus(x, y, reach);
            let hit = |this: &mut Self| {
                let index = this.index_on_torus(addressing);
                if this.version.watched.meets(on_torus) {
                    this.leave_if_watched(index, value, exit);
                }
                this.need(on_torus);
                let (base, offset) = this.cell(index);
                this.b.ins().store(TRUSTED, write.value, base, offset);
                []
            };
            let miss = |this: &mut Self| {
                this.put_outside(write);
                []
            };
            self.choose(&tests, self.window(x, y).is_none(), hit, miss);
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

    /// Leaves if the cell is on the torus after all.
    fn put_outside(&mut self, write: Write) {
        let Write { x, y, value, exit } = write;
        match (self.graph.rules.outside, self.window(x, y)) {
            (Outside::Kept, Some((number, window))) => {
                let (tests, index) = self.address_in_window(x, y, number, window);
                let hit = |this: &mut Self| {
                    let start = this.window_start(number);
                    let (base, offset) = this.element(start, 0, 8, index);
                    this.b.ins().store(TRUSTED, value, base, offset);
                    []
                };
                let miss = |this: &mut Self| {
                    this.put_by_call(write, Callee::rare(Import::PutOutside, &*this.version.isa));
                    []
                };
                self.either(&tests, hit, miss);
            }
            (Outside::Kept, None) => self.put_by_call(write, Callee::Runtime(Import::PutOutside)),
            (Outside::Lost, _) => self.leave_if_on_torus(write),
            (Outside::LostWithAWarning, _) => {
                self.leave_if_on_torus(write);
                // The fallback names the first that is lost, and clears the mask.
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
        let watches =
            if value.constant().is_some_and(is_inert) { abi::WATCHED } else { abi::WATCHED | abi::WATCHED_BLANK };
        let watch = self.b.ins().band_imm_u(mark, i64::from(watches));
        let is_free = Test(IntCC::Equal, watch, self.b.ins().iconst(I8, 0));
        let watched = |this: &mut Self| {
            let value = this.value(value);
            let is_forbidden = this.forbids(mark, value);
            let is_change = Test(IntCC::NotEqual, this.load_cell(index), value);
            this.when(&[is_forbidden, is_change], |this| this.leave(exit, Cause::CodeChanged));
            []
        };
        self.either(&[is_free], |_| [], watched);
    }

    /// That this mark forbids this value. A blank may take any that is no instruction.
    fn forbids(&mut self, mark: clif::Value, value: clif::Value) -> Test {
        let last = self.constant(127);
        let row = self.b.ins().umin(value, last);
        let address = self.b.ins().iadd(self.base, row);
        let forbidding = self.b.ins().load(I8, TRUSTED, address, offset_of!(Shared, forbidding_marks) as i32);
        Test(IntCC::NotEqual, self.b.ins().band(mark, forbidding), self.b.ins().iconst(I8, 0))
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
