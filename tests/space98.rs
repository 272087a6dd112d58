//! Befunge-98's space: its count of memory, its bounds, and strings that cross from one kind of storage to another.

mod common;

use common::Folder;
use common::befunge98::{each_prints, each_reflects, run};

/// On each lap the parent ends at the `@`, and its child goes on with a copy of the stack.
#[test]
fn threads_that_hand_over_give_back_only_what_they_took() {
    run("fk1nv\n    >1+:8*::p:aa*4*`#v_4jj-70t@r\n                     >.@", "").prints("401 ");
}

#[test]
fn a_deep_stack_of_stacks_costs_the_same_beside_a_large_block() {
    let folder = Folder::with(format!("{}n&>1{{1-:#v_7.@\n{:2002}^      <", "1".repeat(2000), ""));
    folder.feed("befc p.bf --dialect befunge98 && ulimit -v 300000 && ./p", "200000").prints("7 ");
}

/// The first loop fills a tile in row 9, and the second erases its right half. `y` then gives the greatest x.
#[test]
fn bounds_shrink_as_a_tile_is_erased() {
    let program = "&>:1\\9p1-:#v_$&>:' \\9p1-:&-#v_f4+y.@\n ^         <   ^            <";
    run(program, &format!("200 200 {}", "100 ".repeat(100))).prints("100 ");
}

/// The loop writes `.` in a tile along row 2, where the pointer then runs it.
#[test]
fn a_search_finds_what_native_code_wrote_in_a_tile() {
    let program = "&>:'.\\aa*+2p1-:#v_'@aa*2*2p789v\n ^              <\n                              >";
    run(program, "3").prints("9 8 7 ");
}

#[test]
fn y_picks_what_it_would_push() {
    // A `k$` of n drops n + 1 values. The 11th value is left out, since it is the pointer's own x.
    let number = |n: usize| format!("0{}", "1+".repeat(n));
    let picked = (3..=19).filter(|&n| n != 11);
    let picks: Vec<String> = picked.map(|n| format!("0y{}k${}y-.", number(n - 2), number(n))).collect();
    each_prints("", &picks.iter().map(|code| (code.as_str(), "0 ")).collect::<Vec<_>>());
}

#[test]
fn strings_cross_tiles_and_the_edges_of_the_source() {
    let text = "the quick brown fox jumps over the lazy dog";
    let pushed = format!("0\"{}\"", String::from_iter(text.chars().rev()));
    let places = ["01", "0f-1", "0aa*-09-", "79", "'~:*:*1"];
    let snippets = places.map(|place| format!("{pushed}{place}P{place}GD"));
    each_prints("\"NRTS\"4(", &snippets.each_ref().map(|code| (code.as_str(), text)));
}

/// A string is searched and copied several values at a time, so each length ends at another place in such a block.
#[test]
fn strings_of_each_length_are_fetched_measured_and_compared() {
    let alphabet = "abcdefghijklmnopqr";
    let mut snippets = Vec::new();
    for len in 1..=alphabet.len() {
        let text = &alphabet[..len];
        let characters = format!("\"{}\"", String::from_iter(text.chars().rev()));
        // Without its 0, a string ends at the bottom of the stack.
        snippets.push((format!("{characters}N."), format!("{len} ")));
        snippets.push((format!("{characters}0{characters}C.."), "0 0 ".into()));
        snippets.push((format!("70'z{characters}0{characters}C.."), "-1 7 ".into()));
        for place in ["f9", "0ff*-ff*"] {
            snippets.push((format!("0{characters}{place}P7{place}GD."), format!("{text}7 ")));
        }
    }
    let snippets: Vec<(&str, &str)> = snippets.iter().map(|(code, text)| (code.as_str(), text.as_str())).collect();
    each_prints("\"NRTS\"4(", &snippets);
}

#[test]
fn a_string_may_hold_blanks_but_must_end() {
    each_prints("\"NRTS\"4(", &[("'a05p0ff*5p05GN.", "225 "), ("0'b'aA.", "97 "), ("'b0'aAD", "ab")]);
    each_reflects("\"NRTS\"4(", &["'a07p07G", "0aa*-0G"]);
}

/// Each `G` leaves its string on the stack, so some of them find the stack full.
#[test]
fn a_string_is_fetched_whole_when_the_stack_must_grow() {
    let fetches = format!("0\"fedcba\"09P{}{}", "09G".repeat(30), "D".repeat(30));
    each_prints("\"NRTS\"4(", &[(&fetches, &"abcdef".repeat(30))]);
}

/// The second string puts a `.` in column 1, which the pointer then wraps along.
#[test]
fn a_string_can_be_written_on_a_wrap() {
    run(&format!("v@\n>\"NRTS\"4(0\"a\"01-9P0\".ba\"01-9P7v\n v{:28}<", ""), "").prints("7 ");
}
