//! The way from one instruction to the next: blanks, comments and wraps, all of which are assumed.

use crate::common::funge98::BLANK;
use crate::geometry::{Address, Direction, Pos, Rect, State};
use crate::ir::Value::Const;
use crate::ir::{Builder, End, Line, Op, Operator};
use crate::trace::Finding;
use crate::trace::blocks::{Next, Site, Tracer};
use crate::trace::plan::TracedAs;

const COMMENT: i64 = b';' as i64;

impl Tracer<'_, '_> {
    /// The cells of a line after one, round and round, until each has been met inside a comment and outside one.
    fn line_after(&self, from: Pos, direction: Direction) -> impl Iterator<Item = Pos> + use<> {
        let size = self.graph.grid.size;
        let len = if direction.is_horizontal() { size.width } else { size.height };
        std::iter::successors(Some(from), move |&pos| Some(size.wrapping_neighbour(pos, direction)))
            .skip(1)
            .take(2 * len as usize)
    }

    /// The next cell after `from` that is an instruction, or volatile. `None` if the pointer is lost.
    pub(super) fn walk(&mut self, builder: &mut Builder, state: State, from: Pos) -> Option<Pos> {
        let mut is_in_comment = false;
        for pos in self.line_after(from, state.direction) {
            self.assume_wrap_before(pos, state.direction);
            match self.plan.traced_as(pos, false) {
                TracedAs::Value(value) if is_in_comment || value == BLANK || value == COMMENT => {
                    self.assume(pos, value, state);
                    is_in_comment ^= value == COMMENT;
                }
                TracedAs::Cases(..) if is_in_comment => {
                    is_in_comment = self.plan.source.initial(pos) != COMMENT;
                    let value = builder.emit(Op::Load(pos.into()));
                    let passes = builder.binary(
                        if is_in_comment { Operator::Sub } else { Operator::Equal },
                        value,
                        Const(COMMENT),
                    );
                    self.operations(builder, Site { state, pos }).guard_code(passes);
                }
                _ => return Some(pos),
            }
        }
        self.findings.push((self.graph.grid.size.wrapping_neighbour(from, state.direction), Finding::Lost));
        None
    }

    /// If a cell is the first of its line, the pointer has come to it over all that lies outside the torus.
    fn assume_wrap_before(&mut self, pos: Pos, direction: Direction) {
        if self.graph.grid.size.neighbour(pos, direction.opposite()).is_none() {
            let line = Line {
                is_vertical: !direction.is_horizontal(),
                index: if direction.is_horizontal() { pos.y } else { pos.x },
            };
            self.update_assumption(|assumption| {
                assumption.lines.push(line);
                assumption.may_be_data = true;
            });
        }
    }

    /// The state of a pointer that rests on some cell of a line of the torus. Off the torus, that is the one at its edge.
    pub(super) fn resting_on(&mut self, cell: Address, direction: Direction) -> Option<State> {
        let size = self.graph.grid.size;
        if let Some(pos) = size.locate(cell.x, cell.y) {
            return Some(State { pos, direction, quoted: false });
        }
        let corner = Address::from(Rect::whole(size).max);
        let pos = match direction {
            Direction::Right => size.locate(corner.x, cell.y),
            Direction::Down => size.locate(cell.x, corner.y),
            Direction::Left => size.locate(0, cell.y),
            Direction::Up => size.locate(cell.x, 0),
        }?;
        self.assume_wrap_before(size.wrapping_neighbour(pos, direction), direction);
        Some(State { pos, direction, quoted: false })
    }

    /// Counts the step, and passes over so many cells.
    pub(super) fn skip(&mut self, builder: &mut Builder, site: Site, cells: i64) -> Next {
        let direction = site.state.direction;
        let state = self.resting_on(Address::from(site.pos) + direction.delta() * cells, direction);
        self.go_to(builder, site, state.expect("it has stayed on its line"))
    }

    /// It takes no step. So if such blanks could be all that a line holds, the fallback must find out.
    pub(super) fn pass_volatile_blank(&mut self, site: Site) -> Next {
        let mut is_in_comment = false;
        let has_an_instruction = self.line_after(site.pos, site.state.direction).any(|pos| {
            let (value, is_fixed) = match self.plan.traced_as(pos, false) {
                TracedAs::Value(value) => (value, true),
                TracedAs::Cases(..) => (if is_in_comment { self.plan.source.initial(pos) } else { BLANK }, false),
            };
            is_in_comment ^= value == COMMENT;
            is_fixed && !is_in_comment && value != BLANK && value != COMMENT
        });
        if has_an_instruction { Next::Step(site.onwards()) } else { Next::End(End::Leave(site.state)) }
    }

    /// One step pushes one space, for the run that starts at the site or, past the edge, after it.
    pub(super) fn spaces_in_a_string(&mut self, builder: &mut Builder, site: Site) -> Next {
        let state = site.state;
        for pos in self.line_after(site.pos, state.direction) {
            self.assume_wrap_before(pos, state.direction);
            let TracedAs::Value(value) = self.plan.traced_as(pos, true) else { break };
            self.assume(pos, value, state);
            if value != BLANK {
                builder.push(Const(BLANK));
                builder.count_steps(1, b" ");
                return match self.graph.grid.size.neighbour(pos, state.direction.opposite()) {
                    Some(last) => Next::Step(State { pos: last, ..state }),
                    // No state lies before the first cell of a line, so this block takes that too.
                    None => self.execute_plainly(builder, Site { state, pos }, value),
                };
            }
        }
        Next::End(End::Leave(state))
    }
}
