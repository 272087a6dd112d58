//! Real executables against the interpreter, on random programs.
//!
//! `BEFC_TEST_TARGET` names another target to compile for, and `BEFC_TEST_RUNNER` the emulator that runs it.

use super::cases::{self, Case};
use super::{befunge98, idioms, operands};
use crate::interpret::{Machine, Stop, Streams, Warning};
use crate::source::Source;
use crate::{Build, Dialect, Ending, Limit, Memory, Options, compile, link};
use proptest::prelude::*;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs, io};

const COUNT: u32 = 150;
const SIGKILL: i32 = 9;

/// How many cases reached each part of the machinery.
#[derive(Debug, Default)]
struct Tally {
    cases: u32,
    output: u32,
    no_step_limit: u32,
    side_exit: u32,
    re_entry: u32,
    general_version: u32,
    limit_inside_a_block: u32,
    over_a_mebibyte: u32,
}

fn executable(case: &Case, source: &Source) -> Vec<u8> {
    let target = env::var("BEFC_TEST_TARGET").map(|name| name.parse().unwrap()).unwrap_or_default();
    let build = Build { optimise: !case.seed.is_multiple_of(8), target, budgets: case.budgets, ..Build::default() };
    let object = compile::object(source, &case.profile(source), &build).unwrap().file.write().unwrap();
    // For another target, building the runtime takes seconds.
    static RUNTIMES: [OnceLock<Vec<u8>>; 3] = [const { OnceLock::new() }; 3];
    let scratch = link::Scratch::new(target, source.rules, &|| false).unwrap();
    let runtime = RUNTIMES[link::runtime_number(&source.rules)].get_or_init(|| scratch.runtime().unwrap().into());
    fs::read(scratch.link_with(&object, runtime, &build).unwrap()).unwrap()
}

fn execute(case: &Case, source: &Source) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program");
    fs::write(&path, executable(case, source)).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();

    let mut words = env::var_os("BEFC_TEST_RUNNER").into_iter().chain([path.into()]);
    let mut command = assert_cmd::Command::new(words.next().unwrap());
    command.args(words).env("BEFC_SEED", case.seed.to_string()).env("BEFC_STATS", "1").timeout(Duration::from_secs(20));
    loop {
        match command.write_stdin(case.input.clone()).output() {
            // Another test's child inherited the file while it was being written.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => std::thread::yield_now(),
            output => return output.unwrap(),
        }
    }
}

fn compare(case: &Case, tally: &mut Tally) {
    let source = case.source();
    let (mut machine, mut output) = (Machine::new(&source, case.random()), Vec::new());
    let stop = machine.run(&mut Streams::new(&case.input[..], &mut output));
    if matches!(stop, Stop::Malformed(_)) {
        return;
    }
    let ending = stop.into_ending();
    let (status, last_words) = match &ending {
        Ok(Ending::Finished) => (0, String::new()),
        Ok(Ending::Quit(status)) => (i32::from(*status), String::new()),
        Ok(limit) => (0, format!("{limit}\n")),
        Err(error) => (1, format!("error: {error}\n")),
    };

    let ran = execute(case, &source);
    let stderr = String::from_utf8_lossy(&ran.stderr);
    let (said, statistics) = stderr.split_once("fallback: ").unwrap_or_else(|| panic!("{ran:?}"));
    assert_eq!(ran.stdout.escape_ascii().to_string(), output.escape_ascii().to_string());
    assert_eq!(ran.status.code(), Some(status));
    assert!(said.contains(&last_words) && said.contains("stopped:") == last_words.contains("stopped:"), "{said}");
    assert!(
        machine
            .lost_write
            .map_or(!said.contains("value is lost"), |lost| said.contains(&Warning::LostWrite(lost).to_string())),
        "{said}"
    );

    let numbers: Vec<u64> = statistics.split(' ').filter_map(|word| word.parse().ok()).collect();
    let (exits, steps, hit_step_limit) = (numbers[0], numbers[1], matches!(ending, Ok(Ending::StepLimit(_))));
    tally.cases += 1;
    tally.output += u32::from(!output.is_empty());
    tally.no_step_limit += u32::from(source.rules.max_steps.is_none());
    // The step limit accounts for one exit, and to leave native code twice it must have come back.
    tally.side_exit += u32::from(exits > u64::from(source.rules.max_steps.is_some()));
    tally.re_entry += u32::from(exits > 1);
    tally.general_version += u32::from(statistics.contains("general code"));
    tally.limit_inside_a_block += u32::from(hit_step_limit && (1..machine.steps).contains(&steps));
    tally.over_a_mebibyte += u32::from(machine.bytes_used() > 1 << 20);
}

