//! An instruction that the fallback runs for native code: what it may change, and where it is likely to lead.
//!
//! The runtime checks where it has led. What it may change follows from its routine, or else the slow call checks that
//! too. So a wrong guess here costs only an exit.

use super::knowledge::{Given, Table, Tracer};
use super::registers::{self, OFFSET_BITS};
use super::tables;
use super::{jumps, likely, walk};
use crate::common::abi::{MAY_JUMP, MAY_WRITE_CELLS, Register};
use crate::geometry::{Address, Direction, Pos, State};
use crate::ir::{BlockId, End, Routine, Value};
use crate::machine::fingerprints::{self, Effect, Fingerprint, Form, Letters, Meaning};
use crate::trace::findings::Finding;
use crate::trace::plan::TracedAs;
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;

const STACK_BITS: u64 = OFFSET_BITS | Register::Level.bit();
const LETTER_BITS: u64 = Register::Letters0.bit() | Register::Letters1.bit() | Register::Letters2.bit();
/// The most values in a fingerprint's name that are looked at.
const MAX_NAME: i64 = 8;

/// `meaning` is the fingerprint that a letter is taken to be bound to.
pub fn call(tracer: &mut Tracer, byte: u8, meaning: Option<Fingerprint>) -> Next {
    let (mut ways, mut may) = (ways_after(tracer, byte, meaning), effects(byte, meaning));
    if byte == b'k'
        && let Some((pos, repeated)) = repeated(tracer)
    {
        if b"<>^v[]rw_|?".contains(&repeated) {
            ways.extend(Direction::ALL.map(|way| tracer.heading(way)));
        }
        ways.push(tracer.size().ahead(State { pos, ..tracer.state }));
        may = effects(
            repeated,
            repeated.is_ascii_uppercase().then(|| tracer.legacy.guess.letters.get(repeated)).flatten(),
        );
    }
    // On a guessed path, a reflection without a bridge means that the path has run into a comment or data.
    ways.retain(|&way| way != tracer.reflected() || !tracer.plan.is_guessing || is_bridged(tracer));
    ways.sort_unstable();
    ways.dedup();

    let (changed, mut targets) = (may & !MAY_WRITE_CELLS, Vec::new());
    for state in ways {
        targets.push(match changed {
            1.. if state == tracer.onwards() => tracer.block_given(state, vec![Given::Changed(changed)], Rank::Likely),
            _ if state == tracer.reflected() => after_a_reflection(tracer),
            _ => tracer.block_at(state),
        });
    }
    let routine = shortest_routine(tracer, byte, meaning);
    end_with_call(tracer, routine, may, targets)
}

/// Without a bridge, the pointer runs backwards through code that was not written for that, which draws no warning.
fn after_a_reflection(tracer: &mut Tracer) -> BlockId {
    let was_doubtful = tracer.legacy.is_doubtful;
    tracer.legacy.is_doubtful |= !is_bridged(tracer);
    let block = tracer.block_given(tracer.reflected(), vec![Given::Reflected], Rank::Unlikely);
    tracer.legacy.is_doubtful = was_doubtful;
    block
}

/// Chooses the routine that hands over the least, and adds what must come before it.
fn shortest_routine(tracer: &mut Tracer, byte: u8, meaning: Option<Fingerprint>) -> Routine {
    if let Some(fingerprint) = meaning
        && fingerprint.row(byte).is_some_and(|row| matches!(row.form, Form::Procedure | Form::Function { .. }))
    {
        registers::guard_meaning(tracer, byte, meaning);
        return Routine::Procedure(Meaning::new(fingerprint, byte));
    }
    match byte {
        b'{' => Routine::Begin(Address::from(tracer.cell) + tracer.state.direction.delta()),
        b'}' => Routine::Finish,
        b'u' => Routine::Under,
        b'(' | b')' => take_the_name(tracer, byte == b'(').unwrap_or(Routine::Machine(byte)),
        _ => Routine::Machine(byte),
    }
}

/// Does the stack work of a `(` or `)` whose name is a constant, as in `"LOOB"4(`.
fn take_the_name(tracer: &mut Tracer, is_load: bool) -> Option<Routine> {
    let fingerprint = constant_name(tracer).and_then(Fingerprint::with_id)?;
    let count = likely::operand(tracer, 0).constant().unwrap_or(0);
    tracer.builder.pop_values(count + 1);
    if is_load {
        [fingerprint.id(), 1].into_iter().for_each(|result| tracer.builder.push(Value::Const(result)));
    }
    Some(if is_load { Routine::Load(fingerprint) } else { Routine::Unload(fingerprint) })
}

/// Calls a letter that may move the pointer anywhere. The runtime pushes the new cell and delta for `table` to switch
/// on.
pub fn call_and_jump(tracer: &mut Tracer, letter: u8, table: Table) -> Next {
    let table = tables::block(tracer, table);
    end_with_call(tracer, Routine::Machine(letter), MAY_JUMP, vec![table])
}

fn end_with_call(tracer: &mut Tracer, routine: Routine, may: u64, targets: Vec<BlockId>) -> Next {
    let cases = targets.into_iter().map(|id| (tracer.graph.number(tracer.graph.blocks[id].start).into(), id)).collect();
    tracer.builder.count_steps(routine.counts_no_steps().into(), &[tracer.graph.grid.byte(tracer.cell)]);
    Next::End(End::Call { onwards: tracer.onwards(), routine, may, cases })
}

/// The instruction that a `k` repeats, unless its cell is volatile.
pub fn repeated(tracer: &mut Tracer) -> Option<(Pos, u8)> {
    let pos = walk::to_an_instruction(tracer, tracer.onwards().pos, false)?;
    let TracedAs::Value(value) = tracer.plan.traced_as(pos, false) else { return None };
    tracer.assume(pos, value);
    Some((pos, u8::try_from(value).unwrap_or(0)))
}

