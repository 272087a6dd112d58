//! `g` and `p`: addresses, bounds checks and watches.

use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::{Callee, Import};
use crate::abi;
use crate::geometry::{Address, Pos, Rect};
use crate::ir::{Exit, Op, Operator, Range, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

/// A cell's number, as a value plus a constant.
#[derive(Clone, Copy)]
struct Index(Option<clif::Value>, i64);

/// An array folded into rows or columns: its element `n` is at `n % period` on one axis and
/// `n / period` on the other, each plus a constant.
struct Folded {
    element: Value,
    period: i64,
    /// How many elements lie within the area that is accessed.
    len: i64,
    first: Pos,
    by_rows: bool,
}

impl Emitter<'_> {
    pub fn load_cell_at(&mut self, address: Address) -> clif::Value {
        self.get(Value::Const(address.x), Value::Const(address.y))
    }

    pub fn store_cell_at(&mut self, address: Address, value: clif::Value) {
        let pos = self.graph.on_torus(address).unwrap_or_default();
        let (address, offset) =
            self.address(Index(None, self.graph.grid.size.index(pos) as i64), 8, self.decisions.layout.cells);
        self.b.ins().store(TRUSTED, value, address, offset);
    }

    pub fn get(&mut self, x: Value, y: Value) -> clif::Value {
        let torus = Rect::whole(self.graph.grid.size);
        let plain = |this: &mut Self| {
            let tests = this.bounds(x, y, torus);
            let load = |this: &mut Self| {
                let index = this.index(x, y);
                [this.load_cell(index)]
            };
            this.either(&tests, load, |this| {
                if !this.graph.rules.is_unbounded() {
                    return [this.constant(0)];
                }
                let arguments = [this.value(x), this.value(y)];
                [this.call(Callee::Runtime(Import::Get), &arguments)[0]]
            })
        };
        let Some(array) = self.folded(x, y, torus) else { return plain(self)[0] };
        let tests = Vec::from_iter(self.within(array.element, Range::spanning(0, array.len - 1)));
        let load = |this: &mut Self| {
            let index = this.folded_index(&array);
            [this.load_cell(index)]
        };
        self.either(&tests, load, plain)[0]
    }

    pub fn store(&mut self, address: Address, value: Value, exit: Option<&Exit>) {
        let Some(pos) = self.graph.on_torus(address) else {
            return self.put(Value::Const(address.x), Value::Const(address.y), value, None, None);
        };
        let value = self.value(value);
        if let Some(exit) = exit.filter(|_| self.decisions.watched.contains(pos)) {
            self.leave_if_watched(Index(None, self.graph.grid.size.index(pos) as i64), value, exit);
        }
        self.write(Word::Cell(address), value);
    }

    pub fn put(&mut self, x: Value, y: Value, value: Value, reach: Option<Rect>, exit: Option<&Exit>) {
        let (torus, anywhere) = (Rect::whole(self.graph.grid.size), self.ranges.area(x, y));
        let (area, graph) = (reach.and_then(|reach| reach.clip(anywhere)), self.graph);
        self.forget(|word| matches!(word, Word::Cell(cell) if anywhere.contains(cell) && graph.on_torus(cell).is_none_or(|pos| area.is_some_and(|area| area.contains(pos)))));
        // A put outside the torus is for the runtime. Any other that misses its reach is for the fallback.
        let miss = |this: &mut Self| {
            if let Some(exit) = exit {
                let tests = this.bounds(x, y, torus);
                this.when(&tests, |this| this.leave(exit, abi::Cause::OutOfReach));
            }
            let cell = this.graph.grid.size.index(this.pos());
            let arguments = [this.value(x), this.value(y), this.value(value), this.constant(cell as i64)];
            this.call(Callee::Runtime(Import::PutOutside), &arguments);
            []
        };
        let (Some(reach), Some(area), Some(exit)) = (reach, area, exit) else {
            let before = self.registers.clone();
            miss(self);
            self.registers = before;
            return;
        };

        let value = self.value(value);
        let array = self.folded(x, y, reach);
        let tests = match &array {
            Some(array) => Vec::from_iter(self.within(array.element, Range::spanning(0, array.len - 1))),
            None => self.bounds(x, y, reach),
        };
        let hit = |this: &mut Self| {
            let index = match &array {
                Some(array) => this.folded_index(array),
                None => this.index(x, y),
            };
            if this.decisions.watched.meets(area) {
                this.leave_if_watched(index, value, exit);
            }
            let (address, offset) = this.address(index, 8, this.decisions.layout.cells);
            this.b.ins().store(TRUSTED, value, address, offset);
            []
        };
        self.either(&tests, hit, miss);
    }

    /// Leaves before a write that would change a watched cell.
    fn leave_if_watched(&mut self, index: Index, value: clif::Value, exit: &Exit) {
        let (address, offset) = self.address(index, 1, self.decisions.layout.marks);
        let mark = self.b.ins().load(I8, TRUSTED, address, offset);
        let watch = self.b.ins().band_imm_u(mark, i64::from(abi::WATCHED | abi::WATCHED_BLANK));
        let is_free = Test(IntCC::Equal, watch, self.b.ins().iconst(I8, 0));
        self.either(
            &[is_free],
            |_| [],
            |this| {
                let is_harmless = this.is_harmless(mark, value);
                this.either(
                    &[is_harmless],
                    |_| [],
                    |this| {
                        let is_same = Test(IntCC::Equal, this.load_cell(index), value);
                        this.unless(is_same, |this| this.leave(exit, abi::Cause::CodeChanged));
                        []
                    },
                )
            },
        );
    }

    /// That a cell with this mark is only a blank on some way, and that this value is no instruction either.
    fn is_harmless(&mut self, mark: clif::Value, value: clif::Value) -> Test {
        let last = self.constant(127);
        let row = self.b.ins().umin(value, last);
        let address = self.b.ins().iadd(self.base, row);
        let forbidding =
            self.b.ins().load(I8, TRUSTED, address, std::mem::offset_of!(abi::Shared, forbidding_marks) as i32);
        Test(IntCC::Equal, self.b.ins().band(mark, forbidding), self.b.ins().iconst(I8, 0))
    }

    fn load_cell(&mut self, index: Index) -> clif::Value {
        let (address, offset) = self.address(index, 8, self.decisions.layout.cells);
        self.b.ins().load(I64, TRUSTED, address, offset)
    }

    /// The address of a cell's row in an array that starts at `start`, as a value and a displacement.
    fn address(&mut self, Index(variable, constant): Index, size: i64, start: usize) -> (clif::Value, i32) {
        self.needs.watches = true;
        let address = variable.map_or(self.base, |variable| {
            let scaled = self.times(variable, size);
            self.b.ins().iadd(self.base, scaled)
        });
        let offset = constant.wrapping_mul(size).wrapping_add(start as i64);
        i32::try_from(offset).map_or_else(|_| (self.plus(address, offset), 0), |offset| (address, offset))
    }

    /// The test that a value lies in a range, unless that is known.
    fn within(&mut self, value: Value, range: Range) -> Option<Test> {
        if self.range(value).is_within(range) {
            return None;
        }
        let (term, offset) = self.split(value);
        let term = term.unwrap_or_else(|| self.constant(0));
        let from_low = self.plus(term, offset.wrapping_sub(range.low()));
        Some(self.compare(IntCC::UnsignedLessThanOrEqual, from_low, range.high() - range.low()))
    }

    fn bounds(&mut self, x: Value, y: Value, area: Rect) -> Vec<Test> {
        self.within(x, Range::spanning(area.min.x.into(), area.max.x.into()))
            .into_iter()
            .chain(self.within(y, Range::spanning(area.min.y.into(), area.max.y.into())))
            .collect()
    }

    /// A coordinate as a value plus a constant, which can go into a displacement.
    fn split(&mut self, value: Value) -> (Option<clif::Value>, i64) {
        match self.block.split_offset(value) {
            (Value::Const(n), _) => (None, n),
            (term, offset) => (Some(self.value(term)), offset),
        }
    }

    fn index(&mut self, x: Value, y: Value) -> Index {
        let width = i64::from(self.graph.grid.size.width);
        let ((column, x_offset), (row, y_offset)) = (self.split(x), self.split(y));
        let row = row.map(|row| self.times(row, width));
        let variable = row.into_iter().chain(column).reduce(|row, column| self.b.ins().iadd(row, column));
        Index(variable, y_offset.wrapping_mul(width).wrapping_add(x_offset))
    }

    fn folded(&self, x: Value, y: Value, area: Rect) -> Option<Folded> {
        let ((column, x_offset), (row, y_offset)) = (self.block.split_offset(x), self.block.split_offset(y));
        let first = self.graph.grid.size.locate(x_offset, y_offset).filter(|&first| area.contains(first))?;
        let (columns, rows) = (i64::from(area.max.x - first.x) + 1, i64::from(area.max.y - first.y) + 1);
        [(column, row, columns, rows, true), (row, column, rows, columns, false)].into_iter().find_map(
            |(along, across, room, lines, by_rows)| {
                let Op::Binary(Operator::Div, element, Value::Const(period)) = self.block.op(across)? else {
                    return None;
                };
                let is_remainder = match self.block.op(along)? {
                    Op::Binary(Operator::Rem, dividend, divisor) => {
                        (dividend, divisor) == (element, Value::Const(period))
                    }
                    Op::Binary(Operator::And, dividend, Value::Const(mask)) => {
                        dividend == element && period.count_ones() == 1 && mask.checked_add(1) == Some(period)
                    }
                    _ => false,
                };
                (is_remainder && (2..=room).contains(&period)).then(|| Folded {
                    element,
                    period,
                    len: period * lines,
                    first,
                    by_rows,
                })
            },
        )
    }

    /// Where the array's rows are the torus's, this needs no division at all.
    fn folded_index(&mut self, array: &Folded) -> Index {
        let size = self.graph.grid.size;
        let (width, first) = (i64::from(size.width), size.index(array.first) as i64);
        // With q = n / period, the index is n * along + q * (across - period * along).
        let (along, across) = if array.by_rows { (1, width) } else { (width, 1) };
        let element = self.value(array.element);
        let mut index = self.times(element, along);
        if across != array.period * along {
            let line = self.natural_quotient(element, array.period as u64, array.len as u64);
            let gaps = self.times(line, across - array.period * along);
            index = self.b.ins().iadd(index, gaps);
        }
        Index(Some(index), first)
    }
}
