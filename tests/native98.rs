//! Each computed jump of Befunge-98 stays native, with operands that the warm-up never saw.

mod common;

use common::{Folder, everywhere};

const LAPS: u64 = 100_000;

/// `body` runs in a loop whose counter is on top of the stack, and which ends on row 0. `rows` start at row 2.
/// The input is the number of laps, after `input`, which `prelude` reads.
#[track_caller]
fn stays_native(prelude: &str, body: &str, rows: &str, input: &str) {
    let program =
        format!("{prelude}&>{body}1-:#v_9fg.@\n{:>1$}{2:>3$}\n{rows}", '^', prelude.len() + 2, '<', body.len() + 5);
    whole_program_stays_native(&program, &format!("{input} {LAPS}"));
}

#[track_caller]
fn whole_program_stays_native(program: &str, input: &str) {
    let expected = everywhere(program, "--dialect befunge98", input).text();
    let ran = Folder::with(program).feed("BEFC_STATS=1 befc run p.bf --dialect befunge98", input);
    // The turn to the general version takes some laps, and the whole loop has at least ten steps for each.
    assert!(ran.prints(&expected).fallback().1 < 2 * LAPS, "{program}\n{}", ran.stderr);
}

const SUBR: &str = r#""RBUS"4($$"#;
const COUNT: &str = "9fg1+9fp";

#[test]
fn j_goes_any_distance() {
    for distance in ["3", "90"] {
        stays_native("&8fp", &format!("8fgj{}{COUNT}", "z".repeat(99)), "", distance);
    }
    stays_native("", &format!(":aa*%2*j{}{COUNT}", "1$".repeat(100)), "", "");
    // It lands beyond the end, and so on the line's first cell.
    whole_program_stays_native("&8fp&v\nv    >8fgj\n>1-:#^_.@", &format!("1000 {LAPS}"));
}

#[test]
fn x_heads_any_way_or_lands_on_any_arrow() {
    let column = "              >v\n".repeat(90);
    whole_program_stays_native(&format!("&8fp&>    08fgx\n\n{column}     ^  _@#:-1 <"), &format!("77 {LAPS}"));
    stays_native("&8fp&7fp", &format!("8fg7fgx  {}{COUNT}", ">".repeat(20)), "", "17 0");
    stays_native("&8fp&7fp", &format!("8fg7fgx{COUNT}"), "", "1 0");
}

#[test]
fn subroutines_take_any_count_at_any_place() {
    let routine = format!("{COUNT}0R");
    stays_native(SUBR, &"020C".repeat(80), &routine, "");
    stays_native(SUBR, "123456789529C$", "     ++++++++1R", "");
    stays_native(&format!("{SUBR}&8fp"), "028fgC", &format!("{COUNT}8fgR"), "1");
    stays_native(&format!("{SUBR}&8fp&7fp"), "8fg7fg0C", &format!("{routine}\n    {routine}"), "4 3");
    stays_native(&format!("{SUBR}&8fp"), "08fg0C", &format!("{routine}\n{routine}"), "3");
    stays_native(&format!("{SUBR}O"), "020C", &routine, "");
    stays_native(&format!("{SUBR}O0{{"), "0d-20C", &routine, "");
    stays_native(&format!("{SUBR}&8fp"), &format!("8fg0Jzzzzzzzzz{COUNT}"), "", "25");
}

