//! `befc test`.

mod common;

use common::{Folder, Ran, wait_until};
use std::os::unix::process::ExitStatusExt;

fn folder(program: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(program);
    for (name, text) in files {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

#[track_caller]
fn ends(ran: &Ran, status: i32, last_line: &str) {
    assert_eq!(
        (ran.status, ran.text().lines().last()),
        (Some(status), Some(last_line)),
        "{}{}",
        ran.text(),
        ran.stderr
    );
}

#[test]
fn one_program_is_compiled_once_for_many_inputs() {
    let cases = [
        ("p.out", "1"),
        ("p.a.in", "3"),
        ("p.a.out", "9\r\n"),
        ("p.b c.in", "4"),
        ("p.b c.out", "15\n"),
        ("p.d.in", "5"),
    ];
    let folder = folder("&:*.@", &cases);
    folder.write("counting", "#!/bin/sh\necho linked >>links; exec cc \"$@\"");
    let ran = folder.sh("chmod +x counting; befc test p.bf --linker ./counting --cells i8 --grid 9x9 --max-steps none");
    ends(&ran, 1, "3 passed, 1 failed");
    insta::assert_snapshot!(ran.text());
    assert_eq!(folder.read("links"), b"linked\n");
    ends(&folder.sh("befc test p.bf --exact"), 1, "1 passed, 3 failed");
    folder.sh("ls -A tmp").prints("");
}

#[test]
fn a_folder_holds_programs_in_every_form() {
    let folder = folder(
        "1.@",
        &[
            ("p.out", "1"),
            ("p.two.b93", "2.@"),
            ("p.two.out", "2"),
            ("judge/rows.bf", "program = [\"7.@\"]"),
            ("judge/rows.out", "7 "),
            ("judge/grid.bef", "1 4\n5+3X"),
            ("judge/grid.out", "8"),
            ("judge/dice.bf", ">?1.@\n 2\n .\n @"),
            ("judge/notes.txt", ""),
            (".hidden/broken.bf", ""),
        ],
    );
    ends(&folder.sh("befc test ."), 0, "5 passed, 0 failed");
}

#[test]
fn errors_timeouts_and_finding_nothing_fail() {
    let folder = folder(
        "><",
        &[("empty.bf", ""), ("empty.a.in", ""), ("empty.b.in", ""), ("zero.bf", "[\"10/@\"]"), ("zero.out", "")],
    );
    let ran = folder.sh("befc test p.bf --timeout 0.1");
    ends(&ran, 1, "0 passed, 1 failed");
    assert!(ran.text().contains("took more than 0.1 s"));

    let ran = folder.sh("befc test empty.bf zero.bf");
    ends(&ran, 1, "0 passed, 3 failed");
    assert!(ran.text().contains("division by zero") && ran.stderr.matches("no cells").count() == 1);

    ends(folder.sh("befc test tmp").says("found no program"), 1, "0 passed, 0 failed");
    folder.sh("befc test missing").fails(1, "cannot read `missing`");
    folder.sh("befc test p.bf --timeout 0").fails(2, "above 0");
}

#[test]
fn an_executable_that_differs_from_the_interpreter_fails() {
    // This linker puts another program in the place of the one that it is given.
    let folder = folder(
        "1.@",
        &[("other.bf", "2.@"), ("wrong", "#!/bin/sh\nfor last; do :; done; exec befc other.bf -o $last")],
    );
    let ran = folder.sh("chmod +x wrong; befc test p.bf --linker ./wrong");
    ends(&ran, 1, "0 passed, 1 failed");
    assert!(ran.text().contains("is not the interpreter's") && ran.text().contains("+ 2␠"), "{}", ran.text());
}

#[test]
fn blessing_writes_the_outputs_of_runs_that_succeed() {
    let folder = folder(
        "&.@",
        &[("p.a.in", "1"), ("p.b.in", "2"), ("p.b.out", "old"), ("q.bf", "3.@"), ("zero.bf", "[\"10/@\"]")],
    );
    ends(&folder.sh("befc test --bless ."), 1, "3 passed, 1 failed");
    folder.sh("cat *.out").prints("1 2 3 ");
    assert!(!folder.path("zero.out").exists());
}

#[test]
fn a_file_named_test_still_compiles() {
    let folder = Folder::with("1.@");
    folder.sh("cp p.bf test; befc ./test -o x && ./x").prints("1 ");
    folder.sh("befc test").fails(2, "<PATH>");
    ends(&folder.sh("befc test test"), 0, "1 passed, 0 failed");
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let folder = Folder::with("><");
    let mut child = folder.command("exec befc test -q p.bf --timeout 600").spawn().unwrap();
    wait_until(|| folder.sh("test -x tmp/*/program").status == Some(0));
    folder.signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn the_examples_pass() {
    let ran = Folder::with("").sh(concat!("befc test '", env!("CARGO_MANIFEST_DIR"), "/examples'"));
    assert_eq!((ran.status, &ran.stderr[..]), (Some(0), ""), "{}", ran.text());
}

#[test]
fn a_program_has_its_own_flags() {
    let folder = folder("701-0p01-0g.@", &[("p.out", "7"), ("p.flags", "\u{feff}--memory 'unbounded'\r\n")]);
    ends(&folder.sh("befc test ."), 0, "1 passed, 0 failed");
    ends(&folder.sh("befc test . --memory torus"), 1, "0 passed, 1 failed");
    assert!(folder.sh("befc test . --max-steps 3").text().contains("--max-steps 3 --memory unbounded"));
    for (flags, complaint) in [("--allow files", "only the command line"), ("--static", "unexpected argument")] {
        folder.write("p.flags", flags);
        folder.sh("befc test .").fails(1, "cannot read `./p.flags`").says(complaint);
    }
}

#[test]
fn befunge98_is_tested_where_it_has_a_case() {
    let files = [("quits.b98", "af+.1q"), ("quits.out", "25"), ("loaded.b98", "af+.")];
    ends(&folder("@", &files).sh("befc test ."), 0, "2 passed, 0 failed");
    let files = [("p.flags", "--dialect befunge98"), ("p.out", "")];
    ends(&folder("\n@", &files).sh("befc test ."), 1, "0 passed, 1 failed");
}

#[test]
fn a_time_out_says_where_the_program_was() {
    let report = folder("v\n><", &[("p.out", "")]).sh("befc test p.bf --timeout 0.2").text();
    assert!(report.contains("it was at (0, 1)") || report.contains("it was at (1, 1)"), "{report}");
}

/// The processes that run an executable from the folder.
fn cases_running(folder: &Folder) -> usize {
    let executables =
        std::fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| entry.path().join("exe").read_link());
    executables.filter(|path| path.starts_with(folder.path("tmp"))).count()
}

#[test]
fn a_case_does_not_outlive_befc() {
    let folder = folder(">", &[("p.out", "")]);
    let mut befc = folder.command("exec befc test -q p.bf --timeout 100").spawn().unwrap();
    wait_until(|| cases_running(&folder) == 1);
    befc.kill().and_then(|()| befc.wait()).unwrap();
    wait_until(|| cases_running(&folder) == 0);
}

#[test]
fn time_spent_suspended_does_not_count() {
    let folder = folder("~,@", &[("p.out", "x")]);
    folder.sh("mkfifo p.in").prints("");
    let mut input = std::fs::File::options().read(true).write(true).open(folder.path("p.in")).unwrap();
    let mut befc = folder.command("exec befc test p.bf --timeout 3 >/dev/null").spawn().unwrap();
    wait_until(|| cases_running(&folder) == 1);
    folder.sh(&format!("kill -s STOP {0}; sleep 3.5; kill -s CONT {0}; sleep 0.1", befc.id())).prints("");
    std::io::Write::write_all(&mut input, b"x").unwrap();
    assert!(befc.wait().unwrap().success());
}

#[test]
fn extensions_may_be_long_or_in_capitals() {
    let files = [
        ("a.befunge", "1.@"),
        ("a.out", "1 "),
        ("B.BF", "&.@"),
        ("B.IN", "2"),
        ("B.OUT", "2 "),
        ("c.B98", "a.@"),
        ("c.out", "10 "),
        ("d.Bef", "3.4.@"),
        ("d.FLAGS", "--max-steps 2"),
        ("d.out", "3 "),
        ("library.B98", "@"),
    ];
    let ran = folder("@", &files).sh("befc test .");
    ends(&ran, 0, "5 passed, 0 failed");
    assert_eq!(ran.text().matches("same as the interpreter").count(), 1, "{}", ran.text());
}

#[test]
fn a_flags_file_gives_arguments() {
    // It drops what `y` pushes before the arguments, and prints two strings after the program's name.
    let program = "0yf7+k$>:#v_$>:#v_$>:#,_@\n       ^ $<  ^ ,<";
    let files = [("a.b98", program), ("a.flags", "--max-steps 9999 -- 'x y' -z\r\n"), ("a.in", "")];
    let folder = folder("@", &files);
    ends(&folder.sh("befc test a.b98"), 0, "1 passed, 0 failed");
    folder.write("a.out", "other");
    let report = folder.sh("befc test a.b98").text();
    assert!(report.contains("x y-z") && report.contains("--max-steps 9999 -- 'x y' -z\n"), "{report}");
}

#[test]
fn a_failure_names_the_first_reflection_without_a_bridge() {
    let program = "#v~\n >#v  Q\n   >#vr\n     v\n    @>1}";
    let files = [("a.b98", program), ("a.out", "1 "), ("a.flags", "--max-steps 99"), ("b.b98", "#@~"), ("b.out", "1 ")];
    let folder = folder("@", &files);
    let report = folder.sh("befc test a.b98").text();
    assert!(report.contains("with no bridge before it, `}` at (7, 4) reflects: no `{` is open\n"), "{report}");
    let report = folder.sh("befc test b.b98").text();
    assert!(report.contains("FAIL") && !report.contains("reflects"), "{report}");
}
