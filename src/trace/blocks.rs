//! Reachable states to blocks of IR. A block runs from a join or a branch to the next.

use super::instruction::wraps;
use super::operations::Operations;
use super::plan::{Class, TracedAs};
use super::{Finding, Instruction, Plan, Reachable, Trace, VolatileRun};
use crate::geometry::{Direction, Pos, State};
use crate::ir::{self, Assumption, AssumptionId, Block, BlockId, Builder, End, Graph, Odds, Op, Operator, Value};
use crate::profile::Profile;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// What a `?` beside another costs of the budget. The fallback crosses a field of them faster than native code does.
const RANDOM_COST: usize = 20_000;

/// A block's first state, and for a volatile cell there, the case that it serves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Start {
    state: State,
    case: Option<Arm>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Arm {
    Exact(i64),
    /// The values that have no case of their own: a class, or without one, the failing side.
    Rest,
    /// The same in a wildcard, once the class has been tested for.
    InClass,
    /// A wildcard's other values: a switch over every instruction.
    Wild,
    /// Those of them that are no instruction.
    Inert,
}

/// What follows a cell.
enum Next {
    Cell(State),
    End(End),
}

struct Tracer<'p, 'a> {
    plan: &'p Plan<'a>,
    reachable: &'p Reachable,
    profile: &'p Profile,
    /// Each block that an edge leads to, traced or not.
    starts: PrimaryMap<BlockId, Start>,
    ids: FxHashMap<Start, BlockId>,
    blocks: PrimaryMap<BlockId, Block>,
    /// The last is the one being added to.
    assumptions: PrimaryMap<AssumptionId, Assumption>,
    findings: Vec<(Pos, Finding)>,
    volatile_runs: Vec<VolatileRun>,
    spent: usize,
}

/// What is left when the graph has grown to `budget` goes to the fallback.
///
/// The cases of wildcards lead to much code that never runs. They are traced last, and get only twice as much again as
/// the rest took. So they neither crowd out the code of another loop, nor cut it into more blocks.
pub fn build<'a>(plan: &Plan<'a>, reachable: &Reachable, profile: &Profile, budget: usize) -> Trace<'a> {
    let (starts, ids, blocks, assumptions, findings, volatile_runs) = Default::default();
    let mut tracer =
        Tracer { plan, reachable, profile, starts, ids, blocks, assumptions, findings, volatile_runs, spent: 0 };
    tracer.block_at(State::default(), None);

    let mut wild = Vec::new();
    let complete = tracer.trace_new_starts(budget, Some(&mut wild)) && reachable.complete;
    let wider = (!wild.is_empty()).then(|| Reachable::explore(plan, true));
    tracer.reachable = wider.as_ref().unwrap_or(reachable);
    let budget = budget.min(3 * tracer.spent + 4000);
    for id in wild {
        tracer.trace_start(id, budget);
    }
    tracer.trace_new_starts(budget, None);

    let mut graph = Graph::new(&plan.source.grid, plan.source.rules, tracer.blocks);
    (graph.assumptions, graph.patched, graph.hints) = (tracer.assumptions, plan.patched.clone(), profile.hints());
    Trace { source: plan.source, graph, findings: tracer.findings, volatile_runs: tracer.volatile_runs, complete }
}

impl Tracer<'_, '_> {
    /// Traces until every start has a block, but puts off the cases of wildcards if there is a list for them.
    /// Returns whether the budget allowed all.
    fn trace_new_starts(&mut self, budget: usize, mut wild: Option<&mut Vec<BlockId>>) -> bool {
        let mut complete = true;
        while let Some(&Start { state, case }) = self.starts.get(self.blocks.next_key()) {
            let id = self.blocks.push(Block::leaving(state));
            match (&mut wild, case) {
                (Some(wild), Some(Arm::Wild)) => wild.push(id),
                _ => complete &= self.trace_start(id, budget),
            }
        }
        complete
    }

    fn trace_start(&mut self, id: BlockId, budget: usize) -> bool {
        let is_affordable = self.spent < budget && self.reachable.contains(self.starts[id].state);
        if is_affordable {
            self.blocks[id] = self.block(self.starts[id]);
        }
        self.spent += self.blocks[id].size();
        is_affordable
    }

    fn block_at(&mut self, state: State, case: Option<Arm>) -> BlockId {
        let start = Start { state, case };
        *self.ids.entry(start).or_insert_with(|| self.starts.push(start))
    }

    fn block(&mut self, start: Start) -> Block {
        let source = self.plan.source;
        let mut builder = Builder::new(source.grid.size, source.rules.outside, start.state);
        self.begin_assumption(&mut builder);
        let mut next = self.cell(&mut builder, start.state, start.case);
        let end = loop {
            next = match next {
                Next::End(end) => break end,
                Next::Cell(state) if self.reachable.is_interior(state) && !builder.is_full() => {
                    self.cell(&mut builder, state, None)
                }
                Next::Cell(state) => break End::Jump(self.block_at(state, None)),
            };
        };
        let case = if let Some(Arm::Exact(value)) = start.case { Some(ir::Case::Holding(value)) } else { None };
        Block { case, ..builder.finish(end) }
    }

    fn begin_assumption(&mut self, builder: &mut Builder) {
        builder.emit(Op::Assume(self.assumptions.push(Assumption::default())));
    }

    fn update_assumption(&mut self, update: impl FnOnce(&mut Assumption)) {
        if let Some((_, assumption)) = self.assumptions.last_mut() {
            update(assumption);
        }
    }

