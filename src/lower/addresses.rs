//! Address arithmetic: from two coordinates to a cell's place in memory, on the torus or in a window, with bounds
//! checks.

use super::detours::Test;
use super::emitter::Emitter;
use crate::common::abi::{Shared, WindowState};
use crate::geometry::{Address, Rect};
use crate::ir::{Op, Operator, Place, Range, Value, Window, place};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

/// A cell's number in an array, as a value plus a constant that can go into a displacement.
#[derive(Clone, Copy)]
pub struct Index {
    pub variable: Option<clif::Value>,
    pub constant: i64,
}

/// A linear array that the program folds into lines: element `n` is `n % period` across and `n / period` along from
/// `first`. For example, `:8%\8/g` reads an array with a period of 8.
#[derive(Clone, Copy)]
pub struct Folded {
    element: Value,
    period: i64,
    first: Address,
    by_rows: bool,
}

/// How the torus's cell is found, once the tests hold.
#[derive(Clone, Copy)]
pub enum Addressing {
    Coordinates(Value, Value),
    /// A folded array, and how many of its elements lie within the bounds.
    Folded(Folded, i64),
}

impl Emitter<'_> {
    /// The tests that (`x`, `y`) lies in `bounds`, and how to address it if they pass. A folded array needs only one
    /// test, of the element's number, but that also rejects some cells within `bounds`.
    pub fn address_on_torus(&mut self, x: Value, y: Value, bounds: Rect) -> (Vec<Test>, Addressing) {
        let is_inside = |array: &Folded| self.graph.on_torus(array.first).is_some_and(|first| bounds.contains(first));
        if let Some(array) = self.folded(x, y).filter(is_inside) {
            let room = place(
                array.by_rows,
                i64::from(bounds.max.x) - array.first.x + 1,
                i64::from(bounds.max.y) - array.first.y + 1,
            );
            if array.period <= room.across {
                let len = array.period * room.along;
                return (
                    Vec::from_iter(self.within(array.element, Range::spanning(0, len - 1))),
                    Addressing::Folded(array, len),
                );
            }
        }
        (self.bounds(x, y, bounds), Addressing::Coordinates(x, y))
    }

    pub fn index_on_torus(&mut self, addressing: Addressing) -> Index {
        let width = i64::from(self.graph.grid.size.width);
        match addressing {
            Addressing::Coordinates(x, y) => self.index(Place { across: x, along: y }, width),
            Addressing::Folded(array, len) => {
                // With q = n / period, the index is n * across + q * (along - period * across).
                // Where the array's rows are the torus's, that needs no division at all.
                let stride = place(array.by_rows, 1, width);
                let element = self.value(array.element);
                let mut index = self.times(element, stride.across);
                let gap = stride.along - array.period * stride.across;
                if gap != 0 {
                    let line = self.natural_quotient(element, array.period as u64, len as u64);
                    let gaps = self.times(line, gap);
                    index = self.b.ins().iadd(index, gaps);
                }
                Index { variable: Some(index), constant: array.first.y * width + array.first.x }
            }
        }
    }

    /// The tests that a cell lies in the part of a window that is mapped, and its index there.
    pub fn address_in_window(&mut self, x: Value, y: Value, number: usize, window: Window) -> (Vec<Test>, Index) {
        let state = offset_of!(Shared, windows) + number * size_of::<WindowState>();
        let [first, last] = [window.area.min, window.area.max].map(|corner| place(window.by_rows, corner.x, corner.y));
        let is_aligned = |array: &Folded| {
            let start = place(array.by_rows, array.first.x, array.first.y);
            let has_same_lines =
                (array.by_rows, array.period, start.across) == (window.by_rows, window.breadth(), first.across);
            has_same_lines && start.along.abs_diff(first.along) < 1 << 32
        };
        if let Some(array) = self.folded(x, y).filter(is_aligned) {
            let skipped = (place(array.by_rows, array.first.x, array.first.y).along - first.along) * array.period;
            let index = self.distance(array.element, -skipped);
            let mut tests =
                vec![Test(IntCC::UnsignedLessThan, index, self.load_shared(state + offset_of!(WindowState, cells)))];
            // Negative elements lie elsewhere. The unsigned test above excludes them only if `skipped` is not positive.
            if skipped > 0 {
                tests.extend(self.within(array.element, Range::at_least(0)));
            }
            return (tests, Index { variable: Some(index), constant: 0 });
        }

        let at = place(window.by_rows, x, y);
        let mut tests = Vec::from_iter(self.within(at.across, Range::spanning(first.across, last.across)));
        let line = self.distance(at.along, first.along);
        tests.push(Test(IntCC::UnsignedLessThan, line, self.load_shared(state + offset_of!(WindowState, lines))));
        let (line_start, (across, offset)) = (self.times(line, window.breadth()), self.split(at.across));
        let variable = across.map_or(line_start, |across| self.b.ins().iadd(line_start, across));
        (tests, Index { variable: Some(variable), constant: offset.wrapping_sub(first.across) })
    }

    pub fn window_cell(&mut self, number: usize, index: Index) -> (clif::Value, i32) {
        let state = offset_of!(Shared, windows) + number * size_of::<WindowState>();
        let start = self.load_shared(state + offset_of!(WindowState, start));
        self.element(start, 0, 8, index)
    }

    /// The address of an element of `size` bytes, in an array at `offset` from `base`, as a value and a displacement.
    pub fn element(&mut self, base: clif::Value, offset: usize, size: i64, index: Index) -> (clif::Value, i32) {
        let mut address = base;
        if let Some(variable) = index.variable {
            let scaled = self.times(variable, size);
            address = self.b.ins().iadd(base, scaled);
        }
        let offset = index.constant.wrapping_mul(size).wrapping_add(offset as i64);
        i32::try_from(offset).map_or_else(|_| (self.plus(address, offset), 0), |offset| (address, offset))
    }

    pub fn bounds(&mut self, x: Value, y: Value, Rect { min, max }: Rect) -> Vec<Test> {
        let [columns, rows] =
            [(min.x, max.x), (min.y, max.y)].map(|(low, high)| Range::spanning(low.into(), high.into()));
        self.within(x, columns).into_iter().chain(self.within(y, rows)).collect()
    }

    /// The test that a value lies in a range, unless that is known.
    pub fn within(&mut self, value: Value, range: Range) -> Option<Test> {
        if self.range(value).is_within(range) {
            return None;
        }
        let from_low = self.distance(value, range.low());
        Some(self.compare(IntCC::UnsignedLessThanOrEqual, from_low, range.high().wrapping_sub(range.low())))
    }

    /// `value - origin`, in one addition at most.
    pub fn distance(&mut self, value: Value, origin: i64) -> clif::Value {
        match self.split(value) {
            (Some(term), offset) => self.plus(term, offset.wrapping_sub(origin)),
            (None, n) => self.constant(n.wrapping_sub(origin)),
        }
    }

    /// A coordinate as a value plus a constant.
    fn split(&mut self, value: Value) -> (Option<clif::Value>, i64) {
        match self.block.split_offset(value) {
            (Value::Const(n), _) => (None, n),
            (term, offset) => (Some(self.value(term)), offset),
        }
    }

    fn index(&mut self, at: Place<Value>, breadth: i64) -> Index {
        let ((across, across_offset), (along, along_offset)) = (self.split(at.across), self.split(at.along));
        let line_start = along.map(|along| self.times(along, breadth));
        let variable = line_start.into_iter().chain(across).reduce(|a, b| self.b.ins().iadd(a, b));
        Index { variable, constant: along_offset.wrapping_mul(breadth).wrapping_add(across_offset) }
    }

    fn folded(&self, x: Value, y: Value) -> Option<Folded> {
        let ((column, first_x), (row, first_y)) = (self.block.split_offset(x), self.block.split_offset(y));
        for by_rows in [true, false] {
            let Place { across, along } = place(by_rows, self.block.op(column)?, self.block.op(row)?);
            let Op::Binary(Operator::Div, element, Value::Const(period @ 2..)) = along else { continue };
            let is_remainder = across == Op::Binary(Operator::Rem, element, Value::Const(period))
                || across == Op::Binary(Operator::And, element, Value::Const(period - 1)) && period.count_ones() == 1;
            if is_remainder {
                return Some(Folded { element, period, first: Address { x: first_x, y: first_y }, by_rows });
            }
        }
        None
    }
}
