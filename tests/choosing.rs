//! Which language a file is read in, and what is said about that.

mod common;

use befc::{Dialect, Options, Program};
use common::Folder;

fn dialect(name: &str, program: &str) -> Dialect {
    Program::read_named(name.as_ref(), program.as_bytes(), &Options::default()).unwrap().dialect()
}

#[test]
fn a_b98_file_is_befunge98_unless_it_is_only_befunge93_and_prose() {
    let befunge98 = [
        "123n.@",
        "5.r@",
        "3s .@",
        "v\na\n.\n@",
        "a b * .@",
        "ff * .@",
        "\"hi\" ak, @",
        ">#@~,",
        "~,#@",
        "1 add.@",
        "0=@",
        "\"v\"55+0p   @\n          a\n          @",
    ];
    for program in befunge98 {
        assert_eq!([dialect("p.b98", program), dialect("P.B98", program)], [Dialect::Befunge98; 2], "{program}");
        assert_eq!(dialect("p.bf", program), Dialect::Befunge93, "{program}");
    }
    let befunge93 = [
        "12+.@ n;k",
        "\"njk\",,,@",
        "1 2+ add .@",
        "1 2+ sum it up a bit .@",
        "1 (one) .@",
        "  v\nthe loop, at last\n  @",
        "1A2hlm\t.@",
        "\"v\"00p@\nn",
        "~:1+!#@_,  every byte",
    ];
    for program in befunge93 {
        assert_eq!(dialect("p.b98", program), Dialect::Befunge93, "{program}");
    }
}

#[test]
fn only_a_b98_file_that_stays_befunge93_draws_a_note() {
    let folder = Folder::with("");
    folder.write("p.b98", "1 2+ add them .@");
    for command in ["run", "interpret", "check", "test", ""] {
        let note = "note: `p.b98` is read as Befunge-93; if it is not, pass `--dialect befunge98`\n";
        assert_eq!(folder.sh(&format!("befc {command} p.b98")).stderr, note);
        assert_eq!(folder.sh(&format!("befc {command} p.b98 --quiet")).stderr, "");
    }
    folder.write("p.b98", "123n.@");
    assert_eq!(folder.sh("befc check p.b98 && befc run p.b98").prints("0 ").stderr, "");
    assert_eq!(folder.sh("befc run p.b98 --grid 80x25").prints("3 ").stderr, "");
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
    for program in ["af+.@", "fedcba......@", "11x\n   .\n    @", "1.11x\n     @", ">#@~,"] {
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
