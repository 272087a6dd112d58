//! The debugger, on a terminal. Its screens have snapshots beside its code.

mod common;

use common::terminal::Terminal;
use common::{Folder, wait_until};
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

#[test]
fn breakpoints_can_be_given() {
    let folder = Folder::with("123v\n@..<");
    let mut terminal = debug(&folder, "--break 2,0 --break '(1, 1)'");
    terminal.press("r").wait_for("breakpoint at (2, 0)").press("r").wait_for("breakpoint at (1, 1)");
    folder.sh("befc debug p.bf --break 80,0").fails(1, "outside the 80x25 torus");
    folder.sh("befc debug p.bf --break 3").fails(2, "a column and a row");
}

#[test]
fn a_changed_file_is_reloaded_with_the_breakpoints_and_the_input() {
    let folder = Folder::with("&2+.@");
    let mut terminal = debug(&folder, "--break 4,0");
    terminal.press("r").wait_for("input>").press("709\x080\r").wait_for("breakpoint at (4, 0)").wait_for("702");

    folder.write("p.bf", "[\"@\"] and more");
    terminal.wait_for("not reloaded: 1:7: this text follows").wait_for("702");
    folder.sh("echo '&2*.@' >new && mv new p.bf").prints("");
    terminal.wait_for("reloaded, and back").press("r").wait_for("breakpoint at (4, 0)").wait_for("1400");
    terminal.wait_for_screen(|screen| !screen.contents().contains("not reloaded"));
}

#[test]
fn the_editor_opens_at_the_selected_cell_and_gets_the_keyboard() {
    let folder = Folder::with("```\nv\n>1.@\n```");
    folder.write("nano", "#!/bin/sh\necho \"editing $1 $2\"; read -r line; echo \"$line\" >$3");
    let mut terminal = Terminal::run(&folder, "chmod +x nano; EDITOR='./nano -w' exec befc debug p.bf");
    terminal.wait_for("Grid").press("jle").wait_for("editing -w +3,2").press("99*.@\r");
    terminal.wait_for("reloaded").press("r").wait_for("81 ");

    Terminal::run(&folder, "EDITOR=missing exec befc debug p.bf")
        .wait_for("Grid")
        .press("e")
        .wait_for("cannot edit with `missing`");
}

#[test]
fn ctrl_z_suspends() {
    let folder = Folder::with("1.@");
    let mut terminal = debug(&folder, "");
    terminal.press("\x1a").wait_for_screen(|screen| !screen.alternate_screen() && !screen.hide_cursor());
    wait_until(|| std::fs::read_to_string(format!("/proc/{}/stat", terminal.child.id())).unwrap().contains(") T "));
    folder.signal(&terminal.child, "CONT");
    assert!(terminal.wait_for("Grid").press("ss\x08").wait_for("step 1 ").press("q").status().success());
}

#[test]
fn quiet_drops_the_lost_write() {
    let folder = Folder::with("1\"d\"0p@");
    debug(&folder, "").press("r").wait_for("lost a write to (100, 0)");
    let mut quiet = debug(&folder, "--quiet");
    quiet.press("r").wait_for("has ended").wait_for_screen(|screen| !screen.contents().contains("lost"));
}

#[test]
fn the_editor_is_a_shell_command_and_vim_counts_bytes() {
    let folder = Folder::with("é1.@");
    folder.write("vim", "#!/bin/sh\necho \"$X editing $1\"; read -r line");
    let mut terminal = Terminal::run(&folder, "chmod +x vim; HOME=$PWD EDITOR='X=1 ~/vim' exec befc debug -q p.bf");
    terminal.wait_for("Grid").press("lle").wait_for("1 editing +call cursor(1,3)");
}

#[test]
fn ctrl_c_in_the_editor_returns_to_the_debugger() {
    let folder = Folder::with("1.@");
    let mut terminal = Terminal::run(&folder, "EDITOR='echo editing; sleep 60; :' exec setsid -w -c befc debug p.bf");
    terminal.wait_for("Grid").press("e").wait_for("editing").press("\x03");
    assert!(terminal.wait_for("Grid").press("s").wait_for("step 1 ").press("q").status().success());
}

#[test]
fn it_says_when_memory_runs_out() {
    let folder = Folder::with("1+:::p");
    let mut terminal = Terminal::run(&folder, "ulimit -v 300000; exec befc debug p.bf --dialect befunge98 --break 9,9");
    terminal.wait_for("Space").press("r").wait_for("error: out of memory");
    terminal.wait_for_screen(|screen| !screen.alternate_screen() && !screen.hide_cursor());
    assert_eq!(terminal.status().code(), Some(1));
}

#[test]
fn going_back_repeats_no_effect() {
    let folder = Folder::with("0\"f>> x ohce\"=@");
    let mut terminal = Terminal::run(&folder, "exec befc debug p.bf --dialect befunge98 --allow commands --break 9,9");
    terminal.wait_for("Space").press("r").wait_for("has ended").press("R").wait_for("at the start");
    terminal.press("r").wait_for("has ended");
    assert_eq!(folder.read("f"), b"x\n");
}
