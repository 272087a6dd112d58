//! Real executables against the interpreter, on random programs.
//!
//! Runs are seeded. `PROPTEST_CASES` sets the programs for each test, and `PROPTEST_RNG_SEED` picks others.

#[path = "../common/mod.rs"]
mod common;
mod programs;

use befc::{Build, Cells, Dialect, Ending, Error, GridSize, Limit, Options, Program};
use common::Ran;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::RefCell;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use std::{fmt, fs, io};

const DEFAULT_CASES: u32 = 150;
/// A program that has not ended by now gets a step limit.
const PATIENCE: u64 = 20_000;

struct Case {
    text: String,
    options: Options,
    optimise: bool,
    input: Vec<u8>,
    seed: u64,
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { text, options, optimise, input, seed } = self;
        write!(f, "\n{text}\n{options:?}\noptimise: {optimise}, seed: {seed}, input: b\"{}\"", input.escape_ascii())
    }
}

/// How many cases reached each part of the machinery.
#[derive(Debug, Default)]
struct Reached {
    cases: u32,
    output: u32,
    no_step_limit: u32,
    side_exit: u32,
    re_entry: u32,
    limit_inside_a_block: u32,
}

fn befunge_options() -> impl Strategy<Value = Options> {
    let dialect = prop_oneof![6 => Just(Dialect::Befunge93), 2 => Just(Dialect::Bef), 1 => Just(Dialect::Codesignal)];
    let limit = |chance: f64, most: u64| prop::option::weighted(chance, (0..most).prop_map(Limit::At));
    let cells = prop::option::weighted(0.3, prop::sample::select(vec![Cells::I64, Cells::I8, Cells::U8]));
    let grid = prop::option::weighted(0.4, Just(GridSize::Source));
    (dialect, limit(0.2, 5000), limit(0.6, 600), cells, grid).prop_map(
        |(dialect, max_steps, max_output, cells, grid)| {
            let mut options = Options::default();
            (options.dialect, options.max_steps, options.max_output) = (Some(dialect), max_steps, max_output);
            (options.cells, options.grid) = (cells, grid);
            options
        },
    )
}

fn interpret(case: &Case, options: &Options) -> Result<(Result<Ending, Error>, Vec<u8>), Error> {
    let mut output = Vec::new();
    let ending = Program::read(case.text.as_bytes(), options)?.interpret(&case.input[..], &mut output, case.seed);
    Ok((ending, output))
}

fn execute(case: &Case, options: &Options) -> Ran {
    let mut build = Build::default();
    (build.optimise, build.quiet) = (case.optimise, true);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program");
    fs::write(&path, Program::read(case.text.as_bytes(), options).unwrap().executable(&build).unwrap()).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();

    let mut command = assert_cmd::Command::new(path);
    command.env("BEFC_SEED", case.seed.to_string()).env("BEFC_STATS", "1").timeout(Duration::from_secs(10));
    loop {
        match command.write_stdin(case.input.clone()).output() {
            // Another test's child inherited the file while it was being written.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => std::thread::yield_now(),
            output => return output.unwrap().into(),
        }
    }
}

fn compare(case: &Case, reached: &mut Reached) -> Result<(), TestCaseError> {
    let (mut options, mut limited) = (case.options, case.options);
    if options.dialect != Some(Dialect::Befungulator) {
        limited.max_steps.get_or_insert(Limit::At(PATIENCE));
    }
    let (ending, output) = match interpret(case, &limited) {
        Ok(run) => run,
        Err(Error::Source(error)) if error.to_string().contains("malformed") => return Ok(()),
        Err(error) => panic!("{error}"),
    };
    let hit_step_limit = matches!(ending, Ok(Ending::StepLimit(_)));
    if hit_step_limit {
        options = limited;
    }

    let ran = execute(case, &options);
    let (status, message) = match &ending {
        Ok(Ending::Finished) => (0, String::new()),
        Ok(limit) => (0, format!("{limit}\n")),
        Err(error) => (1, format!("error: {error}\n")),
    };
    prop_assert_eq!(ran.stdout.escape_ascii().to_string(), output.escape_ascii().to_string());
    prop_assert_eq!((ran.status, ran.stderr.split("fallback:").next()), (Some(status), Some(&message[..])));

    let (entries, steps) = ran.fallback();
    reached.cases += 1;
    reached.output += u32::from(!output.is_empty());
    reached.no_step_limit += u32::from(options.max_steps.is_none());
    reached.side_exit += u32::from(entries > 0 && !hit_step_limit && options.max_steps.is_none());
    // To leave native code twice, it must have come back.
    reached.re_entry += u32::from(entries > 1 && !hit_step_limit);
    reached.limit_inside_a_block +=
        u32::from(matches!(ending, Ok(Ending::StepLimit(limit)) if (1..limit).contains(&steps)));
    Ok(())
}

fn check(texts: impl Strategy<Value = String>, options: impl Strategy<Value = Options>) -> Reached {
    let mut config = ProptestConfig { failure_persistence: None, max_shrink_iters: 1500, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = DEFAULT_CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(93);
    }
    let cases = (texts, options, prop::bool::weighted(0.8), programs::input(), 0..1000u64)
        .prop_map(|(text, options, optimise, input, seed)| Case { text, options, optimise, input, seed });
    let reached = RefCell::default();
    TestRunner::new(config)
        .run(&cases, |case| compare(&case, &mut reached.borrow_mut()))
        .unwrap_or_else(|error| panic!("{error}"));
    let reached: Reached = reached.into_inner();
    println!("{reached:?}");
    assert!(reached.output > reached.cases / 20);
    reached
}

#[test]
fn structured_programs() {
    let reached = check(prop_oneof![2 => programs::structured(), 1 => programs::diamond()], befunge_options());
    assert!(reached.no_step_limit > reached.cases / 5 && reached.limit_inside_a_block > reached.cases / 10);
}

#[test]
fn self_modifying_programs() {
    let reached = check(programs::self_modifying(), befunge_options());
    assert!(reached.side_exit > 0 && reached.re_entry > 0 && reached.limit_inside_a_block > 0);
}

#[test]
fn random_characters() {
    check(programs::noise(), befunge_options());
}

#[test]
fn befungulator_grids() {
    let mut options = Options::default();
    options.dialect = Some(Dialect::Befungulator);
    check(programs::befungulator(), Just(options));
}
