//! The pipeline, from a source to an object file.
//!
//! A program is compiled in up to two versions. The first makes every guess that pays. If it can leave for the
//! fallback, a *general* one follows, which the runtime turns to if the guesses keep failing. The general version
//! guesses at most the values of patched cells, and adds the less likely targets of computed jumps.

use crate::budgets::{Budgets, Work};
use crate::build::Build;
use crate::error::Error;
use crate::geometry::{Direction, Pos, State};
use crate::ir::{End, Graph, Hazard, Loops, Op, Role, Sealed};
use crate::lower::{self, Object};
use crate::passes;
use crate::profile::Profile;
use crate::source::Source;
use crate::trace::{self, Goal, Trace, VolatileRun};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;

/// Steps of the warm-up for each training input, unless the build says otherwise.
const TRAINING_STEPS: u64 = 100_000_000;

pub fn warm_up(source: &Source, build: &Build) -> Profile {
    if !build.optimise {
        return Profile::default();
    }
    let mut profile = Profile::new(source.grid.size);
    profile.is_trained = !build.training.is_empty();
    if build.training.is_empty() {
        profile.warm_up(source, b"", build.training_steps.unwrap_or(build.budgets.warm_up));
    }
    for input in &build.training {
        profile.warm_up(source, input, build.training_steps.unwrap_or(TRAINING_STEPS));
    }
    profile
}

/// The graphs of the versions. `inspect` sees the first as it is traced and after each pass, with that step's name.
pub fn versions<'a>(
    source: &'a Source,
    profile: &Profile,
    build: &Build,
    inspect: passes::Inspect,
) -> Result<Vec<Sealed<'a>>, Error> {
    let mut work = work_for_tracing(source, profile, &build.budgets);
    let versions = versions_within(source, profile, build, &mut work, inspect)?;
    // With debug assertions, exceeding the budget is an error, so that the fuzzer can find sources that do.
    if build.budgets.tracing.is_none() {
        passes::verify("compiling", || check_the_bound(work, &versions))?;
    }
    Ok(versions)
}

pub fn versions_within<'a>(
    source: &'a Source,
    profile: &Profile,
    build: &Build,
    work: &mut Work,
    inspect: passes::Inspect,
) -> Result<Vec<Sealed<'a>>, Error> {
    let Trace { graph: mut first, volatile_runs, .. } =
        trace::trace(source, profile, &build.budgets, Goal::First, work)?;
    if !build.optimise {
        first.role = Role::General;
    }
    passes::run(passes::chosen(build.optimise), &mut first, inspect)?;
    let first = passes::seal(first, inspect)?;
    let mut versions = vec![first];
    if versions[0].role == Role::First && versions[0].may_leave() {
        let goal = Goal::General(&cells_tested_in_loops(&versions[0], &volatile_runs));
        let mut general = trace::trace(source, profile, &build.budgets, goal, work)?.graph;
        passes::run(passes::OPTIMISED, &mut general, &mut |_, _| ())?;
        versions.push(passes::seal(general, &mut |_, _| ())?);
    }
    Ok(versions)
}

/// The budget that is left after the lints and the warm-up. Training takes as long as the user asks, so it is charged
/// only as a default warm-up.
pub fn work_for_tracing(source: &Source, profile: &Profile, budgets: &Budgets) -> Work {
    let mut work = source.work;
    work.charge(Work::A_LOOKUP * profile.steps.min(budgets.warm_up));
    budgets.tracing.map_or(work, |limit| Work { limit: work.spent + limit, ..work })
}

/// Checks that a compile kept to its budget. Both limits have a margin: the tracer finishes its current step when the
/// budget ends, and passes copy some code.
pub fn check_the_bound(work: Work, versions: &[Sealed]) -> Result<(), String> {
    let code = Work::of_code(versions.iter().map(|graph| graph.size()).sum());
    let is_within = work.spent <= work.limit + work.limit / 8 && code <= 2 * work.limit;
    if is_within { Ok(()) } else { Err(format!("{work:?}, and code worth {code}, have passed the budget")) }
}

/// The volatile cells at which a value that has no case could send each lap to the fallback.
fn cells_tested_in_loops(graph: &Graph, runs: &[VolatileRun]) -> Vec<Pos> {
    let volatile: FxHashSet<Pos> = runs.iter().map(|run| run.cell).collect();
    // In Befunge-98, blanks may lie between a block's start and the first cell that it runs.
    let first_cells: FxHashMap<State, Pos> =
        runs.iter().filter(|run| run.steps == 0).map(|run| (run.block, run.cell)).collect();
    let (loops, mut cells) = (Loops::new(graph), Vec::new());
    for (id, block) in &graph.blocks {
        let is_in_loop = loops.innermost[id].is_some();
        let guards = block.insts.values().filter(|inst| matches!(inst.op, Op::Guard(_, Hazard::UnknownCode)));
        cells.extend(guards.filter(|_| is_in_loop).map(|inst| inst.pos));
        // A block that leaves is in no loop itself.
        let follows_a_loop = || loops.arrivals[id].iter().any(|&(from, _)| loops.innermost[from].is_some());
        if let End::Leave(state) = block.end
            && follows_a_loop()
        {
            cells.extend(first_cells.get(&state));
        }
    }
    // A lane has too many cells to make each a wildcard.
    let lanes = Direction::ALL.map(|direction| graph.lane_cells(direction));
    cells.retain(|&pos| volatile.contains(&pos) && !lanes.iter().flatten().any(|lane| lane.contains(pos.into())));
    cells
}

pub fn object(source: &Source, profile: &Profile, build: &Build) -> Result<Object, Error> {
    let versions = versions(source, profile, build, &mut |_, _| ())?;
    lower::object(&versions, &source.name, build)
}

/// The IR as text: of every version, or of the first each time that a step with this name has run.
pub fn dump(source: &Source, build: &Build, after: Option<&str>) -> Result<String, Error> {
    let mut text = String::new();
    let mut inspect = |step: &str, graph: &Graph| {
        if after == Some(step) {
            _ = write!(text, "; after {step}\n{graph}");
        }
    };
    let versions = versions(source, &warm_up(source, build), build, &mut inspect)?;
    if after.is_none() {
        text = versions.iter().map(|graph| graph.to_string()).collect::<Vec<_>>().join("\n; the general version\n");
    }
    Ok(text)
}
