//! Each pass keeps a program's behaviour, as the evaluator sees it. Nothing is linked, so these can run many programs.

use super::cases::{self, Case};
use super::evaluator::Evaluator;
use super::generator::{Dice, flat};
use super::{befunge98, idioms};
use crate::interpret::{LostWrite, Machine, Stop, Streams};
use crate::ir::{Graph, Sealed};
use crate::passes::{self, OPTIMISED, Pass};
use crate::source::Source;
use crate::trace::{self, Goal};
use crate::{Build, Memory, compile};
use proptest::prelude::*;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq)]
struct Behaviour {
    output: String,
    ending: String,
    lost_write: Option<LostWrite>,
    /// The final step count (only under a step limit), stacks and torus. `None` if the run may have stopped mid-block.
    at_rest: Option<(Option<i64>, Stacks, Vec<i64>)>,
}

/// Every stack of every pointer. In Befunge-98, each pointer's registers follow its stacks as one more list.
type Stacks = Vec<Vec<i64>>;

fn stacks(machine: &Machine) -> Stacks {
    let Some(funge) = &machine.funge else {
        return vec![machine.stack.iter().copied().skip_while(|&value| value == 0).collect()];
    };
    let pointers = funge.machine.pointers();
    pointers.flat_map(|pointer| [pointer.stacks.live(), &[pointer.registers().into()]].concat()).collect()
}

fn behaviour(machine: &Machine, steps: i64, stop: Stop, output: &[u8]) -> Behaviour {
    let size = machine.field.size();
    let at_rest = matches!(stop, Stop::End | Stop::StepLimit(_)).then(|| {
        let torus = (0..size.cells()).map(|index| machine.read(size.pos(index).into())).collect();
        (machine.rules().max_steps.map(|_| steps), stacks(machine), torus)
    });
    Behaviour {
        output: output.escape_ascii().to_string(),
        ending: format!("{stop:?}"),
        lost_write: machine.lost_write,
        at_rest,
    }
}

fn interpreted(case: &Case, source: &Source) -> Behaviour {
    let (mut machine, mut output) = (Machine::new(source, case.random()), Vec::new());
    let stop = machine.run(&mut Streams::new(&case.input[..], &mut output));
    behaviour(&machine, machine.steps as i64, stop, &output)
}

/// Runs the versions in the evaluator. Returns the behaviour, and whether the run turned to the general version.
fn evaluated(case: &Case, source: &Source, versions: &[Sealed]) -> (Behaviour, bool) {
    let mut output = Vec::new();
    let mut evaluator =
        Evaluator::new(versions, Machine::new(source, case.random()), Streams::new(&case.input[..], &mut output));
    let stop = evaluator.run();
    let Evaluator { machine, steps, general, .. } = evaluator;
    if let Some(funge) = &machine.funge {
        assert_eq!(funge.machine.globals.memory.used(), funge.machine.bytes_held());
    }
    (behaviour(&machine, steps, stop, &output), versions.len() > 1 && general.is_none())
}

fn evaluated_alone(case: &Case, source: &Source, graph: &Graph) -> Behaviour {
    evaluated(case, source, &[passes::seal(graph.clone(), &mut |_, _| ()).unwrap()]).0
}

/// How many programs there were, and how many of them each pass changed.
#[derive(Debug, Default)]
struct Tally {
    cases: u32,
    general: u32,
    seeking: u32,
    changed: BTreeMap<&'static str, u32>,
}

