//! Reachable states to blocks of IR.

use super::instruction::wraps;
use super::plan::{Class, Reading};
use super::{Finding, Instruction, Plan, Reachable, Trace};
use crate::dialect::ZeroDivisor;
use crate::geometry::State;
use crate::ir::Value::{self, Const};
use crate::ir::{Block, BlockId, Builder, End, Exit, Graph, Hazard, Op, Operator, Path, Rect};
use crate::profile::Profile;
use rustc_hash::FxHashMap;
use std::ops::ControlFlow::{self, Break, Continue};

/// What is left when the graph has grown this large goes to the fallback, which bounds compile time.
const MAX_SIZE: usize = 400_000;

/// A block's first state, and for a volatile cell there, the case that it serves.
type Start = (State, Option<Case>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    Exact(i64),
    /// The class, or without one, the failing side.
    Rest,
}

struct Tracer<'p, 'a> {
    plan: &'p Plan<'a>,
    reachable: &'p Reachable,
    hints: &'p Profile,
    starts: Vec<Start>,
    ids: FxHashMap<Start, BlockId>,
    paths: Vec<Path>,
    findings: Vec<(crate::geometry::Pos, Finding)>,
}

pub fn build<'a>(plan: &Plan<'a>, reachable: &Reachable, hints: &Profile) -> Trace<'a> {
    let mut tracer =
        Tracer { plan, reachable, hints, starts: vec![], ids: FxHashMap::default(), paths: vec![], findings: vec![] };
    tracer.block_at(State::default(), None);
    let (mut blocks, mut size) = (Vec::new(), 0);
    while let Some(&start) = tracer.starts.get(blocks.len()) {
        let block =
            if size < MAX_SIZE && reachable.contains(start.0) { tracer.trace(start) } else { Block::leaving(start.0) };
        size += block.size();
        blocks.push(block);
    }
    let complete = reachable.complete && size < MAX_SIZE;
    let open = !complete || !hints.changed_code.is_empty();
    let graph =
        Graph { paths: tracer.paths, dividends: hints.dividends.clone(), open, ..Graph::new(plan.source, blocks) };
    Trace { graph, findings: tracer.findings, complete }
}

impl Tracer<'_, '_> {
    fn block_at(&mut self, state: State, case: Option<Case>) -> BlockId {
        *self.ids.entry((state, case)).or_insert_with(|| {
            self.starts.push((state, case));
            self.starts.len() - 1
        })
    }

    fn trace(&mut self, (start, mut case): Start) -> Block {
        let premise = if let Some(Case::Exact(value)) = case { Some(value) } else { None };
        let mut builder = Builder::new(self.plan.source.grid.size, start);
        self.begin_path(&mut builder);
        let mut state = start;
        let end = loop {
            builder.pos = state.pos;
            match self.cell(&mut builder, state, case.take()) {
                Break(end) => break end,
                Continue(next) if self.reachable.is_interior(next) && !builder.is_full() => state = next,
                Continue(next) => break End::Jump(self.block_at(next, None)),
            }
        };
        Block { premise, ..builder.finish(end) }
    }

    fn begin_path(&mut self, builder: &mut Builder) {
        builder.emit(Op::Assume(self.paths.len()));
        self.paths.push(Path::default());
    }

    fn path(&mut self) -> &mut Path {
        let current = self.paths.len() - 1;
        &mut self.paths[current]
    }

    fn cell(&mut self, builder: &mut Builder, state: State, case: Option<Case>) -> ControlFlow<End, State> {
        let source = self.plan.source;
        let value = match (self.plan.reading(state), case) {
            (_, Some(Case::Exact(value))) => value,
            (Reading::Fixed(value), _) => {
                self.path().doubtful |= self.hints.was_written(state.pos);
                self.path().cells.push((state.pos, value));
                value
            }
            (Reading::Volatile(exact, class), _) => {
                self.findings.push((state.pos, Finding::Volatile));
                let value = builder.emit(Op::Load(state.pos));
                match (if case.is_some() { &[][..] } else { &exact }, class) {
                    ([], None) => return Break(End::Leave(state)),
                    ([], Some(class)) => {
                        any_of_class(builder, state, value, class);
                        return self.execute(builder, state, Instruction::Nothing);
                    }
                    (&[only], None) => {
                        let same = builder.binary(Operator::Equal, value, Const(only));
                        guard(builder, state, same, Hazard::UnknownCode);
                        only
                    }
                    _ => {
                        let cases = exact.iter().map(|&n| (n, self.block_at(state, Some(Case::Exact(n))))).collect();
                        return Break(End::Switch { value, cases, default: self.block_at(state, Some(Case::Rest)) });
                    }
                }
            }
        };
        self.execute(builder, state, Instruction::decode(value, state.quoted, &source.rules))
    }

