//! Test cases: a random program, with its options, input and seed, and the budgets and hints to compile it with.

use super::generator::{self, Dice, LADDERS, Lanes, Recipe, Wiring};
use super::idioms;
use crate::budgets::{Budgets, Work};
use crate::geometry::{Address, Area, Pos, Rect};
use crate::interpret::{Machine, Stop, Streams};
use crate::ir::{Footprint, Odds, Range};
use crate::profile::Profile;
use crate::source::Source;
use crate::{Cells, Dialect, GridSize, Limit, Memory, Options};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use std::cell::RefCell;
use std::{fmt, io};

/// A program that has not ended by now gets a step limit.
pub const MAX_STEPS: u64 = 20_000;

pub struct Case {
    pub text: String,
    pub options: Options,
    pub input: Vec<u8>,
    pub seed: u64,
    pub budgets: Budgets,
    /// The warm-up's input.
    pub training: Vec<u8>,
    /// The seed of arbitrary hints that are mixed into the warm-up's.
    pub noise: Option<u64>,
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { text, options, input, seed, budgets, training, noise } = self;
        let (input, training) = (input.escape_ascii(), training.escape_ascii());
        text.lines().try_for_each(|line| write!(f, "\n{}", line.trim_end()))?;
        write!(
            f,
            "\n{options:?}\n{budgets:?}\nseed: {seed}, noise: {noise:?}\ninput: b\"{input}\"\ntraining: b\"{training}\""
        )
    }
}

pub fn check<Tally: Default + fmt::Debug>(
    default_count: u32,
    cases: impl Strategy<Value = Case>,
    test: impl Fn(&Case, &mut Tally),
) -> Tally {
    let mut config = ProptestConfig { max_shrink_iters: 1000, max_local_rejects: u32::MAX, ..super::config() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = default_count;
    }
    let tally = RefCell::default();
    let verdict = TestRunner::new(config).run(&cases, |case| {
        test(&case, &mut tally.borrow_mut());
        Ok(())
    });
    verdict.unwrap_or_else(|error| panic!("{error}"));
    println!("{:?}", tally.borrow());
    tally.into_inner()
}

pub fn of(
    texts: impl Strategy<Value = String>,
    options: impl Strategy<Value = Options>,
) -> impl Strategy<Value = Case> {
    let inputs = (idioms::input(), idioms::input());
    (texts, options, inputs, 0..1000u64, budgets(), weighted(0.3, any::<u64>())).prop_map(
        |(text, options, (input, training), seed, budgets, noise)| Case {
            text,
            options,
            input,
            seed,
            budgets,
            training,
            noise,
        },
    )
}

fn recipes() -> impl Strategy<Value = Recipe> {
    let flags = (prop::bool::weighted(0.6), prop::bool::weighted(0.9), prop::bool::weighted(0.4));
    (any::<u64>(), 1..5usize, 1..7usize, flags).prop_map(
        |(seed, functions, statements, (uses_outside, is_wild, rewrites_itself))| Recipe {
            seed,
            functions,
            statements,
            uses_outside,
            is_wild,
            rewrites_itself,
        },
    )
}

/// Programs from the structured language.
pub fn generated(wirings: &[Wiring]) -> impl Strategy<Value = String> + use<> {
    (recipes(), select(wirings.to_vec())).prop_map(|(recipe, wiring)| generator::program(&recipe, wiring))
}

/// Generated programs whose jumps write arrows, in both languages.
pub fn written_arrows() -> impl Strategy<Value = Case> {
    let texts =
        recipes().prop_map(|recipe| generator::with_written_arrows(&recipe, Lanes::any(&mut Dice(recipe.seed))));
    of(texts, large_options(vec![Some(Memory::Torus), Some(Memory::Unbounded)]))
        .prop_map(|mut case| {
            if case.seed % 4 == 1 {
                case.options = Options {
                    dialect: Some(Dialect::Befunge98),
                    cells: None,
                    grid: None,
                    memory: None,
                    ..case.options
                };
            }
            case
        })
        .prop_filter("it is costly", |case| {
            case.options.dialect != Some(Dialect::Befunge98) || super::befunge98::is_fit(case)
        })
}

pub fn structured() -> impl Strategy<Value = String> {
    generated(&[Wiring::Direct])
}

pub fn ladders() -> impl Strategy<Value = String> {
    prop_oneof![2 => generated(&LADDERS), 1 => any::<u64>().prop_map(generator::flat::ladder)]
}

pub fn options() -> impl Strategy<Value = Options> {
    let dialect = prop_oneof![6 => Just(Dialect::Befunge93), 2 => Just(Dialect::Bef), 1 => Just(Dialect::Codesignal)];
    let memory = select(vec![None, None, Some(Memory::Torus), Some(Memory::Unbounded), Some(Memory::Unbounded)]);
    options_with(dialect, memory, 0.4)
}

