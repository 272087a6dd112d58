//! Each pass, before and after.

use super::*;
use crate::interpret::{Machine, Streams};
use crate::ir::End;
use crate::testing::evaluator::Evaluator;
use crate::testing::{generator, source, traced};
use crate::{Memory, Options};

/// The graph around the first run of a pass in the pipeline.
fn before_and_after(pass: &str, program: &str) -> String {
    let source = source(program, &Default::default());
    let mut graph = traced(&source);
    let (mut dumps, mut index) = (Vec::new(), None);
    let mut inspect = |step: &str, graph: &Graph| {
        index = index.or((step == pass).then_some(dumps.len()));
        dumps.push(graph.to_string());
    };
    run(OPTIMISED, &mut graph, &mut inspect).unwrap();
    seal(graph, &mut inspect).unwrap();
    let (before, graph) = (&dumps[index.unwrap() - 1], &dumps[index.unwrap()]);
    assert_ne!(before, graph);
    format!("{program}\n\n-- before\n{before}\n-- after\n{graph}")
}

#[test]
fn snapshots() {
    for (pass, program) in [
        ("unwatch", "&19p@"),
        ("merge", "&0#@_2*.@"),
        ("reach", "&&5+1p@"),
        ("propagate", "919p>&19g%.v\n    ^      <"),
        ("select", "&>:2%#v_2/ v\n      >3*1+v\n ^       .:<"),
        ("duplicate", "&>:!#@_1-v\n ^       <"),
        ("ladders", &format!("&v\n{} @", " >:#v_$1.@\n v-1<\n".repeat(8))),
        ("thread", "&#v_1v\n  >0 >#v_7.@\n       >8.@"),
        ("unroll", "&>1-:#v_@\n ^    <"),
        ("zones", "&>:::1p1-:#v_v\n ^         < @"),
    ] {
        insta::assert_snapshot!(pass, before_and_after(pass, program));
    }
}

#[test]
fn every_ladder_becomes_direct_jumps_and_one_switch_for_each_lane() {
    for (wiring, seed) in generator::LADDERS.into_iter().flat_map(|wiring| [(wiring, 2), (wiring, 3)]) {
        let recipe = generator::Recipe {
            seed,
            functions: 12,
            statements: 6,
            uses_outside: true,
            is_wild: false,
            rewrites_itself: false,
        };
        let options = Options { memory: Some(Memory::Unbounded), ..Options::default() };
        let source = source(&generator::program(&recipe, wiring), &options);
        let mut graph = traced(&source);
        run(OPTIMISED, &mut graph, &mut |_, _| ()).unwrap();

        let versions = [seal(graph, &mut |_, _| ()).unwrap()];
        let graph = &versions[0];
        let tables = graph.blocks.values().filter(|block| block.end.is_table()).count();
        assert_eq!(tables, if wiring == generator::Wiring::Relative { 2 } else { 1 }, "{wiring:?}");
        let mut machine = Machine::new(&source, 0);
        machine.run(&mut Streams::new(std::io::empty(), std::io::sink()));
        let console = Streams::new(std::io::empty(), std::io::sink());
        let mut evaluator = Evaluator::new(&versions, Machine::new(&source, 0), console);
        evaluator.run();
        // A rung is about ten steps, so nearly all of them are skipped.
        assert!(
            evaluator.native_blocks < machine.steps / 150,
            "{wiring:?}: {} of {}",
            evaluator.native_blocks,
            machine.steps
        );
        assert!(graph.blocks.values().all(|block| !matches!(block.end, End::Leave(_))));
    }
}

#[test]
fn a_way_that_joins_a_rung_in_its_middle_leaves_no_ladder_behind() {
    let rungs = |count: usize| "1-:!#@_".repeat(count);
    let row = format!("&{}1-:>!#@_{}&:v", rungs(2), rungs(40));
    let source = source(&format!("{row}\n{:18}^{:>2$}", "", '<', row.len() - 19), &Options::default());
    let mut graph = traced(&source);
    run(OPTIMISED, &mut graph, &mut |_, _| ()).unwrap();
    let branches = graph.blocks.values().filter(|block| matches!(block.end, End::Branch { .. })).count();
    assert!(branches < 10, "{graph}");
    // If the fallback entered the rung's second half, it could be sent back up the ladder for ever.
    let mut halves = graph.blocks.values().filter(|block| (block.start.pos.x, block.start.pos.y) == (18, 0));
    assert!(halves.all(|block| block.case.is_some()), "{graph}");
}

#[test]
fn rungs_keep_the_facts_that_later_blocks_rely_on() {
    let source = source(&format!("~{}@", "1-:!#@_".repeat(10)), &Options::default());
    let mut graph = traced(&source);
    merge::run(&mut graph);
    propagate::run(&mut graph);
    let before = graph.to_string();
    ladders::run(&mut graph);
    assert_eq!(graph.to_string(), before);
}

#[test]
fn rungs_that_only_look_at_the_top_add_nothing_to_an_empty_stack() {
    let options = Options { dialect: Some(crate::Dialect::Befunge98), ..Options::default() };
    let source = source(&format!("{}@", ":!#@_".repeat(10)), &options);
    let mut graph = traced(&source);
    graph.blocks.values_mut().for_each(|block| block.stack = Default::default());
    ladders::run(&mut graph);
    assert!(graph.blocks.values().all(|block| block.stack.pushed.is_empty()), "{graph}");
}
