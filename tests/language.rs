//! Programs with known answers for each rule, so that the oracle is itself tested.

mod common;

use common::{Folder, everywhere};

#[track_caller]
fn check(program: &str, flags: &str, input: &str, expected: &str) {
    everywhere(program, flags, input).prints(expected);
}

#[test]
fn arithmetic() {
    check("83+.83-.83*.83/.83%.83`.38`.33`.0!.7!.@", "", "", "11 5 24 2 2 1 0 0 1 0 ");
    check("&&/.&&%.&&/.&&%.@", "", "-7 2 -7 2 7 -2 7 -2", "-3 -1 -3 1 ");
    check("&:2/.:2%.:3/.:3%.:7/.07-/.@", "", "-23", "-11 -1 -7 -2 -3 3 ");
    check("&:1+.:*.@", "", "9223372036854775807", "-9223372036854775808 1 ");
    check("&:&/.&%.@", "", "-9223372036854775808 -1 -1", "-9223372036854775808 0 ");
    // The square of a constant that wraps.
    check("2:*:*:*:*:*1-&#@_:*9%.@", "", "0", "-7 ");
}

#[test]
fn stack() {
    check("12\\..3:..45$.@", "", "", "1 2 3 3 4 ");
    check(".$$:..7\\..@", "", "", "0 0 0 0 7 ");
}

#[test]
fn movement() {
    check("1#2.0#@_3.1#@_", "", "", "1 3 ");
    for (test, printed) in [("0", "3 "), ("1", "7 ")] {
        check(&format!("{test}|\n 3\n .\n @\n .\n 7"), "--grid source", "", printed);
    }
    check("<@.5", "", "", "5 ");
    check("  v\n@7>.#", "--grid source --max-output 4", "", "0 7 ");
    check("4y.@", "", "", "4 ");
}

#[test]
fn strings() {
    check("\"a  @\"....@", "", "", "64 32 32 97 ");
    check("\"A\"44*:*+,@", "", "", "A");
}

#[test]
fn playfield() {
    check("10g.99g.01-0g.055*g.@", "", "", "48 32 0 0 ");
    check("7801-0p.@", "", "", "7 ");
    check("\"@\"70p11.@", "", "", "");
    check("\"@\"44*:*+27*0p 2.@", "", "", "2 ");
    for (cells, kept) in [("i64", "456 "), ("i8", "-56 "), ("u8", "200 ")] {
        check("&99p99g.@", &format!("--cells {cells}"), "456", kept);
    }
}

#[test]
fn torus() {
    let wide = format!("99*0g.@{:74}x", "");
    check(&wide, "", "", "120 ");
    check(&wide, "--grid 80x25", "", "0 ");
    check(&wide, "--dialect bef", "", "0 ");
    check("01g.@", "--grid source", "", "0 ");
}

#[test]
fn input() {
    check("&.&.&.~.@", "", " +12\r\n\t-007\n99999999999999999999x", "12 -7 9223372036854775807 120 ");
    check("&.~.&.~.@", "", "-x", "-1 120 -1 -1 ");
    check("~.@", "", "é", "195 ");
    check("~.@", "--dialect bef", "é", "-61 ");
}

#[test]
fn input_with_crlf_is_read_as_it_is_with_a_warning() {
    everywhere("~.~.~.@", "", "a\r\n").prints("97 13 10 ").says("CRLF");
    for (program, flags, input) in [("~~~@", "--quiet", "a\r\n"), ("&&~@", "", "1\r\n2\r\n"), ("~~~@", "", "\n\r\n")] {
        assert_eq!(everywhere(program, flags, input).stderr, "");
    }
}

#[test]
fn division_by_zero() {
    check("5&/.50%.@", "", "0", "0 0 ");
    check("50/.60/.70%.@", "--dialect bef", "9", "What do you want 5/0 to be? 9 What do you want 6/0 to be? 6 0 ");
    let ran = everywhere("1.50%.@", "--dialect codesignal", "");
    assert_eq!(ran.fails(1, "division by zero at cell (4, 0)").text(), "1 ");
}

#[test]
fn limits() {
    for (steps, expected) in [(0, ""), (6, ""), (7, "97 "), (8, "97 "), (9, "97 1 ")] {
        everywhere("#x \"a\" .1.@", &format!("--max-steps {steps}"), "").prints(expected).says("step limit");
    }
    assert_eq!(everywhere("1.@", "--max-steps 3", "").prints("1 ").stderr, "");
    everywhere("\"{\".", "--max-output 6", "").prints("123 12").says("output limit");
    everywhere("1.@", "--max-output 0", "").prints("").says("output limit");
    assert_eq!(everywhere("1.", "--max-output 200001", "").stdout.len(), 200_001);
    check("1.@", "--max-steps 18446744073709551615 --max-output 18446744073709551615", "", "1 ");
}

