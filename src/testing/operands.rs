//! A loop for each letter, and for each instruction that takes a count, whose operands come from the input.

use super::befunge98::is_fit;
use super::cases::{self, Case};
use super::generator::Dice;
use crate::machine::fingerprints::{Fingerprint, Form};
use crate::{Dialect, Limit, Options};
use proptest::prelude::*;
use std::fmt::Write;

const OPERANDS: usize = 6;
const COUNTED: &[&str] = &[
    "k:",
    "k$",
    "k7",
    "kf",
    "k+",
    "k-",
    "k*",
    "k/",
    "k%",
    "k`",
    "k!",
    "k\\",
    "k.",
    "k,",
    "kz",
    "kg",
    "kp",
    "k~",
    "k&",
    "kn",
    "k ;;:",
    "{",
    "{1}",
    "3{}",
    "3{u0}",
    "3{u1}",
    "2{4{}u2}",
    "k$f8+y",
    "{f8+y}f8+y",
    "0{u0}f8+y",
    "4f*k:",
    "4f*{4f*}",
    "$fy",
    "$ey",
    "$dy",
    "$ay",
    "$7y",
    "$f7+y",
    "$f8+y",
];
/// Integers at the edges, and the bits and halves of floats: 1, 0.5, -0, the infinities, NaNs of both kinds, and 2^63.
const EDGES: &[i64] = &[
    i64::MIN,
    i64::MAX,
    63,
    64,
    -64,
    10_000,
    1 << 31,
    1 << 32,
    1 << 53 | 1,
    -(1 << 31),
    0x3ff0_0000,
    0x3fe0_0000,
    0x7ff0_0000,
    0x7ff4_0000,
    0x7ff8_0000,
    -0x10_0000,
    0x43e0_0000,
    0x3f80_0000,
    0x7f80_0000,
    0x7fa0_0000,
    0x7fc0_0001,
    0x5f00_0000,
];

/// The code that one loop tries.
pub struct Subject {
    prelude: String,
    code: String,
    /// Whether any operands are cheap. Otherwise they are small.
    takes_edges: bool,
}

pub fn subjects() -> Vec<Subject> {
    let mut subjects = Vec::new();
    for &fingerprint in Fingerprint::ALL {
        let name: String = fingerprint.name().iter().rev().map(|&byte| char::from(byte)).collect();
        // The clock differs between two runs, so what these letters push is dropped.
        let after = if matches!(fingerprint, Fingerprint::Hrti | Fingerprint::Time) { "n" } else { "" };
        for row in fingerprint.letters().filter_map(|letter| fingerprint.row(letter)) {
            let (prelude, letter) = (format!("\"{name}\"4($$"), char::from(row.letter));
            let takes_edges = matches!(row.form, Form::Formula(_) | Form::Function { .. });
            let mut codes = vec![format!("{letter}{after}")];
            // The first result feeds the second, and then a `k` repeats the letter.
            codes.extend(takes_edges.then(|| format!("{letter}{letter}02g5%:*k{letter}{after}")));
            subjects.extend(codes.into_iter().map(|code| Subject { prelude: prelude.clone(), code, takes_edges }));
        }
    }
    subjects.extend(COUNTED.iter().map(|&code| Subject {
        prelude: String::new(),
        code: code.into(),
        takes_edges: false,
    }));
    subjects
}

impl Subject {
    /// Each lap reads the operands, runs the code and prints the stack. At the end of the input it prints some cells.
    fn program(&self, dice: &mut Dice) -> String {
        let (prelude, bridge) = (&self.prelude, dice.pick(&["#", "1j"]));
        let before = format!(">#v&02p{}{bridge}", "&&-".repeat(OPERANDS));
        let mut text = format!("{prelude} v\nv{:1$}<\n", "", prelude.len());
        // Small coordinates lie above the loop, except in the shorter layout.
        text += &"\n".repeat(dice.pick(&[2, 12, 12, 12]));
        _ = writeln!(text, "{before}v{}.........n\n^{:1$}<", self.code, before.len() - 1);
        text += "  >";
        (0..100).for_each(|cell| _ = write!(text, "{cell:02}g."));
        text + "@"
    }

    fn input(&self, dice: &mut Dice) -> Vec<u8> {
        let mut text = String::new();
        // A letter that jumps soon leads to a run that is not fit to compare, unless the run is short.
        for lap in 0..dice.pick(&[1, 40, 40, 40]) {
            _ = write!(text, "{lap} ");
            for _ in 0..OPERANDS {
                let operand = match dice.below(8) {
                    0..4 if self.takes_edges => dice.pick(EDGES),
                    0 => dice.pick(&[-2, -1, 33, 60]),
                    _ => dice.below(9) as i64,
                };
                // `&` reads no sign, so the program subtracts.
                _ = write!(text, "{} {} ", operand.max(0), operand.min(0).saturating_neg());
            }
        }
        text.into()
    }

    pub fn cases(&self) -> impl Strategy<Value = Case> {
        let limit = proptest::option::weighted(0.3, (0..4000_u64).prop_map(Limit::At));
        let options =
            limit.prop_map(|max_steps| Options { dialect: Some(Dialect::Befunge98), max_steps, ..Options::default() });
        let cases = (cases::of(Just(String::new()), options), any::<u64>()).prop_map(|(case, seed)| {
            // Every subject starts from the same seeds, so its code stirs them.
            let dice = &mut Dice(
                self.prelude
                    .bytes()
                    .chain(self.code.bytes())
                    .fold(seed, |seed, byte| seed.rotate_left(7) ^ u64::from(byte)),
            );
            Case { text: self.program(dice), input: self.input(dice), training: self.input(dice), ..case }
        });
        cases.prop_filter("it is costly", is_fit)
    }
}
