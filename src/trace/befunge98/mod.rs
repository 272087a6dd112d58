//! The steps of Befunge-98.
//!
//! A step walks over blanks and comments, and assumes them. An instruction that needs a constant gets an arm for each
//! value that is likely. Whatever has no form in the IR is a call to the fallback, which runs that one instruction.

mod calls;
mod inline;
mod jumps;
mod knowledge;
mod letters;
mod likely;
mod registers;
mod repeats;
mod stacks;
mod tables;
mod walk;

pub use knowledge::Befunge98;

use super::findings::Finding;
use super::plan::TracedAs;
use super::starts::{Rank, Start};
use super::tracer::{Language, Next};
use super::{operations, volatile};
use crate::geometry::{Address, State};
use crate::instruction::Instruction;
use crate::ir::Value::Const;
use crate::ir::{Block, End, Odds, Op, Operator, Restack};
use crate::machine::BLANK;
use crate::profile::Profile;
use knowledge::{Given, Guess, Tracer};
use likely::Traced;

/// A jump into the middle of other code gets a copy of it up to the next coordinate that is a multiple of this.
/// Otherwise a row of jump targets would be cut into blocks of one cell.
const ENTRANCE_CELLS: u32 = 16;

impl Language for Befunge98 {
    type Given = Given;
    type Guess = Guess;

    fn new(profile: &Profile) -> Self {
        Self { has_blocks: profile.contexts.values().any(|&(offset, _)| offset != Address::ZERO), ..Self::default() }
    }

    fn step(tracer: &mut Tracer) -> Next {
        if tracer.state.is_jumping { tables::land(tracer) } else { step(tracer) }
    }

    fn restrict(given: Given, block: &mut Block) {
        given.restrict(block);
    }

    fn may_run_on(start: &Start<Given>, steps: u32, next: State) -> Option<bool> {
        let stretch = |state: State| (state.pos.x / ENTRANCE_CELLS, state.pos.y / ENTRANCE_CELLS, state.direction);
        let is_an_entrance = start.tested.is_none() && start.given == [Given::Entrance];
        is_an_entrance.then(|| stretch(next) == stretch(start.state) && steps < ENTRANCE_CELLS)
    }

    fn has_computed_jumps(&self) -> bool {
        !self.wanted.is_empty()
    }

    fn add_waiting_ways(tracer: &mut Tracer) -> bool {
        tables::add_wanted(tracer)
    }

    fn finish(tracer: &mut Tracer) {
        tables::finish(tracer);
        // A letter may have been traced before the `(` that binds it.
        let is_bound =
            |letter: u8| tracer.language.loads_any || tracer.language.meanings(letter).any(|meaning| meaning.is_some());
        tracer.findings.retain(|&(.., finding)| !matches!(finding, Finding::Unbound(letter) if is_bound(letter)));
    }
}

fn step(tracer: &mut Tracer) -> Next {
    let state = tracer.state;
    if let [given @ (Given::Changed(_) | Given::Reflected)] = tracer.given[..] {
        if let Given::Changed(registers) = given {
            registers::settle(tracer, registers);
        }
        return Next::End(End::Jump(tracer.block_at(state)));
    }
    let cell = match state.quoted {
        true if tracer.size().is_first(state.pos, state.direction) => {
            return walk::spaces_in_a_string(tracer, state.pos);
        }
        true => Some(state.pos),
        false => walk::to_an_instruction(tracer, state.pos, false),
    };
    cell.map_or(tracer.leave(), |cell| volatile::run_cell(tracer, cell, execute))
}

fn execute(tracer: &mut Tracer, value: i64) -> Next {
    let byte = u8::try_from(value).unwrap_or(0);
    match tracer.state.quoted {
        true if value == BLANK => walk::spaces_in_a_string(tracer, tracer.onwards().pos),
        true => operations::execute(tracer, Instruction::decode(value, true, &tracer.graph.rules)),
        false => natively(tracer, byte).unwrap_or_else(|| calls::call(tracer, byte, None)),
    }
}

