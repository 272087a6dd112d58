//! The fingerprints, each with a file and a row in the table below, and the code of `(`, `)` and the letters.

mod bindings;
mod floating;

pub use bindings::{Bindings, Letters};

use super::context::{Break, Context, Outcome};
use super::{Cause, Cells, Stack};
use crate::common::abi::NAMES_A_FINGERPRINT;
use crate::common::vector::Vector;
use bindings::Layer;

/// What a letter may do, beside using the stack, reading cells, doing I/O and reflecting. The tracer relies on this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The letter does nothing more.
    OnValues,
    /// The letter always reflects.
    Reflects,
    Writes,
    /// The letter changes the pointer's delta.
    Turns,
    WritesAndTurns,
    /// The letter adds this vector to the pointer's position.
    Shifts(Vector),
    /// The letter may move the pointer by this multiple of its delta.
    MaySkip(i64),
    /// The letter may take the pointer anywhere.
    Jumps,
    /// The letter changes SUBR's mode, [`Letters::RELATIVE`].
    SetsMode,
}

macro_rules! fingerprints {
    ($($name:ident $module:ident $letters:literal $([$($some:literal => $effect:expr),*])?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Fingerprint { $($name),* }

        impl Fingerprint {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn letters(self) -> &'static [u8] {
                match self { $(Self::$name => $letters.as_bytes()),* }
            }

            /// The letters that do more than [`Effect::OnValues`].
            const fn effects(self) -> &'static [(&'static str, Effect)] {
                use Effect::*;
                match self { $(Self::$name => const { &[$($(($some, $effect)),*)?] }),* }
            }

            /// Whether any of this fingerprint's letters may use or change the pointer's position, delta or bindings,
            /// other than by reflecting.
            #[inline(always)]
            pub fn steers(self) -> bool {
                match self { $(Self::$name => const { !matches!(Self::$name.effects(), [] | [(_, Effect::Writes | Effect::Reflects)]) }),* }
            }

            pub const fn name(self) -> [u8; 4] {
                let name = match self { $(Self::$name => stringify!($name)),* }.as_bytes();
                [name[0], name[1].to_ascii_uppercase(), name[2].to_ascii_uppercase(), name[3].to_ascii_uppercase()]
            }

            #[inline(always)]
            pub fn with_id(id: i64) -> Option<Self> {
                $(if id == const { Self::$name.id() } { return Some(Self::$name) })*
                None
            }

            #[inline(always)]
            fn layer(self) -> &'static Layer {
                static LAYERS: &[Layer] = &[$(Layer::of(Fingerprint::$name, $letters.as_bytes())),*];
                &LAYERS[self as usize]
            }

            #[inline(always)]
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
pub mod strn;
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
    Indv indv "GPVW" ["PW" => Writes],
    Jstr jstr "GP" ["P" => Writes],
    Modu modu "MRU",
    Null null "ABCDEFGHIJKLMNOPQRSTUVWXYZ" ["ABCDEFGHIJKLMNOPQRSTUVWXYZ" => Reflects],
    Orth orth "AEGOPSVWXYZ" ["P" => Writes, "VW" => Turns, "XY" => Jumps, "Z" => MaySkip(1)],
    Refc refc "DR",
    Roma roma "CDILMVX",
    Strn strn "ACDFGILMNPRSV" ["P" => Writes],
    Subr subr "ACJOR" ["AO" => SetsMode, "CJR" => Jumps],
    Time time "DFGHLMOSWY",
    Toys toys "ABCDEFGHIJKLMNOPQRSTUVWXYZ" [
        "CFJKMOQSV" => Writes, "T" => Turns, "U" => WritesAndTurns, "W" => MaySkip(-1), "X" => Shifts(Vector::new(1, 0)),
        "Y" => Shifts(Vector::new(0, 1)), "Z" => Reflects
    ],
}

impl Fingerprint {
    pub const fn id(self) -> i64 {
        u32::from_be_bytes(self.name()) as i64
    }

    /// The fingerprint that a call's `may` names. See [`NAMES_A_FINGERPRINT`].
    #[inline(always)]
    pub fn named_in(may: u64) -> Self {
        Self::ALL[(may / NAMES_A_FINGERPRINT) as usize - 1]
    }

    pub fn effect(self, letter: u8) -> Effect {
        let listed = self.effects().iter().find(|(letters, _)| letters.as_bytes().contains(&letter));
        listed.map_or(Effect::OnValues, |&(_, effect)| effect)
    }
}

/// The number that `(` and `)` make of the values that they pop.
pub fn id(top_first: impl Iterator<Item = i64>) -> i64 {
    top_first.fold(0, |id: i64, value| (id << 8).wrapping_add(value))
}

fn pop_fingerprint(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<(Fingerprint, i64)> {
    let count = cx.pop_count()? as usize;
    let name = cx.values().iter().rev().take(count);
    // Past the bottom of the stack each pop gives a zero, and eight zeros shift out the whole name.
    let id = id(name.clone().copied()).unbounded_shl(8 * (count - name.len()).min(8) as u32);
    cx.discard(count);
    Ok((Fingerprint::with_id(id).ok_or(Break::Reflect(Cause::UnknownFingerprint))?, id))
}

pub fn load(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (fingerprint, id) = pop_fingerprint(cx)?;
    cx.pointer.bindings.load(fingerprint, &mut cx.globals.memory)?;
    cx.push_all([id, 1])
}

pub fn unload(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (fingerprint, _) = pop_fingerprint(cx)?;
    cx.pointer.bindings.unload(fingerprint, &mut cx.globals.memory);
    Ok(())
}

#[inline(always)]
pub(super) fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    cx.pointer.bindings.letters.get(letter).ok_or(Break::Reflect(Cause::UnboundLetter))?.run(cx, letter)
}
