//! Address arithmetic: from two coordinates to a cell's place on the torus, with bounds checks.

use super::detours::Test;
use super::emitter::Emitter;
use crate::geometry::{Address, Rect};
use crate::ir::{Op, Operator, Range, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};

/// A cell's number in an array, as a value plus a constant that can go into a displacement.
#[derive(Clone, Copy)]
pub struct Index {
    pub variable: Option<clif::Value>,
    pub constant: i64,
}

/// An address in an array of lines, which are rows or else columns.
#[derive(Clone, Copy)]
pub struct Place<T> {
    pub across: T,
    pub along: T,
}

pub fn place<T>(by_rows: bool, x: T, y: T) -> Place<T> {
    if by_rows { Place { across: x, along: y } } else { Place { across: y, along: x } }
}

/// A linear array that the program folds into lines: element `n` is `n % period` across and `n / period` along from
/// `first`. For example, `:8%\8/g` reads an array with a period of 8.
#[derive(Clone, Copy)]
pub struct Folded {
    pub element: Value,
    pub period: i64,
    pub first: Address,
    pub by_rows: bool,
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

    pub fn folded(&self, x: Value, y: Value) -> Option<Folded> {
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
