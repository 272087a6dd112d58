//! The storage offset and the letters' meanings: what the tracer guesses of them, and the tests of those guesses.

use super::knowledge::{Given, Tracer};
use super::likely::{self, Traced};
use crate::common::abi::Register;
use crate::geometry::{Address, Pos};
use crate::ir::Value::{self, Const};
use crate::ir::{End, Hazard, Op, Operator};
use crate::machine::fingerprints::{Fingerprint, Letters};
use crate::trace::starts::Rank;
use crate::trace::tracer::Next;

/// How many saved offsets, and how many loaded fingerprints, a guess remembers.
const MAX_REMEMBERED: usize = 16;
pub const OFFSET: [Register; 2] = [Register::OffsetX, Register::OffsetY];
pub const OFFSET_BITS: u64 = Register::OffsetX.bit() | Register::OffsetY.bit();

/// Replaces the guessed offset and bindings with those that the warm-up saw after this cell, if it ran the cell.
pub fn adopt_what_was_seen(tracer: &mut Tracer) {
    if let Some(&seen) = tracer.profile.contexts.get(&tracer.cell) {
        (tracer.legacy.guess.offset, tracer.legacy.guess.letters) = seen;
    }
}

/// The storage offset. A general version loads it if the program can change it. Otherwise it is a guarded constant.
pub fn offset(tracer: &mut Tracer) -> [Value; 2] {
    let is_loaded = tracer.plan.is_general && may_be_in_a_block(tracer);
    OFFSET.map(
        |register| if is_loaded { tracer.builder.emit(Op::Register(register)) } else { guard_guess(tracer, register) },
    )
}

/// Whether code that surely runs has a `{`, or this guessed path has passed one. A `{` in a comment is neither.
pub fn may_be_in_a_block(tracer: &mut Tracer) -> bool {
    if !tracer.language.has_blocks {
        tracer.language.askers.insert((b'{', tracer.cell));
    }
    tracer.language.has_blocks || !tracer.legacy.guess.saved.is_empty()
}

/// Traces the cells again that have asked about this instruction, since the answer has changed.
fn outdate_askers(tracer: &mut Tracer, instruction: u8) {
    let cells = tracer.language.askers.range((instruction, Pos::default())..(instruction + 1, Pos::default()));
    tracer.plan.outdated.extend(cells.map(|&(_, pos)| pos));
}

fn guard_guess(tracer: &mut Tracer, register: Register) -> Value {
    let (guess, hazard) = match register {
        Register::OffsetX => (tracer.legacy.guess.offset.x, Hazard::Offset),
        Register::OffsetY => (tracer.legacy.guess.offset.y, Hazard::Offset),
        _ => (tracer.legacy.guess.letters.0[register as usize - Register::Letters0 as usize], Hazard::Binding),
    };
    let value = tracer.builder.emit(Op::Register(register));
    let is_right = tracer.builder.binary(Operator::Equal, value, Const(guess));
    tracer.guard(is_right, hazard);
    Const(guess)
}

/// Guards the guess once, right after the registers in `changed` have changed. The guess then becomes a fact, which
/// folds the later guards away.
pub fn settle(tracer: &mut Tracer, changed: u64) {
    for register in OFFSET.into_iter().chain(Register::LETTERS) {
        if changed & register.bit() != 0 && !tracer.plan.is_general {
            let guess = guard_guess(tracer, register);
            tracer.builder.emit(Op::SetRegister(register, guess));
        }
    }
}

pub fn guess_after_begin(tracer: &mut Tracer) {
    if !tracer.plan.is_guessing && !std::mem::replace(&mut tracer.language.has_blocks, true) {
        outdate_askers(tracer, b'{');
    }
    let guess = &mut tracer.legacy.guess;
    guess.saved.drain(..guess.saved.len().saturating_sub(MAX_REMEMBERED));
    guess.saved.push(guess.offset);
    guess.offset = Address::from(tracer.cell) + tracer.state.direction.delta();
}

