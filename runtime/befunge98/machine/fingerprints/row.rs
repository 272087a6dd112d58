//! A letter's row in its fingerprint's table. The row says how much of the machine the letter needs, and the less that
//! is, the shorter is native code's way to it.

use super::formula::Backend;
use super::{Cells, Context, Outcome, Stack, Workspace};
use crate::common::abi::{MAX_OPERANDS, MAX_RESULTS};
use crate::common::vector::Vector;
use crate::machine::World;

#[derive(Clone, Copy)]
pub struct Row {
    pub letter: u8,
    pub form: Form,
    pub effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// Arithmetic on values and cells, from a fixed number of operands to a fixed number of results. It is compiled inline.
    Formula(fn(&dyn Backend)),
    /// Any function of a fixed number of operands, which may use the [`World`] and may reflect. Native code calls it
    /// with the operands in registers, and keeps all that it knows.
    Function { pops: usize, pushes: usize, call: FunctionCall },
    /// Works on the top stack and on space, through a [`Workspace`]. Native code writes out its stack, and calls it.
    Procedure,
    /// Needs the pointer itself, through a [`Context`]. It is a slow call, for which the whole state is handed over.
    Steering,
}

/// The operands and the results are deepest first, and padded with zeros.
pub type FunctionCall = fn(&mut dyn World, [i64; MAX_OPERANDS]) -> Outcome<[i64; MAX_RESULTS]>;

/// What a letter may do, beside using the stack, reading cells, doing I/O and reflecting. The tracer relies on this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The letter does nothing more.
    OnValues,
    /// The letter always reflects.
    Reflects,
    Writes,
    /// The letter draws a random number. One that steers may always do that.
    Draws,
    /// The letter changes the pointer's delta.
    Turns,
    WritesAndTurns,
    /// The letter adds this vector to the pointer's position.
    Shifts(Vector),
    /// The letter may move the pointer by this multiple of its delta.
    MaySkip(i64),
    /// The letter may take the pointer anywhere.
    Jumps,
    /// The letter changes SUBR's mode, [`super::Letters::RELATIVE`].
    SetsMode,
}

/// A letter's code for one host. Every form but `Steering` can run on a workspace.
pub enum Code<S, C: Cells> {
    OnValues(fn(&mut Workspace<S, C>) -> Outcome),
    Steering(fn(&mut Context<S, C>) -> Outcome),
}

/// How an executable calls a letter that works on a workspace. Each letter gets its own copy of `call`, so it pays only
/// for the parts of the workspace that it uses.
pub trait Caller {
    type Stack: Stack;
    type Cells: Cells;

    fn call(
        state: u32,
        effect: Effect,
        letter: impl FnOnce(&mut Workspace<Self::Stack, Self::Cells>) -> Outcome,
    ) -> u64;

    /// Tries a [`Shortcut`], and runs `otherwise` if that declines.
    fn attempt(
        state: u32,
        shortcut: impl FnOnce(&mut Workspace<Self::Stack, Self::Cells>) -> Shortcut,
        otherwise: fn(u32) -> u64,
    ) -> u64;
}

/// A procedure may have a *shortcut* for its usual case, which calls nothing and writes no cell, and so needs few
/// registers. It gives the effort that it took, or `None` if it has declined and done nothing.
pub type Shortcut = Option<usize>;

/// Reads a function's numbers of operands and results from its type.
pub const fn function<const N: usize, const M: usize>(
    _typed: fn(&mut dyn World, [i64; N]) -> Outcome<[i64; M]>,
    call: FunctionCall,
) -> Form {
    assert!(N <= MAX_OPERANDS && M <= MAX_RESULTS, "a letter with so many values must be a procedure");
    Form::Function { pops: N, pushes: M, call }
}

