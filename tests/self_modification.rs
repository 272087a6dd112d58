//! Programs that rewrite themselves: right answers, and how much of the run is native.

mod common;

use common::{Folder, everywhere};

const STEPS: u64 = 2_000_000;

/// Checks a run against the interpreter, and returns the exits to the fallback, and its steps.
#[track_caller]
fn fallback(program: &str, flags: &str, input: &str) -> (u64, u64) {
    let expected = everywhere(program, flags, input).text();
    Folder::with(program).feed(&format!("BEFC_STATS=1 befc run p.bf {flags}"), input).prints(&expected).fallback()
}

fn workload(name: &str) -> String {
    std::fs::read_to_string(format!("benches/programs/{name}.bf")).unwrap()
}

#[test]
fn volatile_cells_stay_native() {
    for idiom in ["flip-operator", "gosub", "string-variable", "rewrite-digits", "copied-loop"] {
        for name in [idiom.to_string(), format!("{idiom}-2")] {
            // What is left is the last lap before the limit, and the first of a copied loop.
            let (_, steps) = fallback(&workload(&name), &format!("--max-steps {STEPS}"), "");
            assert!(steps < 1000, "{name} took {steps} steps in the fallback");
        }
    }
}

#[test]
fn volatile_cells_that_the_warm_up_misses_stay_native() {
    // Without input the loop never runs.
    let program = "&:1+!#@_>:2%2*\"+\"+93*0p92  +.1-:#v_@\n        ^                        <";
    assert_eq!(fallback(program, "", "1000"), (0, 0));
}

#[test]
fn data_on_start_up_code_stays_native() {
    let program = "v\n\n\n>&>:::3%\\3/3%p1-:#v_02g.@\n  ^               <";
    assert_eq!(fallback(program, "", "5000"), (0, 0));
}

#[test]
fn data_on_a_way_never_taken_stays_native() {
    // The way down from `|` runs through the array in rows 3 to 5, and joins the loop again.
    let program = "&v              >1-:#v_@\n\n >:::9%9+\\3%3+p:|\n\n\n\n ^              <    <";
    for input in ["500", "50000"] {
        let (exits, steps) = fallback(program, "", input);
        assert!(exits < 10 && steps < 500, "{exits} exits, {steps} steps");
    }
}

#[test]
fn code_from_input_runs_in_the_fallback() {
    let (exits, steps) = fallback(&workload("loop-from-input"), "--max-steps 100000", ">\\5*3+\"e\"%\\1-:#v_$.@");
    assert!(exits == 1 && steps > 99_000);
}

#[test]
fn native_code_resumes_after_unknown_code() {
    let program = "~60p92 .&>1-:#v_@\n         ^    <";
    let (exits, steps) = fallback(program, "", " 100000");
    assert!(exits == 0 && steps == 0);
    // This leaves the stack otherwise than the loop expects, so the run turns to the general version.
    let (exits, steps) = fallback(program, "", "*100000");
    assert!(exits == 1 && steps < 30_000, "{exits} exits, {steps} steps");
}

#[test]
fn restored_code_is_native_again() {
    // The second loop's `1` is overwritten and put back, at an address from the input.
    let program = "\"x\"&0p\"1\"&0p&>1-:#v_@\n             ^    <";
    let (exits, steps) = fallback(program, "", "14 14 100000");
    assert!(exits == 1 && steps < 20, "{exits} exits, {steps} steps");
}

#[test]
fn paths_that_keep_changing() {
    // Each lap takes an operator and an arrow from the input.
    let program = ">~:1+!#@_55*0p~93*0p&&   +.>\n";
    let input: String =
        (0..30_000).map(|n| format!("{}{}{n} 7", ["+", "-", "*", "%"][n % 4], [">", " "][n % 2])).collect();
    assert!(fallback(program, "--grid source", &input).1 > 0);
}

#[test]
fn a_loop_that_would_leave_on_every_lap_stays_in_the_fallback() {
    // The address is computed, so the cell is watched in every version.
    let program = "&19p>~:1+!#@_19g0p   .v\n    ^                 <";
    let (exits, _) = fallback(program, "", &format!("19{}", "+-".repeat(50_000)));
    assert!(exits < 10_000, "{exits} exits");
    // Once the cell is harmless again, native code takes over.
    let (_, steps) = fallback(program, "", &format!("19{}{}", "+-".repeat(50), " ".repeat(100_000)));
    assert!(steps < 10_000, "{steps} steps");
}

/// Each loop goes round 100,000 times, and only its first laps may be left to the fallback.
#[test]
fn wrong_guesses_cost_little() {
    for (name, input) in [
        ("data-in-a-blank", "1000 7 100000"),
        ("data-in-a-blank-2", "22 100000"),
        ("negative-index", "-2 100000"),
        ("negative-index-2", "-12 100000"),
        ("broken-fact", "-3 100000"),
        ("broken-fact-2", "-4 100000"),
        ("operator-from-input", "+100000"),
        ("operator-from-input-2", "v100000"),
    ] {
        let (exits, steps) = fallback(&workload(&format!("../cliffs/{name}")), "", input);
        assert!(exits < 2100 && steps < 100_000, "{name}: {exits} exits, {steps} steps");
    }
}

