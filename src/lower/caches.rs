//! The way to a cell outside the torus: each `g` and `p` has a [`Cache`] of the tile that it last met, and calls the
//! runtime when that misses.

use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::{Callee, Import};
use super::plans::{Plan, serving};
use crate::common::abi::{Access, Axis, Cache, CacheName, Shared};
use crate::geometry::Pos;
use crate::ir::{Block, Graph, Inst, Op, Ranges, Sealed, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// The accesses that share one cache: those of one instruction with the same constant coordinates, or all those of one
/// constant address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    pos: Option<Pos>,
    x: Option<i64>,
    y: Option<i64>,
}

impl Site {
    fn new(pos: Pos, x: Value, y: Value) -> Self {
        Self { pos: x.temp().or(y.temp()).map(|_| pos), x: x.constant(), y: y.constant() }
    }

    fn access(self) -> Access {
        match (self.x, self.y) {
            (Some(_), Some(_)) => Access::Cell,
            (None, Some(_)) => Access::Row,
            (Some(_), None) => Access::Column,
            (None, None) => Access::Area,
        }
    }
}

/// The caches of all versions, which share one memory.
pub struct Caches {
    names: FxHashMap<Site, CacheName>,
    /// The offset past the last cache.
    pub end: usize,
}

impl Caches {
    pub fn new(graphs: &[Sealed], plans: &[Plan], start: usize) -> Self {
        let mut caches = Self { names: FxHashMap::default(), end: start };
        graphs.iter().filter(|graph| graph.rules.is_unbounded()).for_each(|graph| caches.add_those_of(graph, plans));
        caches
    }

    /// The words of the caches that a block reads, apart from those that the warm-up saw stay on the torus.
    pub fn words_of(&self, graph: &Graph, block: &Block) -> impl Iterator<Item = Word> {
        let name_of = |inst: &Inst| {
            let [x, y] = coordinates(graph, inst.op)?;
            let is_needed = x.temp().or(y.temp()).is_none() || !graph.hints.stays_on_torus(inst.pos);
            self.names.get(&Site::new(inst.pos, x, y)).filter(|_| is_needed)
        };
        let words = |name: &CacheName| (name.offset()..).step_by(8).take(Cache::bytes(name.access()) / 8);
        block.insts.values().filter_map(name_of).flat_map(words).map(Word::OfACache)
    }

    /// Code that no entry leads to runs only once, so it gets no caches.
    fn add_those_of(&mut self, graph: &Graph, plans: &[Plan]) {
        let mut repeats = EntitySet::new();
        repeats.extend(graph.entries.iter().copied());
        for (id, block) in &graph.blocks {
            if !repeats.contains(id) {
                continue;
            }
            repeats.extend(block.end.targets());
            let ranges = (!plans.is_empty()).then(|| Ranges::of(graph, block));
            let mut in_this_block = FxHashMap::default();
            for inst in block.insts.values() {
                let Some([x, y]) = coordinates(graph, inst.op) else { continue };
                if ranges.as_ref().is_some_and(|ranges| serving(plans, ranges, x, y).is_some()) {
                    continue;
                }
                let site = Site::new(inst.pos, x, y);
                // A `g` and a `p` of the same cell, as in an increment, share their cache.
                let name = *self.names.entry(site).or_insert_with(|| {
                    in_this_block.get(&(x, y)).copied().unwrap_or_else(|| {
                        let name = CacheName::new(self.end, site.access());
                        self.end += Cache::bytes(site.access());
                        name
                    })
                });
                in_this_block.insert((x, y), name);
            }
        }
    }
}

/// The address of an access that may lie outside the torus.
fn coordinates(graph: &Graph, op: Op) -> Option<[Value; 2]> {
    match op {
        Op::Get(x, y, _) | Op::Put { x, y, .. } => Some([x, y]),
        Op::Load(at) | Op::Store(at, _) if graph.on_torus(at).is_none() => Some([at.x, at.y].map(Value::Const)),
        _ => None,
    }
}

/// An address in memory, as a value and a displacement.
type Location = (clif::Value, i32);

