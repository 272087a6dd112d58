//! The state of lowering one region, and the walk over its blocks and their instructions.

use super::Version;
use super::frames::Word;
use super::functions::{self, Callee, Import};
use crate::common::abi::{Cause, Shared};
use crate::common::random;
use crate::geometry::Pos;
use crate::ir::{Block, BlockId, Hazard, Inst, Op, Range, Ranges, RegionId, Sealed, Temp, Value};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, FuncRef, Function, InstBuilder, MemFlagsData, SourceLoc};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// The most words that stay cached in SSA values. An older one is loaded again, which costs no more than a spill.
const MAX_REMEMBERED: usize = 12;

pub struct Emitter<'a> {
    pub b: FunctionBuilder<'a>,
    pub graph: &'a Sealed<'a>,
    pub version: &'a Version<'a>,
    pub region: RegionId,
    /// The address of [`crate::common::abi::Shared`].
    pub base: clif::Value,
    /// The function's one return block, whose parameter is the encoded exit.
    pub epilogue: clif::Block,
    pub needs: Needs,
    labels: FxHashMap<BlockId, clif::Block>,
    /// The blocks that have a label and no code yet, each with the values that are available at its start.
    pending: Vec<(BlockId, clif::Block, Registers)>,
    callees: FxHashMap<Callee, FuncRef>,

    /// The block being lowered.
    pub id: BlockId,
    pub block: &'a Block,
    pub ranges: Ranges<'a>,
    pub registers: Registers,
    /// The address at which a `g` has just found its cell in a tile, or 0, for the `p` of the same cell that follows.
    pub last_address: Option<([Value; 2], clif::Value)>,
    /// Whether new Cranelift blocks are to be marked cold. Cranelift does not infer that from their predecessors.
    pub cold: bool,
}

/// The machine state that is available in SSA values at the current point.
#[derive(Clone, Default)]
pub struct Registers {
    /// The top of the stack as it was at the block's start, top first.
    pub held: Vec<clif::Value>,
    /// An address below which all the block's inputs can be read, even if the stack is short.
    pub deep_top: Option<clif::Value>,
    pub words: Vec<(Word, clif::Value)>,
    /// The results of the block's instructions. Pure ones are computed when first needed.
    pub temps: SecondaryMap<Temp, Option<clif::Value>>,
    /// The results that are in float registers, where a NaN may have any bits.
    pub floats: Vec<(Value, clif::Value)>,
    /// With a step limit, the steps left plus `owed`, which are steps taken but not yet subtracted.
    pub counter: Option<clif::Value>,
    pub owed: i64,
}

/// What the runtime must set up before this code runs. The rest waits until the fallback first runs, if it ever does.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// How many of the torus's cells must be initialised, counting from the first.
    pub cells: usize,
    pub watches: bool,
}

impl Needs {
    pub fn add(&mut self, other: Self) {
        *self = Self { cells: self.cells.max(other.cells), watches: self.watches || other.watches };
    }
}

