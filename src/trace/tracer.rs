//! The state of a trace, and the small moves that every instruction is made of.

use super::findings::{Finding, VolatileRun};
use super::plan::Plan;
use super::starts::{Given, Guess, Pointer, Rank, Start, Starts, Table};
use crate::budgets::Work;
use crate::geometry::{Address, Area, Direction, Pos, Rect, Size, State};
use crate::ir::{Assumption, Block, BlockId, Builder, End, Graph, Hazard, Line, Op, Span, Value};
use crate::machine::fingerprints::Fingerprint;
use crate::profile::Profile;
use cranelift_entity::PrimaryMap;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What follows a step.
pub enum Next {
    Step(State),
    End(End),
}

pub struct Tracer<'p, 'a> {
    pub plan: Plan<'a>,
    pub profile: &'p Profile,
    pub work: Work,
    pub starts: Starts,
    /// The graph so far. Traced cells are added to its last assumption.
    pub graph: Graph<'a>,
    /// Findings and volatile runs are kept with their block, and dropped if that is traced again.
    pub findings: Vec<(BlockId, Pos, Finding)>,
    pub volatile_runs: Vec<(BlockId, VolatileRun)>,
    /// For a landing and a direction, all the landings of its lane, in the order in which the pointer meets them.
    pub lanes: BTreeMap<(Pos, Direction), Rc<[Pos]>>,
    /// For a lane's first landing, the landings that seek to the lane's end.
    pub whole_seeks: BTreeMap<(Pos, Direction), Vec<Pos>>,
    /// The targets of each table.
    pub tables: BTreeMap<Table, BTreeMap<Pointer, BlockId>>,
    /// The areas that hold more targets, by the rank at which to add them. The guess becomes `None` once they are
    /// added.
    pub wanted: BTreeMap<(Rank, Table, Area), Option<Guess>>,
    /// `loadable` has the meanings that the program can give each letter, and `letter_cells` the cells that run each.
    pub loadable: BTreeSet<(u8, Option<Fingerprint>)>,
    pub letter_cells: BTreeSet<(u8, Pos)>,
    /// Whether the source has a `{`.
    pub has_blocks: bool,

    /// The block that is being traced, and whether its cells have been traced before.
    pub id: BlockId,
    pub is_retracing: bool,
    pub builder: Builder,
    /// The state before the step that is being traced, and the cell that the step runs. In Befunge-98 blanks may lie
    /// between.
    pub state: State,
    pub cell: Pos,
    pub given: Vec<Given>,
    pub guess: Guess,
}

impl<'p, 'a> Tracer<'p, 'a> {
    pub fn new(plan: Plan<'a>, profile: &'p Profile, work: Work) -> Self {
        let (grid, rules) = (&plan.source.grid, plan.source.rules);
        let mut graph = Graph::new(grid, rules, PrimaryMap::new());
        (graph.patched, graph.hints) = (plan.patched.clone(), profile.hints());
        let (findings, volatile_runs, lanes, whole_seeks, tables, wanted, loadable, letter_cells) = Default::default();
        let (is_retracing, state, cell, given, guess) = Default::default();
        let (starts, builder) = (Starts::new(grid.size), Builder::new(grid.size, &rules, state));
        let (id, has_blocks) = (BlockId::START, rules.has_stack_of_stacks && grid.bytes.contains(&b'{'));
        #[rustfmt::skip]
        return Self {
            plan, profile, work, starts, graph, findings, volatile_runs, lanes, whole_seeks, tables, wanted, loadable,
            letter_cells, has_blocks, id, is_retracing, builder, state, cell, given, guess,
        };
    }

    pub fn size(&self) -> Size {
        self.graph.grid.size
    }

    /// The block that starts at a state. Until it is traced, it leaves for the fallback.
    pub fn block_given(&mut self, state: State, given: Vec<Given>, rank: Rank) -> BlockId {
        let id = self.starts.add(Start { state, given }, &self.guess, rank, self.is_retracing);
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

    pub fn block_at(&mut self, state: State) -> BlockId {
        self.block_given(state, Vec::new(), Rank::Likely)
    }

    /// An arm: a block that starts at this step's state, with `more` added to what is given.
    pub fn arm(&mut self, more: &[Given], rank: Rank) -> BlockId {
        let tests_the_cell = matches!(more, [Given::Holding(..) | Given::Next(_)]);
        let known = self.given.iter().filter(|given| !(tests_the_cell && matches!(given, Given::Next(_))));
        self.block_given(self.state, known.chain(more).copied().collect(), rank)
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
        self.builder.emit_with(Op::Guard(passes, hazard), Some(self.builder.exit(self.state)));
    }

    /// Records a finding, unless the path is only a guess, which must cause no warnings.
    pub fn find(&mut self, pos: Pos, finding: Finding) {
        self.findings.extend((!self.plan.is_guessing).then_some((self.id, pos, finding)));
    }

    pub fn meanings(&self, letter: u8) -> impl Iterator<Item = Option<Fingerprint>> {
        self.loadable.range((letter, None)..(letter + 1, None)).map(|&(_, meaning)| meaning)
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
