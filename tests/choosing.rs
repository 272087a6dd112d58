//! Which language a file is read in, and what is said about that.

mod common;

use befc::{Dialect, Options, Program};
use common::Folder;

fn dialect(name: &str, program: &str) -> Dialect {
    Program::read_named(name.as_ref(), program.as_bytes(), &Options::default()).unwrap().dialect()
}

fn warnings(name: &str, program: &str) -> String {
    let program = Program::read_named(name.as_ref(), program.as_bytes(), &Options::default()).unwrap();
    program.warnings().iter().map(|warning| warning.render(name, false)).collect()
}

#[test]
fn a_b98_file_is_befunge98_whatever_it_holds() {
    for program in ["123n.@", "1 2+ add them .@", "12+.@", "2 4\n7*6v\nX4-<"] {
        assert_eq!([dialect("p.b98", program), dialect("P.B98", program)], [Dialect::Befunge98; 2], "{program}");
        assert_eq!(warnings("p.b98", program), "");
    }
    let folder = Folder::with("");
    folder.write("p.b98", "123n.@");
    assert_eq!(folder.sh("befc run p.b98 --grid 80x25").prints("3 ").stderr, "");
}

#[test]
fn a_launcher_line_is_no_row() {
    let folder = Folder::with("\u{feff}#!/bin/befunge\r\n00g,10/$@\r\n");
    folder.sh("befc run p.bf").prints("0");
    assert!(folder.sh("befc check p.bf").stderr.contains("p.bf:2:7"));
    Folder::with("#!/usr/bin/env -S befc run\n7.@").sh("chmod +x p.bf && ./p.bf").prints("7 ");
    Folder::with("#!/.@\n7.@").sh("befc run -q p.bf --dialect cfunge").prints("0 ");
}

#[test]
fn another_language_is_named() {
    for (name, program, language) in [
        ("p.bf", "++++[>++++<-]>.", "Brainfuck"),
        ("p.bf", "By me@home, in 2001.\n\n,[.,] copies (all of) the input\n+[-]", "Brainfuck"),
        ("p.bf", "++++++++++.>++.", "Brainfuck"),
        ("p.t98", "1.@", "Trefunge"),
        ("p.bf", "1.h\n\x0c  >2.@", "Trefunge"),
        ("p.b98", "1.l\n\x0c  >2.@", "Trefunge"),
        ("p.bf", "Sample Input 1:\n\n2 4\n7*6v\nX4-<", "Befungulator"),
    ] {
        let said = warnings(name, program);
        assert!(said.contains(language) && said.matches("warning").count() == 1, "{program}: {said}");
    }
    for (name, program) in [("p.bf", "\"]-<+>[+\">:#,_@"), ("p.bf", ">1+:.<"), ("p.b98", "1.@\n\x0c hello")] {
        assert_eq!(warnings(name, program), "", "{program}");
    }
}

#[test]
fn dialects_have_short_names() {
    let folder = Folder::with("af+.@");
    for (name, output) in [("98", "25 "), ("funge98", "25 "), ("93", "0 ")] {
        folder.sh(&format!("befc interpret p.bf --dialect {name}")).prints(output);
    }
    folder.sh("befc run p.bf --dialect 98 --memory unbounded").fails(2, "--memory");
}

#[test]
fn another_file_is_warned_if_it_is_unlikely_to_work_as_befunge93() {
    let warnings = |program: &str| Folder::with(program).sh("befc interpret p.bf --max-steps 1").stderr;
    for program in
        ["af+.@", "fedcba......@", "11x\n   .\n    @", "1.11x\n     @", ">#@~,", "123n.@", "v\na\nb\n*\n.\n@"]
    {
        assert_eq!(warnings(program).matches("--dialect befunge98").count(), 1, "{program}");
    }
    for program in [">#v~:1+!#@_,\n  @", "#v~v\n >0>:1+!#@_,", "1 2+ add them .@", "1.x"] {
        assert!(!warnings(program).contains("warning"), "{program}");
    }
}

#[test]
fn an_option_about_the_torus_says_that_befunge93_is_meant() {
    assert_eq!(Folder::with("#@~.@").sh("befc run p.bf --memory unbounded").prints("-1 ").stderr, "");
}
