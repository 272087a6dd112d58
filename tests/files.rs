//! Files as people save and paste them, and what befc says about them.

mod common;

use befc::{Dialect, Options, Program};
use common::Folder;

/// A program's output, or its warnings: one that draws a warning may never end.
fn read(file: impl AsRef<[u8]>, dialect: Option<Dialect>) -> (String, Vec<String>) {
    let mut options = Options::default();
    options.dialect = dialect;
    let program = Program::read(file.as_ref(), &options).unwrap();
    let mut output = Vec::new();
    if program.warnings().is_empty() {
        program.interpret(&b""[..], &mut output, 0).unwrap();
    }
    (String::from_utf8(output).unwrap(), program.warnings().iter().map(ToString::to_string).collect())
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_form_gives_the_clean_files_result() {
    let clean = "\"b\"v\n@, <\n";
    let mut files: Vec<Vec<u8>> = vec![
        utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes),
    ];
    let texts = [
        &clean.replace('\n', "\r\n"),
        &clean.replace('\n', "\r"),
        &clean.replace(' ', "\u{a0}"),
        &format!("\u{feff}{clean}\n\n"),
        clean.trim_end(),
        &format!("\n```befunge-93\r\n{clean}````\n\n"),
        &format!("~~~\n{clean}~~~"),
        "```json\n{ \"program\" : [\"\\\"b\\\"v\", \"@, <\"] }\n```",
        "{\"rows\": [\n  \"\"b\"v\",\n  \"@, <\"\n],\n};",
        r#"["\"b\"v", "@, <"]"#,
        "program: [\r\n  \"\\\"b\\\"v\",\r\n  \"@, <\",\r\n];\r\n",
        "program = [\n  \"\"b\"v\",\n  \"@, <\"\n]",
        "program = [\"\"b\"v\",\n           \"@, <\"]",
    ];
    files.extend(texts.map(Vec::from));
    for file in files {
        assert_eq!(read(&file, None), ("b".into(), vec![]), "{}", file.escape_ascii());
    }
}

#[test]
fn backticks_that_are_no_fence_are_code() {
    for file in ["```.@", "```.@\n```", "[]0.@"] {
        assert_eq!(read(file, None), ("0 ".into(), vec![]));
    }
}

