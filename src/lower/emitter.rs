//! The state of lowering, and the walk over blocks and their instructions.

use super::frames::Word;
use super::parts::Part;
use super::{Decisions, signature};
use crate::abi::{self, Shared};
use crate::error::Error;
use crate::geometry::Pos;
use crate::ir::{Block, BlockId, Graph, Inst, Op, Range, Ranges, Temp, Value};
use crate::random;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, FuncRef, InstBuilder, MemFlagsData, SourceLoc};
use cranelift_entity::{EntityRef, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{Linkage, Module};
use std::mem::offset_of;

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

pub struct Emitter<'a> {
    pub b: FunctionBuilder<'a>,
    pub graph: &'a Graph<'a>,
    pub decisions: &'a Decisions<'a>,
    pub part: &'a Part,
    pub runtime: Runtime,
    /// The address of [`Shared`].
    pub base: clif::Value,
    /// For the part's blocks.
    pub labels: Vec<clif::Block>,
    /// Returns its parameter.
    pub epilogue: clif::Block,
    pub exits: &'a mut Vec<abi::Exit>,

    /// The block being lowered.
    pub block: &'a Block,
    pub ranges: &'a Ranges<'a>,
    pub registers: Registers,
    /// Whether new Cranelift blocks are cold: they do not inherit it.
    pub cold: bool,
}

/// What is at hand in SSA values at the current point.
#[derive(Clone, Default)]
pub struct Registers {
    /// The stack as it was at the block's start, top first.
    pub held: Vec<clif::Value>,
    pub words: Vec<(Word, clif::Value)>,
    /// The results of the block's instructions. Pure ones are computed when first needed.
    pub temps: SecondaryMap<Temp, Option<clif::Value>>,
    /// With a step limit: steps left, plus `owed`.
    pub counter: Option<clif::Value>,
    pub owed: i64,
}

pub struct Runtime {
    pub flush: FuncRef,
    pub print_number: FuncRef,
    pub read_byte: FuncRef,
    pub read_number: FuncRef,
    pub get: FuncRef,
    pub put_outside: FuncRef,
}

/// A comparison that is not yet emitted, so that it can be negated and placed beside its branch.
#[derive(Clone, Copy)]
pub struct Test(pub IntCC, pub clif::Value, pub clif::Value);

impl Test {
    pub fn negated(self) -> Self {
        Self(self.0.complement(), self.1, self.2)
    }
}

/// Fills in `function` with one part, and adds its exits.
pub fn emit(
    decisions: &Decisions,
    part: &Part,
    exits: &mut Vec<abi::Exit>,
    module: &mut impl Module,
    function: &mut clif::Function,
) -> Result<(), Error> {
    let graph = decisions.graph;
    let blocks: Vec<&Block> = part.ids().map(|id| &graph.blocks[id]).collect();
    function.signature = signature(module, 2, 1);
    let mut import = |name: &str, params: usize, returns: usize| {
        let id = module.declare_function(name, Linkage::Import, &signature(module, params, returns));
        let reference = module.declare_func_in_func(id.map_err(Error::internal)?, function);
        // The runtime is linked in, so a direct call reaches it.
        function.dfg.ext_funcs[reference].colocated = true;
        Ok::<_, Error>(reference)
    };
    let runtime = Runtime {
        flush: import(abi::FLUSH, 0, 0)?,
        print_number: import(abi::PRINT_NUMBER, 2, 0)?,
        read_byte: import(abi::READ_BYTE, 0, 1)?,
        read_number: import(abi::READ_NUMBER, 0, 1)?,
        get: import(abi::GET, 2, 1)?,
        put_outside: import(abi::PUT_OUTSIDE, 4, 0)?,
    };

    let all_ranges: Vec<Ranges> = blocks.iter().map(|block| Ranges::of(graph, block)).collect();
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(function, &mut context);
    let prologue = b.create_block();
    let [base, row] = [(); 2].map(|()| b.append_block_param(prologue, I64));
    let counters = usize::from(graph.rules.max_steps.is_some());
    let labels = part
        .ids()
        .map(|id| &decisions.frames[id])
        .map(|frame| new_block(&mut b, frame.held + frame.cached.len() + counters))
        .collect();
    let epilogue = new_block(&mut b, 1);
    b.set_cold_block(epilogue);
    b.switch_to_block(prologue);

    let mut emitter = Emitter {
        b,
        graph,
        decisions,
        part,
        runtime,
        base,
        labels,
        epilogue,
        exits,
        block: blocks[0],
        ranges: &all_ranges[0],
        registers: Registers::default(),
        cold: false,
    };
    emitter.dispatch(row);
    for (id, ranges) in part.ids().zip(&all_ranges) {
        (emitter.block, emitter.ranges) = (&graph.blocks[id], ranges);
        emitter.lower_block(id);
    }
    let Emitter { mut b, .. } = emitter;
    b.switch_to_block(epilogue);
    let exit = b.block_params(epilogue)[0];
    b.ins().return_(&[exit]);
    b.seal_all_blocks();
    b.finalize(module.target_config());
    Ok(())
}

