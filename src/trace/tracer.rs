//! The state of a trace, and the small moves that every instruction is made of.

use super::findings::{Finding, VolatileRun};
use super::plan::Plan;
use super::starts::{Legacy, Rank, Start, Starts, Tested};
use crate::budgets::Work;
use crate::geometry::{Address, Direction, Pos, Rect, Size, State};
use crate::ir::{Assumption, Block, BlockId, Builder, End, Exit, Graph, Hazard, Line, Op, Span, Value};
use crate::profile::Profile;
use cranelift_entity::PrimaryMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// What follows a step.
pub enum Next {
    Step(State),
    End(End),
}

/// What a language adds to the search. A value of this type holds what the language learns of the whole program.
pub trait Language: Sized {
    /// What an arm may know of its first step, beside the test of a volatile cell.
    type Given: Copy + Eq + Hash;
    /// What a path is likely to have done to the pointer.
    type Guess: Clone + Default;

    fn new(profile: &Profile) -> Self;

    fn step(tracer: &mut Tracer<Self>) -> Next;

    /// Records in an arm's block what it relies on.
    fn restrict(_given: Self::Given, _block: &mut Block) {}

    /// Whether the block from `start` may run on to `next` after so many steps. `None` leaves that to the joins.
    fn may_run_on(_start: &Start<Self::Given>, _steps: u32, _next: State) -> Option<bool> {
        None
    }

    /// Whether code that no path leads to may run all the same.
    fn has_computed_jumps(&self) -> bool {
        false
    }

    /// Adds the ways that have waited for all likelier code. Returns whether there were any.
    fn add_waiting_ways(_tracer: &mut Tracer<Self>) -> bool {
        false
    }

    /// Completes the graph and the findings once the search has ended.
    fn finish(_tracer: &mut Tracer<Self>) {}
}

pub struct Tracer<'p, 'a, L: Language> {
    pub language: L,
    pub plan: Plan<'a>,
    pub profile: &'p Profile,
    pub work: Work,
    /// The part of the budget that only sure code may spend.
    reserve: u64,
    pub starts: Starts<L::Given, L::Guess>,
    /// The graph so far. Traced cells are added to its last assumption.
    pub graph: Graph<'a>,
    /// Findings and volatile runs are kept with their block, and dropped if that is traced again.
    pub findings: Vec<(BlockId, Pos, Finding)>,
    pub volatile_runs: Vec<(BlockId, VolatileRun)>,
    /// For a landing and a direction, all the landings of its lane, in the order in which the pointer meets them.
    pub lanes: BTreeMap<(Pos, Direction), Rc<[Pos]>>,
    /// For a lane's first landing, the landings that seek to the lane's end.
    pub whole_seeks: BTreeMap<(Pos, Direction), Vec<Pos>>,

    /// The block that is being traced, and whether its cells have been traced before.
    pub id: BlockId,
    pub is_retracing: bool,
    pub builder: Builder,
    pub legacy: Legacy<L::Guess>,
    /// The state before the step that is being traced, and the cell that the step runs. In Befunge-98 blanks may lie
    /// between.
    pub state: State,
    pub cell: Pos,
    /// What is known of that step.
    pub tested: Option<Tested>,
    pub given: Vec<L::Given>,
    pub kept_exit: Option<Exit>,
}

impl<'p, 'a, L: Language> Tracer<'p, 'a, L> {
    pub fn new(plan: Plan<'a>, profile: &'p Profile, work: Work) -> Self {
        let (grid, rules) = (&plan.source.grid, plan.source.rules);
        let mut graph = Graph::new(grid, rules, PrimaryMap::new());
        (graph.patched, graph.hints) = (plan.patched.clone(), profile.hints());
        Self {
            language: L::new(profile),
            plan,
            profile,
            work,
            reserve: work.left() / 2,
            starts: Starts::new(grid.size),
            graph,
            findings: Vec::new(),
            volatile_runs: Vec::new(),
            lanes: BTreeMap::new(),
            whole_seeks: BTreeMap::new(),
            id: BlockId::START,
            is_retracing: false,
            builder: Builder::new(grid.size, &rules, State::default()),
            legacy: Legacy::default(),
            state: State::default(),
            cell: Pos::default(),
            tested: None,
            given: Vec::new(),
            kept_exit: None,
        }
    }

    /// How many more blocks of this size a guess may queue. While sure code is being traced, it must leave the reserve.
    pub fn affordable(&self, size: usize) -> usize {
        let spare = self.work.left().saturating_sub(if self.plan.is_guessing { 0 } else { self.reserve });
        ((spare / Work::of_code(size)) as usize).saturating_sub(self.starts.backlog())
    }

    pub fn size(&self) -> Size {
        self.graph.grid.size
    }

    /// The block for a start. Until it is traced, it leaves for the fallback.
    pub fn block_for(&mut self, start: Start<L::Given>, rank: Rank) -> BlockId {
        let state = start.state;
        let id = self.starts.add(start, &self.legacy, rank, self.is_retracing);
        if !self.graph.blocks.is_valid(id) {
            self.graph.blocks.push(Block::leaving(state));
            self.work.charge_code(self.graph.blocks[id].size());
        }
        id
    }