#[test]
fn json_wins_unless_only_the_literal_rows_are_of_one_length() {
    assert_eq!(read("[\n\"12\\\\.v\",\n\"   @<\"\n]", None).0, "1 ");
    assert_eq!(read("[\n\"12\\\\.v\",\n\"    @<\"\n]", None).0, "2 ");
    assert_eq!(read(r#"["7.v", "@ <  "]"#, None).0, "7 ");
}

#[test]
fn befungulator_headers() {
    for file in [
        "2 3\n4*v\nX2<",
        "2\n3\n4*v\nX2<",
        "```\n2\r\n\r\n 3\n4*v\nX2<\n```",
        "\n 2\t3 \r\n4*v\r\nX2<\r\n",
        "2 9\n4é*v\nX.2<   \t\n\n",
    ] {
        assert_eq!(read(file, None), ("8\n".into(), vec![]));
    }
    assert_eq!(read("1 2\n@", Some(Dialect::Befunge93)).1.len(), 1);
}

#[test]
fn warnings() {
    let wide = format!("\"@,\n{}", "x".repeat(81));
    let cases: [(&[u8], Option<Dialect>, &str); _] = [
        (b"1.      v\n\t>2.@", None, "2:1: a tab"),
        (b"1.  v\n\t>2.@", None, "2:1: a tab"),
        ("1.   v\né    >2.@".as_bytes(), None, "2:1: this character is several cells"),
        (b"2 9\n1       v\n\tX", None, "3:1: a tab"),
        (b"1\t.@", None, "1:2: a tab"),
        ("1é.@".as_bytes(), None, "1:2: this character is several cells"),
        ("1\"€\"$@".as_bytes(), None, "1:3: this character in a string is 3 values"),
        (b"\n```\n1\t.@\n```", None, "3:2: a tab"),
        (b"{\"program\": [\"@\"@", None, "1:1: this is nearly a list"),
        (b"[\"1\"],@", Some(Dialect::Befunge93), "1:1: this is nearly a list"),
        (b"\n@", None, "1:1: the program can neither"),
        (b"[\"1\\\\&@\"]", None, "1:6: `&` does nothing"),
        (b"af+.@", None, "1:1: `a` does nothing here"),
        (b"\"!\",a,@", None, "1:5: `a` does nothing here"),
        (b"'x,@", None, "1:1: `'` does nothing here"),
        (b"1;skip 2;.@", None, "1:2: `;` does nothing here"),
        (b"<@.;2;1", None, "1:6: `;` does nothing here"),
        (b"\"AMOR\"4(X.@", None, "1:8: `(` does nothing here"),
        (b"\"AMOR\"4#@(X.@", None, "1:10: `(` does nothing here"),
        (b"12j34.@", None, "1:3: `j` does nothing here"),
        (b"&3*j@", None, "1:4: `j` does nothing here"),
        (b"1232k+.@", None, "1:5: `k` does nothing here"),
        (b"\"ih\"31-k,@", None, "1:8: `k` does nothing here"),
        (wide.as_bytes(), None, "1:1: this string wraps"),
        (b"['@']", None, "1:1: this is nearly a list"),
        (b"// 1. @\n{\"program\": [\"@\"]}", None, "1:1: this is nearly a list"),
        (b"[\"1\",@", None, "1:1: this is nearly a list"),
        (b"const rows = [\"1\"]@", None, "1:1: this is nearly a list"),
        (b"[\"12\\/@\"]", None, "1:5: this is read as a JSON escape"),
        (b"3 2\n1X", None, "1:1: the file has only 1 of the rows"),
        (b"1 3\n1\tX", None, "2:2: a tab"),
        (&[b"@".repeat(80), b" x".to_vec()].concat(), Some(Dialect::Bef), "1:82: the bef dialect crops"),
    ];
    for (file, dialect, start) in cases {
        let (_, warnings) = read(file, dialect);
        assert!(matches!(&warnings[..], [only] if only.starts_with(start)), "{}: {warnings:?}", file.escape_ascii());
    }
}

#[test]
fn a_befungulator_grid_without_its_size_gets_advice() {
    Folder::with("5+3X").sh("befc check p.bf").says("`--dialect befungulator`");
}

#[test]
fn a_turn_that_appears_beyond_the_edge_is_not_missed() {
    assert_eq!(read("3 3\nv\tX\n>1v\n  X", None), ("1\n".into(), vec![]));
}

#[test]
fn comments_and_stray_words_draw_no_warning() {
    for file in [
        "1.@\tcafé af+.\n\t'x, é",
        "1 decade 2 add + then print .@",
        "1 ;then; .@",
        "1; 2.@",
        "2jaws 4kids (3) look back, .@",
        "v\n \t<- café\n@",
    ] {
        assert_eq!(read(file, None).1, [""; 0]);
    }
}

#[test]
fn errors() {
    let cases: [(&[u8], &str); _] = [
        (b"", "no cells"),
        (b"\xef\xbb\xbf\r\n", "no cells"),
        (b"[\"\"]", "no cells"),
        (b"\xff\xfe@", "broken UTF-16"),
        (b"\xff\xfe\x00\xd8@\x00", "broken UTF-16"),
        (b"```\n```", "no cells"),
        (b"[\"@\"];\n\nprints nothing", "3:1: this text follows"),
        (b"[\n\"\"a\",@\"\n] prints a", "3:3: this text follows"),
        (b"{\"program\": [\"@\"], \"output\": \"\"}", "1:18: this text follows"),
        (b"[\"@\"]\nprogram = [\"@\"]", "2:1: the list of rows has ended, and a second"),
        (b"1 2\n1X\n\n1\n2\n2X", "4:1: the grid has ended, and a second"),
        (b"0 4\n", "at least one row"),
        (b"1 2\n1X.", "2:3: this lies outside"),
        (b"1 2\n1X\n\n.", "4:1: this lies outside"),
        (b"99999999999999999999999 2\n1X", "limit"),
    ];
    for (file, words) in cases {
        let error = Program::read(file, &Options::default()).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn diagnostics_look_like_rustcs() {
    let check = |program: &str, flags: &str| Folder::with(program).sh(&format!("befc check p.bf {flags}")).stderr;
    insta::assert_snapshot!("malformed", check("2 4\n5+v\nX*<", ""));
    insta::assert_snapshot!(
        "long_row_with_controls",
        check(&format!("{}\x1b[2J\u{9b}\t1.@{}", "1".repeat(300), "y".repeat(300)), "")
    );
    insta::assert_snapshot!("notes", check("10/\"d\"3*01p01-0g\"+\"&2*+55*0p", "--cells u8"));
    assert_eq!(check("\t10/", "--quiet"), "");
}
