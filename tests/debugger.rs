//! The debugger, on a terminal. Its screens have snapshots beside its code.

mod common;

use common::Folder;
use common::terminal::Terminal;
use std::os::unix::process::ExitStatusExt;

fn debug(folder: &Folder, flags: &str) -> Terminal {
    let mut terminal = Terminal::run(folder, &format!("exec befc debug p.bf {flags}"));
    terminal.wait_for("Grid");
    terminal
}

#[test]
fn it_needs_a_terminal() {
    Folder::with("@").sh("befc debug p.bf").fails(1, "not a terminal");
}

#[test]
fn it_leaves_the_alternate_screen_when_killed() {
    let folder = Folder::with("1.@");
    let mut terminal = debug(&folder, "");
    folder.signal(&terminal.child, "TERM");
    terminal.wait_for_screen(|screen| !screen.alternate_screen());
    assert_eq!(terminal.status().signal(), Some(15));
}

#[test]
fn it_ends_when_its_terminal_closes() {
    assert_eq!(debug(&Folder::with("1.@"), "").close().status().code(), Some(1));
}

#[test]
fn it_takes_piped_input() {
    let folder = Folder::with("&:*.@");
    // Keys then come from the controlling terminal, which takes a session of its own.
    let mut terminal = Terminal::run(&folder, "setsid -w -c sh -c 'echo 12 | befc debug p.bf'");
    assert!(terminal.wait_for("Grid").press("r").wait_for("144").press("q").status().success());
}
