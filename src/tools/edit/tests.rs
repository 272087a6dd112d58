use super::*;
use crate::geometry::Pos;
use crate::source::Source;
use crate::testing::config;
use crate::tools::debug::{Session, Settings};
use crate::trace::Met;
use Direction::*;
use proptest::prelude::*;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

fn open(name: &str, bytes: &[u8]) -> Editor {
    Editor::open(name.as_ref(), bytes, &Options::default()).unwrap()
}

/// In `keys`, `\x08` is Backspace and a line feed is Enter.
fn typed(name: &str, file: &[u8], keys: &str) -> Vec<u8> {
    let mut editor = open(name, file);
    for key in keys.chars() {
        match key {
            '\x08' => editor.backspace(),
            '\n' => editor.new_line(),
            _ => editor.type_character(key),
        }
    }
    editor.bytes()
}

fn select(editor: &mut Editor, [x, y]: [usize; 2], [to_x, to_y]: [usize; 2]) {
    editor.go_to(Spot { x, y }, false);
    editor.go_to(Spot { x: to_x, y: to_y }, true);
}

#[test]
fn arrows_turn_the_typing_where_they_would_turn_the_pointer() {
    assert_eq!(typed("p.bf", b"", "123v4<56^7"), b"123v\n7  4\n^65<\n");
    assert_eq!(typed("p.bf", b"", "\"v<\"#^_["), b"\"v<\"#^_[\n");
    assert_eq!(typed("p.b98", b"", "'v]1[2"), b"'v]\n  1\n  [2\n");
    assert_eq!(typed("p.bf", b"", "<12"), format!("<{:77}21\n", "").as_bytes());
    assert_eq!(typed("p.bf", b"", "12\n34"), b"12\n34\n");
}

#[test]
fn backspace_goes_back_round_a_corner() {
    assert_eq!(typed("p.bf", b"", "1v2<3\x08\x08\x08\x0845"), b"145\n\n\n");
}

#[test]
fn what_is_not_edited_keeps_its_bytes() {
    let cases: [(&str, &[u8], &[u8]); 7] = [
        ("p.bf", b"12  \r\n\xff\t\r@", b"9v  \r\n\xff8\r@7"),
        ("p.bf", b"\xef\xbb\xbf#!/bin/x\r\n1", b"\xef\xbb\xbf#!/bin/x\r\n9v\r\n 8\r\n 7\r\n"),
        ("p.bf", b"#!/bin/x", b"#!/bin/x\n9v\n 8\n 7\n"),
        ("p.bf", b"```bf\n1\n```\n", b"```bf\n9v\n 8\n 7\n```\n"),
        ("p.bf", "12\n\u{a0}3\u{a0}4".as_bytes(), "9v\n\u{a0}8\u{a0}4\n 7\n".as_bytes()),
        ("p.b98", b"1\x0c23\n", b"9\x0cv3\n 8\n 7\n"),
        ("p.bf", "2 3\n12\né3X\n".as_bytes(), "3 3\n9v\né8X\n 7\n".as_bytes()),
    ];
    for (name, before, after) in cases {
        assert_eq!(typed(name, before, "9v87").escape_ascii().to_string(), after.escape_ascii().to_string());
    }
}

#[test]
fn no_break_spaces_keep_their_columns_while_a_character_is_typed_or_broken() {
    assert_eq!(typed("p.bf", "a2\u{a0}3".as_bytes(), "\u{a0}2\u{a0}é"), "\u{a0}2\u{a0}é".as_bytes());
    assert_eq!(typed("p.bf", "é\n\u{a0}@".as_bytes(), "e"), b"e\xa9\n @");
    assert_eq!(typed("p.bf", "v1\n\u{a0}2\n\u{a0}3".as_bytes(), "vé"), b"v1\n\xc32\n\xa93");
}

#[test]
fn an_emptied_last_row_does_not_join_the_carriage_return_before_it() {
    assert_eq!(typed("p.bf", b"\n\r@", "\n\n \n1"), b"\n\r\r\n1\n");
}

#[test]
fn a_launcher_line_is_ended_whatever_its_last_byte() {
    assert_eq!(typed("p.bf", "#!/¿".as_bytes(), "9"), "#!/¿\n9\n".as_bytes());
}

#[test]
fn an_inserted_column_keeps_trailing_blanks() {
    let mut editor = open("p.bf", b"ab  \n");
    editor.insert_columns();
    assert_eq!(editor.bytes(), b" ab  \n");
}

#[test]
fn a_form_that_cannot_be_written_back_is_refused() {
    let refusal = |bytes: &[u8]| Editor::open("p.bf".as_ref(), bytes, &Options::default()).err();
    assert_eq!([refusal(b"[\"1.@\"]"), refusal(b"\xff\xfe@\0")], [Some(Unwritable::List), Some(Unwritable::Utf16)]);
}

