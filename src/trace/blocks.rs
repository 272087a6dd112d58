//! States to blocks of IR. A block runs from a join or a branch to the next.
//!
//! Where a step can go several ways, the block ends before it. Each *arm* is then a block that starts at the same
//! state, and traces that step again, given what was found out. So every block starts where the fallback could.

use super::funge98::{Course, Guess};
use super::lanes::Lanes;
use super::operations::Operations;
use super::plan::TracedAs;
use super::volatile::Test;
use super::{Finding, Plan, Reachable, Trace, VolatileRun};
use crate::geometry::{Direction, Pos, State};
use crate::ir::{Assumption, Block, BlockId, Builder, Case, End, Facts, Graph, Op, Range, Value};
use crate::profile::Profile;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// What an arm knows of its first step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Given {
    /// The volatile cell holds this value.
    Holding(Pos, i64),
    /// It holds none of those that were tested for, and this is to be tested next.
    Next(Test),
    /// A seek has passed all the cells before this landing, and has stopped on it or reached its end.
    Passing { pos: Pos, has_stopped: bool },
    /// The value this deep in the stack.
    Operand(usize, i64),
    /// An operand is none of those that were tested for.
    OtherOperand,
    /// Whether there is input to read.
    Input(bool),
    /// The step before has changed these registers.
    Changed(u64),
    /// The step before has failed, and reflected.
    Reflected,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Start {
    state: State,
    given: Vec<Given>,
}

/// A step: the state before it, and the cell that it runs. In Befunge-93 the state is on that cell.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub state: State,
    pub pos: Pos,
}

/// What follows a step.
pub(super) enum Next {
    Step(State),
    End(End),
}

/// The budget of the wildcards' cases, however small the rest of the graph.
const LEAST_FOR_WILDCARDS: usize = 4000;

/// How the joins are known.
pub(super) enum Ways<'p> {
    /// Befunge-93's states are explored beforehand.
    Explored(&'p Reachable),
    /// Where a Befunge-98 instruction leads depends on its operands, so the tracer finds out as it goes.
    Followed(&'p mut Course),
}

pub(super) struct Tracer<'p, 'a> {
    pub plan: &'p Plan<'a>,
    pub profile: &'p Profile,
    pub ways: Ways<'p>,
    /// Its last assumption is the one being added to.
    pub graph: Graph<'a>,
    /// Each block that an edge leads to, traced or not, with what was guessed on the first.
    starts: PrimaryMap<BlockId, (Start, Guess)>,
    ids: FxHashMap<Start, BlockId>,
    /// Of the step that is being traced.
    pub given: Vec<Given>,
    pub guess: Guess,
    pub lanes: Lanes,
    pub findings: Vec<(Pos, Finding)>,
    pub volatile_runs: Vec<VolatileRun>,
    pub spent: usize,
}

/// What is left when the graph has grown to `budget` goes to the fallback.
///
/// Unlikely ways are traced last, so that a join has the guess of a likely one. Among them, the cases of wildcards lead to
/// much code that never runs, and get only twice as much again as the rest took. So they neither crowd out the code of
/// another loop, nor cut it into more blocks.
pub(super) fn build<'a>(plan: &Plan<'a>, ways: Ways, profile: &Profile, budget: usize) -> Trace<'a> {
    let wider;
    let mut graph = Graph::new(&plan.source.grid, plan.source.rules, PrimaryMap::new());
    (graph.patched, graph.hints) = (plan.patched.clone(), profile.hints());
    let (starts, ids, given, guess, lanes, findings, volatile_runs) = Default::default();
    let mut tracer =
        Tracer { plan, profile, ways, graph, starts, ids, given, guess, lanes, findings, volatile_runs, spent: 0 };
    tracer.block_at(tracer.graph.start());

    let mut unlikely = Vec::new();
    let mut complete = tracer.trace_new_starts(budget, &mut unlikely);
    if !unlikely.is_empty() && matches!(tracer.ways, Ways::Explored(_)) {
        wider = Reachable::explore(plan, true);
        tracer.ways = Ways::Explored(&wider);
        tracer.trace_unlikely(unlikely, budget.min(3 * tracer.spent + LEAST_FOR_WILDCARDS));
    } else {
        complete &= tracer.trace_unlikely(unlikely, budget);
    }

    let Tracer { graph, findings, volatile_runs, .. } = tracer;
    Trace { source: plan.source, graph, findings, volatile_runs, complete }
}

impl Tracer<'_, '_> {
    /// Traces until every start has a block, but puts off the unlikely ones. Returns whether the budgets allowed all.
    fn trace_new_starts(&mut self, budget: usize, unlikely: &mut Vec<BlockId>) -> bool {
        let mut complete = true;
        while let Some((start, _)) = self.starts.get(self.graph.blocks.next_key()) {
            let id = self.graph.blocks.push(Block::leaving(start.state));
            if start.given.last().is_some_and(|given| given.is_unlikely()) {
                unlikely.push(id);
            } else {
                complete &= self.trace_start(id, budget);
            }
        }
        complete
    }

    /// And all that they lead to. Returns whether the budgets allowed that.
    fn trace_unlikely(&mut self, mut unlikely: Vec<BlockId>, budget: usize) -> bool {
        let mut complete = true;
        while !unlikely.is_empty() {
            for id in std::mem::take(&mut unlikely) {
                complete &= self.trace_start(id, budget);
            }
            complete &= self.trace_new_starts(budget, &mut unlikely);
        }
        complete
    }

