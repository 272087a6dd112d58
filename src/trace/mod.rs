//! Grid to graph: every reachable (cell, direction, mode) state, merged into blocks.
//!
//! One search serves Befunge-93 and Befunge-98, and each language's folder says only what one step does.
//! The modules form layers, which the test at the end of this file lists.

mod arrows;
mod assumptions;
mod befunge93;
mod befunge98;
pub mod befungulator;
mod estimate;
mod fields;
mod findings;
mod lanes;
mod operations;
mod plan;
mod search;
mod starts;
mod stores;
mod tracer;
mod volatile;

pub use findings::{Finding, VolatileRun};
pub use plan::{Met, Reach};

use crate::budgets::{Budgets, Work};
use crate::diagnostic::Diagnostic;
use crate::geometry::Pos;
use crate::ir::{Graph, Role};
use crate::profile::Profile;
use crate::source::Source;
use plan::Plan;
use search::Search;
use starts::Rank;
use tracer::{Language, Tracer};

/// What a trace is for.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// Warnings. Only the code that surely runs is traced, since guessed code must not cause any.
    Findings,
    /// The first version of a program.
    First,
    /// The general version, in which these volatile cells are wildcards: they get a case for every instruction of
    /// Befunge-93.
    General(&'a [Pos]),
}

pub struct Trace<'a> {
    pub source: &'a Source,
    /// The graph's role says whether the budget has room for a general version.
    pub graph: Graph<'a>,
    pub findings: Vec<(Pos, Finding)>,
    pub volatile_runs: Vec<VolatileRun>,
    pub reach: Reach,
    /// Whether the budget allowed all the code that surely runs.
    pub complete: bool,
}

/// Charges `work`, and leaves to the fallback whatever that cannot pay for.
pub fn trace<'a>(
    source: &'a Source,
    profile: &Profile,
    budgets: &Budgets,
    goal: Goal,
    work: &mut Work,
) -> Result<Trace<'a>, Diagnostic> {
    if source.rules.is_befungulator() {
        let (size, mut runs) = (source.grid.size, Vec::new());
        let graph = befungulator::trace(source, |state| runs.push(size.index(state.pos)))?;
        let reach = Reach::of(size.cells(), runs);
        return Ok(Trace { source, graph, findings: Vec::new(), volatile_runs: Vec::new(), reach, complete: true });
    }
    let trace =
        if source.rules.is_befunge98() { search::<befunge98::Befunge98> } else { search::<befunge93::Befunge93> };
    Ok(trace(source, profile, budgets, goal, work))
}

fn search<'a, L: Language>(
    source: &'a Source,
    profile: &Profile,
    budgets: &Budgets,
    goal: Goal,
    work: &mut Work,
) -> Trace<'a> {
    let wildcards = if let Goal::General(wildcards) = goal { Some(wildcards) } else { None };
    let tracer = Tracer::<L>::new(Plan::new(source, profile, wildcards), profile, *work);
    let mut search = Search::new(tracer);
    let complete = search.run(Rank::Likely) && search.run(Rank::Unlikely);

    let cost = search.tracer.work.spent - work.spent;
    let role = match goal {
        // An incomplete graph gets no second version, so the fallback must be able to re-enter it after untraced code.
        _ if wildcards.is_some() || !complete => Role::General,
        Goal::First if search.tracer.graph.size() > budgets.general_version || cost > search.tracer.work.left() => {
            Role::Only
        }
        _ => Role::First,
    };
    if complete && role != Role::First && !matches!(goal, Goal::Findings) {
        search.follow_guesses();
    }

    let mut tracer = search.tracer;
    L::finish(&mut tracer);
    let findings = tracer.findings.iter().map(|&(_, pos, finding)| (pos, finding)).collect();
    let Tracer { mut graph, volatile_runs, plan, .. } = tracer;
    let volatile_runs: Vec<VolatileRun> = volatile_runs.into_iter().map(|(_, run)| run).collect();
    let watched = graph.assumed_cells();
    assumptions::join_around_variables(&mut graph, &watched);
    if complete && volatile_runs.is_empty() {
        assumptions::forget_if_unwritable(&mut graph, &watched);
    }
    graph.tidy();
    (graph.budgets, graph.role, *work) = (*budgets, role, tracer.work);
    graph.is_over_budget |= !complete;
    Trace { source, graph, findings, volatile_runs, reach: plan.into_reach(), complete }
}

#[test]
fn each_module_uses_only_those_below_it() {
    #[rustfmt::skip]
    let layers = [
        "assumptions", "estimate", "fields", "findings", "plan", "starts", "tracer", "operations", "lanes", "volatile", "stores", "arrows",
        "search", "befungulator", "befunge93/mod", "befunge98/knowledge", "befunge98/tables", "befunge98/walk", "befunge98/likely",
        "befunge98/registers", "befunge98/stacks", "befunge98/jumps", "befunge98/calls", "befunge98/inline", "befunge98/letters",
        "befunge98/repeats", "befunge98/mod", "mod",
    ];
    let name = |layer: &'static str| layer.trim_end_matches("/mod").trim_start_matches("befunge98/");
    for file in walkdir::WalkDir::new("src/trace").into_iter().map(Result::unwrap).filter(|file| file.path().is_file())
    {
        let layer = file.path().strip_prefix("src/trace").unwrap().with_extension("");
        let height = layers
            .iter()
            .position(|listed| layer.as_os_str() == *listed)
            .unwrap_or_else(|| panic!("{layer:?} is not listed"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        for import in
            text.split(';').filter_map(|item| item.split_once("use super::").or(item.split_once("use crate::trace::")))
        {
            let is_higher = |word: &str| layers[height + 1..].iter().any(|&higher| name(higher) == word);
            assert!(!import.1.split(|c: char| !c.is_alphanumeric()).any(is_higher), "{layer:?} uses {}", import.1);
        }
    }
}
