//! The cells outside the torus: kept with `--memory unbounded`, and otherwise lost, but not in silence.

mod common;

use common::{ENGINES, Folder, everywhere};

const UNBOUNDED: &str = "--memory unbounded";

/// Stores each number from the input down to 1 at an address that `place` makes of it, then adds them up.
fn fill_and_sum(place: &str) -> String {
    let (fill, sum) = (format!(">::{place}p1-:#v_10p00g"), format!(">:{place}g10g+10p1-:#v_10g.@"));
    let way_back = |code: &str| format!("^{:>1$}", '<', code.rfind('v').unwrap());
    format!("&:00p{fill}{sum}\n     {:2$}{}", way_back(&fill), way_back(&sum), fill.len())
}

#[test]
fn every_address_is_a_cell() {
    everywhere("701-02-p01-02-g.02-01-g.99g.@", UNBOUNDED, "").prints("7 0 32 ");
    let corners = format!("{0} {0} {1} {1} {0} {1} ", i64::MAX, i64::MIN);
    everywhere("1&&p2&&p3&&p&&g.&&g.&&g.@", UNBOUNDED, corners.repeat(2)).prints("1 2 3 ");
    everywhere("7&&p&&g.&&g.@", UNBOUNDED, "4294967296 3 0 3 4294967296 3").prints("32 7 ");
    everywhere("&\"d\"0p\"d\"0g.@", "--memory unbounded --cells i8", "456").prints("-56 ");
}

#[test]
fn a_constant_and_a_computed_address_name_one_cell() {
    everywhere("1\"d\"0p2&0p\"d\"0g.3&&p\"d\"0g.4\"d\"0p&&g.@", UNBOUNDED, "100 100 0 100 0").prints("2 3 4 ");
    everywhere("1\"d\":p2&&p\"d\":g.3\"d\":p&&g.@", UNBOUNDED, "100 100 100 100").prints("2 3 ");
}

#[test]
fn every_shape_is_kept() {
    let row_column_and_block = ["2", "\"d\"\\", ":\"}\"%\"d\"+\\\"}\"/", ":9%\\9/\"d\"+"];
    let others = ["0\\-:", ":*:*\"d\"+:3*", "0\\-7", ":00g9/%\"d\"+\\00g9//", ":*\"d\"*\"d\""];
    for place in row_column_and_block.into_iter().chain(others) {
        everywhere(fill_and_sum(place), UNBOUNDED, "40000").prints("800020000 ");
    }
}

/// Runs `body` with each number from 4,000 down to 1 on top of the stack.
fn counted(start: &str, body: &str, end: &str) -> String {
    let (start, lap) = (format!(r#"{start}"(d"*"#), format!(">{body}1-:#v_"));
    format!("{start}{lap}${end}@\n{:2$}^{:>3$}", "", '<', start.len(), lap.len() - 2)
}

#[test]
fn an_increment_finds_its_cell_after_the_tile_has_moved() {
    // The write between the `g` and the `p` makes the tile grow leftwards, which takes a copy.
    for between in ["", r#"700g"(d"*-1-"d"p"#] {
        let program = counted("", &format!(r#":00p:4%:"d"g{between}1+\"d"p"#), r#"0"d"g.1"d"g.2"d"g.3"d"g."#);
        everywhere(program, UNBOUNDED, "").prints("1000 1000 1000 1000 ");
    }
}

#[test]
fn a_cell_that_a_variable_names_is_read_again_after_a_write() {
    for write in [r#":20g"d"p"#, r#":5"d"p"#] {
        let program = counted("&10p&20p0", &format!(r#"\10g"d"g+\{write}"#), ".");
        everywhere(program, UNBOUNDED, "5 5").prints("8001999 ");
    }
}

#[test]
fn the_first_lost_write_is_named() {
    for program in ["7&0p8&0p@", "7\"d\"0p8&0p@", "~90p7\"d\"0 8&0p@"] {
        let ran = everywhere(program, "", if program.starts_with('~') { "p101" } else { "100 101" });
        ran.prints("").says("wrote to (100, 0)").says("`--memory unbounded`");
        assert_eq!(ran.stderr.matches("warning:").count(), 1, "{}", ran.stderr);
    }
    everywhere("v\n>7&0p@", "", "-1").says("`p` at cell (4, 1) wrote to (-1, 0)");
    for (program, flags) in
        [("7&0p@", "--quiet"), ("7&0p@", "--memory torus"), ("0&0p@", ""), ("44*:*&0p@", "--cells u8")]
    {
        assert_eq!(everywhere(program, flags, "100").stderr, "");
    }
}

#[test]
fn refused_memory_keeps_the_output() {
    let folder = Folder::with("7.1>:::*\"d\"+:p1+v\n   ^            <");
    for engine in ENGINES {
        let ran = folder.sh(&format!("ulimit -v 300000; {engine} {UNBOUNDED}"));
        assert_eq!(ran.fails(1, "out of memory").text(), "7 ");
    }
}

#[test]
fn memory_has_a_limit() {
    let ran = Folder::with("7.1>::3p2+v\n   ^      <").sh("befc run p.bf --memory unbounded");
    assert_eq!(ran.fails(1, "limit of 2 GiB").text(), "7 ");
}

#[test]
fn memory_and_the_stack_share_a_small_address_space() {
    let run = |program: &str, input: &str| {
        Folder::with(program).feed(&format!("befc p.bf {UNBOUNDED} && ulimit -v 200000 && ./p"), input)
    };
    run("7&0p&0g.@", "60000000 60000000").prints("7 ");
    run(&fill_and_sum("2"), "14000000").prints("98000007000000 ");
    // Cells that are only read leave the stack its half.
    run("1&99*p&00p0>:99*g10p1+:00g-#v_$&>:1-:#v_.@\n           ^                <   ^     <", "0 30000000 10000000")
        .prints("0 ");
    // 64 MB of cells, then 64 MB of stack.
    run("&>::2p:1-:#v_$>+\\:#v_$.@\n ^         <  ^   \\<", "8000000").prints("32000004000000 ");
}
