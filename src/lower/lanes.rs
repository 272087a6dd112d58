//! Lowers seeks, and reports each write in a lane to the runtime, so that a seek need only look at written cells.

use super::addresses::Index;
use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::functions::{Callee, Import};
use crate::common::abi;
use crate::geometry::{Address, Direction, Rect};
use crate::ir::{Graph, Span, Value};
use crate::machine::BLANK;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{self as clif, InstBuilder};

/// The lanes, as records for the image.
pub fn records(graph: &Graph) -> Vec<abi::Lane> {
    let record = |(span, _): (Span, Direction)| abi::Lane {
        first: graph.grid.size.index(span.cells.min) as u32,
        stride: if span.is_vertical() { graph.grid.size.width } else { 1 },
        len: span.len(),
    };
    graph.lanes().map(record).collect()
}

impl Emitter<'_> {
    pub fn seek(&mut self, cells: Rect, direction: Direction) -> clif::Value {
        self.needs.watches = true;
        let (size, delta) = (self.graph.grid.size, direction.delta());
        let first = if delta.x + delta.y > 0 { cells.min } else { cells.max };
        let arguments = [
            self.lane_bit(first.into(), direction),
            Span { cells, is_exact: false }.len().into(),
            size.index(first) as i64,
            delta.x + delta.y * i64::from(size.width),
            b">v<^"[direction as usize].into(),
        ];
        let arguments = arguments.map(|n| self.constant(n));
        self.call(Callee::Runtime(Import::Seek), &arguments)[0]
    }

    /// Reports a write to the runtime if it may hit a lane. The cell (`x`, `y`) has `index`, and lies in `within`.
    pub fn note_if_sought(&mut self, [x, y]: [Value; 2], index: Index, within: Rect, value: Value) {
        let is_sought =
            |way: &Direction| self.graph.sought[*way as usize].as_ref().is_some_and(|all| all.meets(within));
        let directions: Vec<Direction> = Direction::ALL.into_iter().filter(is_sought).collect();
        if value == Value::Const(BLANK) || directions.is_empty() {
            return;
        }
        self.needs.watches = true;
        let note = |this: &mut Self| directions.iter().for_each(|&direction| this.note(x, y, direction));
        if index.variable.is_none() {
            return note(self);
        }
        let (base, offset) = self.element(self.base, self.version.layout.marks, 1, index);
        let mark = self.b.ins().load(I8, TRUSTED, base, offset);
        let sought = self.b.ins().band_imm_u(mark, i64::from(abi::SOUGHT));
        let is_sought = Test(IntCC::NotEqual, sought, self.b.ins().iconst(I8, 0));
        self.fork(&[is_sought], false, note, |_| ());
    }

    fn note(&mut self, x: Value, y: Value, direction: Direction) {
        let [origin, right, below] = [(0, 0), (1, 0), (0, 1)].map(|(x, y)| self.lane_bit(Address { x, y }, direction));
        let (x, y) = (self.value(x), self.value(y));
        let (across, down) = (self.times(x, right - origin), self.times(y, below - origin));
        let sum = self.b.ins().iadd(across, down);
        let bit = self.plus(sum, origin);
        self.call(Callee::Runtime(Import::Note), &[bit]);
    }

    fn lane_bit(&self, Address { x, y }: Address, direction: Direction) -> i64 {
        let size = self.graph.grid.size;
        abi::lane_bit([x, y], direction as u32, [size.width.into(), size.height.into()])
    }
}
