//! Snapshots of the IR. `INSTA_UPDATE=always cargo test` rewrites them.

mod common;

use befc::{Build, Options, Program};

#[test]
fn examples() {
    for (name, optimise) in
        [("alternate", false), ("alternate", true), ("primes", true), ("dice", true), ("befungulator", true)]
    {
        let program =
            Program::read(&std::fs::read(format!("examples/{name}.bf")).unwrap(), &Options::default()).unwrap();
        let mut build = Build::default();
        build.optimise = optimise;
        insta::assert_snapshot!(
            format!("{name}_O{}", u8::from(optimise)),
            program.ir(&build).unwrap().split("\n; the general").next().unwrap()
        );
    }
}

#[test]
fn the_graph_can_be_shown_after_a_pass() {
    let folder = common::Folder::with("&0#@_2*.@");
    let after = |pass: &str| folder.sh(&format!("befc p.bf --emit ir --after {pass} -o -"));
    assert!(after("trace").text().contains("jump b1"));
    assert!(after("merge").text().starts_with("; after merge\n") && !after("merge").text().contains("jump"));
    after("inline").fails(2, "propagate");
    assert!(after("zones -O0").text().starts_with("; after zones\n"));
    after("merge -O0").fails(2, "`-O0` does not run `merge`");
    for emit in ["", "--emit asm"] {
        folder.sh(&format!("befc p.bf {emit} --after merge -o -")).fails(2, "needs `--emit ir`");
    }
}

#[test]
fn a_pop_from_the_stack_underneath_takes_back_a_push_that_no_exit_has_seen() {
    let pushes = |program: &str| {
        let ir = common::Folder::with(program).sh("befc p.bf --dialect befunge98 --emit ir -o -").text();
        ir.split("; the general").next().unwrap().matches("push_under").count()
    };
    assert_eq!(pushes("0{1202-u1u.@"), 1);
    assert_eq!(pushes("0{1202-u'@#@&#@&p1u.@"), 2);
}
