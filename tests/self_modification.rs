//! Programs that rewrite themselves: right answers, and how much of the run is native.

mod common;

use common::{Folder, everywhere};

const STEPS: u64 = 2_000_000;

/// Checks a run against the interpreter, and returns the fallback's entries and steps.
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
        let (entries, steps) = fallback(program, "", input);
        assert!(entries < 10 && steps < 500, "{entries} entries, {steps} steps");
    }
}

#[test]
fn code_from_input_runs_in_the_fallback() {
    let (entries, steps) = fallback(&workload("loop-from-input"), "--max-steps 100000", ">\\5*3+\"e\"%\\1-:#v_$.@");
    assert!(entries == 1 && steps > 99_000);
}

#[test]
fn native_code_resumes_after_unknown_code() {
    let program = "~60p92 .&>1-:#v_@\n         ^    <";
    let (entries, steps) = fallback(program, "", "*100000");
    assert!(entries == 1 && steps < 10, "{entries} entries, {steps} steps");
}

#[test]
fn restored_code_is_native_again() {
    // The second loop's `1` is overwritten and put back, at an address from the input.
    let program = "\"x\"&0p\"1\"&0p&>1-:#v_@\n             ^    <";
    let (entries, steps) = fallback(program, "", "14 14 100000");
    assert!(entries == 1 && steps < 20, "{entries} entries, {steps} steps");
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
    let program = ">~:1+!#@_35*0p   .v\n^                 <";
    let (entries, _) = fallback(program, "", &"0123456789".repeat(1000));
    assert!(entries < 200, "{entries} entries");
    // Once the cell is harmless again, native code takes over.
    let (_, steps) = fallback(program, "", &("7".repeat(100) + &" ".repeat(100_000)));
    assert!(steps < 10_000, "{steps} steps");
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