fn effects(byte: u8, meaning: Option<Fingerprint>) -> u64 {
    match (byte, meaning.map(|fingerprint| fingerprint.effect(byte))) {
        (b'{' | b'}', _) => STACK_BITS,
        (b'(' | b')', _) | (_, Some(Effect::SetsMode)) => LETTER_BITS,
        (b'p' | b'i' | b's', _) | (_, Some(Effect::Writes | Effect::WritesAndTurns)) => MAY_WRITE_CELLS,
        _ => 0,
    }
}

/// Most programs do not expect to reflect, and tracing that way would only run backwards through their code.
/// Those that do have a bridge before the instruction, as in `#@(`.
pub fn is_bridged(tracer: &Tracer) -> bool {
    let before = Address::from(tracer.state.pos) - tracer.state.direction.delta() * 2;
    tracer.graph.on_torus(before).is_some_and(|pos| tracer.graph.grid.byte(pos) == b'#')
}

/// The states that are likely to follow a call. This also updates the guess.
fn ways_after(tracer: &mut Tracer, byte: u8, meaning: Option<Fingerprint>) -> Vec<State> {
    let (onwards, reflected, allow) = (tracer.onwards(), tracer.reflected(), tracer.graph.rules.allow);
    let usual = [onwards].into_iter().chain(is_bridged(tracer).then_some(reflected)).collect();
    match byte {
        b'q' => Vec::new(),
        b't' => vec![onwards, reflected],
        b'x' => jumps::ends_of_flight(tracer),
        b'i' | b'o' | b'=' if !(if byte == b'=' { allow.commands } else { allow.files }) => {
            tracer.find(tracer.cell, Finding::Refused(byte));
            vec![reflected]
        }
        b'(' | b')' => load(tracer, byte == b'(').map_or(usual, |way| vec![way]),
        b'{' => {
            registers::guess_after_begin(tracer);
            vec![onwards]
        }
        b'}' | b'u' if !registers::may_be_in_a_block(tracer) && !tracer.plan.is_guessing => vec![reflected],
        b'}' => {
            registers::guess_after_end(tracer);
            usual
        }
        b'A'..=b'Z' => ways_after_letter(tracer, byte, meaning, usual),
        _ => usual,
    }
}

fn ways_after_letter(tracer: &mut Tracer, letter: u8, meaning: Option<Fingerprint>, usual: Vec<State>) -> Vec<State> {
    let Some(fingerprint) = meaning else {
        tracer.find(tracer.cell, Finding::Unbound(letter));
        return [tracer.reflected()]
            .into_iter()
            .chain(tracer.language.meanings(letter).next().map(|_| tracer.onwards()))
            .collect();
    };
    let (cell, direction) = (Address::from(tracer.cell), tracer.state.direction);
    match fingerprint.effect(letter) {
        Effect::Reflects => vec![tracer.reflected()],
        Effect::Turns | Effect::WritesAndTurns => Direction::ALL.map(|way| tracer.heading(way)).into(),
        Effect::Shifts(by) => Vec::from_iter(tracer.after(cell + by, direction)),
        Effect::MaySkip(cells) => {
            usual.into_iter().chain(tracer.after(cell + direction.delta() * cells, direction)).collect()
        }
        Effect::SetsMode => {
            let mode = (letter == b'O').then_some(fingerprint);
            tracer.legacy.guess.letters.set(Letters::RELATIVE, mode);
            [mode, None].into_iter().for_each(|mode| registers::note_loadable(tracer, Letters::RELATIVE, mode));
            usual
        }
        Effect::OnValues | Effect::Draws | Effect::Writes | Effect::Jumps => usual,
    }
}

/// Updates the guess for `(` or `)`, and returns the next state if the fingerprint's name is a constant.
fn load(tracer: &mut Tracer, is_load: bool) -> Option<State> {
    let id = constant_name(tracer);
    let known = id.and_then(Fingerprint::with_id);
    match (known, id) {
        (Some(fingerprint), _) => registers::guess_after_load(tracer, fingerprint, is_load),
        (None, None) => {
            tracer.language.loads_any |= is_load && !tracer.legacy.is_doubtful;
            (b'A'..=b'Z').for_each(|letter| registers::note_loadable(tracer, letter, None));
        }
        (None, Some(_)) => {}
    }
    registers::adopt_what_was_seen(tracer);
    if let Some(finding) = failed_load(tracer).filter(|_| is_load && known.is_none()) {
        tracer.find(tracer.cell, finding);
    }
    id.map(|_| if known.is_some() { tracer.onwards() } else { tracer.reflected() })
}

fn constant_name(tracer: &mut Tracer) -> Option<i64> {
    let count = likely::operand(tracer, 0).constant().filter(|count| (0..=MAX_NAME).contains(count))?;
    let name: Option<Vec<i64>> = (1..=count as usize).map(|depth| likely::operand(tracer, depth).constant()).collect();
    Some(fingerprints::id(name?.into_iter()))
}

/// The finding for a `(` that fails. Only four letters or digits count as a name, since a path that runs backwards
/// would make one of any values.
fn failed_load(tracer: &mut Tracer) -> Option<Finding> {
    let count = Some(likely::operand(tracer, 0).constant()?).filter(|&count| count < b'0'.into());
    let mut name = [0; 4];
    for (letter, depth) in name.iter_mut().zip(count.iter().len()..) {
        *letter = u8::try_from(likely::operand(tracer, depth).constant()?).ok().filter(u8::is_ascii_alphanumeric)?;
    }
    Some(Finding::FailedLoad { name, count })
}