#[test]
fn the_statistics_name_cells_and_suggest_training() {
    let (folder, code) = (Folder::with(workload("loop-from-input")), ">\\5*3+\"e\"%\\1-:#v_$.@");
    std::fs::write(folder.path("in"), code).unwrap();
    let run = |flags: &str| folder.feed(&format!("BEFC_STATS=1 befc run p.bf --max-steps 99999 {flags}"), code);
    run("").says("1 at (0, 4): the code there was not compiled").says("--train FILE");
    let trained = run("--train in --train /dev/null");
    assert!(trained.fallback().1 < 1000 && !trained.stderr.contains("--train"), "{}", trained.stderr);
    assert!(run("--train in --train-steps 10").fallback().1 > 99_000);
    run("--train missing").fails(1, "cannot read `missing`");
}

#[test]
fn a_trained_program_is_right_on_other_input() {
    let folder = Folder::with(workload("loop-from-input").replace("199*:*:*v", "1999**  v"));
    std::fs::write(folder.path("in"), ">\\5*3+\"e\"%\\1-:#v_$.@").unwrap();
    let other = ">\\7*2-\"a\"%\\1-:#v_$.@";
    let expected = folder.feed("befc interpret p.bf", other).text();
    folder.feed("befc run p.bf --train in", other).prints(&expected);
    folder.sh("befc p.bf --train in -o a && befc p.bf --train in -o b && cmp a b").prints("");
}

#[test]
fn traps() {
    // The fallback executes a `p` that the tracer never saw.
    everywhere("\"5\"35*0~27*0p  1.@", "", "p").prints("5 ");
    // A constant does not survive a detour through the fallback.
    everywhere("3~60p  >:.1-:#v_@\n       ^      <", "", "5").prints("5 4 3 2 1 ");
    // Nor does a cell that seems to be set once.
    everywhere("519p719~27*0p   >19g.#@_@", "", "p").prints("7 ");
    // A put lands outside the area that it was guessed to write in.
    everywhere("501p7&5+1p01g.@", "", "-5").prints("7 ");
    // A cell in a string becomes a quote.
    everywhere("~50p\"a.@\"..@", "", "\"").prints("0 ");
    // The answer to a division by zero is an address, where `0 / n` was folded to 0.
    let asks = "\"7\"0&/9+2pv\nv         <\n>1.v\n^  <";
    everywhere(asks, "--dialect bef --max-output 32", "0 -8").prints("What do you want 0/0 to be? 7 7 ");
    // Or it takes a branch that was folded away.
    let asks = "0&/   #v_v\nvp31\"7\"<\nv        <\n>1.v\n^  <";
    everywhere(asks, "--dialect bef --max-output 32", "0 1").prints("What do you want 0/0 to be? 7 7 ");
    // An exit gives back the steps that it did not take.
    everywhere("~40p .1.2.3.@", "--max-steps 8", "9").prints("9 1 ");
}

#[test]
fn a_broken_fact_does_not_keep_a_large_program_in_the_fallback() {
    // The divisor at (0, 0) is 7, unless the put from the input hits it. Then comes too much code for two versions.
    let mut program = String::from("v\n\n>700p&&5+&p&>:00g%10g+10p1-:#v_$10g.v\n            ^                <\n");
    program += &format!("{0:36}>{1}v\n{0:36}v{0:80}<\n", "", "~.".repeat(40)).repeat(1500);
    program += &format!("{:36}@", "");
    let (_, steps) = fallback(&program, "", "9 -5 0 100000");
    assert!(steps < 1000, "{steps} steps");
}

/// A way into a ladder's side closes a loop around code that had seemed to run only at the start.
#[test]
fn start_up_code_that_a_ladder_puts_in_a_loop_is_watched() {
    let rungs = |count: usize| "1-:!#v_".repeat(count);
    let ends = format!("{:18}@{:14}{}", "", "", "@      ".repeat(58));
    let entered =
        format!("&&!#v_{}>{}@\n{ends}\n    >      >7.$&    ^\n        @        p&&&p&&& <", rungs(2), rungs(60));
    everywhere(entered, "", "0 0 1 56 12 2 94 11 3 0").prints("7 8 ");

    let ends = "      @      @       @             @      @      @      @";
    let left = format!("&{}>{}@\n{ends}\n               ^    &.p&&&$ <", rungs(2), rungs(6));
    everywhere(left, "--max-steps 150", format!("4{}", " 64 8 0 2".repeat(5))).prints("0 0 0 0 ");
}

#[test]
fn the_misses_of_one_loop_leave_another_native() {
    let program = workload("../cliffs/misses-in-another-loop");
    let ran = Folder::with(program).feed("BEFC_STATS=1 befc run p.bf --max-steps 50000000", "-2");
    assert!(ran.says("general code").fallback().1 < 1_000_000, "{}", ran.stderr);
}

#[test]
fn the_statistics_advise_only_what_would_help() {
    let folder = Folder::with(workload("loop-from-input"));
    let run = |flags: &str| folder.feed(&format!("BEFC_STATS=1 befc run -q p.bf {flags}"), ">\\5*3+\"e\"%\\1-:#v_$.@");
    assert!(!run("--max-steps 3000").stderr.contains("help"));
    assert!(!run("--max-steps 99999 --train /dev/null").stderr.contains("help"));

    // The copying starts far to the left of the torus, so the warm-up ends before it gets to the loop.
    let mut rows: Vec<String> = workload("copied-loop").lines().map(String::from).collect();
    rows[0] = format!("<{:39}v-*\"~~\"0", &rows[0][1..]);
    rows[1] = format!("{:40}<", rows[1]);
    Folder::with(rows.join("\n")).sh("BEFC_STATS=1 befc run -q p.bf --max-steps 2000000").says("`--train-steps N`");
}
