//! Hard limits and hostile surroundings. Each fault ends with a clear message and loses nothing.

mod common;

use common::{ENGINES, Folder};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const TWO_GIB: &str = "ulimit -v 2097152;";

#[test]
fn sources_past_the_limits_are_refused() {
    let folder = Folder::with(">".repeat(1_000_000) + &"\n@".repeat(1_000_000));
    folder.sh(&format!("{TWO_GIB} befc /dev/zero")).fails(1, "64 MiB");
    folder.sh(&format!("{TWO_GIB} befc p.bf")).fails(1, "1000000x1000001 is larger than the limit");
    folder.sh(&format!("{TWO_GIB} befc p.bf --grid 4294967295x4294967295")).fails(1, "limit");
}

#[test]
fn a_grid_of_20_million_cells_runs() {
    let folder = Folder::with(format!("7&&p&&g.@\n{}", format!("{}\n", "#".repeat(5000)).repeat(3999)));
    for engine in ENGINES {
        folder.feed(&format!("ulimit -v 524288; {engine}"), "4999 3999 4999 3999").prints("7 ");
    }
}

#[test]
fn a_million_branches_compile_and_run() {
    let mut state = 1u32;
    let mut cell = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        char::from(b"???????????????12."[(state >> 16) as usize % 18])
    };
    let rows: Vec<String> = (0..1000).map(|_| (0..1000).map(|_| cell()).collect()).collect();
    let folder = Folder::with("?".to_string() + &rows.join("\n")[1..]);
    let expected = folder.sh("befc interpret p.bf --max-steps 3000000").text();
    let ran = folder.sh(&format!("{TWO_GIB} BEFC_STATS=1 befc run p.bf --max-steps 3000000"));
    assert!(ran.prints(&expected).fallback().1 > 100_000 && expected.len() > 100_000);
}

#[test]
fn an_endless_push_keeps_the_output() {
    let folder = Folder::with("7.>111v\n  ^111<");
    for script in ["befc run p.bf", "befc p.bf; ulimit -v 65536; ./p", "ulimit -v 131072; befc interpret p.bf"] {
        assert_eq!(folder.sh(script).fails(1, "stack overflow").text(), "7 ");
    }
    // And in the fallback.
    let ran = Folder::with("7.~&0p> v\n      ^ <").feed("befc p.bf; ulimit -v 65536; BEFC_STATS=1 ./p", ":7");
    assert!(ran.fails(1, "stack overflow").text() == "7 " && ran.fallback().1 > 1_000_000);
}

#[test]
fn interpreting_without_memory_keeps_the_output() {
    // Writes a cell in every row of a huge torus.
    let folder = Folder::with("1.2>::0\\p1+v\n   ^       <");
    for command in ["interpret", "profile"] {
        let ran = folder.sh(&format!("ulimit -v 262144; befc {command} p.bf --grid 1024x32768 --max-steps 9000000"));
        assert_eq!(ran.fails(1, "out of memory").text(), "1 ");
    }
}

#[test]
fn failed_writes_and_reads_are_errors() {
    for engine in ENGINES {
        Folder::with("1.@").sh(&format!("{engine} >/dev/full")).fails(1, "cannot write the output: No space left");
        Folder::with("1.").sh(&format!("ulimit -f 2000; {engine} >out")).fails(1, "cannot write the output");
        assert_eq!(Folder::with("1.~@").sh(&format!("{engine} <.")).fails(1, "cannot read the input").text(), "1 ");
    }
    Folder::with("@").sh("befc p.bf -o /dev/full").fails(1, "No space left");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for engine in ENGINES {
        let ran = Folder::with("1.").sh(&format!("({engine}; echo $? >&2) | head -c 4"));
        assert_eq!(ran.prints("1 1 ").stderr, "0\n");
    }
}

#[test]
fn unread_input_is_left_in_a_file() {
    for (program, flags) in [("&.~,@", ""), ("&.~,><", "--max-steps 9")] {
        let folder = Folder::with(program);
        folder.write("in", "12:rest\r\n");
        for engine in ENGINES {
            folder.sh(&format!("({engine} {flags}; echo; cat) <in")).prints("12 :\nrest\r\n");
        }
    }
}

#[test]
fn short_and_refused_transfers_lose_nothing() {
    let (folder, text) = (Folder::with("&.>~:1+!#@_,v\n  ^         <"), "x".repeat(3_000_000));
    for engine in ENGINES {
        let ((mut input, theirs_in), (mut output, theirs_out)) =
            (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
        let [stdin, stdout] = [theirs_in, theirs_out].map(|socket| {
            socket.set_nonblocking(true).unwrap();
            OwnedFd::from(socket)
        });
        let mut child = folder.command(&format!("exec {engine}")).stdin(stdin).stdout(stdout).spawn().unwrap();
        let mut printed = String::new();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for part in ["-", "1", "2", &text] {
                    input.write_all(part.as_bytes()).unwrap();
                    std::thread::sleep(Duration::from_millis(50));
                }
                input.shutdown(std::net::Shutdown::Write).unwrap();
            });
            // By now it is blocked on a full socket. Stopping it interrupts that.
            std::thread::sleep(Duration::from_millis(500));
            ["STOP", "CONT"].iter().for_each(|name| folder.signal(&child, name));
            output.read_to_string(&mut printed).unwrap();
        });
        assert!(child.wait().unwrap().success() && printed == format!("-12 {text}"));
    }
}

#[test]
fn the_output_file_is_replaced_whole_or_not_at_all() {
    let folder = Folder::with("1.@");
    folder.sh("echo old >out; ln out twin; befc p.bf -o out --linker false").fails(1, "failed");
    folder.sh("ulimit -f 1; befc p.bf -o out --emit obj").fails(1, "cannot write `out`");
    folder.sh("cat out; befc p.bf -o out; ./out; cat twin").prints("old\n1 old\n");
    folder.sh("echo old >out; ln -s out link; befc p.bf -o link; test -L link && ./out").prints("1 ");
    folder.sh("rm out; befc p.bf -o link; test -L link && ./out").prints("1 ");
    folder.sh("befc p.bf -o out/in").fails(1, "`out/in`: not a directory\n");
    assert_eq!(folder.files(), ["link", "out", "twin"]);
}

#[test]
fn the_source_is_never_overwritten() {
    let folder = Folder::with("1.@");
    folder.sh("ln p.bf hard; ln -s p.bf soft").prints("");
    for arguments in
        ["p.bf -o ./p.bf", "p.bf -o hard", "p.bf -o soft", "hard", "- -o p.bf <p.bf", "profile p.bf --html soft"]
    {
        folder.sh(&format!("befc {arguments}")).fails(1, "the source itself");
    }
    assert_eq!(folder.read("p.bf"), b"1.@");
}

#[test]
fn devices_and_pipes_are_written_to() {
    let script =
        "befc p.bf -o /dev/null && test -c /dev/null && mkfifo pipe && { befc p.bf -o pipe & cat pipe >copy; wait; }";
    Folder::with("1.@").sh(&format!("{script} && test -p pipe && chmod +x copy && ./copy")).prints("1 ");
}

#[test]
fn odd_names_stay_names() {
    let folder = Folder::with("1.@");
    for name in ["a b", "$HOME", "@args", "-lm"] {
        let script = format!("cp p.bf './{name}.bf' && mkdir './{name}.d' && TMPDIR='{name}.d' befc -g -- '{name}.bf'");
        folder.sh(&format!("{script} && './{name}' && befc p.bf -o '{name}' && './{name}'")).prints("1 1 ");
    }
}