/// Compares the graph with the interpreter, first as it is traced, and again after each pass.
fn check_passes(case: &Case, passes: &[Pass], tally: &mut Tally) {
    let source = case.source();
    let expected = interpreted(case, &source);
    // A third of the graphs are general, with some wildcards.
    let (mut dice, size, is_general) = (Dice(case.seed), source.grid.size, case.seed.is_multiple_of(3));
    let cells = (0..size.cells()).map(|index| size.pos(index)).filter(|&pos| source.grid.byte(pos) != b' ');
    let wildcards: Vec<_> = cells.filter(|_| is_general && dice.below(100) == 0).take(2).collect();
    let (profile, goal) = (case.profile(&source), if is_general { Goal::General(&wildcards) } else { Goal::First });
    let mut work = compile::work_for_tracing(&source, &profile, &case.budgets);
    let mut graph = trace::trace(&source, &profile, &case.budgets, goal, &mut work).unwrap().graph;
    assert_eq!(evaluated_alone(case, &source, &graph), expected, "as traced");
    tally.cases += 1;
    for pass in passes {
        let before = graph.blocks.clone();
        passes::run(&[*pass], &mut graph, &mut |_, _| ()).unwrap();
        if graph.blocks != before {
            *tally.changed.entry(pass.name).or_default() += 1;
            assert_eq!(evaluated_alone(case, &source, &graph), expected, "after {}:\n{graph}", pass.name);
        }
    }
}

fn any_case() -> impl Strategy<Value = Case> {
    let small = prop_oneof![2 => idioms::structured(), 2 => idioms::diamond(), 3 => idioms::self_modifying(), 1 => idioms::noise()];
    let large = prop_oneof![2 => cases::structured(), 2 => cases::ladders()];
    let memory = vec![None, Some(Memory::Torus), Some(Memory::Unbounded), Some(Memory::Unbounded)];
    prop_oneof![cases::of(small, cases::options()), cases::of(large, cases::large_options(memory))]
}

#[test]
fn each_pass_is_sound_in_the_pipeline() {
    let tally: Tally = cases::check(600, any_case(), |case, tally| check_passes(case, OPTIMISED, tally));
    for pass in OPTIMISED {
        assert!(
            tally.changed.get(pass.name).is_some_and(|&count| count > tally.cases / 50),
            "{} is hardly tried",
            pass.name
        );
    }
}

/// The first pass meets the graph as it is traced, so each is also tried alone.
#[test]
fn each_pass_is_sound_alone_and_in_any_order() {
    cases::check(600, any_case(), |case, tally: &mut Tally| {
        let mut dice = Dice(case.seed);
        let order: Vec<Pass> = (0..6).map(|_| dice.pick(OPTIMISED)).collect();
        check_passes(case, &order, tally);
    });
}

fn check_versions(case: &Case, tally: &mut Tally) {
    let (source, build) = (case.source(), Build { budgets: case.budgets, ..Build::default() });
    let versions = compile::versions(&source, &case.profile(&source), &build, &mut |_, _| ()).unwrap();
    let (behaviour, turned) = evaluated(case, &source, &versions);
    assert_eq!(behaviour, interpreted(case, &source));
    tally.cases += 1;
    tally.general += u32::from(turned);
    tally.seeking += u32::from(versions[0].lanes().next().is_some());
}

#[test]
fn the_versions_are_sound_together() {
    let tally: Tally = cases::check(600, any_case(), check_versions);
    assert!(tally.general > tally.cases / 40);
}

#[test]
fn ladders_that_are_overwritten_and_entered_from_the_side() {
    let options = cases::large_options(vec![Some(Memory::Torus)]);
    cases::check(1000, cases::of(any::<u64>().prop_map(flat::ladder), options), check_versions);
}

#[test]
fn jumps_by_written_arrows() {
    let tally: Tally = cases::check(150, cases::written_arrows(), check_versions);
    assert!(tally.seeking > tally.cases / 4);
}

#[test]
fn befunge98_is_sound_after_each_pass_in_any_order() {
    cases::check(600, befunge98::cases(), |case, tally: &mut Tally| {
        let mut dice = Dice(case.seed);
        let shuffled: Vec<Pass> = (0..6).map(|_| dice.pick(OPTIMISED)).collect();
        check_passes(case, if case.seed % 2 == 0 { OPTIMISED } else { &shuffled }, tally);
    });
}

#[test]
fn the_versions_of_befunge98_are_sound_together() {
    let tally: Tally = cases::check(1000, befunge98::cases(), check_versions);
    assert!(tally.general > tally.cases / 40);
}

#[test]
fn every_letter_and_count_is_sound_with_operands_from_the_input() {
    for subject in super::operands::subjects() {
        cases::check(6, subject.cases(), check_versions);
    }
}
