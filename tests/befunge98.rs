//! Befunge-98's instructions, what a program may touch, and programs that ask for too much.

mod common;

use common::befunge98::{each_prints, each_reflects, run};
use common::{ENGINES, Folder, everywhere};

#[test]
fn values_and_strings() {
    each_prints(
        "",
        &[
            ("abcdef......", "15 14 13 12 11 10 "),
            ("'@.' .", "64 32 "),
            ("12n3..", "3 0 "),
            ("1;2.;z.", "1 "),
            (r#""a   b"...."#, "98 32 97 0 "),
            ("73/.07-3%.70/.70%.", "2 -1 0 0 "),
        ],
    );
    run("'7s.30g,@", "").prints("7");
}

#[test]
fn characters_are_read_across_a_crlf_and_the_end_of_a_buffer() {
    let input = format!("a\r\n{}\r\n", "0123456789".repeat(7000));
    run("#@~,", &input).prints(&input).says("CRLF");
    run("~'0-k~....@", "3a\r\nb").prints("98 10 13 97 ").says("CRLF");
}

#[test]
fn turns() {
    run("]\n1\n[.@", "").prints("1 ");
    run("#@.r", "").prints("0 0 ");
    for (values, output) in [("12", "1 "), ("22", "2 "), ("32", "3 ")] {
        run(&format!("v  >1.@\n>{values}w2.@\n   >3.@"), "").prints(output);
    }
    run("11x\n   5\n    .\n     @", "").prints("5 ");
}

#[test]
fn jumps_and_repeats() {
    each_prints(
        "",
        &[("2j123..", "3 0 "), ("0j1.", "1 "), ("2k6....", "6 6 6 0 "), ("0k6.", "0 "), ("1k ;a;7...", "7 7 0 ")],
    );
    run("4j5.@ 07-j", "").prints("0 ");
    each_reflects("", &["01-k", "01-(", "01-)", "\"ENON\"4(", "\"ENON\"4)", "}", "1u", "h", "l", "m", "A", "&", "~"]);
}

#[test]
fn space_has_no_edge() {
    run("<@.1", "").prints("1 ");
    // A `#` at the end skips nothing, and a string that wraps has one space.
    everywhere("1.#", "--dialect befunge98 --max-output 4", "").prints("1 1 ");
    run("<@..\"", "").prints("32 60 ");
    each_prints("", &[("01-:g.", "32 "), ("f:*:*:*:::p f:*:*:*:g.", "2562890625 ")]);
    // It writes `7.@` far below.
    run(&format!("{:45}v", "'7f3*f:*:*:*p'.f3*f:*:*:*1+p'@f3*f:*:*:*2+p"), "").prints("7 ");
}

#[test]
fn the_stack_of_stacks() {
    each_prints(
        "",
        &[
            ("1232{...0}.", "3 2 0 1 "),
            ("10{7891}..", "9 1 "),
            ("102-{0}...", "0 0 1 "),
            ("1230{01-}..", "2 1 "),
            ("120{3u...0}", "2 0 0 "),
            ("0{1202-u2u..0}", "2 1 "),
            ("0{00g,0}", "0"),
        ],
    );
}

#[test]
fn input_and_status() {
    run("&.&.~.@", "x-12 34\n").prints("12 34 10 ");
    everywhere("&.~.@", "--dialect cfunge", "1\nx").prints("1 120 ");
    run("&.&.@", "99999999999999999999").prints("999999999999999999 99 ");
    assert_eq!(run("1.f:*2*q", "").status, Some(450 % 256));
}

#[test]
fn threads_take_turns() {
    run("#vt1.2.@\n >3.4.@", "").prints("1 3 2 4 ");
    run("7#vt.@\n  >.@", "").prints("7 7 ");
}

#[test]
fn system_information() {
    let cells = [("1y.", "1 "), ("2y.", "8 "), ("3y.", "1111836227 "), ("7y.", "2 "), ("cy.dy.", "0 1 ")];
    each_prints("", &[&cells[..], &[("789f8+y.", "3 "), ("0{f7+y.0}", "2 ")]].concat());
    // What is left of a whole `y` after its 23 numbers is the arguments.
    let folder = Folder::with("0yf7+k$>:#,_$>:#,_@");
    for engine in ENGINES {
        folder.sh(&format!("{engine} --dialect befunge98 -- --word")).prints("p.bf--word");
    }
}

#[test]
fn a_program_touches_only_what_is_allowed() {
    let folder = Folder::with("v\n>2102 1 0\"f\"#@o0600\"f\"#@i16g,0\"c ohce\"#@=.@\nab");
    for engine in ENGINES {
        let run = |flags: &str| folder.sh(&format!("rm -f f; {engine} --dialect befunge98 {flags}"));
        run("").prints("").says("`o` at cell (14, 1) is not allowed").says("--allow files");
        assert_eq!((run("-q").stderr.as_str(), folder.files().len()), ("", 0));
        run("--allow files").prints("b").says("--allow commands");
        run("--allow files,commands").prints("bc\n0 ");
        assert_eq!(folder.read("f"), b"ab");
    }
    folder.sh("rm f; befc p.bf --dialect befunge98 --allow all && befc check p.bf --dialect befunge98 --allow all");
    assert_eq!(folder.files(), ["p"]);

    let folder = Folder::with("0yf7+k$>:#,_$$$>:#,_@");
    for engine in ENGINES {
        let run = |flags: &str| folder.sh(&format!("{engine} --dialect befunge98 {flags}")).text();
        assert!(!run("").contains('=') && run("--allow environment").contains('='));
    }
}

#[test]
fn a_loaded_file_keeps_its_long_lines_and_its_spaces_show_what_was_there() {
    // The program loads `f` across the source's edge, from (-3, 1), and saves that rectangle as `g`.
    let folder = Folder::with("03-100\"f\"i00\"g\"o@\n______");
    let long = "0123456789".repeat(20);
    folder.write("f", &format!("ab c  {long}\r\nd\x0ce\r\r{long} f"));
    let rows = [format!("ab c__{long}"), "de".into(), "".into(), format!("{long} f")];
    for engine in ENGINES {
        folder.sh(&format!("rm -f g; {engine} --dialect befunge98 --allow files")).prints("");
        assert_eq!(folder.read("g"), rows.each_ref().map(|row| format!("{row:206}\n")).concat().as_bytes());
    }
}

#[test]
fn a_step_is_an_instruction() {
    everywhere("1 ;comment; .  3k.@", "--dialect befunge98 --max-steps 6", "").prints("1 0 0 ").says("step limit");
    everywhere("'a,", "--dialect befunge98 --max-output 3", "").prints("aaa");
}

#[test]
fn a_letter_that_only_the_fallback_saw_bound_runs_once() {
    let program = r#"#@~d0p"HTRF"4z$$0&>\1+D$\1-:#v_$.@
                  ^          <"#;
    everywhere(program, "--dialect befunge98 --max-steps 2000000", "(90000").prints("90000 ");
}

#[test]
fn asking_for_too_much_is_an_error_that_keeps_the_output() {
    let programs = [
        "1.f:*:*:*f*{@",
        "1.0{f:*:*:*f*u@",
        "1.\"SYOT\"4(1f:*:*:*f*A@",
        "1.v\n  >t<",
        "1.0000\"orez/ved/\"i@",
        "1.v\n  >1+::ff**:p",
    ];
    for program in programs {
        let folder = Folder::with(program);
        folder.sh("befc p.bf --dialect befunge98 --allow files").prints("");
        for engine in ["./p", "befc interpret p.bf --dialect befunge98 --allow files"] {
            let ran = folder.sh(&format!("ulimit -v 300000; exec {engine}"));
            assert_eq!((ran.status, ran.text().as_str()), (Some(1), "1 "), "{engine} on {program}: {}", ran.stderr);
            assert!(ran.stderr.contains("memory") || ran.stderr.contains("stack"), "{program}: {}", ran.stderr);
        }
    }
}

#[test]
fn a_lost_pointer_is_an_error() {
    // Each `p` erases a cell of its column, and the second itself.
    run("1.' f1' f0     v\n               p\n\n1", "").fails(1, "(15, 1)").says("(0, 1)");
    run("\n1.@", "").fails(1, "from cell (0, 0)");
    run("\"RBUS\"4(010C\n\n@", "").fails(1, "from cell (0, 1)");
}

#[test]
fn check_names_what_would_go_wrong() {
    let check = |program: &str| Folder::with(program).sh("befc check p.bf --dialect befunge98");
    check("\"AMOR\"4(#@Z@").says("`Z` is never bound");
    check("0#@=@").says("`=` is not allowed").says("--allow commands");
    check("\"KCOS\"4#@(@").says("no fingerprint `SOCK`");
    check("\"ROMA\"4#@(@").says("written forwards").says("`\"AMOR\"4(`");
    for (load, fault) in [("3", "its count is 3"), ("5", "its count is 5"), ("", "no count")] {
        check(&format!("\"NRTS\"{load}#@(@")).says(fault).says("`\"NRTS\"4(`");
    }
    check("\n@").says("is lost");
    for writes_its_own_end in ["'@01-0p", "'p1+01-0p", "88*&0\\-0p"] {
        assert!(!check(writes_its_own_end).stderr.contains("warning"), "{writes_its_own_end}");
    }
    check("1\t.@").says("a tab is no blank");
    assert_eq!(check("1;\t;.@\tcomment").stderr, "");
    assert_eq!(check("\"AMOR\"4(X.@").stderr, "");
}

#[test]
fn the_cfunge_dialect_has_its_oddities() {
    let both = |program: &str, input: &str| {
        ["befunge98", "cfunge"]
            .map(|name| everywhere(program, &format!("--dialect {name} --allow all -q"), input).text())
    };
    assert_eq!(both("\"\u{a0}\"..@", ""), ["32 0 ", "160 194 "]);
    assert_eq!(both("&.~.@", "1\rab\nc"), ["1 13 ", "1 99 "]);
    assert_eq!(both("0=.@", ""), ["0 ", "-2 "]);
    assert_eq!(both("76540#vi\n      >.@", ""), ["7 ", "4 "]);
    assert_eq!(both("\"PXIF\"4(0f-f*f*f*D0`.@", ""), ["0 ", "1 "]);
    let folder = Folder::with("0yf7+k$>:#,_$$$>:#,_@");
    for (dialect, top) in [("befunge98", "p.bfA=1"), ("cfunge", "p.bfB=2")] {
        folder.sh(&format!("befc p.bf --dialect {dialect} --allow environment && env -i A=1 B=2 ./p")).prints(top);
    }
}

/// The command of docs/befunge98.md.
#[test]
fn a_golfer_gives_the_arguments_as_lines_of_input() {
    let folder = Folder::with(">#@&:*.v\n^      <");
    folder.sh("mv p.bf hole.bf; printf '%s\\n' 3 12 | befc run --dialect cfunge hole.bf").prints("9 144 ");
}

#[test]
fn a_skipped_minus_sign_is_named_once() {
    let said = |flags: &str, input: &str| {
        common::everywhere("&&+.@", &format!("--dialect 98 {flags}"), input).prints("8 ").stderr.clone()
    };
    assert_eq!(said("", "-5 -3").matches("skipped a minus sign").count(), 1);
    assert_eq!([said("--quiet", "-5 -3"), said("", "- 5 3 -1")], ["", ""]);
}
