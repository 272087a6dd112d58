//! Signals, and what a process inherits.

mod common;

use common::terminal::Terminal;
use common::{ENGINES, Folder, wait_until};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;

fn read_exactly(from: &mut impl Read, expected: &str) {
    let mut bytes = vec![0; expected.len()];
    from.read_exact(&mut bytes).unwrap();
    assert_eq!(bytes, expected.as_bytes());
}

/// Waits until a process has spent more clock ticks than it has now.
fn let_it_work(child: &Child) {
    let ticks = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        stat.rsplit(')').next().unwrap().split(' ').nth(12).unwrap().parse::<u64>().unwrap()
    };
    let start = ticks();
    wait_until(|| ticks() >= start + 2);
}

#[test]
fn a_prompt_shows_and_output_survives_signals() {
    let folder = Folder::with("\"?\",~,><");
    for (engine, (name, number)) in
        ENGINES.into_iter().flat_map(|engine| [(engine, ("INT", 2)), (engine, ("TERM", 15))])
    {
        let mut command = folder.command(&format!("exec {engine}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        read_exactly(child.stdout.as_mut().unwrap(), "?");
        child.stdin.as_mut().unwrap().write_all(b"!").unwrap();
        let_it_work(&child);
        folder.signal(&child, name);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &output.stdout[..]), (Some(number), &b"!"[..]));
    }
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn an_interrupted_profile_still_reports() {
    let folder = Folder::with("\"?\",~@");
    let mut command = folder.command("exec befc profile p.bf --json p.json");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    read_exactly(child.stdout.as_mut().unwrap(), "?");
    folder.signal(&child, "INT");
    common::Ran::from(child.wait_with_output().unwrap()).says("5 steps");
    assert_eq!(folder.files(), ["p.json"]);
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let folder = Folder::with("1.@");
    folder
        .sh("printf '#!/bin/sh\\ntouch \"$TMPDIR/litter\" started\\nexec sleep 60\\n' >slow; chmod +x slow")
        .prints("");
    let mut child = folder.command("exec befc p.bf --linker ./slow").spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    folder.signal(&child, "INT");
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(folder.files(), ["slow", "started"]);
}

/// Starts a program that prints a little and then spins, on a pipe that is already full.
fn spinning_on_a_full_pipe(folder: &Folder, engine: &str) -> Child {
    let fill = "dd if=/dev/zero of=/dev/stdout bs=1 oflag=nonblock 2>/dev/null";
    let mut command = folder.command(&format!("{fill}; exec {engine}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Its lost write shows that it runs, and flushes nothing.
    read_exactly(child.stderr.as_mut().unwrap(), "warning");
    let_it_work(&child);
    child
}

const SPINS: &str = "7.1\"d\"0p><";

#[test]
fn a_second_signal_ends_a_blocked_flush() {
    let folder = Folder::with(SPINS);
    for engine in &ENGINES[..2] {
        for (second, number) in [("INT", 2), ("TERM", 15)] {
            let mut child = spinning_on_a_full_pipe(&folder, engine);
            folder.signal(&child, "INT");
            // Longer than the time within which two signals count as one.
            std::thread::sleep(Duration::from_millis(400));
            assert!(child.try_wait().unwrap().is_none());
            folder.signal(&child, second);
            assert_eq!(child.wait().unwrap().signal(), Some(number));
        }
    }
}

#[test]
fn output_survives_the_doubled_signal_of_timeout() {
    let folder = Folder::with(SPINS);
    for engine in &ENGINES[..2] {
        let child = spinning_on_a_full_pipe(&folder, engine);
        // The loop lets the first be delivered, so that the two do not merge.
        let pause = "i=0; while [ $i -lt 300 ]; do i=$((i+1)); done";
        folder.sh(&format!("kill {0}; {pause}; kill {0}", child.id())).prints("");
        let output = child.wait_with_output().unwrap();
        assert!(output.status.signal() == Some(15) && output.stdout.ends_with(b"\x007 "), "{engine}");
    }
}

#[test]
fn a_terminal_is_flushed_whatever_signals_are_ignored_or_blocked() {
    let folder = Folder::with("\"ko\",,><");
    for inherited in ["--ignore-signal", "--block-signal"] {
        Terminal::run(&folder, &format!("exec env {inherited} befc run p.bf")).wait_for("ok");
    }
}

#[test]
fn an_inherited_alarm_still_rings_on_a_terminal() {
    let folder = Folder::with("><");
    let alarm = "#include <unistd.h>\nint main(void) { alarm(1); return execl(\"./p\", \"p\", (char *)0); }";
    folder.feed("cc -x c - -o alarm && befc -q p.bf", alarm).prints("");
    assert_eq!(Terminal::run(&folder, "exec ./alarm").status().signal(), Some(14));
}

#[test]
fn a_run_has_the_programs_name() {
    let folder = Folder::with("1,~@");
    let mut child =
        folder.command("exec befc run ./p.bf").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    read_exactly(child.stdout.as_mut().unwrap(), "\x01");
    assert_eq!(std::fs::read_to_string(format!("/proc/{}/comm", child.id())).unwrap(), "p.bf\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_hang_at_a_stuck_byte_is_explained_when_it_is_interrupted() {
    let folder = Folder::with("\"?\",>&$v\n    ^  <");
    folder.write("in", ",");
    for engine in &ENGINES[..2] {
        let mut command = folder.command(&format!("exec {engine} <in"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        read_exactly(child.stdout.as_mut().unwrap(), "?");
        let_it_work(&child);
        folder.signal(&child, "TERM");
        common::Ran::from(child.wait_with_output().unwrap()).says("stuck at `,`");
    }
}

#[test]
fn unread_input_is_left_in_a_file_after_a_signal() {
    let folder = Folder::with("~$><");
    folder.write("in", "first");
    folder.sh("befc -q p.bf").prints("");
    for engine in ["./p", "befc interpret -q p.bf"] {
        let mut input = std::fs::File::open(folder.path("in")).unwrap();
        let mut child = folder.command(&format!("exec {engine}")).stdin(input.try_clone().unwrap()).spawn().unwrap();
        let_it_work(&child);
        folder.signal(&child, "TERM");
        child.wait().unwrap();
        read_exactly(&mut input, "irst");
    }
}

#[test]
fn one_signal_ends_the_interpreter_inside_an_instruction() {
    // STRN's `F` compares billions of characters, and `i` waits for someone to write to the pipe.
    for instruction in [r#""SYOT"4($$0'b'a'~:*A0'a'~:*f*f*A"NRTS"4($$F"#, "0000\"ofif\"i"] {
        let folder = Folder::with(format!("'?,~'!,v\n       >{instruction}v\n       ^{:1$}<", "", instruction.len()));
        let script = "mkfifo fifo; exec befc interpret p.bf --dialect befunge98 --allow files";
        let mut child = folder.command(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        read_exactly(child.stdout.as_mut().unwrap(), "?");
        child.stdin.as_mut().unwrap().write_all(b"x").unwrap();
        if instruction.ends_with('i') {
            // Opening the other end shows that `i` has begun.
            let _writer = std::fs::File::create(folder.path("fifo")).unwrap();
            folder.signal(&child, "TERM");
            wait_until(|| child.try_wait().unwrap().is_some());
        } else {
            let_it_work(&child);
            folder.signal(&child, "TERM");
        }
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &output.stdout[..]), (Some(15), &b"!"[..]), "{instruction}");
    }
}

#[test]
fn a_command_has_the_same_signals_in_every_engine() {
    let command = String::from_iter("grep -E 'Sig(Ign|Blk)' /proc/self/status; exit 3".chars().rev());
    let folder = Folder::with(format!("0\"{command}\"=.@"));
    for start in ["", "trap '' CHLD;", "trap '' INT;"] {
        let run = |engine| folder.sh(&format!("{start} exec {engine} --dialect befunge98 --allow commands")).text();
        let [interpreted, compiled, _] = ENGINES.map(run);
        assert!(interpreted.ends_with("\n3 "), "{start}: {interpreted}");
        assert_eq!(interpreted, compiled, "{start}");
    }
}