fn natively(tracer: &mut Tracer, byte: u8) -> Traced {
    if matches!(byte, b'g' | b'p' | b'A'..=b'Z') {
        registers::adopt_what_was_seen(tracer);
    }
    if b"\thlm".contains(&byte) && tracer.graph.grid.byte(tracer.cell) == byte {
        tracer.find(tracer.cell, if byte == b'\t' { Finding::Tab } else { Finding::ThirdDimension });
    }
    match byte {
        b' ' | b';' => Some(walk::pass_volatile_cell(tracer, byte == b';')),
        b'#' => Some(walk::skip(tracer, 1)),
        b'\'' => Some(fetch(tracer)),
        b's' => store(tracer),
        b'g' | b'p' => {
            let offset = registers::offset(tracer);
            (if byte == b'g' { operations::get } else { operations::put })(tracer, offset);
            Some(tracer.go_on())
        }
        b'~' => Some(read(tracer, Op::HasByte, Op::ReadByte)),
        b'&' => Some(read(tracer, Op::HasNumber, Op::ReadNumber)),
        b'w' => Some(compare(tracer)),
        b'j' => Some(jumps::jump(tracer)),
        b'k' => repeats::iterate(tracer),
        b'x' => jumps::set_delta(tracer),
        b'n' => Some(stacks::restack(tracer, Restack::Clear)),
        b'{' => stacks::begin_block(tracer),
        b'}' => stacks::end_block(tracer),
        b'u' => stacks::under(tracer),
        b'A'..=b'Z' => letters::letter(tracer, byte),
        b'y' => inline::pick_information(tracer),
        b'(' | b')' | b'i' | b'o' | b'=' | b't' | b'q' => None,
        // On a guessed path, a byte that is no instruction means that the path has run into a comment or into data.
        b'h' | b'l' | b'm' | ..b' ' | 127.. if tracer.plan.is_guessing => Some(tracer.leave()),
        _ => Some(operations::execute(tracer, inline::plain_instruction(tracer, byte))),
    }
}

fn fetch(tracer: &mut Tracer) -> Next {
    let next = tracer.size().neighbour(tracer.cell, tracer.state.direction);
    next.inspect(|&pos| tracer.plan.note_run(pos, true));
    let value = match next.map(|pos| (pos, tracer.plan.traced_as(pos, true))) {
        None => Const(BLANK),
        Some((pos, TracedAs::Cases(..))) => tracer.builder.emit(Op::Load(pos.into())),
        Some((pos, TracedAs::Value(value))) => {
            tracer.assume(pos, value);
            Const(value)
        }
    };
    tracer.builder.push(value);
    walk::skip(tracer, 1)
}

fn store(tracer: &mut Tracer) -> Traced {
    let pos = tracer.size().neighbour(tracer.cell, tracer.state.direction)?;
    tracer.keep_exit();
    let value = tracer.builder.pop();
    operations::store(tracer, [Const(pos.x.into()), Const(pos.y.into())], value);
    Some(walk::skip(tracer, 1))
}

fn read(tracer: &mut Tracer, test: Op, read: Op) -> Next {
    if tracer.given.contains(&Given::Outcome(true)) {
        let value = tracer.builder.emit(read);
        tracer.builder.push(value);
        tracer.go_on()
    } else if tracer.given.contains(&Given::Outcome(false)) {
        tracer.update_assumption(|assumption| assumption.may_be_data = true);
        tracer.go_to(tracer.reflected())
    } else {
        let targets =
            [tracer.arm(&[Given::Outcome(false)], Rank::Unlikely), tracer.arm(&[Given::Outcome(true)], Rank::Likely)];
        Next::End(End::Branch { value: tracer.builder.emit(test), targets, odds: Odds::mostly(1) })
    }
}

fn compare(tracer: &mut Tracer) -> Next {
    let builder = &mut tracer.builder;
    let (right, left) = (builder.pop(), builder.pop());
    let [greater, less] = [(left, right), (right, left)].map(|(a, b)| builder.binary(Operator::Greater, a, b));
    let (value, turned) = (builder.binary(Operator::Sub, greater, less), tracer.state.direction.turned_right());
    tracer.go_on();
    let cases = vec![(0, tracer.block_at(tracer.onwards())), (1, tracer.block_at(tracer.heading(turned)))];
    Next::End(End::Switch { value, cases, default: tracer.block_at(tracer.heading(turned.opposite())) })
}