    fn execute(&mut self, builder: &mut Builder, state: State, instruction: Instruction) -> ControlFlow<End, State> {
        self.operate(builder, state, instruction);
        builder.count_step(self.plan.source.grid.byte(state.pos));
        let size = self.plan.source.grid.size;
        let mut successors = instruction.successors(state, size);
        if !matches!(instruction, Instruction::Branch(_) | Instruction::Random) {
            let Some(next) = successors.next() else { return Break(End::Halt) };
            self.path().doubtful |= wraps(state, next);
            return Continue(next);
        }
        let targets: Vec<BlockId> = successors.map(|next| self.block_at(next, None)).collect();
        Break(match targets[..] {
            [zero, nonzero] => End::Branch {
                value: builder.pop(),
                targets: [zero, nonzero],
                odds: self.hints.branches.get(&state.pos).copied().unwrap_or_default(),
            },
            _ => End::Switch {
                value: builder.emit(Op::Random),
                cases: (0..3).zip(targets.clone()).collect(),
                default: targets[3],
            },
        })
    }

    /// An instruction's work on the stack, the playfield and the streams.
    fn operate(&mut self, builder: &mut Builder, state: State, instruction: Instruction) {
        let result = match instruction {
            Instruction::Push(value) => Const(value),
            Instruction::Binary(operator) => {
                self.check_divisor(builder, state, operator);
                let (right, left) = (builder.pop(), builder.pop());
                builder.binary(operator, left, right)
            }
            Instruction::Not => {
                let value = builder.pop();
                builder.binary(Operator::Equal, value, Const(0))
            }
            Instruction::Duplicate => builder.peek(0),
            Instruction::Swap => {
                let (top, below) = (builder.pop(), builder.pop());
                builder.push(top);
                below
            }
            Instruction::ReadNumber => builder.emit(Op::ReadNumber),
            Instruction::ReadByte => {
                let byte = builder.emit(Op::ReadByte);
                builder.narrow(byte, self.plan.source.rules.input)
            }
            Instruction::Get => {
                let (x, y) = self.address(builder);
                builder.emit(Op::Get(x, y))
            }
            Instruction::Put => return self.put(builder, builder.exit(state)),
            Instruction::Drop | Instruction::PrintNumber | Instruction::PrintByte => {
                let value = builder.pop();
                match instruction {
                    Instruction::PrintNumber => builder.emit(Op::PrintNumber(value, b' ')),
                    Instruction::PrintByte => builder.emit(Op::PrintByte(value)),
                    _ => value,
                };
                return;
            }
            _ => return,
        };
        builder.push(result);
    }

    /// A zero divisor that does more than push zero is the fallback's business.
    fn check_divisor(&mut self, builder: &mut Builder, state: State, operator: Operator) {
        if matches!(operator, Operator::Div | Operator::Rem) {
            let divisor = builder.peek(0);
            if divisor == Const(0) {
                self.findings.push((state.pos, Finding::ZeroDivisor));
            }
            if let (ZeroDivisor::Fails, _) | (ZeroDivisor::Asks, Operator::Div) =
                (self.plan.source.rules.zero_divisor, operator)
            {
                guard(builder, state, divisor, Hazard::ZeroDivisor);
            }
        }
    }

    fn address(&mut self, builder: &mut Builder) -> (Value, Value) {
        let (y, x) = (builder.pop(), builder.pop());
        if let (Const(x), Const(y)) = (x, y)
            && !self.plan.source.rules.is_unbounded()
            && self.plan.source.grid.size.locate(x, y).is_none()
        {
            self.findings.push((builder.pos, Finding::Outside(x, y)));
        }
        (x, y)
    }

    fn put(&mut self, builder: &mut Builder, exit: Exit) {
        let source = self.plan.source;
        let (x, y) = self.address(builder);
        let whole = builder.pop();
        let value = builder.narrow(whole, source.rules.cells);
        if let (Const(whole), Const(kept)) = (whole, value)
            && whole != kept
        {
            self.findings.push((builder.pos, Finding::Cut(whole, kept)));
        }
        builder.emit_with(Op::Put { x, y, value, reach: Rect::whole(source.grid.size) }, Some(exit));
        // The cells before a put may not need a watch where those after it do.
        self.begin_path(builder);
    }
}

fn guard(builder: &mut Builder, state: State, passes: Value, hazard: Hazard) {
    builder.emit_with(Op::Guard(passes, hazard), Some(builder.exit(state)));
}

/// Does the work of a cell that holds `value`, after guards that it is of `class`.
fn any_of_class(builder: &mut Builder, state: State, value: Value, class: Class) {
    let (passes, pushed) = match class {
        Class::Text => (builder.binary(Operator::Sub, value, Const(b'"'.into())), Some(value)),
        Class::Inert => (builder.emit(Op::IsInert(value)), None),
        Class::Digit => {
            let digit = builder.binary(Operator::Sub, value, Const(b'0'.into()));
            (builder.binary(Operator::Below, digit, Const(10)), Some(digit))
        }
    };
    guard(builder, state, passes, Hazard::UnknownCode);
    pushed.into_iter().for_each(|value| builder.push(value));
}
