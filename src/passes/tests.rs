//! Each pass, before and after.

use super::*;
use crate::testing::{source, traced};

/// The graph around the first run of a pass in the pipeline.
fn before_and_after(pass: &str, program: &str) -> String {
    let source = source(program, &Default::default());
    let mut graph = traced(&source);
    let index = OPTIMISED.iter().position(|other| other.name == pass).unwrap();
    run(&OPTIMISED[..index], &mut graph, &mut |_, _| ()).unwrap();
    let before = graph.to_string();
    run(&OPTIMISED[index..=index], &mut graph, &mut |_, _| ()).unwrap();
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
