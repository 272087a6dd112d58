use super::*;
use crate::{Dialect, Memory, Options};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

const COUNTER: &str = "5>:.:12p1-:v\n ^         _\"\x1b\",@";
/// Writes 3, 2 and 1 to those columns of row -1.
const OUTSIDE: &str = "3>::01-p1-:#v_@\n ^          <";

/// Starts each program of Befunge-98.
const BEFUNGE98: &str = ";98;";

/// Presses keys, and after each lets a run that it started go on until it pauses.
fn session(text: &str, memory: Option<Memory>, keys: &str, (columns, rows): (u16, u16)) -> String {
    let dialect = text.starts_with(BEFUNGE98).then_some(Dialect::Befunge98);
    let source =
        Source::read("".as_ref(), text.as_bytes(), &Options { memory, dialect, ..Options::default() }).unwrap();
    let settings = Settings { name: "test.bf".into(), colour: true, ..Settings::default() };
    let mut debugger = Debugger::new(&source, Session::new(settings, None, BTreeSet::new()));
    let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
    for key in keys.chars() {
        debugger.press(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }.into());
        (0..2).for_each(|_| debugger.tick(Duration::from_secs(1000)));
        terminal.draw(|frame| debugger.draw(frame)).unwrap();
    }
    terminal.backend().to_string()
}

fn screen(text: &str, keys: &str) -> String {
    session(text, None, keys, (80, 24))
}

#[test]
fn screens() {
    insta::assert_snapshot!("stepping", screen(COUNTER, "sssss"));
    insta::assert_snapshot!("ended", screen(COUNTER, "r"));
    insta::assert_snapshot!("watch", screen(COUNTER, "ljjwrr"));
    insta::assert_snapshot!("back_to_a_breakpoint", screen(COUNTER, "rkHHHHHHHHhhhhhhhhhhhhhbR"));
    insta::assert_snapshot!("typing", screen("&&+.@", "r40\n2"));
    insta::assert_snapshot!("befungulator", screen("2 3\n8-v\nX3<", "sss"));
    insta::assert_snapshot!("scrolled_and_small", session("<@", None, "ss", (50, 14)));
}

#[test]
fn going_back_over_input_replays_it() {
    let forwards = screen("&&+.@", "r40\n2\n");
    assert!(forwards.contains("42 "), "{forwards}");
    assert_eq!(screen("&&+.@", "r40\n2\nRr"), forwards);
}

#[test]
fn running_back_stops_before_the_last_change_to_a_watched_cell() {
    let screen = screen(COUNTER, "ljjwrrrR");
    assert!(screen.contains("(1, 2) = 4") && screen.contains("(7, 0) right"), "{screen}");
}

#[test]
fn any_size_of_terminal_will_do() {
    for size in [(1, 1), (3, 30), (30, 3), (9, 9), (300, 100)] {
        assert_eq!(session(COUNTER, None, "bwsr", size).lines().count(), usize::from(size.1));
        let keys = "rg9223372036854775807,-9223372036854775808\nlkw";
        assert_eq!(session(OUTSIDE, Some(Memory::Unbounded), keys, size).lines().count(), usize::from(size.1));
    }
}

#[test]
fn cells_outside_are_shown_and_watched_backwards() {
    let unbounded = |keys: &str| session(OUTSIDE, Some(Memory::Unbounded), keys, (80, 24));
    insta::assert_snapshot!("outside", unbounded("rg2,-2\nj"));
    let before = unbounded("rg2,-1\nwR");
    assert!(before.contains("(2, -1) changes from 0 to 2") && before.contains("(2, -1) = 0"), "{before}");
}

#[test]
fn the_first_lost_write_is_named_from_its_step_on() {
    insta::assert_snapshot!("lost_write", screen(OUTSIDE, "rg3,-1\n"));
    assert!(!screen(OUTSIDE, "rg7\n").contains("warning"));
    assert!(!session(OUTSIDE, Some(Memory::Torus), "r", (80, 24)).contains("warning"));
}