#[test]
fn a_moved_block_uncovers_what_it_has_passed() {
    let mut editor = open("p.bf", b"ab12\ncd34\n");
    select(&mut editor, [0, 0], [1, 1]);
    [Left, Right, Right, Right, Right, Down].into_iter().for_each(|direction| editor.move_selection(direction));
    assert_eq!(editor.bytes(), b"  12\n  34ab\n    cd\n");
}

#[test]
fn rows_columns_and_the_clipboard() {
    let mut editor = open("p.bf", b"abc\nd\nefg");
    editor.go_to(Spot { x: 1, y: 1 }, false);
    editor.insert_columns();
    editor.insert_rows();
    assert_eq!(editor.bytes(), b"a bc\n\nd\ne fg");
    select(&mut editor, [1, 0], [2, 0]);
    editor.delete_columns();
    select(&mut editor, [0, 1], [0, 2]);
    editor.delete_rows();
    assert_eq!(editor.bytes(), b"ac\neg");
    editor.select_all();
    editor.copy();
    editor.go_to(Spot { x: 3, y: 1 }, false);
    assert!(editor.paste());
    editor.go_to(Spot { x: 1, y: 0 }, false);
    editor.paste_text("v\u{a0}<\r1");
    assert_eq!(editor.bytes(), b"av <\ne1 ac\n   eg\n");
}

#[test]
fn the_survey_tells_code_strings_and_warnings() {
    let survey = Survey::of("p.bf".as_ref(), b"\"a\"0/@1", &Options::default());
    assert_eq!([1, 3, 6].map(|x| survey.met(Spot { x, y: 0 }).unwrap()), [Met::InAString, Met::AsCode, Met::Never]);
    assert_eq!(survey.diagnostics[0].cell(), Some(Pos { x: 4, y: 0 }));
}

fn keys() -> impl Strategy<Value = Vec<KeyEvent>> {
    use KeyCode::{Backspace, Char, Delete, Down, End, Enter, Home, Left, Right, Tab, Up};
    let moves = prop::sample::select(vec![Right, Right, Down, Down, Left, Up, End, Home]);
    let held = prop::sample::select(vec![KeyModifiers::NONE, KeyModifiers::SHIFT, KeyModifiers::ALT]);
    let characters = |text: &str| prop::sample::select(Vec::from_iter(text.chars().map(Char)));
    let key = prop_oneof![
        (moves, held).prop_map(|(code, held)| KeyEvent::new(code, held)),
        characters("<>^v]1# \"é\u{a0}").prop_map(KeyEvent::from),
        characters("xvzyankld").prop_map(|code| KeyEvent::new(code, KeyModifiers::CONTROL)),
        prop::sample::select(vec![Backspace, Delete, Enter, Tab]).prop_map(KeyEvent::from),
    ];
    prop::collection::vec(key, 0..60)
}

fn files() -> impl Strategy<Value = Vec<u8>> {
    let start = prop::sample::select(vec!["", "", "\u{feff}", "#!/x\n", "#!/x", "3 4\r\n"]);
    let pieces: Vec<&[u8]> =
        vec![b"@", b"v", b"12", b" ", b"\t", b"\n", b"\n", b"\r\n", b"\r", b"\x0c", b"\xc2\xa0", b"\xc3\xa9", b"\xff"];
    let rest = prop::collection::vec(prop::sample::select(pieces), 0..20);
    (start, rest).prop_map(|(start, rest)| [start.as_bytes(), &rest.concat()].concat())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_edits_once_undone_save_the_original_bytes(file in files(), keys in keys(), name in "p\\.b(f|98)", size in (1..90u16, 1..30u16)) {
        let mut pane = Pane::new(open(&name, &file));
        keys.into_iter().for_each(|key| _ = pane.press(key));
        let mut terminal = ratatui::Terminal::new(ratatui::backend::TestBackend::new(size.0, size.1)).unwrap();
        terminal.draw(|frame| pane.draw(frame, &Session::new(Settings::default(), None, Default::default()))).unwrap();

        let (edited, editor) = (pane.editor.bytes(), &mut pane.editor);
        // The cells on the screen are those that the saved file is read as.
        if let Ok(source) = Source::read(name.as_ref(), &edited, &Options::default())
            && source.rules.dialect == editor.document.dialect
        {
            for y in 0..source.grid.size.height {
                let shown = editor.document.read(y as usize, 0..source.grid.size.width as usize);
                let shown: Vec<u8> = shown.iter().map(|cell| if document::is_blank(cell) { b' ' } else { cell[0] }).collect();
                prop_assert_eq!(shown, source.grid.row(y));
            }
        }
        let undone = std::iter::from_fn(|| editor.undo().then_some(())).count();
        prop_assert_eq!((editor.bytes(), editor.has_changes()), (file, false));
        (0..undone).for_each(|_| assert!(editor.redo()));
        prop_assert_eq!(editor.bytes(), edited);
    }
}
