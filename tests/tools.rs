//! The dumps, the profiler and the debugger, through the command line.

mod common;

use common::Folder;
use rustix::pty::{self, OpenptFlags};
use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

const MARKUP: &str = "\"</script><b>&lt;\\\x1b[2J\"$3>:00p1-:#v_@\n                         ^        <";

#[test]
fn dot_labels_blocks_with_their_cells() {
    insta::assert_snapshot!(Folder::with("\"&\\\"&#@_.@").sh("befc p.bf --emit dot -o -").text());
}

#[test]
fn assembly_names_its_cells() {
    let listing = Folder::with("&7*.@").sh("befc p.bf --emit asm -o - --target x86_64").text();
    let after = listing.split_once("; (2, 0) '*'\n").unwrap().1;
    assert!(after.lines().next().unwrap().contains("imul"), "{listing}");
}

#[test]
fn assembly_shows_tables_and_constants_as_data() {
    let listing = Folder::with(">?.\n ?@").sh("befc p.bf --emit asm -o - --target x86_64").text();
    let lines: Vec<&str> = listing.lines().collect();
    let dispatch = lines.iter().position(|line| line.contains("jmp     r")).unwrap();
    assert!(lines[dispatch + 1].contains(".byte") && lines[lines.len() - 1].contains(".byte"), "{listing}");
    assert!(!listing.contains("byte ptr [rax], al"), "{listing}");
}

#[test]
fn line_tables_point_at_rows_and_columns() {
    // binutils come with `cc`.
    let folder = Folder::with("[\n\"v\",\n\">:1+.v\",\n\"^    <\"\n]");
    let table = |flags: &str| folder.sh(&format!("befc p.bf {flags} && readelf --debug-dump=rawline p")).text();
    let with = table("-g");
    assert!(with.contains("p.bf") && with.contains("Set column to 5"), "{with}");
    let call = folder.sh("objdump -dl --disassemble=befc_native p | grep -e p.bf: -e 'befc_print_number>'").text();
    let before_call = call.split_once("befc_print_number").unwrap().0;
    assert!(before_call.rsplit_once("p.bf:").unwrap().1.starts_with("3\n"), "{call}");
    assert!(!table("").contains("p.bf"));
}

#[test]
fn the_profile_reports_on_standard_error() {
    let folder = Folder::with(std::fs::read("examples/alternate.bf").unwrap());
    let ran = folder.sh("befc profile p.bf --json p.json");
    insta::assert_snapshot!(ran.prints("3 5 10 12 24 26 52 54 108 ").stderr);
    let json: serde_json::Value = serde_json::from_slice(&folder.read("p.json")).unwrap();
    assert_eq!(json["written"], serde_json::json!([{ "x": 5, "y": 0, "writes": 9 }]));
    assert_eq!([&json["cells"][2]["right"], &json["cells"][2]["up"], &json["loops"][0]["laps"]], [1, 8, 8]);
}

#[test]
fn a_programs_text_stays_text() {
    let folder = Folder::with(MARKUP);
    let ran = folder.sh("befc profile p.bf --html p.html && befc p.bf --emit dot -o - && befc p.bf --emit asm -o -");
    let page = String::from_utf8(folder.read("p.html")).unwrap();
    assert_eq!((ran.status, page.matches("</script>").count()), (Some(0), 2));
    assert!(![&page, &ran.text(), &ran.stderr].iter().any(|text| text.contains('\x1b')));
}

#[test]
fn the_debugger_needs_a_terminal() {
    Folder::with("@").sh("befc debug p.bf").fails(1, "not a terminal");
}

/// Starts the debugger on a new terminal, and returns once it has drawn.
fn debugger_on_a_terminal(folder: &Folder) -> (Child, File) {
    let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&terminal).unwrap();
    let name = pty::ptsname(&terminal, []).unwrap().into_string().unwrap();
    let script = format!("exec <{name} >{name} 2>&1; stty rows 24 cols 80; exec befc debug p.bf");
    let (child, mut terminal) = (folder.command(&script).spawn().unwrap(), File::from(terminal));
    read_until(&mut terminal, "Grid");
    (child, terminal)
}

fn read_until(terminal: &mut File, text: &str) {
    let mut seen = Vec::new();
    while !seen.ends_with(text.as_bytes()) {
        let mut byte = [0];
        terminal.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
}

#[test]
fn the_debugger_leaves_the_alternate_screen_when_killed() {
    let folder = Folder::with("1.@");
    let (mut child, mut terminal) = debugger_on_a_terminal(&folder);
    folder.sh(&format!("kill {}", child.id())).prints("");
    read_until(&mut terminal, "\x1b[?1049l");
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn the_debugger_ends_when_its_terminal_closes() {
    let folder = Folder::with("1.@");
    let (mut child, terminal) = debugger_on_a_terminal(&folder);
    drop(terminal);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
