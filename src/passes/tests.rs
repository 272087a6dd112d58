//! Each pass, before and after.

use super::*;
use crate::source::Source;

/// The graph around the first run of a pass in the pipeline.
fn before_and_after(pass: &str, program: &str) -> String {
    let source = Source::read(program.as_bytes(), &Default::default()).unwrap();
    let hints = Profile::default();
    let mut graph = crate::trace::trace(&source, &hints).unwrap().graph;
    let index = OPTIMISED.iter().position(|&(name, _)| name == pass).unwrap();
    run(&OPTIMISED[..index], &mut graph, &hints).unwrap();
    let before = graph.to_string();
    run(&OPTIMISED[index..=index], &mut graph, &hints).unwrap();
    assert_ne!(before, graph.to_string());
    format!("{program}\n\n-- before\n{before}\n-- after\n{graph}")
}

#[test]
fn snapshots() {
    for (pass, program) in [
        ("unwatch", "&&0p@"),
        ("merge", "&0#@_2*.@"),
        ("reach", "&&5+1p@"),
        ("propagate", "919p>&19g%.v\n    ^      <"),
        ("select", "&>:2%#v_2/ v\n      >3*1+v\n ^       .:<"),
        ("duplicate", "&>:!#@_1-v\n ^       <"),
        ("zones", "&>:::1p1-:#v_@\n ^         <"),
    ] {
        insta::assert_snapshot!(pass, before_and_after(pass, program));
    }
}

#[test]
fn the_verifier_rejects_a_loop_without_an_entry() {
    let source = Source::read(b"1.", &Default::default()).unwrap();
    let mut graph = crate::trace::trace(&source, &Profile::default()).unwrap().graph;
    assert_eq!(graph.verify(), Ok(()));
    graph.entries.clear();
    assert!(graph.verify().unwrap_err().contains("no entry"));
}