    /// Finds out what a cell holds, and executes that.
    fn cell(&mut self, builder: &mut Builder, state: State, case: Option<Arm>) -> Next {
        builder.pos = state.pos;
        match (case, self.plan.traced_as(state)) {
            (Some(Arm::Exact(value)), _) => self.execute(builder, state, value),
            (_, TracedAs::Value(value)) => {
                let (was_written, is_patched) =
                    (self.profile.was_written(state.pos), value != self.plan.source.initial(state.pos));
                self.update_assumption(|assumption| {
                    assumption.add(state);
                    assumption.may_be_data |= was_written;
                    assumption.awaits_writes |= is_patched;
                });
                self.execute(builder, state, value)
            }
            (_, TracedAs::Cases(exact, class)) => {
                self.volatile_runs.push(VolatileRun {
                    cell: state.pos,
                    block: builder.start(),
                    steps: builder.exit(state).steps,
                });
                self.volatile_cell(builder, state, case, &exact, class)
            }
        }
    }

    /// Tests the values that the cell is known to take, then their class, and in a wildcard then all the others.
    fn volatile_cell(
        &mut self,
        builder: &mut Builder,
        state: State,
        case: Option<Arm>,
        exact: &[i64],
        class: Option<Class>,
    ) -> Next {
        let value = builder.emit(Op::Load(state.pos.into()));
        let is_wildcard = self.plan.is_wildcard(state);
        let (untested, class) = match case {
            None => (exact, class),
            Some(Arm::Inert) => (&[][..], Some(Class::Inert)),
            Some(Arm::Wild) => return self.switch(state, value, &self.plan.instructions(), Arm::Inert),
            Some(_) => (&[][..], class),
        };
        match (untested, class) {
            ([], None) if is_wildcard => Next::End(End::Jump(self.block_at(state, Some(Arm::Wild)))),
            ([], None) => Next::End(End::Leave(state)),
            ([], Some(class)) if is_wildcard && matches!(case, None | Some(Arm::Rest)) => {
                let value = self.operations(builder, state).is_of_class(value, class);
                let targets = [Arm::Wild, Arm::InClass].map(|arm| self.block_at(state, Some(arm)));
                Next::End(End::Branch { value, targets, odds: Odds { taken: [1, 100], flips: 1 } })
            }
            ([], Some(class)) => {
                self.operations(builder, state).any_of_class(value, class);
                self.advance(builder, state, Instruction::Nothing)
            }
            (&[only], None) if !is_wildcard => {
                let is_same = builder.binary(Operator::Equal, value, Value::Const(only));
                self.operations(builder, state).guard_code(is_same);
                self.execute(builder, state, only)
            }
            _ => self.switch(state, value, exact, Arm::Rest),
        }
    }

    fn switch(&mut self, state: State, value: Value, exact: &[i64], rest: Arm) -> Next {
        let cases = exact.iter().map(|&n| (n, self.block_at(state, Some(Arm::Exact(n))))).collect();
        Next::End(End::Switch { value, cases, default: self.block_at(state, Some(rest)) })
    }

    fn operations<'o>(&'o mut self, builder: &'o mut Builder, state: State) -> Operations<'o> {
        Operations { builder, state, source: self.plan.source, findings: &mut self.findings }
    }

    fn execute(&mut self, builder: &mut Builder, state: State, value: i64) -> Next {
        let instruction = Instruction::decode(value, state.quoted, &self.plan.source.rules);
        let may_change_code = instruction == Instruction::Put && self.may_hit_a_fixed_cell(builder);
        if instruction != Instruction::Nothing {
            self.operations(builder, state).add(instruction);
        }
        // The cells before it may not need a watch where those after it do.
        if may_change_code {
            self.begin_assumption(builder);
        }
        self.advance(builder, state, instruction)
    }

    /// Whether a `p` may, with the stack as it is now.
    fn may_hit_a_fixed_cell(&self, builder: &mut Builder) -> bool {
        let (Value::Const(y), Value::Const(x)) = (builder.peek(0), builder.peek(1)) else { return true };
        self.plan.source.grid.size.locate(x, y).is_some_and(|pos| !self.plan.is_volatile(pos))
    }

    /// Counts an instruction's step, and moves the pointer.
    fn advance(&mut self, builder: &mut Builder, state: State, instruction: Instruction) -> Next {
        let grid = &self.plan.source.grid;
        builder.count_steps(1, &[grid.byte(state.pos)]);
        let ahead = |way| State { pos: grid.size.wrapping_neighbour(state.pos, way), direction: way, quoted: false };
        match instruction {
            Instruction::Branch(ways) => {
                let targets = ways.map(|way| self.block_at(ahead(way), None));
                let odds = self.profile.branches.get(&state.pos).copied().unwrap_or_default();
                Next::End(End::Branch { value: builder.pop(), targets, odds })
            }
            Instruction::Random => {
                if Direction::ALL.iter().any(|&way| grid.byte(ahead(way).pos) == b'?') {
                    self.spent += RANDOM_COST;
                }
                let [first @ .., default] = Direction::ALL.map(|way| self.block_at(ahead(way), None));
                Next::End(End::Switch { value: builder.emit(Op::Random), cases: (0..).zip(first).collect(), default })
            }
            _ => match instruction.successors(state, grid.size).next() {
                Some(next) => {
                    self.update_assumption(|assumption| assumption.may_be_data |= wraps(state, next));
                    Next::Cell(next)
                }
                None => Next::End(End::Halt),
            },
        }
    }
}
