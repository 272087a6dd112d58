//! The dumps and the profiler, through the command line.

mod common;

use common::Folder;
use serde_json::json;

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
    assert_eq!(json["written"], json!([{ "x": 5, "y": 0, "writes": 9 }]));
    assert_eq!([&json["cells"][2]["right"], &json["cells"][2]["up"], &json["loops"][0]["laps"]], [1, 8, 8]);
}

/// The report, and the JSON.
fn profile(program: &str, flags: &str) -> (String, serde_json::Value) {
    let folder = Folder::with(program);
    (
        folder.sh(&format!("befc profile p.bf --json p.json {flags}")).stderr,
        serde_json::from_slice(&folder.read("p.json")).unwrap(),
    )
}

#[test]
fn the_profile_reports_the_areas_written_outside() {
    let program = "3>::0\\-\"d\"p1-:#v_@\n ^             <";
    let area = json!([{ "x": 10, "y": 0, "writes": 3, "left": -3, "top": 100, "right": -1, "bottom": 100 }]);
    let (kept, json) = profile(program, "--memory unbounded");
    assert!(
        kept.ends_with(
            "torus: within (-3, 100) to (-1, 100)\n  (-3, 100) to (-1, 100): 3 writes by the `p` at (10, 0)\n"
        ),
        "{kept}"
    );
    assert_eq!([&json["written_outside"], &json["suspects"]], [&area, &json!([])]);

    let (lost, json) = profile(program, "");
    assert!(lost.contains("outside the torus, and lost") && json["written_outside"] == area, "{lost}");
    assert_eq!(lost.matches("warning: `p` at cell (10, 0) wrote to (-3, 100)").count(), 1, "{lost}");
    assert!(!profile(program, "--quiet").0.contains("warning"));
}

#[test]
fn the_profile_lists_what_is_probably_unmeant() {
    let (report, json) = profile("2>10/$\"z\"0g$x1\"z\"0p1-:#v_$$ COMMENT@\n ^                     <", "-q");
    insta::assert_snapshot!("suspects", report.split_once("Legal").unwrap().1);
    assert_eq!(json["suspects"][1], json!({ "kind": "division_by_zero", "x": 4, "y": 0, "count": 2 }));
    assert_eq!(json["suspects"].as_array().unwrap().len(), 12);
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
fn the_profile_starts_no_other_program() {
    let folder = Folder::with("1.@");
    folder.write("tput", "#!/bin/sh\n: >started");
    folder.sh("chmod +x tput; PATH=$PWD:$PATH setsid -w befc profile p.bf").prints("1 ");
    assert_eq!(folder.files(), ["tput"]);
}

#[test]
fn a_trace_shows_the_steps_that_do_something() {
    let ran = Folder::with("\"\x1b \"12345 v\n       @.+<").sh("befc interpret --trace p.bf");
    insta::assert_snapshot!("trace", ran.prints("9 ").stderr);
    let ran = Folder::with("1 4\n7 *6").sh("befc interpret --trace p.bf");
    insta::assert_snapshot!("trace_of_befungulator", ran.prints("Invalid Direction\n").stderr);
}

#[test]
fn a_trace_ends_at_a_limit_or_a_closed_pipe() {
    let folder = Folder::with("1$1$1$");
    assert_eq!(folder.sh("befc interpret -q --trace p.bf --max-steps 3").stderr.lines().count(), 5);
    folder.sh("befc interpret -q --trace p.bf 2>&1 | head -n 3 | wc -l").prints("3\n");
}

#[test]
fn the_profile_shows_a_pointer_that_strays_into_data() {
    let ran = Folder::with("\"7\"91p   v\n\n         .\n         @").sh("befc profile p.bf");
    ran.prints("7 ").says("    1 |          7\n").says("(9, 1) executed 1 time, changed to 55 '7'");
}

#[test]
fn the_profile_and_the_trace_follow_befunge98() {
    let folder = Folder::with("1{#vt11x@\n   @    Z");
    let run = |command: &str| folder.sh(&format!("befc {command} p.bf --dialect befunge98 --max-steps 12"));
    insta::assert_snapshot!(run("interpret --trace").stderr);
    run("profile").says("12 steps").says("of a pointer that flew");
}

fn befunge98(program: &str) -> Folder {
    let folder = Folder::with("@");
    folder.write("p.b98", program);
    folder
}

#[test]
fn the_trace_says_why_an_instruction_reflected() {
    let reasons = [
        ("#@}", "no `{` is open"),
        ("#@u", "no `{` is open"),
        ("#@~", "the input has ended"),
        ("#@&", "the input has ended"),
        ("#@Q", "no loaded fingerprint has this letter"),
        ("#@h", "it is no instruction"),
        ("0#@(", "befc has no fingerprint of that name"),
        ("01-#@k", "its count is negative"),
        ("#@=", "it needs `--allow`"),
        ("\"ESAB\"4(00#@N", "an operand is out of its range"),
        ("\"ITRH\"4(#@T", "`M` has set no mark"),
        ("\"LLUN\"4(#@A", "that is its meaning here"),
        ("\"NRTS\"4(09#@G", "the string starts or ends outside the bounds of space"),
    ];
    for (program, reason) in reasons {
        let trace = befunge98(program).sh("befc interpret -q --dialect befunge98 --trace p.b98 </dev/null").stderr;
        let lines: Vec<&str> = trace.lines().filter(|line| line.contains("reflects")).collect();
        assert!(lines.len() == 1 && lines[0].ends_with(&format!("  (reflects: {reason})")), "{program}: {trace}");
    }
    assert!(!befunge98("a#@r").sh("befc interpret --trace p.b98").stderr.contains("reflects"));
}

#[test]
fn the_profile_counts_reflections_but_not_those_of_r() {
    let folder = befunge98("3>#v}\n   >1-:#v_#vr\n ^      <  >#@Q");
    let report = folder.sh("befc profile -q --dialect befunge98 p.b98 --json p.json").stderr;
    let list = "Reflected, other than by `r`:\n  `}` at (4, 0), 3 times: no `{` is open\n  \
                `Q` at (14, 2), 1 time: no loaded fingerprint has this letter\n";
    assert!(report.ends_with(list), "{report}");
    let profile: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.path("p.json")).unwrap()).unwrap();
    assert_eq!(
        profile["reflections"][0],
        json!({ "cause": "no_open_block", "x": 4, "y": 0, "value": 125, "count": 3 })
    );
}

#[test]
fn the_page_has_the_operand_of_a_fetch_and_the_writes_outside() {
    let folder = befunge98("'a501-p@");
    let report = folder.sh("befc profile p.b98 --html p.html").stderr;
    assert!(report.contains("      | 11111111\n"), "{report}");
    let page = std::fs::read_to_string(folder.path("p.html")).unwrap();
    assert!(page.contains("\"fetched\":[[1,1]]") && page.contains("Written outside the source: within (5, -1)"));
}

#[test]
fn a_repeated_cell_is_no_loop() {
    assert!(befunge98("ff*kz@").sh("befc profile p.b98").stderr.contains("No loop ran."));
    let report = befunge98("9>ff*kz1-:#v_@\n ^         <").sh("befc profile p.b98").stderr;
    assert!(report.contains("  88.9%  8 laps from (2, 0) right") && !report.contains("from (6, 0)"), "{report}");
}