pub fn emit(version: &Version, region: RegionId) -> (Function, Needs) {
    let graph = version.graph;
    let signature = functions::region_signature(graph.rules.max_steps.is_some());
    let (mut function, mut context) =
        (Function::with_name_signature(Default::default(), signature), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let (prologue, epilogue) = (b.create_block(), b.create_block());
    b.append_block_params_for_function_params(prologue);
    b.switch_to_block(prologue);
    let (params, block) = (b.block_params(prologue).to_vec(), &graph.blocks[BlockId::START]);
    let exit = b.append_block_param(epilogue, I64);
    b.set_cold_block(epilogue);

    let mut emitter = Emitter {
        b,
        graph,
        version,
        region,
        base: params[0],
        epilogue,
        needs: Needs::default(),
        labels: FxHashMap::default(),
        pending: Vec::new(),
        callees: FxHashMap::default(),
        id: BlockId::START,
        block,
        ranges: Ranges::of(graph, block),
        registers: Registers { counter: params.get(2).copied(), ..Registers::default() },
        last_address: None,
        cold: false,
    };
    emitter.enter_by_port(params[1]);
    while let Some((id, label, registers)) = emitter.pending.pop() {
        emitter.lower_block(id, label, registers);
    }

    let Emitter { mut b, needs, .. } = emitter;
    b.switch_to_block(epilogue);
    b.ins().return_(&[exit]);
    b.seal_all_blocks();
    b.finalize(version.isa.frontend_config());
    (function, needs)
}

impl Emitter<'_> {
    /// The label of a block, which takes its frame as parameters. The block is lowered in due course.
    pub fn label_of(&mut self, id: BlockId) -> clif::Block {
        *self.labels.entry(id).or_insert_with(|| {
            let (label, frame) = (self.b.create_block(), &self.version.frames[id]);
            let mut param = || self.b.append_block_param(label, I64);
            let registers = Registers {
                held: (0..frame.held).map(|_| param()).collect(),
                words: frame.cached.iter().map(|&word| (word, param())).collect(),
                counter: self.graph.rules.max_steps.map(|_| param()),
                owed: frame.owed,
                ..Registers::default()
            };
            self.pending.push((id, label, registers));
            label
        })
    }

    /// Jumps to a block with no other predecessor, which inherits the cached values. `held` is the top of its stack,
    /// and `steps` are those of the current block.
    pub fn continue_with(&mut self, id: BlockId, held: Vec<clif::Value>, steps: u32) {
        // Coldness stops at a loop's boundary: the code after a loop is not cold just because the loop rarely exits.
        self.cold &= self.version.loops.innermost[id] == self.version.loops.innermost[self.id];
        let (label, owed) = (self.label(), self.registers.owed + i64::from(steps));
        self.b.ins().jump(label, &[]);
        let (words, counter) = (self.registers.words.clone(), self.registers.counter);
        self.pending.push((id, label, Registers { held, words, counter, owed, ..Registers::default() }));
    }

    fn lower_block(&mut self, id: BlockId, label: clif::Block, registers: Registers) {
        let block = &self.graph.blocks[id];
        (self.id, self.block, self.ranges, self.registers) = (id, block, Ranges::of(self.graph, block), registers);
        self.last_address = None;
        self.b.switch_to_block(label);
        self.cold = self.b.func.layout.is_cold(label);
        self.locate(block.start.pos);
        self.refresh_base();
        if id == BlockId::START || self.graph.is_entry(id) {
            self.check_steps(id);
        }
        self.prepare_deep_inputs();
        for (temp, inst) in block.insts.iter().filter(|(_, inst)| !inst.op.is_pure()) {
            self.locate(inst.pos);
            self.registers.temps[temp] = self.lower_effect(inst);
        }
        self.locate(block.end_pos);
        self.lower_end(id);
    }

    /// Reads `base` afresh from the pinned register. A single SSA value that lived throughout a large function would be
    /// spilled, and loaded again for each use.
    pub fn refresh_base(&mut self) {
        if self.version.isa.flags().enable_pinned_reg() {
            self.base = self.b.ins().get_pinned_reg(I64);
        }
    }

    fn lower_effect(&mut self, inst: &Inst) -> Option<clif::Value> {
        let exit = inst.exit.as_deref();
        match inst.op {
            Op::Load(address) => return Some(self.read(Word::Cell(address))),
            Op::Get(x, y, expected) => return Some(self.get(x, y, expected)),
            Op::Seek(cells, direction) => return Some(self.seek(cells, direction)),
            Op::ReadByte => return Some(self.read_byte()),
            Op::ReadNumber => return Some(self.read_number()),
            Op::Random => return Some(self.random()),
            Op::Store(address, value) => self.store(address, value, exit),
            Op::Put { x, y, value, reach } => self.put(x, y, value, reach, exit),
            Op::PrintByte(value) => self.print_byte(value),
            Op::PrintNumber(value, then) => self.print_number(value, then),
            Op::Guard(passes, hazard) => {
                let (test, exit) = (self.test(passes), exit?);
                let cause = match hazard {
                    Hazard::UnknownCode => Cause::UnknownCode,
                    Hazard::ZeroDivisor => Cause::ZeroDivisor,
                    Hazard::Offset => Cause::Offset,
                    Hazard::Binding => Cause::Binding,
                    Hazard::Stacks => Cause::Stacks,
                };
                self.unless(test, |this| this.leave(exit, cause));
            }
            Op::Refund(steps) => self.refund(steps),
            Op::Register(register) => return Some(self.read(Word::Register(register))),
            Op::SetRegister(register, value) => {
                let value = self.value(value);
                self.write(Word::Register(register), value);
            }
            Op::PopUnder => return Some(self.pop_under()),
            Op::PushUnder(value) => self.push_under(value),
            Op::HasByte => return Some(self.has_byte()),
            Op::HasNumber => return Some(self.has_number()),
            Op::Apply(meaning, operands) => {
                let mut arguments = Vec::from(operands.map(|operand| self.value(operand)));
                arguments.push(self.constant(meaning.0.into()));
                self.forget(|word| matches!(word, Word::OutputCursor | Word::InputNext));
                return Some(self.call(Callee::Runtime(Import::Function), &arguments)[0]);
            }
            Op::Returned(index) => return Some(self.load_shared(offset_of!(Shared, results) + 8 * index)),
            Op::Assume(_)
            | Op::Input(_)
            | Op::Depth
            | Op::Binary(..)
            | Op::Unary(..)
            | Op::Select(..)
            | Op::IsInert(_) => {}
        }
        None
    }

    fn refund(&mut self, steps: Value) {
        let Some(counter) = self.registers.counter else { return };
        match (steps, self.block.op(steps)) {
            (Value::Const(steps), _) => self.registers.owed -= steps,
            (_, Some(Op::Select(test, Value::Const(a), Value::Const(b)))) => {
                let (adjusted, test) = (self.plus(counter, a - b), self.test(test));
                self.registers.counter = Some(self.select(test, adjusted, counter));
                self.registers.owed -= b;
            }
            _ => {
                let steps = self.value(steps);
                self.registers.counter = Some(self.b.ins().iadd(counter, steps));
            }
        }
    }

    fn random(&mut self) -> clif::Value {
        let state = self.read(Word::Random);
        let state = self.b.ins().imul_imm_s(state, random::MULTIPLIER as i64);
        let state = self.b.ins().iadd_imm_s(state, random::INCREMENT as i64);
        self.write(Word::Random, state);
        self.b.ins().ushr_imm_u(state, i64::from(random::DIRECTION_SHIFT))
    }

    pub fn function(&mut self, callee: Callee) -> FuncRef {
        *self.callees.entry(callee).or_insert_with(|| callee.declare_in(self.b.func, &*self.version.isa))
    }

    /// Calls the runtime from a cold path, sparing the hot path's registers where the target allows. There is no
    /// result.
    pub fn call_rarely(&mut self, import: Import, arguments: &[clif::Value]) {
        self.call(Callee::rare(import, &*self.version.isa), arguments);
    }

    pub fn call(&mut self, callee: Callee, arguments: &[clif::Value]) -> &[clif::Value] {
        let function = self.function(callee);
        let call = self.b.ins().call(function, arguments);
        self.b.inst_results(call)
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

    pub fn load_shared(&mut self, offset: usize) -> clif::Value {
        self.b.ins().load(I64, TRUSTED, self.base, offset as i32)
    }

    pub fn store_shared(&mut self, offset: usize, value: clif::Value) {
        self.b.ins().store(TRUSTED, value, self.base, offset as i32);
    }

    pub fn remembered(&self, word: Word) -> Option<clif::Value> {
        self.registers.words.iter().find(|(cached, _)| *cached == word).map(|&(_, value)| value)
    }

    pub fn read(&mut self, word: Word) -> clif::Value {
        if let Some(value) = self.remembered(word) {
            return value;
        }
        let value = match word {
            Word::Cell(address) => self.load_cell_at(address),
            _ => self.load_shared(word.offset()),
        };
        self.remember(word, value);
        value
    }

    pub fn write(&mut self, word: Word, value: clif::Value) {
        match word {
            Word::Cell(address) => self.store_cell_at(address, value),
            _ => self.store_shared(word.offset(), value),
        }
        self.remember(word, value);
    }

    pub fn remember(&mut self, word: Word, value: clif::Value) {
        self.forget(|other| other == word);
        if self.registers.words.len() == MAX_REMEMBERED {
            self.registers.words.remove(0);
        }
        self.registers.words.push((word, value));
    }

    pub fn forget(&mut self, is_outdated: impl Fn(Word) -> bool) {
        self.registers.words.retain(|&(word, _)| !is_outdated(word));
    }
}
