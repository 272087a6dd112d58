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
    folder.sh("cp p.bf test; befc test -o x && befc -O0 -o y test && befc test --emit ir && ./x && ./y").prints("1 1 ");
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
