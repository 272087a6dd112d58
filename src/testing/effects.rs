//! Checks each fingerprint's row of effects against the machine.

use super::generator::Dice;
use crate::common::vector::Vector;
use crate::interpret::{Machine, Streams};
use crate::machine::fingerprints::{Effect, Fingerprint, Form, Letters};
use crate::{Dialect, Options};

/// Runs a letter on a random stack, and checks that it keeps within its `Effect`. Returns whether it did more than
/// `Effect::OnValues` allows.
fn try_letter(fingerprint: Fingerprint, letter: u8, dice: &mut Dice) -> bool {
    let name: String = fingerprint.name().iter().rev().map(|&byte| char::from(byte)).collect();
    let options = Options { dialect: Some(Dialect::Befunge98), ..Options::default() };
    // SUBR's `O` sets the mode that `A` clears.
    let before = if (fingerprint, letter) == (Fingerprint::Subr, b'A') { 'O' } else { 'z' };
    let source = super::source(&format!("\"{name}\"4({before}{}\nzzzz", char::from(letter)), &options);
    let (mut machine, mut console) =
        (Machine::new(&source, dice.bits()), Streams::new(&b"12 ab\n"[..], std::io::sink()));
    (0..9).for_each(|_| machine.step(&mut console).unwrap());
    let pointer = machine.funge.as_mut().unwrap().machine.pointer_mut();
    *pointer.stacks.top() = (0..dice.below(12)).map(|_| dice.pick(&[-1, 0, 1, 1, 2, 3, 40])).collect();
    let (cell, mut registers) = (pointer.ahead(), pointer.registers());
    let random = |machine: &Machine| machine.funge.as_ref().unwrap().machine.globals.random;
    let first_random = random(&machine);
    machine.step(&mut console).unwrap();
    let steers = fingerprint.row(letter).is_some_and(|row| matches!(row.form, Form::Steering));
    let has_drawn = random(&machine) != first_random && !steers;

    let (after, has_written) = (machine.funge.as_ref().unwrap().machine.pointer(), machine.written.is_some());
    let (moved, effect) = (after.at - cell, fingerprint.effect(letter));
    let (has_moved, has_reflected) = (moved != Vector::ZERO, after.delta == Vector::RIGHT * -1);
    let has_turned = after.delta != Vector::RIGHT && !has_reflected;
    let has_set_mode = after.registers() != registers;
    let (word, mask) = Letters::place(Letters::RELATIVE);
    registers[3 + word] = registers[3 + word] & !mask | after.bindings.letters.0[word] & mask;

    let is_within_its_row = after.registers() == registers
        && (!has_set_mode || effect == Effect::SetsMode)
        && (!has_written || matches!(effect, Effect::Writes | Effect::WritesAndTurns))
        && (!has_turned || matches!(effect, Effect::Turns | Effect::WritesAndTurns | Effect::Jumps))
        && (!has_drawn || effect == Effect::Draws)
        && (steers || !(has_moved || has_turned || has_set_mode))
        && match effect {
            Effect::Shifts(by) => moved == by,
            Effect::MaySkip(cells) => !has_moved || moved == Vector::RIGHT * cells,
            Effect::Reflects => has_reflected && !has_moved,
            Effect::Jumps => true,
            _ => !has_moved,
        };
    assert!(is_within_its_row, "{fingerprint:?}'s {} does more than {effect:?}", char::from(letter));
    has_moved || has_turned || has_written || has_drawn || has_set_mode || effect == Effect::Reflects
}

#[test]
fn each_letter_does_what_its_row_says_and_no_more() {
    let mut dice = Dice(98);
    for &fingerprint in Fingerprint::ALL {
        for letter in fingerprint.letters() {
            let shown = (0..300).filter(|_| try_letter(fingerprint, letter, &mut dice)).count();
            assert_eq!(
                shown > 0,
                fingerprint.effect(letter) != Effect::OnValues,
                "{fingerprint:?}'s {}",
                char::from(letter)
            );
        }
    }
}