#[test]
fn codesignal() {
    check("1.", "--dialect codesignal", "", &"1 ".repeat(50));
    check("12gp?&~..@", "--dialect codesignal", "5", "2 1 ");
    check("1.", "--dialect codesignal --max-output none", "", &"1 ".repeat(50_000));
}

#[test]
fn random_choices_are_even_and_repeatable() {
    let program = ">> v\n^.1?2.v\n   3\n   .\n^  <  <\n";
    let counts = everywhere(program, "--max-output 60000", "").text();
    for digit in ["1", "2", "3"] {
        assert!((9600..10_400).contains(&counts.matches(digit).count()));
    }
    let folder = Folder::with(program);
    let run = |seed: &str| folder.sh(&format!("{seed} befc run --max-output 200 p.bf")).text();
    assert_ne!(run("BEFC_SEED=2"), run("BEFC_SEED=3"));
    assert_ne!(run("env -u BEFC_SEED"), run("env -u BEFC_SEED"));
}

#[test]
fn befungulator() {
    for (grid, line) in [
        ("2+3*4-9/2%3X", "2"),
        ("1-8v\nX2/<", "-3"),
        ("1#+`@2X", "3"),
        ("1+", "Invalid Direction"),
        ("55/0X", "Zero Division Error"),
        ("5%0X", "Invalid Modulo"),
        (">1v\n^+<", "Infinite Loop"),
        (">0v\n^%<", "Invalid Modulo"),
    ] {
        check(grid, "--dialect befungulator", "", &format!("{line}\n"));
    }
    for (grid, place) in [("12X", "1:2"), ("1+*2X", "1:3"), ("-1X", "1:1"), ("1+X", "1:3"), ("X", "1:1")] {
        everywhere(grid, "--dialect befungulator", "").fails(1, "malformed").says(&format!("p.bf:{place}"));
    }
    everywhere("1 2\n1X", "--cells u8", "").fails(2, "--cells");
}

#[test]
fn the_sieve_example_needs_unbounded_memory() {
    let sieve = std::fs::read("examples/sieve.bf").unwrap();
    assert_eq!(everywhere(&sieve, "--memory unbounded", "1000").prints("76127 ").stderr, "");
    assert_ne!(everywhere(&sieve, "", "1000").says("`--memory unbounded`").text(), "76127 ");
}

#[test]
fn the_dice_example_rolls_five_times() {
    let dice = everywhere(std::fs::read("examples/dice.bf").unwrap(), "", "").text();
    assert_eq!(dice.split(' ').filter(|face| ["1", "2", "3"].contains(face)).count(), 5);
}

#[test]
fn a_run_that_ends_stuck_at_a_byte_names_it() {
    for (program, flags, input, shown) in [
        ("&.&.&.@", "", "5,3", "`,`"),
        ("&.", "--max-steps 500", "-x", "`x`"),
        ("~$&.@", "", "a \x1b[2J", "`\\x1b`"),
        ("&.@", "", "\u{feff}5", "`\\xef`"),
    ] {
        let ran = everywhere(program, flags, input);
        assert_eq!(ran.says(shown).stderr.matches("warning: `&` is stuck").count(), 1);
    }
    for (program, flags, input) in [
        ("&.&.~$&.@", "", "5,3"),
        ("&.&.~@", "", "5,"),
        ("&.@", "", "5,3"),
        ("&.&.@", "", "5\n"),
        ("&.@", "", "- 5"),
        ("&.@", "-q", ","),
    ] {
        assert_eq!(everywhere(program, flags, input).stderr, "");
    }
}

#[test]
fn a_jump_table_tells_apart_values_that_agree_in_32_bits() {
    let rungs: String = (0..8).map(|rung| format!(" >:#v_{rung}.@\n v-1<\n")).collect();
    for (reading, input, expected) in
        [("&  ", "3", "3 "), ("&  ", "4294967299", "9 "), ("&9%", "4294967299", "7 "), ("&9%", "-3", "9 ")]
    {
        check(&format!("{reading}v\n v <\n{rungs} >9.@"), "--grid source", input, expected);
    }
}
