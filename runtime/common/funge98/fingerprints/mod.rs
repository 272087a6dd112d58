//! The fingerprints, each a file and a row of the table below, and `(`, `)` and the letters that reach them.

mod bindings;
mod floating;

pub use bindings::{Bindings, Letters};

use super::context::{Break, Context, Outcome};
use super::{Cells, Stack};

macro_rules! fingerprints {
    ($($name:ident $module:ident $letters:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Fingerprint { $($name),* }

        impl Fingerprint {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn letters(self) -> &'static [u8] {
                match self { $(Self::$name => $letters.as_bytes()),* }
            }

            pub fn name(self) -> [u8; 4] {
                let name = match self { $(Self::$name => stringify!($name)),* };
                core::array::from_fn(|index| name.as_bytes()[index].to_ascii_uppercase())
            }

            pub fn run<S: Stack, C: Cells>(self, cx: &mut Context<S, C>, letter: u8) -> Outcome {
                let functions: &[fn(&mut Context<S, C>, u8) -> Outcome] = &[$($module::run),*];
                functions[self as usize](cx, letter)
            }
        }
    };
}

mod base;
mod bool;
mod cpli;
mod date;
mod fixp;
mod fpdp;
mod fpsp;
mod frth;
mod hrti;
mod indv;
mod jstr;
mod modu;
mod null;
mod orth;
mod refc;
pub mod roma;
mod strn;
mod subr;
mod time;
mod toys;

fingerprints! {
    Base base "BHINO",
    Bool bool "ANOX",
    Cpli cpli "ADMOSV",
    Date date "ACDJTWY",
    Fixp fixp "ABCDIJNOPQRSTUVX",
    Fpdp fpdp "ABCDEFGHIKLMNPQRSTVXY",
    Fpsp fpsp "ABCDEFGHIKLMNPQRSTVXY",
    Frth frth "DLOPR",
    Hrti hrti "EGMST",
    Indv indv "GPVW",
    Jstr jstr "GP",
    Modu modu "MRU",
    Null null "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    Orth orth "AEGOPSVWXYZ",
    Refc refc "DR",
    Roma roma "CDILMVX",
    Strn strn "ACDFGILMNPRSV",
    Subr subr "ACJOR",
    Time time "DFGHLMOSWY",
    Toys toys "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
}

impl Fingerprint {
    pub fn id(self) -> i64 {
        u32::from_be_bytes(self.name()).into()
    }

    /// Whether a letter may use or change the pointer's cell, its delta or its bindings, other than by reflecting.
    pub fn steers(self) -> bool {
        matches!(self, Self::Orth | Self::Subr | Self::Toys)
    }

    pub fn with_id(id: i64) -> Option<Self> {
        Self::ALL.iter().copied().find(|fingerprint| fingerprint.id() == id)
    }
}

/// The number that `(` and `)` make of the values that they pop.
pub fn id(top_first: impl Iterator<Item = i64>) -> i64 {
    top_first.fold(0, |id: i64, value| (id << 8).wrapping_add(value))
}

fn pop_fingerprint(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<Fingerprint> {
    // Eight zeros from an empty stack have shifted out all else.
    let count = cx.pop_count()?.min(cx.values().len() as u64 + 8);
    Fingerprint::with_id(id((0..count).map(|_| cx.pop()))).ok_or(Break::Reflect)
}

pub(super) fn load(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let fingerprint = pop_fingerprint(cx)?;
    cx.pointer.bindings.load(fingerprint, &mut cx.globals.memory)?;
    cx.push_all([fingerprint.id(), 1])
}

pub(super) fn unload(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let fingerprint = pop_fingerprint(cx)?;
    cx.pointer.bindings.unload(fingerprint);
    Ok(())
}

#[inline(always)]
pub(super) fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    cx.pointer.bindings.letters.get(letter).ok_or(Break::Reflect)?.run(cx, letter)
}
