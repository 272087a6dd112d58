//! The editor, on a terminal. Its model has tests beside its code.

mod common;

use common::Folder;
use common::terminal::Terminal;
use std::os::unix::process::ExitStatusExt;

const SAVE: &str = "\x13";
const RUN: &str = "\x12";
const QUIT: &str = "\x11";
const UNDO: &str = "\x1a";
const REDO: &str = "\x19";
const BACKSPACE: &str = "\x7f";
const RIGHT: &str = "\x1b[C";

fn edit(folder: &Folder, arguments: &str) -> Terminal {
    let mut terminal = Terminal::run(folder, &format!("exec befc edit {arguments}"));
    terminal.wait_for("editing");
    terminal
}

fn is_restored(screen: &vt100::Screen) -> bool {
    !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
}

#[test]
fn a_program_is_typed_in_four_directions_run_mended_and_saved() {
    let folder = Folder::with("");
    let mut terminal = edit(&folder, "new.bf");
    terminal.press("6700v$$<+9^.@").press(RUN).wait_for("has ended").wait_for("│9 ");
    terminal.press("i").wait_for("editing  ↑ (1, 1)").press("\x1b[B\x1b[B").press(RIGHT).press(RIGHT).press("*");
    terminal.wait_for("^9*<").press("\x1b[B\x1b[D ").wait_for("^ *<").press(RUN).wait_for("│42 ");
    assert!(!folder.path("new.bf").exists());
    terminal.press("q").wait_for("save the changes").press("y").wait_for_screen(is_restored);
    assert!(terminal.status().success());
    assert_eq!(folder.read("new.bf"), b"6700v\n @  $\n .  $\n ^ *<\n");
}

#[test]
fn the_screen_marks_strings_warnings_and_what_is_not_reached() {
    let mut terminal = edit(&Folder::with(""), "p.bf");
    terminal.press("\"a\"0/@1").wait_for("(4, 0) division by zero").wait_for_screen(|screen| {
        let cell = |x: u16| screen.cell(2, 1 + x).unwrap();
        cell(1).italic() && cell(4).underline() && cell(6).dim() && !cell(5).dim()
    });
}

#[test]
fn undo_and_redo_pass_a_save() {
    let folder = Folder::with(b"#!/bin/x\r\n1.@\xff \r\n");
    let mut terminal = edit(&folder, "p.bf");
    terminal
        .press("23")
        .press(BACKSPACE)
        .press(SAVE)
        .wait_for("saved")
        .wait_for_screen(|screen| !screen.contents().contains("not saved"));
    terminal.press(UNDO).wait_for("23@").wait_for("not saved");
    assert_eq!(folder.read("p.bf"), b"#!/bin/x\r\n2 @\xff \r\n");
    terminal.press(&UNDO.repeat(3)).wait_for("nothing to undo").press(REDO).press(SAVE).press(QUIT).status();
    assert_eq!(folder.read("p.bf"), b"#!/bin/x\r\n2.@\xff \r\n");
}

#[test]
fn a_block_is_moved_and_text_is_pasted() {
    let folder = Folder::with("12  a\n34  b\n");
    let mut terminal = edit(&folder, "p.bf");
    terminal.press("\x1b[1;2C\x1b[1;2B").wait_for("2x2 cells").press("\x1b[1;3C\x1b[1;3B\x1b[B");
    terminal.press("\x1b[200~v<\r^\x1b[201~").press(SAVE).press(QUIT).status();
    assert_eq!(folder.read("p.bf"), b"    a\n 12 b\n 34\n  v<\n  ^\n");
}

#[test]
fn the_source_is_saved_through_a_link_with_its_permissions() {
    let folder = Folder::with("  900p&.@");
    let mut terminal =
        Terminal::run(&folder, "chmod 750 p.bf; ln -s p.bf link.bf; exec befc debug link.bf --break 8,0");
    terminal.wait_for("Grid").press("r").wait_for("input>").press("77\r").wait_for("breakpoint at (8, 0)");
    terminal
        .press("i")
        .wait_for("editing")
        .press("\x1b[H1")
        .press(RUN)
        .wait_for("breakpoint at (8, 0)")
        .wait_for("│77 ");
    terminal.press("i").wait_for("editing").press(SAVE).press(QUIT).status();
    assert_eq!(folder.read("p.bf"), b"1 900p&.@");
    folder.sh("test -L link.bf && stat -c %a p.bf").prints("750\n");
}

#[test]
fn a_refused_save_changes_nothing() {
    for (refusal, reason) in [("chmod 444 p.bf", "it is read-only"), ("ulimit -f 0", "File too large")] {
        let folder = Folder::with("1.@");
        let mut terminal = Terminal::run(&folder, &format!("{refusal}; exec befc edit p.bf"));
        terminal.wait_for("editing").press("2").press(QUIT).wait_for("save the changes").press("y").wait_for(reason);
        assert!(terminal.wait_for("not saved").press(QUIT).press("n").status().success());
        assert_eq!((folder.read("p.bf"), folder.files()), (b"1.@".into(), Vec::new()));
    }
}

#[test]
fn a_file_that_has_changed_is_overwritten_only_if_the_user_agrees() {
    let folder = Folder::with("1.@");
    let mut terminal = edit(&folder, "p.bf");
    folder.sh("printf 3.@ >new; mv new p.bf");
    terminal.wait_for("reloaded").wait_for("3.@").press("2").wait_for("2.@");
    folder.write("p.bf", "4.@");
    terminal.press(SAVE).wait_for("overwrite it?").press("n").press("5").wait_for("25@");
    assert_eq!(folder.read("p.bf"), b"4.@");
    terminal.press(SAVE).wait_for("overwrite it?").press("y").press(QUIT).status();
    assert_eq!(folder.read("p.bf"), b"25@");
}

#[test]
fn a_list_of_rows_is_refused_before_the_first_edit() {
    let folder = Folder::with("[\"1.@\"]");
    folder.sh("befc edit p.bf").fails(1, "a list of rows cannot be written back");
    Terminal::run(&folder, "exec befc debug p.bf").wait_for("Grid").press("i").wait_for("cannot be written back");
}

#[test]
fn a_signal_or_a_closed_terminal_restores_the_screen_and_keeps_the_changes() {
    for (name, number) in [("TERM", Some(15)), ("HUP", Some(1)), ("INT", Some(2)), ("", None)] {
        let folder = Folder::with("1.@");
        let mut terminal = edit(&folder, "p.bf");
        terminal.press("2").wait_for("2.@");
        if name.is_empty() {
            terminal.close();
        } else {
            folder.signal(&terminal.child, name);
            terminal.wait_for("were not saved are in").wait_for_screen(is_restored);
        }
        assert_eq!(terminal.status().signal(), number);
        assert_eq!((folder.read("p.bf"), folder.read(&folder.files()[0])), (b"1.@".into(), b"2.@".into()));
    }
}