impl Emitter<'_> {
    /// Reads a cell through its tile or the runtime. That is right for a cell on the torus too, but slow.
    pub fn get_outside(&mut self, x: Value, y: Value) -> clif::Value {
        let hit = |this: &mut Self, location: Location| [this.load_from_a_tile(location)];
        self.through_a_tile([x, y], hit, |this, name, callee| [this.fetch([x, y], name, callee)])[0]
    }

    /// Like `get_outside`, and keeps the cell's address, so that an increment computes it only once.
    pub fn get_outside_for_a_put(&mut self, x: Value, y: Value) -> clif::Value {
        // A planned tile's address is cheaper to compute again than to keep.
        if serving(&self.version.layout.plans, &self.ranges, x, y).is_some() {
            return self.get_outside(x, y);
        }
        let hit = |this: &mut Self, location @ (address, offset): Location| {
            [this.load_from_a_tile(location), this.plus(address, offset.into())]
        };
        let [value, address] =
            self.through_a_tile([x, y], hit, |this, name, callee| [this.fetch([x, y], name, callee), this.constant(0)]);
        self.last_address = Some(([x, y], address));
        value
    }

    fn load_from_a_tile(&mut self, (address, offset): Location) -> clif::Value {
        let stored = self.b.ins().load(I64, TRUSTED, address, offset);
        self.flip_blank(stored)
    }

    fn fetch(&mut self, [x, y]: [Value; 2], name: CacheName, callee: fn(&Self, Import) -> Callee) -> clif::Value {
        let arguments = [self.value(x), self.value(y), self.constant(name.0 as i64)];
        self.call(callee(self, Import::Get), &arguments);
        self.forget(Word::is_of_a_cache);
        self.load_shared(offset_of!(Shared, fetched))
    }

    /// Writes a cell through its tile or the runtime. `before_a_call` must leave if the cell is on the torus.
    pub fn put_outside_torus(&mut self, [x, y]: [Value; 2], value: clif::Value, before_a_call: impl FnOnce(&mut Self)) {
        let hit = |this: &mut Self, (address, offset): Location| {
            let stored = this.flip_blank(value);
            this.b.ins().store(TRUSTED, stored, address, offset);
            []
        };
        let miss = |this: &mut Self, name: CacheName, callee: fn(&Self, Import) -> Callee| {
            before_a_call(this);
            // A constant is made again here, so that the way through the tile need not hold it in a register.
            let value = this.as_constant(value).map_or(value, |constant| this.constant(constant));
            let arguments = [this.value(x), this.value(y), value, this.constant(name.0 as i64)];
            this.call(callee(this, Import::PutOutside), &arguments);
            this.forget(Word::is_of_a_cache);
            []
        };
        if let Some((_, address)) = self.last_address.filter(|&(at, _)| at == [x, y]) {
            let is_known = self.compare(IntCC::NotEqual, address, 0);
            self.either(&[is_known], |this| hit(this, (address, 0)), |this| this.through_a_tile([x, y], hit, miss));
        } else {
            self.through_a_tile([x, y], hit, miss);
        }
    }

    /// Gives `hit` the cell's address if a plan or a cache has it. `miss` is told the cache to fill, and how to call.
    fn through_a_tile<const N: usize>(
        &mut self,
        at @ [x, y]: [Value; 2],
        hit: impl FnOnce(&mut Self, Location) -> [clif::Value; N],
        miss: impl FnOnce(&mut Self, CacheName, fn(&Self, Import) -> Callee) -> [clif::Value; N],
    ) -> [clif::Value; N] {
        // Any miss may move the tiles.
        self.last_address = None;
        let rarely = |this: &Self, import: Import| Callee::rare(import, &*this.version.isa);
        if let Some((number, tests, index)) = self.in_a_plan(x, y) {
            let hit = |this: &mut Self| {
                let location = this.planned_cell(number, index);
                hit(this, location)
            };
            return self.either(&tests, hit, |this| miss(this, CacheName::NONE, rarely));
        }
        let Some(&name) = self.version.layout.caches.names.get(&Site::new(self.pos(), x, y)) else {
            return miss(self, CacheName::NONE, |_, import| Callee::Runtime(import));
        };
        let (start, miss) = (name.offset() + offset_of!(Cache, start), |this: &mut Self| miss(this, name, rarely));
        if name.access() == Access::Cell {
            let address = self.cache_word(start);
            let is_filled = self.compare(IntCC::NotEqual, address, 0);
            return self.either(&[is_filled], |this| hit(this, (address, 0)), miss);
        }
        let coordinates: Vec<clif::Value> =
            at.into_iter().filter(|at| at.temp().is_some()).map(|at| self.value(at)).collect();
        let cached = |this: &mut Self, require: &mut dyn FnMut(&mut Self, Test)| {
            let mut offsets = Vec::new();
            for (number, coordinate) in coordinates.into_iter().enumerate() {
                let axis = name.offset() + offset_of!(Cache, axes) + number * size_of::<Axis>();
                let bias = this.cache_word(axis + offset_of!(Axis, bias));
                let distance = this.b.ins().iadd(bias, coordinate);
                let len = this.cache_word(axis + offset_of!(Axis, len));
                require(this, Test(IntCC::UnsignedLessThan, distance, len));
                let stride = this.cache_word(axis + offset_of!(Axis, stride));
                offsets.push(this.b.ins().imul(distance, stride));
            }
            let start = this.cache_word(start);
            let address = offsets.into_iter().fold(start, |address, offset| this.b.ins().iadd(offset, address));
            hit(this, (address, 0))
        };
        self.attempt(true, cached, miss)
    }

    /// A word of a cache stays in a register only where a loop's frame has put it there.
    fn cache_word(&mut self, offset: usize) -> clif::Value {
        self.remembered(Word::OfACache(offset)).unwrap_or_else(|| self.load_shared(offset))
    }

    /// Converts between a cell's value and its form in the store. The XOR makes zeroed memory read as blanks.
    fn flip_blank(&mut self, value: clif::Value) -> clif::Value {
        match (self.graph.rules.outside.blank(), self.as_constant(value)) {
            (0, _) => value,
            (blank, Some(constant)) => self.constant(constant ^ blank),
            (blank, None) => self.b.ins().bxor_imm_u(value, blank),
        }
    }
}