#[test]
fn a_stuck_read_is_named() {
    assert!(screen("&&@", "r5,3\n").contains("`&` is stuck at `,`"));
}

#[test]
fn going_to_a_step_passes_breakpoints_and_asks_for_input() {
    insta::assert_snapshot!("going_to", screen(COUNTER, "g12"));
    assert_eq!(screen(COUNTER, "lbg40\n"), screen(COUNTER, &format!("lb{}", "s".repeat(40))));
    assert_eq!(screen(COUNTER, "rg5\n"), screen(COUNTER, "sssss"));
    assert_eq!(screen(COUNTER, "g99999\n"), screen(COUNTER, "r"));
    assert!(screen("&:*.@", "g3\n12\n").contains("144"));
    assert!(screen(COUNTER, "gx\n").contains("expected a step"));
}

#[test]
fn screens_of_befunge98() {
    insta::assert_snapshot!("stacks", screen(r#";98;"AMOR"4($$IV1{X0{C@"#, &"s".repeat(18)));
    insta::assert_snapshot!("threads", screen(";98;#vt1z@\n     >2z@", "ssssss"));
}

#[test]
fn a_pointer_is_followed_outside_the_source() {
    let screen = screen(";98;'@e0aa*-p ^", "g14,-100\nbr");
    assert!(screen.contains("breakpoint at (14, -100)") && screen.contains("↑ (14, -100) up"), "{screen}");
}

#[test]
fn what_is_not_allowed_is_shown() {
    let screen = screen(";98;0#@=", "r");
    assert!(screen.contains("`=` at cell (7, 0) is not allowed"), "{screen}");
}

#[test]
fn cells_of_the_torus_are_shown_as_numbers() {
    insta::assert_snapshot!("numbers", screen(COUNTER, "rg1,2\nn"));
}

#[test]
fn going_to_a_cell_in_view_does_not_scroll() {
    assert!(screen(COUNTER, "sg51,11\n").contains("from (0, 0)"));
    assert!(screen(COUNTER, "sg52,0\n").contains("from (5, 0)"));
    let heading = |keys| screen(COUNTER, keys).lines().nth(2).unwrap().to_owned();
    assert_eq!(heading("ng1,1\n"), heading("n"));
}

#[test]
fn a_run_of_befunge98_ends_on_its_last_cell() {
    assert!(screen(";98;1.@", "r").contains("(6, 0) right"));
}

#[test]
fn a_step_that_reflects_says_why() {
    insta::assert_snapshot!("reflection", screen(";98;#@1}", "sss"));
    assert!(!screen(";98;#@1r", "sss").contains("reflects:"));
}

#[test]
fn a_run_stops_at_the_next_reflection_or_before_the_last() {
    let text = ";98;#v}\n     >#vr\n       >#@Q";
    assert!(screen(text, "f").contains("`}` at (6, 0) reflects: no `{` is open"));
    assert!(screen(text, "ff").contains("`Q` at (10, 2) reflects: no loaded fingerprint has this letter"));
    assert!(screen(text, "fff").contains("the program has ended"));
    let back = screen(text, "rFF");
    assert!(back.contains("step 1  → (6, 0) right") && back.contains("`}` at (6, 0) reflects"), "{back}");
    assert!(screen(text, "rFFF").contains("at the start"));
    assert!(screen(COUNTER, "f").contains("only Befunge-98"));
}

#[test]
fn nested_blocks_leave_the_top_stack_in_view() {
    let screen = screen(";98;0{0{0{0{0{0{000p110p'a'b'c'd'e@", "br");
    assert!(["97 'a'", "101 'e'", "Stack 7"].iter().all(|text| screen.contains(text)), "{screen}");
}

#[test]
fn floats_are_shown_once_their_fingerprint_is_loaded() {
    assert!(screen(r#";98;"PSPF"4($$3F2FD@"#, "r").contains("1069547520 ≈ 1.5"));
    assert!(screen(r#";98;"PDPF"4($$1F3FD@"#, "r").contains("≈ 0.3333333"));
    assert!(!screen(";98;ff*:*:*:+@", "r").contains('≈'));
}