#[test]
fn a_letter_has_any_meaning_that_is_loaded() {
    let prelude = r#""LOOB"4($$"SYOT"4($$&8*j"SYOT"4)"#;
    for unloads in ["0", "1"] {
        stays_native(prelude, "9fgN3+9fp", "", unloads);
    }
    stays_native(r#""HTRF"4($$"#, r#""LOOB"4($$0O"LOOB"4)7O$$"#, "", "");
    stays_native("&&&&4($$", "9fgN3+9fp", "", "76 79 79 66");
}

#[test]
fn written_arrows_are_found() {
    let lane = " 84*010gp                          ^\n".repeat(100);
    for count in ["&      ", "aa*:*a*"] {
        let top = format!("{count}v{:>28}\n       >1-:!#@_:aa*%3+:10p'>\\0\\pv\nv{:>32}\n", '<', '<');
        whole_program_stays_native(&(top + &lane), &LAPS.to_string());
    }
}

#[test]
fn no_volatile_cell_ends_the_trace() {
    stays_native(";n;500p", COUNT, "", "");
    stays_native(";n;;m;500p530p", COUNT, "", "");
    stays_native("'a70p\"  b\"$$", COUNT, "", "");
}

#[test]
fn training_on_another_input_does_not_leave_a_loop_to_the_fallback() {
    let folder = Folder::with("'z&0p0&>\\7+ \\1-:#v_$.@\n       ^         <");
    folder.write("training", "11 1000");
    let ran = folder.feed("BEFC_STATS=1 befc run p.bf --dialect befunge98 --train training", format!("0 {LAPS}"));
    assert!(ran.prints("700000 ").fallback().1 < LAPS);
}

#[test]
fn a_write_beside_the_first_row_does_not_keep_a_loop_out() {
    let program = format!("{SUBR}&&01-0p01J\n 1-:!#@_:01-0g%2+0\\J\n 0$01J\n 1$01J\n 2$01J");
    whole_program_stays_native(&program, &format!("{LAPS} 3"));
}

#[test]
fn a_volatile_cell_may_hold_any_arrow() {
    for cell in ['>', ' '] {
        let program = format!("&v\nv<\n>1-:!#@_~d2p {cell}1$v\n^            <  <");
        whole_program_stays_native(&program, &format!("{LAPS}{}", "v>".repeat(LAPS as usize)));
    }
}

#[test]
fn a_comment_in_a_loop_may_hold_data_but_ends_at_a_written_semicolon() {
    stays_native("\"NRTS\"4($$", ";        ;:Se0P", "", "");
    stays_native("&8fp", ";        ;::a%\\8fg%7+0p", "", "8");
    // The values 62 to 59 are written in turn, and the last is a `;`. It uncovers the `.@`.
    everywhere("&>; .@;:&0p1-v\n ^           <", "--dialect befunge98", "62 3 3 3 3").prints("58 ");
}

#[test]
fn the_statistics_advise_training_only_where_it_would_help() {
    let statistics = |program: &str, input: &str| {
        let folder = Folder::with(program);
        folder.write("f", "&>1-:#v_@\n ^    <");
        folder.feed("BEFC_STATS=1 befc run p.bf --dialect befunge98 --allow files", input).stderr
    };
    let loaded = statistics("f100\"f\"i$$v\n          >", "100000");
    assert!(loaded.contains("this `i` loaded code") && !loaded.contains("--train"), "{loaded}");
    let outside = statistics("'zaa*&p&v\n1-:!#@_ >", "1 100000");
    assert!(outside.contains("in the way of code that wraps") && !outside.contains("--train"), "{outside}");
    let written = statistics("'z&0p&>1-  :#v_@\n      ^      <", "9 100000");
    assert!(written.contains("--train FILE"), "{written}");
}

#[test]
fn a_program_past_the_budget_is_right_and_says_so() {
    let folder = Folder::with(format!("v{}\n{}>&>1-:#v_7.@\n  ^    <", "z".repeat(10_000), "<v\nv<\n".repeat(1500)));
    folder.sh("befc check p.bf --dialect befunge98").says("pass the budget");
    folder.feed("BEFC_STATS=1 befc run p.bf --dialect befunge98", "100000").prints("7 ").says("passed the budget");
}

#[test]
fn counts_and_letters_from_the_input_take_no_slow_call() {
    let float = r#""PDPF"4($$"#;
    for (prelude, body) in
        [("", "08fgk:8fgk$"), ("", ":8fg{8fg}8fg1-k$$"), (float, ":F:F$$QI$"), (float, ":FBI$"), ("", "fy$")]
    {
        let program =
            format!("{prelude}&8fp&>{body}1-:#v_7.@\n{:>1$}{2:>3$}", '^', prelude.len() + 6, '<', body.len() + 5);
        let ran = Folder::with(program).feed("BEFC_STATS=1 befc run p.bf --dialect 98 --max-steps 9000000", "60 1000");
        assert!(ran.fallback().1 < 200 && !ran.stderr.contains("slow calls"), "{body}: {}", ran.stderr);
    }
}

#[test]
fn the_statistics_count_slow_calls_by_instruction() {
    let ran = Folder::with("&>9y$1-:#v_@\n ^       <").feed("BEFC_STATS=1 befc run p.bf --dialect 98", "25");
    assert!(ran.stderr.contains("slow calls: 25 of `y`"), "{}", ran.stderr);
}

/// The second cell of the input is written over the `1`, and then runs on each lap.
#[test]
fn a_cell_that_becomes_a_simple_instruction_stays_native() {
    for byte in "7afnz".chars() {
        whole_program_stays_native("~90p&8fp>1n8fg1-:8fp#v_7.@\n        ^            <", &format!("{byte} {LAPS}"));
    }
}

#[test]
fn a_brace_that_never_runs_does_not_make_the_offset_a_variable() {
    let ir = |comment: &str| {
        Folder::with(format!("&>:2%j00g1+00p1-:#v_@\n ^                <\n{comment}"))
            .sh("befc p.bf --dialect 98 --emit ir -o -")
            .text()
    };
    assert_eq!(ir("a { here"), ir("a - here"));
}