    /// Adds a block that is complete as it stands.
    pub fn add_block(&mut self, block: Block) -> BlockId {
        self.starts.skip_an_id();
        self.work.charge_code(block.size());
        self.graph.blocks.push(block)
    }

    pub fn block_given(&mut self, state: State, given: Vec<L::Given>, rank: Rank) -> BlockId {
        self.block_for(Start { state, tested: None, given }, rank)
    }

    pub fn block_at(&mut self, state: State) -> BlockId {
        self.block_given(state, Vec::new(), Rank::Likely)
    }

    /// An arm: a block that starts at this step's state, with `more` added to what is given.
    pub fn arm(&mut self, more: &[L::Given], rank: Rank) -> BlockId {
        self.block_for(Start { state: self.state, tested: self.tested, given: [&self.given, more].concat() }, rank)
    }

    /// An arm that knows more of this step's volatile cell.
    pub fn arm_after(&mut self, tested: Tested, rank: Rank) -> BlockId {
        self.block_for(Start { state: self.state, tested: Some(tested), given: self.given.clone() }, rank)
    }

    /// The state after this step, if it heads this way.
    pub fn heading(&self, direction: Direction) -> State {
        self.size().ahead(State::new(self.cell, direction))
    }

    pub fn onwards(&self) -> State {
        self.heading(self.state.direction)
    }

    pub fn reflected(&self) -> State {
        self.heading(self.state.direction.opposite())
    }

    /// The state after a pointer moves on from `cell`, which may lie beyond the torus's edge, and then wraps. `None` if
    /// the pointer's line misses the torus.
    pub fn after(&mut self, cell: Address, direction: Direction) -> Option<State> {
        let (size, corner) = (self.size(), Address::from(Rect::whole(self.size()).max));
        let last = match direction {
            _ if size.locate(cell.x, cell.y).is_some() => cell,
            Direction::Right => Address { x: corner.x, ..cell },
            Direction::Down => Address { y: corner.y, ..cell },
            Direction::Left => Address { x: 0, ..cell },
            Direction::Up => Address { y: 0, ..cell },
        };
        let state = size.ahead(State::new(size.locate(last.x, last.y)?, direction));
        if last != cell {
            self.assume_wrap_before(state.pos, direction);
        }
        Some(state)
    }

    /// Counts this step, and goes on from a state.
    pub fn go_to(&mut self, state: State) -> Next {
        self.builder.count_steps(1, &[self.graph.grid.byte(self.cell)]);
        Next::Step(state)
    }

    pub fn go_on(&mut self) -> Next {
        self.go_to(self.onwards())
    }

    /// Leaves this step to the fallback.
    pub fn leave(&self) -> Next {
        Next::End(End::Leave(self.state))
    }

    /// Leaves this step to the fallback if `passes` is zero.
    pub fn guard(&mut self, passes: Value, hazard: Hazard) {
        self.builder.emit_with(Op::Guard(passes, hazard), Some(self.exit()));
    }

    /// The exit that leaves this step to the fallback. A step that may leave after it has popped must `keep_exit` first.
    pub fn exit(&self) -> Exit {
        self.kept_exit.clone().unwrap_or_else(|| self.builder.exit(self.state))
    }

    pub fn keep_exit(&mut self) {
        self.kept_exit = Some(self.exit());
    }

    /// Records a finding, unless the path is only a guess, which must cause no warnings.
    pub fn find(&mut self, pos: Pos, finding: Finding) {
        self.findings.extend((!self.plan.is_guessing && !self.legacy.is_doubtful).then_some((self.id, pos, finding)));
    }

    pub fn begin_assumption(&mut self) {
        self.builder.emit(Op::Assume(self.graph.assumptions.push(Assumption::default())));
    }

    pub fn update_assumption(&mut self, update: impl FnOnce(&mut Assumption)) {
        if let Some((_, assumption)) = self.graph.assumptions.last_mut() {
            update(assumption);
        }
    }

    /// Notes that this step has looked at a cell.
    #[inline]
    pub fn visit(&mut self, pos: Pos) {
        self.work.charge(1);
        self.plan.note_walk(pos, self.state.direction);
    }

    /// Notes that a cell is traced as this value.
    #[inline]
    pub fn assume(&mut self, pos: Pos, value: i64) {
        self.assume_as(pos, value, self.state.quoted || !self.graph.rules.has_inert_cells);
    }

    /// Like `assume`, with the meaning of [`Span::is_exact`].
    #[inline]
    pub fn assume_as(&mut self, pos: Pos, value: i64, is_exact: bool) {
        self.visit(pos);
        let (was_written, is_patched) = (self.profile.was_written(pos), value != self.plan.source.initial(pos));
        self.update_assumption(|assumption| {
            assumption.add(Span { cells: Rect::cell(pos), is_exact });
            assumption.may_be_data |= was_written;
            assumption.awaits_writes |= is_patched;
        });
    }

    /// If `pos` is the first cell of its line, a Befunge-98 pointer has wrapped to it. This assumes that the line is
    /// blank outside the torus.
    pub fn assume_wrap_before(&mut self, pos: Pos, direction: Direction) {
        if self.size().is_first(pos, direction) {
            self.update_assumption(|assumption| {
                assumption.lines.push(Line::through(pos, direction));
                assumption.may_be_data = true;
            });
        }
    }
}