    fn trace_start(&mut self, id: BlockId, budget: usize) -> bool {
        let (start, guess) = self.starts[id].clone();
        let is_explored = !matches!(self.ways, Ways::Explored(reachable) if !reachable.contains(start.state));
        let is_affordable = self.spent < budget && is_explored;
        if is_affordable {
            self.guess = guess;
            self.graph.blocks[id] = self.block(start);
        }
        self.spent += self.graph.blocks[id].size();
        is_affordable
    }

    pub fn block_at(&mut self, state: State) -> BlockId {
        if let Ways::Followed(course) = &mut self.ways {
            course.joins.insert(state);
        }
        self.block_given(state, Vec::new())
    }

    /// A block that takes this step again, and knows one thing more.
    pub fn arm(&mut self, state: State, more: Given) -> BlockId {
        let known =
            self.given.iter().copied().filter(|given| !matches!(given, Given::Next(_)) || !more.is_of_the_cell());
        self.block_given(state, known.chain([more]).collect())
    }

    pub fn block_given(&mut self, state: State, given: Vec<Given>) -> BlockId {
        let start = Start { state, given };
        *self.ids.entry(start.clone()).or_insert_with(|| self.starts.push((start, self.guess.clone())))
    }

    fn block(&mut self, start: Start) -> Block {
        let source = self.plan.source;
        let mut builder = Builder::new(source.grid.size, &source.rules, start.state);
        self.begin_assumption(&mut builder);
        self.given.clone_from(&start.given);
        let mut state = start.state;
        let end = loop {
            let next = match self.ways {
                Ways::Explored(_) => self.cell(&mut builder, Site { state, pos: state.pos }),
                Ways::Followed(_) => self.funge98_step(&mut builder, state),
            };
            self.given.clear();
            state = match next {
                Next::End(end) => break end,
                Next::Step(next) if self.is_interior(state, next) && !builder.is_full() => next,
                Next::Step(next) => break End::Jump(self.block_at(next)),
            };
        };
        let mut block = builder.finish(end);
        start.given.into_iter().for_each(|given| given.restrict(&mut block));
        block
    }

    /// Whether a block may run on from one state to the next: nothing else leads there.
    fn is_interior(&mut self, from: State, to: State) -> bool {
        match &mut self.ways {
            Ways::Explored(reachable) => reachable.is_interior(to),
            Ways::Followed(course) => course.is_only_way(from, to),
        }
    }

    pub fn begin_assumption(&mut self, builder: &mut Builder) {
        builder.emit(Op::Assume(self.graph.assumptions.push(Assumption::default())));
    }

    pub fn update_assumption(&mut self, update: impl FnOnce(&mut Assumption)) {
        if let Some((_, assumption)) = self.graph.assumptions.last_mut() {
            update(assumption);
        }
    }

    /// Notes that a cell is traced as this value, by a pointer that is in `state` but for its place.
    #[inline]
    pub fn assume(&mut self, pos: Pos, value: i64, state: State) {
        self.note_walk(pos, state.direction);
        let (was_written, is_patched) = (self.profile.was_written(pos), value != self.plan.source.initial(pos));
        let is_exact = state.quoted || self.graph.rules.is_funge98();
        self.update_assumption(|assumption| {
            assumption.add(pos, is_exact);
            assumption.may_be_data |= was_written;
            assumption.awaits_writes |= is_patched;
        });
    }

    fn note_walk(&mut self, pos: Pos, direction: Direction) {
        if let Ways::Followed(course) = &mut self.ways {
            course.walked.insert((pos, !direction.is_horizontal()));
        }
    }

    /// Finds out what a cell holds, and executes that.
    pub fn cell(&mut self, builder: &mut Builder, site: Site) -> Next {
        builder.pos = site.pos;
        match self.plan.traced_as(site.pos, site.state.quoted) {
            TracedAs::Value(value) => {
                self.assume(site.pos, value, site.state);
                self.execute(builder, site, value)
            }
            TracedAs::Cases(exact, class) => {
                self.note_walk(site.pos, site.state.direction);
                self.volatile_cell(builder, site, &exact, class)
            }
        }
    }

    pub fn execute(&mut self, builder: &mut Builder, site: Site, value: i64) -> Next {
        match self.ways {
            Ways::Explored(_) => self.execute_plainly(builder, site, value),
            Ways::Followed(_) => self.execute_funge98(builder, site, value),
        }
    }

    pub fn operations<'o>(&'o mut self, builder: &'o mut Builder, site: Site) -> Operations<'o> {
        let (source, offset) = (self.plan.source, [Value::Const(0); 2]);
        Operations { builder, site, source, offset, findings: &mut self.findings }
    }
}

impl Given {
    fn is_unlikely(self) -> bool {
        matches!(self, Self::Next(Test::EveryInstruction) | Self::Input(false) | Self::Reflected)
    }

    fn is_of_the_cell(self) -> bool {
        matches!(self, Self::Holding(..) | Self::Next(_))
    }

    /// Keeps the fallback from entering an arm where this does not hold.
    fn restrict(self, block: &mut Block) {
        match self {
            Self::Holding(cell, value) => block.case = block.case.or(Some(Case::Holding(cell, value))),
            Self::Operand(depth, value) => {
                let stack = &mut block.facts.stack;
                stack.resize(stack.len().max(depth + 1), Range::ANY);
                stack[depth] = Range::exactly(value);
                debug_assert!(depth < Facts::STACK_DEPTH);
            }
            Self::Input(_) | Self::Passing { .. } => block.case = Some(Case::Other),
            // These arms test all that they rely on.
            Self::Next(_) | Self::OtherOperand | Self::Changed(_) | Self::Reflected => {}
        }
    }
}