pub fn guess_after_end(tracer: &mut Tracer) {
    tracer.legacy.guess.offset = tracer.legacy.guess.saved.pop().unwrap_or_default();
    adopt_what_was_seen(tracer);
}

/// Updates the guess after `(`, or `)` if not `is_load`. Each of the fingerprint's letters gets the latest meaning that
/// is still loaded.
pub fn guess_after_load(tracer: &mut Tracer, fingerprint: Fingerprint, is_load: bool) {
    let loaded = &mut tracer.legacy.guess.loaded;
    if is_load {
        loaded.drain(..loaded.len().saturating_sub(MAX_REMEMBERED));
        loaded.push(fingerprint);
    } else if let Some(index) = loaded.iter().rposition(|&other| other == fingerprint) {
        loaded.remove(index);
    }
    for letter in fingerprint.letters() {
        let meaning = tracer.legacy.guess.loaded.iter().copied().rfind(|loaded| loaded.row(letter).is_some());
        tracer.legacy.guess.letters.set(letter, meaning);
        note_loadable(tracer, letter, meaning);
    }
}

/// Records that a letter can have this meaning. If that is new, the cells that run the letter are traced again.
pub fn note_loadable(tracer: &mut Tracer, letter: u8, meaning: Option<Fingerprint>) {
    if tracer.language.loadable.insert((letter, meaning)) {
        outdate_askers(tracer, letter);
    }
}

/// Calls `trace` with a letter's meaning. If the program can give the letter several, each gets an arm.
pub fn with_meaning(
    tracer: &mut Tracer,
    letter: u8,
    trace: impl FnOnce(&mut Tracer, Option<Fingerprint>) -> Traced,
) -> Traced {
    for &given in &tracer.given {
        if let Given::Binding(tested, meaning) = given
            && tested == letter
        {
            return trace(tracer, meaning);
        }
    }
    tracer.language.askers.insert((letter, tracer.cell));
    let guess = tracer.legacy.guess.letters.get(letter);
    let others: Vec<Option<Fingerprint>> = tracer.language.meanings(letter).filter(|&other| other != guess).collect();
    if others.is_empty() {
        return trace(tracer, guess);
    }

    // Programs hardly ever run an unbound letter just to reflect. So if the letter can be bound, a guess that it is not
    // is probably wrong.
    let doubts_guess = guess.is_none() && letter != Letters::RELATIVE;
    let rank =
        |meaning: Option<Fingerprint>| if (meaning == guess) != doubts_guess { Rank::Likely } else { Rank::Plausible };
    likely::tell_arms_the_constants(tracer);
    let mut cases = Vec::new();
    for meaning in [guess].into_iter().chain(others).filter(Option::is_some) {
        cases.push((bits(letter, meaning), tracer.arm(&[Given::Binding(letter, meaning)], rank(meaning))));
    }
    let default = tracer.arm(&[Given::Binding(letter, None)], rank(None));
    Some(Next::End(End::Switch { value: load_bits(tracer, letter), cases, default }))
}

pub fn guard_meaning(tracer: &mut Tracer, letter: u8, meaning: Option<Fingerprint>) {
    let own = load_bits(tracer, letter);
    let is_right = tracer.builder.binary(Operator::Equal, own, Const(bits(letter, meaning)));
    tracer.guard(is_right, Hazard::Binding);
}

/// What a letter's register holds for it under this meaning.
fn bits(letter: u8, meaning: Option<Fingerprint>) -> i64 {
    let mut letters = Letters::default();
    letters.set(letter, meaning);
    letters.0[Letters::place(letter).0]
}

fn load_bits(tracer: &mut Tracer, letter: u8) -> Value {
    let (word, mask) = Letters::place(letter);
    let all = tracer.builder.emit(Op::Register(Register::LETTERS[word]));
    tracer.builder.binary(Operator::And, all, Const(mask))
}
