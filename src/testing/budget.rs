//! The compiler's work stays within the budget of the source, on programs from every generator.

use super::cases::{self, Case};
use super::generator::costly;
use super::{befunge98, idioms};
use crate::budgets::Work;
use crate::{Build, Dialect, Options, Program, compile};
use proptest::prelude::*;
use proptest::sample::select;

/// Compiles a source, and checks the bound. Returns all the work done, and whether the budget left anything out.
fn compile_within_the_budget(text: &str, options: &Options) -> (Work, bool) {
    let (source, build) = (Program::read(text.as_bytes(), options).unwrap().source, Build::default());
    let profile = compile::warm_up(&source, &build);
    let mut work = compile::work_for_tracing(&source, &profile, &build.budgets);
    let versions = compile::versions_within(&source, &profile, &build, &mut work, &mut |_, _| ()).unwrap();
    assert_eq!(work.limit, Work::for_source(text.len()).limit);
    assert_eq!(compile::check_the_bound(work, &versions), Ok(()));
    (work, versions.iter().any(|graph| graph.is_over_budget))
}

fn in_dialect(dialect: Dialect) -> Options {
    Options { dialect: Some(dialect), ..Options::default() }
}

fn check(count: u32, cases: impl Strategy<Value = Case>) {
    cases::check(count, cases, |case, count: &mut u32| {
        compile_within_the_budget(&case.text, &case.options);
        *count += 1;
    });
}

#[test]
fn generated_programs() {
    let small = prop_oneof![idioms::structured(), idioms::diamond(), idioms::self_modifying(), idioms::noise()];
    let large = cases::of(prop_oneof![cases::structured(), cases::ladders()], cases::large_options(vec![None]));
    check(100, prop_oneof![cases::of(small, cases::options()), large, cases::written_arrows(), befunge98::cases()]);
}

#[test]
fn random_grids_and_games() {
    for (dialect, alphabet) in [(Dialect::Befunge93, costly::BEFUNGE93), (Dialect::Befunge98, costly::BEFUNGE98)] {
        let grids = any::<u64>().prop_map(move |seed| costly::random_grid(seed, alphabet, 80, 25));
        let games = (select(vec!['|', '@', 'v', '_', '>']), any::<bool>(), 30..200usize, 2..100usize)
            .prop_map(|(character, on_rows, width, height)| costly::drawing(character, on_rows, width, height));
        check(12, cases::of(prop_oneof![grids, games], Just(in_dialect(dialect))));
    }
}

#[test]
fn a_drawing_costs_about_as_much_as_its_code() {
    let work =
        |character: char| compile_within_the_budget(&costly::drawing(character, false, 200, 100), &Options::default());
    let ((plain, _), (bar, is_over_budget)) = (work('*'), work('|'));
    assert!(is_over_budget && bar.spent < 3 * plain.spent, "{bar:?} against {plain:?}");
}

#[test]
fn cells_that_are_crossed_again_and_again_are_charged() {
    let wraps = format!("v{}\n{}>@", "z".repeat(8_000), "<v\nv>\n".repeat(2000));
    for dialect in [Dialect::Befunge93, Dialect::Befunge98] {
        assert!(compile_within_the_budget(&wraps, &in_dialect(dialect)).1);
    }
}

#[test]
fn one_long_step_ends_the_warm_up() {
    let comment = format!(">;{};", "x".repeat(10_000));
    let search = r#""SYOT"4($$0'b'a'~:*A0'a'~:*f*A"NRTS"4($$F>"#;
    for text in [&comment, search] {
        let source = super::source(text, &in_dialect(Dialect::Befunge98));
        let steps: u64 = compile::warm_up(&source, &Build::default()).cells.iter().map(|counts| counts.total()).sum();
        assert!((1..1000).contains(&steps), "{steps}");
    }
}

#[test]
fn guesses_leave_the_budget_to_sure_code() {
    let jumps = ["j", "k1"].map(|instruction| costly::arithmetic_before(instruction, 300));
    for text in jumps.into_iter().chain([false, true].map(|calls| costly::wide_table(100_000, calls))) {
        compile_within_the_budget(&text, &in_dialect(Dialect::Befunge98));
        let program = Program::read(text.as_bytes(), &in_dialect(Dialect::Befunge98)).unwrap();
        assert!(program.findings().unwrap().iter().all(|finding| !finding.message().contains("budget")));
    }
}

#[test]
fn a_loop_behind_a_field_of_any_size_is_compiled() {
    for side in [3, 15, 40, 300] {
        let source = super::source(&costly::loop_behind_a_field(side), &Options::default());
        let graph = super::traced(&source);
        assert!(graph.entries.iter().any(|&id| graph.blocks[id].start.pos.y as usize == side + 2), "{side}");
        assert!(!graph.is_over_budget);
    }
}

#[test]
fn a_way_that_is_merely_possible_draws_no_warning() {
    let program =
        Program::read(b"&1+!#@_\"v\"&&p  @\n              0\n              /\n              @", &Options::default());
    assert!(program.unwrap().findings().unwrap().iter().all(|finding| !finding.message().contains("division")));
}

#[test]
fn any_read_at_the_end_of_the_input_ends_the_warm_up() {
    // Each program turns round when its read reflects, and tries again for ever.
    for code in [">~<", ">&<", "\"NRTS\"4(>I<", "\"ESAB\"4(>aI<", ">2k~<"] {
        let source = super::source(code, &in_dialect(Dialect::Befunge98));
        assert!(compile::warm_up(&source, &Build::default()).steps < 20, "{code}");
    }
}