fn check(texts: impl Strategy<Value = String>, options: impl Strategy<Value = Options>) -> Tally {
    let tally: Tally = cases::check(COUNT, cases::of(texts, options), compare);
    assert!(tally.output > tally.cases / 20);
    tally
}

#[test]
fn structured_programs() {
    let tally = check(cases::structured(), cases::large_options(vec![None, Some(Memory::Torus)]));
    assert!(tally.no_step_limit > tally.cases / 5 && tally.limit_inside_a_block > tally.cases / 20);
}

/// Some of these programs are ladders, whose rungs are rewritten.
#[test]
fn structured_programs_with_unbounded_memory() {
    let tally =
        check(prop_oneof![cases::structured(), cases::ladders()], cases::large_options(vec![Some(Memory::Unbounded)]));
    assert!(tally.side_exit > tally.cases / 10 && tally.limit_inside_a_block > tally.cases / 20);
    assert!(tally.general_version > 0);
}

#[test]
fn programs_that_jump_by_written_arrows() {
    let tally: Tally = cases::check(COUNT / 2, cases::written_arrows(), compare);
    assert!(tally.output > tally.cases / 4 && tally.side_exit > tally.cases / 10);
}

#[test]
fn idioms() {
    let tally = check(prop_oneof![2 => idioms::structured(), 1 => idioms::diamond()], cases::options());
    assert!(tally.no_step_limit > tally.cases / 5 && tally.limit_inside_a_block > tally.cases / 10);
}

#[test]
fn self_modifying_programs() {
    let tally = check(idioms::self_modifying(), cases::options());
    assert!(tally.side_exit > tally.cases / 8 && tally.re_entry > tally.cases / 12);
    assert!(tally.general_version > tally.cases / 25);
    assert!(tally.limit_inside_a_block > tally.cases / 10);
}

#[test]
fn random_characters() {
    check(idioms::noise(), cases::options());
}

#[test]
fn befungulator_grids() {
    check(idioms::befungulator(), Just(Options { dialect: Some(Dialect::Befungulator), ..Options::default() }));
}

#[test]
fn befunge98_programs() {
    let tally: Tally = cases::check(2 * COUNT, befunge98::cases(), compare);
    assert!(tally.output > tally.cases / 2 && tally.no_step_limit > tally.cases / 10);
    assert!(tally.re_entry > tally.cases / 10 && tally.general_version > tally.cases / 40);
    assert!(tally.over_a_mebibyte > 0);
}

#[test]
fn every_letter_and_count_with_operands_from_the_input() {
    for subject in operands::subjects() {
        cases::check(1, subject.cases(), compare);
    }
}

/// `BEFC_TEST_CFUNGE` names cfunge's executable. It has no step limit, so only programs that end are compared.
#[test]
#[ignore = "it needs cfunge"]
fn befunge98_programs_agree_with_cfunge() {
    let options =
        Options { dialect: Some(Dialect::Cfunge), max_steps: Some(Limit::At(cases::MAX_STEPS)), ..Options::default() };
    let run = move |case: &Case| {
        let (source, mut output) = (super::source(&case.text, &options), Vec::new());
        let mut machine = Machine::new(&source, 0);
        let mut console = Streams::new(&case.input[..], &mut output);
        let stop = loop {
            // See "Where cfunge differs" in docs/befunge98.md.
            let (next, funge) = (machine.upcoming(), &machine.funge.as_ref().unwrap().machine);
            let is_instruction = |bytes: &[u8]| !next.quoted && bytes.iter().any(|&byte| next.value == i64::from(byte));
            if is_instruction(b"?")
                || is_instruction(b"j") && funge.is_repeating()
                || is_instruction(b"@") && funge.pointers().count() > 2
            {
                return None;
            }
            if let Err(stop) = machine.step(&mut console) {
                break stop;
            }
        };
        matches!(stop, Stop::End | Stop::Quit(_)).then(|| output.escape_ascii().to_string())
    };
    let comparable = befunge98::cases().prop_filter("it does not end", move |case| run(case).is_some());
    let too_slow: u32 = cases::check(5000, comparable, |case, too_slow: &mut u32| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &case.text).unwrap();
        let mut cfunge = assert_cmd::Command::new(env::var_os("BEFC_TEST_CFUNGE").unwrap());
        let ran = cfunge.arg("-S").arg(file.path()).write_stdin(case.input.clone()).timeout(Duration::from_secs(2));
        let ran = ran.output().unwrap();
        // It walks over blanks one by one, so it is killed if it wraps beside a far write.
        match ran.status.signal() {
            Some(SIGKILL) => *too_slow += 1,
            _ => assert_eq!(Some(ran.stdout.escape_ascii().to_string()), run(case)),
        }
    });
    assert!(too_slow < 100);
}