/// Options for programs that are too large for the classic torus.
pub fn large_options(memory: Vec<Option<Memory>>) -> impl Strategy<Value = Options> {
    options_with(prop_oneof![7 => Just(Dialect::Befunge93), 1 => Just(Dialect::Bef)], select(memory), 1.0)
}

fn options_with(
    dialect: impl Strategy<Value = Dialect>,
    memory: impl Strategy<Value = Option<Memory>>,
    fits_source: f64,
) -> impl Strategy<Value = Options> {
    let limit = |chance: f64, most: u64| weighted(chance, (0..most).prop_map(Limit::At));
    let cells = weighted(0.3, select(vec![Cells::I64, Cells::I8, Cells::U8]));
    let grid = prop::bool::weighted(fits_source).prop_map(|fits| fits.then_some(GridSize::Source));
    (dialect, limit(0.25, 5000), limit(0.4, 600), cells, grid, memory).prop_map(
        |(dialect, max_steps, max_output, cells, grid, memory)| Options {
            dialect: Some(dialect),
            max_steps,
            max_output,
            cells,
            grid,
            memory,
            ..Options::default()
        },
    )
}

/// Random budgets, often so small that a program is cut into several regions, or left partly to the fallback.
fn budgets() -> impl Strategy<Value = Budgets> {
    let usual = Budgets::default();
    let or_less =
        |chance: f64, usual: usize, most: usize| weighted(chance, 1..most).prop_map(move |less| less.unwrap_or(usual));
    (
        select(vec![0, 100, 2000, 10_000]),
        weighted(0.15, 1..Work::of_code(1200)),
        or_less(0.4, usual.region, 200),
        select(vec![0, usual.general_version, usual.general_version, usual.general_version]),
        select(vec![0, 3, usual.misses]),
    )
        .prop_map(|(warm_up, tracing, region, general_version, misses)| Budgets {
            warm_up,
            tracing,
            region,
            general_version,
            misses,
        })
}

impl Case {
    /// The case's source, with a step limit added if the program does not end without one.
    pub fn source(&self) -> Source {
        if self.options.dialect == Some(Dialect::Befungulator) {
            return super::source(&self.text, &self.options);
        }
        let limited = Options { max_steps: self.options.max_steps.or(Some(Limit::At(MAX_STEPS))), ..self.options };
        let source = super::source(&self.text, &limited);
        let stop = Machine::new(&source, self.random()).run(&mut Streams::new(&self.input[..], io::sink()));
        if matches!(stop, Stop::StepLimit(_)) { source } else { super::source(&self.text, &self.options) }
    }

    pub fn random(&self) -> u64 {
        crate::common::random::seed(None, || self.seed)
    }

    pub fn profile(&self, source: &Source) -> Profile {
        let mut profile = Profile::new(source.grid.size);
        profile.is_trained = self.seed.is_multiple_of(5);
        profile.warm_up(source, &self.training, self.budgets.warm_up);
        if let Some(seed) = self.noise {
            add_noise(&mut profile, source, &mut Dice(seed));
        }
        profile
    }
}

/// Adds arbitrary hints, which no run gave, since hints must never decide correctness.
fn add_noise(profile: &mut Profile, source: &Source, dice: &mut Dice) {
    let size = source.grid.size;
    let number = |dice: &mut Dice| dice.pick(&[0, 1, -1, 9, 100, 6561, 1 << 31, i64::MIN, i64::MAX]);
    let code: Vec<Pos> =
        (0..size.cells()).map(|index| size.pos(index)).filter(|&pos| source.grid.byte(pos) != b' ').collect();
    for &pos in &code {
        match source.grid.byte(pos) {
            b'_' | b'|' => {
                let [zero, nonzero, flips] = [(); 3].map(|()| dice.pick(&[0, 0, 20, 1000]));
                profile.branches.insert(pos, Odds { taken: [zero, nonzero], flips });
            }
            b'/' | b'%' => _ = profile.dividends.insert(pos, Range::spanning(number(dice), number(dice))),
            b'g' | b'p' => {
                let [a, b] = [(); 2].map(|()| Rect::cell(size.pos(dice.below(size.cells()))));
                let [c, d] = [(); 2].map(|()| Area::cell(Address { x: number(dice), y: number(dice) }));
                let (on_torus, outside) = (dice.pick(&[None, Some(a.hull(b))]), dice.pick(&[None, Some(c.hull(d))]));
                profile.puts.insert(pos, Footprint { on_torus, outside });
            }
            b'j' | b'x' | b'C' | b'J' => _ = profile.operands.insert(pos, vec![[number(dice), number(dice)]]),
            _ => {}
        }
    }
    for _ in 0..dice.below(3).min(code.len()) {
        let (pos, values) = (dice.pick(&code), 1 + dice.below(3));
        let seen = (0..values).map(|_| (dice.pick(&[32, 34, 43, 49, 60, 95, 118, 200, 1000]), 1)).collect();
        profile.changed_code.insert(pos, seen);
        let slot = profile.add_cell(pos);
        profile.cells[slot].writes += 1;
    }
}