#[inline(always)]
pub fn call_padded<const N: usize, const M: usize>(
    world: &mut dyn World,
    operands: [i64; MAX_OPERANDS],
    function: impl FnOnce(&mut dyn World, [i64; N]) -> Outcome<[i64; M]>,
) -> Outcome<[i64; MAX_RESULTS]> {
    let mut results = [0; MAX_RESULTS];
    results[..M].copy_from_slice(&function(world, core::array::from_fn(|index| operands[index]))?);
    Ok(results)
}

#[inline(always)]
pub fn call_on_the_stack<const N: usize, const M: usize>(
    work: &mut Workspace<impl Stack, impl Cells>,
    function: impl FnOnce(&mut dyn World, [i64; N]) -> Outcome<[i64; M]>,
) -> Outcome {
    let operands = work.pop_some();
    let results = function(work.world, operands)?;
    work.push_all(results)
}

/// Defines a fingerprint's `ROWS`, and its `code` for the machine and for a [`Caller`].
/// A row is `LETTER: Form(code)`, and then `=> Effect` unless that is
/// [`Effect::OnValues`]. A procedure's [`Shortcut`] comes before its code. Letters that mean the same share a row, as in `A | B`.
macro_rules! letters {
    ($($($letter:ident)|+: $form:ident($($code:expr),+) $(=> $effect:expr)?,)*) => {
        pub const ROWS: &[&[super::Row]] = &[$({
            const ROW: super::Row = super::Row { letter: 0, form: letters!(@form $form $($code),+), effect: letters!(@effect $($effect)?) };
            &[$(super::Row { letter: stringify!($letter).as_bytes()[0], ..ROW }),+]
        }),*];

        pub const fn code<S: super::Stack, C: super::Cells>(letter: u8) -> Option<super::Code<S, C>> {
            $(if $(letter == stringify!($letter).as_bytes()[0])||+ {
                return Some(letters!(@code $form $($code),+));
            })*
            None
        }

        #[allow(clippy::extra_unused_type_parameters, reason = "some fingerprints have only formulas")]
        pub const fn direct_code<Host: super::Caller>(letter: u8) -> Option<fn(u32) -> u64> {
            $(if $(letter == stringify!($letter).as_bytes()[0])||+ {
                return letters!(@direct Host letters!(@effect $($effect)?), $form $($code),+);
            })*
            None
        }
    };
    (@direct $host:ident $effect:expr, Procedure $shortcut:expr, $code:expr) => {
        Some(|state| $host::attempt(state, $shortcut, #[inline(never)] |state| $host::call(state, $effect, $code)))
    };
    (@direct $host:ident $effect:expr, Procedure $code:expr) => { Some(|state| $host::call(state, $effect, $code)) };
    (@direct $host:ident $effect:expr, Function $code:expr) => {
        Some(|state| $host::call(state, $effect, |work| super::row::call_on_the_stack(work, $code)))
    };
    (@direct $host:ident $effect:expr, $other:ident $code:expr) => { None };
    (@effect) => { super::Effect::OnValues };
    (@effect $effect:expr) => {{
        use super::Effect::*;
        $effect
    }};
    (@form Formula $code:expr) => { super::Form::Formula(|backend| super::formula::apply(backend, $code)) };
    (@form Function $code:expr) => {
        super::row::function($code, |world, operands| super::row::call_padded(world, operands, $code))
    };
    (@form $other:ident $($code:expr),+) => { super::Form::$other };
    (@code Formula $code:expr) => {
        super::Code::OnValues(|work| {
            let backend = super::formula::Direct::new(work);
            super::formula::apply(&backend, $code);
            backend.outcome.get()
        })
    };
    (@code Function $code:expr) => { super::Code::OnValues(|work| super::row::call_on_the_stack(work, $code)) };
    (@code Procedure $shortcut:expr, $code:expr) => {
        super::Code::OnValues(|work| match $shortcut(work) {
            Some(effort) => Ok(work.globals.memory.exert(effort as u64)?),
            None => $code(work),
        })
    };
    (@code Procedure $code:expr) => { super::Code::OnValues($code) };
    (@code Steering $code:expr) => { super::Code::Steering($code) };
}