fn new_block(b: &mut FunctionBuilder, params: usize) -> clif::Block {
    let block = b.create_block();
    (0..params).for_each(|_| _ = b.append_block_param(block, I64));
    block
}

pub fn arguments(values: &[clif::Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::from).collect()
}

impl Emitter<'_> {
    fn lower_block(&mut self, id: BlockId) {
        let (block, frame) = (self.block, &self.decisions.frames[id]);
        let label = self.labels[id.index() - self.part.blocks.start.index()];
        self.b.switch_to_block(label);
        let mut params = self.b.block_params(label).iter().copied();
        self.registers = Registers {
            held: params.by_ref().take(frame.held).collect(),
            words: frame.cached.iter().copied().zip(params.by_ref()).collect(),
            temps: SecondaryMap::new(),
            counter: params.next(),
            owed: frame.owed,
        };
        self.locate(block.start.pos);
        if id == BlockId::START || self.graph.is_entry(id) {
            self.check_steps(frame.horizon);
        }
        for (index, inst) in block.insts.iter().filter(|(_, inst)| !inst.op.is_pure()) {
            self.locate(inst.pos);
            self.registers.temps[index] = self.lower_effect(inst);
        }
        self.locate(block.end_pos);
        self.lower_end(id);
    }

    fn lower_effect(&mut self, inst: &Inst) -> Option<clif::Value> {
        let exit = inst.exit.as_deref();
        match inst.op {
            Op::Load(address) => return Some(self.read(Word::Cell(address))),
            Op::Get(x, y) => return Some(self.get(x, y)),
            Op::ReadByte => return Some(self.read_byte()),
            Op::ReadNumber => return Some(self.read_number()),
            Op::Random => return Some(self.random()),
            Op::Store(address, value) => self.store(address, value, exit),
            Op::Put { x, y, value, reach } => self.put(x, y, value, reach, exit),
            Op::PrintByte(value) => self.print_byte(value),
            Op::PrintNumber(value, then) => self.print_number(value, then),
            Op::Guard(passes, _) => {
                let (test, exit) = (self.test(passes), exit?);
                self.unless(test, |this| this.leave(exit, None));
            }
            Op::Refund(steps) => {
                let steps = self.value(steps);
                self.registers.counter = self.registers.counter.map(|counter| self.b.ins().iadd(counter, steps));
            }
            Op::Assume(_) | Op::Input(_) | Op::Binary(..) | Op::Select(..) | Op::IsInert(_) => {}
        }
        None
    }

    fn random(&mut self) -> clif::Value {
        let state = self.read(Word::Random);
        let state = self.b.ins().imul_imm_s(state, random::MULTIPLIER as i64);
        let state = self.b.ins().iadd_imm_s(state, random::INCREMENT as i64);
        self.write(Word::Random, state);
        self.b.ins().ushr_imm_u(state, i64::from(random::DIRECTION_SHIFT))
    }

    pub fn locate(&mut self, pos: Pos) {
        self.b.set_srcloc(SourceLoc::new(self.graph.grid.size.index(pos) as u32));
    }

    /// The cell that is being lowered.
    pub fn pos(&self) -> Pos {
        self.graph.grid.size.pos(self.b.srcloc().bits() as usize)
    }

    pub fn range(&self, value: Value) -> Range {
        self.ranges.range(value)
    }

    pub fn constant(&mut self, n: i64) -> clif::Value {
        self.b.ins().iconst(I64, n)
    }

    pub fn compare(&mut self, condition: IntCC, value: clif::Value, n: i64) -> Test {
        Test(condition, value, self.constant(n))
    }

    pub fn flag(&mut self, Test(condition, left, right): Test) -> clif::Value {
        self.b.ins().icmp(condition, left, right)
    }

    pub fn load_shared(&mut self, offset: usize) -> clif::Value {
        self.b.ins().load(I64, TRUSTED, self.base, offset as i32)
    }

    pub fn store_shared(&mut self, offset: usize, value: clif::Value) {
        self.b.ins().store(TRUSTED, value, self.base, offset as i32);
    }

    fn offset(&self, word: Word) -> usize {
        match word {
            Word::StackTop => offset_of!(Shared, stack_top),
            Word::OutputCursor => offset_of!(Shared, output_cursor),
            Word::InputNext => offset_of!(Shared, input_next),
            Word::Random => offset_of!(Shared, random),
            Word::Cell(address) => {
                self.decisions.layout.cells
                    + 8 * self.graph.grid.size.index(self.graph.on_torus(address).unwrap_or_default())
            }
        }
    }

    pub fn cached(&self, word: Word) -> Option<clif::Value> {
        self.registers.words.iter().find(|(cached, _)| *cached == word).map(|&(_, value)| value)
    }

    pub fn read(&mut self, word: Word) -> clif::Value {
        self.cached(word).unwrap_or_else(|| {
            let value = match word {
                Word::Cell(address) if self.graph.on_torus(address).is_none() => {
                    self.get(Value::Const(address.x), Value::Const(address.y))
                }
                _ => self.load_shared(self.offset(word)),
            };
            self.remember(word, value);
            value
        })
    }

    pub fn write(&mut self, word: Word, value: clif::Value) {
        self.store_shared(self.offset(word), value);
        self.remember(word, value);
    }

    pub fn remember(&mut self, word: Word, value: clif::Value) {
        self.forget(|other| other == word);
        self.registers.words.push((word, value));
    }

    pub fn forget(&mut self, is_outdated: impl Fn(Word) -> bool) {
        self.registers.words.retain(|&(word, _)| !is_outdated(word));
    }

    pub fn label(&mut self, params: usize) -> clif::Block {
        let block = new_block(&mut self.b, params);
        if self.cold {
            self.b.set_cold_block(block);
        }
        block
    }

    /// Lowers a side road from `label`. What it computes is not at hand afterwards.
    pub fn aside(&mut self, label: clif::Block, cold: bool, lower: impl FnOnce(&mut Self)) {
        let outside = (self.registers.clone(), self.cold);
        self.cold |= cold;
        if cold {
            self.b.set_cold_block(label);
        }
        self.b.switch_to_block(label);
        lower(self);
        (self.registers, self.cold) = outside;
    }

    /// Goes on if the test holds, and otherwise to `label`.
    pub fn require(&mut self, test: Test, label: clif::Block) {
        let (flag, next) = (self.flag(test), self.label(0));
        self.b.ins().brif(flag, next, &[], label, &[]);
        self.b.switch_to_block(next);
    }

    /// Goes on if the test holds. Otherwise, rarely, runs what `cold` lowers, which must not come back.
    pub fn unless(&mut self, test: Test, cold: impl FnOnce(&mut Self)) {
        let (flag, next, rare) = (self.flag(test), self.label(0), self.label(0));
        self.b.ins().brif(flag, next, &[], rare, &[]);
        self.aside(rare, true, cold);
        self.b.switch_to_block(next);
    }

    /// The results of `usual` if all the tests hold, and otherwise, rarely, of `rare`.
    pub fn either<const N: usize>(
        &mut self,
        tests: &[Test],
        usual: impl FnOnce(&mut Self) -> [clif::Value; N],
        rare: impl FnOnce(&mut Self) -> [clif::Value; N],
    ) -> [clif::Value; N] {
        if tests.is_empty() {
            return usual(self);
        }
        let (before, otherwise, join) = (self.registers.clone(), self.label(0), self.label(N));
        tests.iter().for_each(|&test| self.require(test, otherwise));
        let results = usual(self);
        self.b.ins().jump(join, &arguments(&results));
        self.registers = before;
        self.aside(otherwise, true, |this| {
            let results = rare(this);
            this.b.ins().jump(join, &arguments(&results));
        });
        self.b.switch_to_block(join);
        std::array::from_fn(|index| self.b.block_params(join)[index])
    }
}
