//! The fingerprints, each a file with a table of its letters, and the code of `(`, `)` and the letters.

#[macro_use]
mod row;

mod base;
mod bindings;
mod blocks;
mod bool;
mod cpli;
mod date;
mod fixp;
mod floating;
pub mod formula;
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
mod roma;
mod strn;
mod subr;
mod time;
mod toys;

pub use bindings::{Bindings, Letters};
pub use row::{Caller, Code, Effect, Form, FunctionCall, Row, Shortcut};

use super::context::{Break, Context, Outcome};
use super::workspace::Workspace;
use super::{Cause, Cells, Stack};
use bindings::Layer;

const BAD_OPERAND: Break = Break::Reflect(Cause::BadOperand);

macro_rules! fingerprints {
    ($($name:ident $module:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Fingerprint { $($name),* }

        impl Fingerprint {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            const fn rows(self) -> &'static [&'static [Row]] {
                match self { $(Self::$name => $module::ROWS),* }
            }

            pub const fn code<S: Stack, C: Cells>(self, letter: u8) -> Option<Code<S, C>> {
                match self { $(Self::$name => $module::code(letter)),* }
            }

            pub const fn direct_code<Host: Caller>(self, letter: u8) -> Option<fn(u32) -> u64> {
                match self { $(Self::$name => $module::direct_code::<Host>(letter)),* }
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
                static LAYERS: &[Layer] = &[$(Layer::of(Fingerprint::$name)),*];
                &LAYERS[self as usize]
            }
        }
    };
}

fingerprints! {
    Base base, Bool bool, Cpli cpli, Date date, Fixp fixp, Fpdp fpdp, Fpsp fpsp, Frth frth, Hrti hrti, Indv indv,
    Jstr jstr, Modu modu, Null null, Orth orth, Refc refc, Roma roma, Strn strn, Subr subr, Time time, Toys toys
}

impl Fingerprint {
    pub const fn id(self) -> i64 {
        u32::from_be_bytes(self.name()) as i64
    }

    pub const fn row(self, letter: u8) -> Option<Row> {
        let mut groups = self.rows();
        while let [group, later @ ..] = groups {
            let mut rows = *group;
            while let [row, rest @ ..] = rows {
                if row.letter == letter {
                    return Some(*row);
                }
                rows = rest;
            }
            groups = later;
        }
        None
    }

    pub fn letters(self) -> impl Iterator<Item = u8> {
        self.rows().iter().copied().flatten().map(|row| row.letter)
    }

    pub fn effect(self, letter: u8) -> Effect {
        self.row(letter).map_or(Effect::OnValues, |row| row.effect)
    }
}

/// A letter of one fingerprint, as a number by which native code names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Meaning(pub u16);

impl Meaning {
    pub const COUNT: usize = 26 * Fingerprint::ALL.len();

    pub const fn new(fingerprint: Fingerprint, letter: u8) -> Self {
        Self(26 * fingerprint as u16 + (letter - b'A') as u16)
    }

    pub const fn fingerprint(self) -> Fingerprint {
        Fingerprint::ALL[self.0 as usize / 26]
    }

    pub const fn letter(self) -> u8 {
        b'A' + (self.0 % 26) as u8
    }

    pub const fn function(self) -> Option<FunctionCall> {
        match self.fingerprint().row(self.letter()) {
            Some(Row { form: Form::Function { call, .. }, .. }) => Some(call),
            _ => None,
        }
    }
}

/// The number that `(` and `)` make of the values that they pop.
pub fn id(top_first: impl Iterator<Item = i64>) -> i64 {
    top_first.fold(0, |id: i64, value| (id << 8).wrapping_add(value))
}

fn pop_fingerprint(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome<(Fingerprint, i64)> {
    let count = work.pop_count()? as usize;
    let name = work.values().iter().rev().take(count);
    // Past the bottom of the stack each pop gives a zero, and eight zeros shift out the whole name.
    let id = id(name.clone().copied()).unbounded_shl(8 * (count - name.len()).min(8) as u32);
    work.discard(count);
    Ok((Fingerprint::with_id(id).ok_or(Break::Reflect(Cause::UnknownFingerprint))?, id))
}

pub fn load(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (fingerprint, id) = pop_fingerprint(&mut cx.workspace())?;
    cx.pointer.bindings.load(fingerprint, &mut cx.globals.memory)?;
    cx.workspace().push_all([id, 1])
}

pub fn unload(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    let (fingerprint, _) = pop_fingerprint(&mut cx.workspace())?;
    cx.pointer.bindings.unload(fingerprint, &mut cx.globals.memory);
    Ok(())
}

#[inline(always)]
pub(super) fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match cx.pointer.bindings.letters.get(letter).and_then(|fingerprint| fingerprint.code(letter)) {
        Some(Code::OnValues(run)) => run(&mut cx.workspace()),
        Some(Code::Steering(run)) => run(cx),
        None => Err(Break::Reflect(Cause::UnboundLetter)),
    }
}
