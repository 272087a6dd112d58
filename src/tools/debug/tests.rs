use super::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

const COUNTER: &str = "5>:.:12p1-:v\n ^         _\"\x1b\",@";

/// Presses keys, and after each lets a run that it started go on until it pauses.
fn session(text: &str, keys: &str, (columns, rows): (u16, u16)) -> String {
    let source = Source::read(text.as_bytes(), &Default::default()).unwrap();
    let mut debugger = Debugger::new(&source, "test.bf", 0, None, true);
    let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
    for key in keys.chars() {
        debugger.press(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }.into());
        debugger.tick(Duration::from_secs(1000));
        terminal.draw(|frame| debugger.draw(frame)).unwrap();
    }
    terminal.backend().to_string()
}

fn screen(text: &str, keys: &str) -> String {
    session(text, keys, (80, 24))
}

#[test]
fn screens() {
    insta::assert_snapshot!("stepping", screen(COUNTER, "sssss"));
    insta::assert_snapshot!("ended", screen(COUNTER, "r"));
    insta::assert_snapshot!("watch", screen(COUNTER, "ljjwrr"));
    insta::assert_snapshot!("back_to_a_breakpoint", screen(COUNTER, "rkHHHHHHHHhhhhhhhhhhhhhbR"));
    insta::assert_snapshot!("typing", screen("&&+.@", "r40\n2"));
    insta::assert_snapshot!("befungulator", screen("2 3\n8-v\nX3<", "sss"));
    insta::assert_snapshot!("scrolled_and_small", session("<@", "ss", (50, 14)));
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
        assert_eq!(session(COUNTER, "bwsr", size).lines().count(), usize::from(size.1));
    }
}
