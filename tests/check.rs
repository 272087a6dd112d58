//! `befc check`.

mod common;

use common::Folder;
use serde_json::{Value, json};

fn check(program: &str) -> String {
    Folder::with(program).sh("befc check p.bf").prints("").stderr.clone()
}

#[test]
fn an_unclosed_string_is_noted() {
    for (program, place) in
        [("\"olleH,,,,,@", "p.bf:1:1"), ("v\n>\"a\",\"b,@\"!\",@", "p.bf:2:12"), ("v\n\"\na\n,\n@", "p.bf:2:1")]
    {
        let said = check(program);
        assert!(said.contains("probably unclosed") && said.contains(place), "{said}");
    }
    for program in ["\"a,@\",@", "\"a\",#@<\"b", "@\n\"olleH,,,,,@", "    v\nb\",@>\"a."] {
        assert!(!check(program).contains("unclosed"), "{program}");
    }
}

#[test]
fn a_p_or_g_in_a_comment_is_noted() {
    assert!(check("1 2+ sum it up .@").contains("the `p` of `up` is executed"));
    assert!(check("   v\n(big)\n   .\n   @").contains("the `g` of `big` is executed"));
    for program in ["1 2+ SUM IT UP .@", "000 gg .@", "\" up \",@", "x00g.@", "@ sum it up"] {
        assert_eq!(check(program), "", "{program}");
    }
}

#[test]
fn every_file_is_checked_whatever_the_others_do() {
    let folder = Folder::with("1\t.@");
    folder.write("empty.bf", "");
    folder.write("good.bf", "1.@");
    folder.sh("befc check missing.bf empty.bf p.bf good.bf").fails(1, "`missing.bf`").says("no cells").says("p.bf:1:2");
    folder.sh("befc check good.bf p.bf").prints("").says("a tab");
}

#[test]
fn warnings_can_be_denied_and_notes_cannot() {
    for (program, status) in [("1\t.@", 1), ("10/.@", 1), ("\"olleH,,,,,@", 0), ("1.@", 0)] {
        for flags in ["", "--quiet", "--message-format json"] {
            assert_eq!(
                Folder::with(program).sh(&format!("befc check --deny-warnings p.bf {flags}")).status,
                Some(status)
            );
        }
    }
}

#[test]
fn json_has_a_line_for_each_diagnostic() {
    let ran = Folder::with("v\n>1\t.@").sh("befc check --message-format json p.bf missing.bf");
    assert_eq!((ran.status, &ran.stderr[..]), (Some(1), ""));
    let lines: Vec<Value> = ran.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fields = |line: &Value| json!([line["file"], line["line"], line["column"], line["severity"], line["help"]]);
    assert_eq!(
        lines.iter().map(fields).collect::<Vec<_>>(),
        [json!(["p.bf", 2, 3, "warning", "use spaces"]), json!(["missing.bf", null, null, "error", null])]
    );
    assert!(lines[0]["rendered"].as_str().unwrap().contains(lines[0]["message"].as_str().unwrap()));
}

#[test]
fn an_endless_loop_is_pointed_at_unless_the_program_may_write_its_end() {
    let check = |program: &str| Folder::with(program).sh("befc check p.bf").stderr;
    let endless = check("1v\n >:.v\n ^  <");
    assert!(endless.contains("no `@` is reachable") && endless.contains("p.bf:2:3"), "{endless}");
    assert!(check("0>1+:00pv\n ^      <").contains("no `@` is reachable"));
    for program in [">&&0pv\n^    <", ">&60p  v\n^      <"] {
        assert!(!check(program).contains("no `@`"), "{program}");
    }
}

#[test]
fn only_a_cell_that_runs_after_it_is_written_is_called_volatile() {
    let check = |program: &str| Folder::with(program).sh("befc check p.bf").stderr;
    assert_eq!(check("&00p00g.@"), "");
    assert_eq!(check("&>:00p1-:#v_@\n ^        <"), "");
    assert!(check("&50p  .@").contains("cell (5, 0) is volatile"));
    assert!(check("&> :20p1-:#v_@\n ^         <").contains("cell (2, 0) is volatile"));
}

#[test]
fn a_stuck_program_is_told_why() {
    for (program, cause) in [
        ("#v5#\n >.@", "`--grid source`"),
        ("9v\n&gt;\n &gt;.@", "`&gt;` is HTML"),
        ("9.v\\n@ <", "`\\n` may stand for a line end"),
        ("var rows = {\"9v\", \"@<\"};", "nearly a list of rows"),
    ] {
        assert!(check(program).contains(cause), "{program}: {}", check(program));
    }
    assert!(!check("v\n>v\n^<@").contains("--grid source"));
}

#[test]
fn a_working_program_draws_no_false_advice() {
    // Its `#` would wrap on the way that is never taken.
    let tall = format!("v   #\n>01-|\n{}    >1.@", "\n".repeat(30)).replace("01-", "000");
    assert_eq!(check(&tall), "");
    assert!(!check("\"1+>:#,_@").contains("unclosed"));
    assert!(!check("\">\"8&p  v\n\n         @").contains("no `@`"));
}
