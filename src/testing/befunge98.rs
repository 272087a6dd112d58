//! Random Befunge-98 programs: the idioms' loops and branches, around code that defeats each guess of the tracer.

use super::cases::{self, Case};
use super::idioms::{self, Block, code_row, number, one_of};
use crate::interpret::{Machine, Stop, Streams};
use crate::{Dialect, Limit, Options};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

/// The row of the first subroutine.
const SUBROUTINES: usize = 30;

/// Each theme is a prelude that loads some fingerprints, and snippets that use their letters.
const THEMES: [(&str, &[&str]); 13] = [
    ("", &["z"]),
    (r#""HTRF"4($$"#, &["D", "D.", "$$$D.", "O", "R", "2P", ":3%P", "2L", "0L", ":4%L", "02-L", "9L"]),
    (r#""LOOB"4($$"HTRF"4($$"#, &["7A", "9X", "N", "O", "1P"]),
    (r#""AMOR"4($$"UDOM"4($$"#, &["X", "C+", "7M", "5R", "3U", "ID"]),
    (r#""NRTS"4($$"#, &[":S", ":SD", ":SV", ":S92P", ":Sa9*2P", "0a9*2Pa9*2GN.", r#"0"ab"0"ac"C"#, r#"0".1"88P"#]),
    // Strings below the source, at constant and computed addresses, which the runtime's direct calls serve.
    (
        r#""NRTS"4($$0"ab"0ff*P"#,
        &[":S0ff*P", "0ff*GV", "0ff*GN", "0ff*G0ff*GC", ":S01-ff*P", ":S030g4%aa*+P", "030g4%aa*+#zG", "0ff*G30gS"],
    ),
    (r#""SYOT"4($$"#, &["D", "I", "N", "E", "2H", "92201S", "X ", "B", "7k1N"]),
    (
        r#""PXIF"4($$"HTRO"4($$"#,
        &["7A", "3E", "N", "21G", ":21P", ":Z1", "1V", "S", "by4+Xzzz", ":2%by+6+Xzzzz", "ayY"],
    ),
    (r#""RBUS"4($$"#, &["0f2*1C", "0f2*1C", "4%0f2*1+1C", "0f2*2+2C", ":2%0\\f2*+1C", "OA"]),
    (r#""PDPF"4($$"#, &["F", "F3FD", "FQI", ":F:PI", "F7FMNI", "30gkA", "0F0FDP"]),
    (r#""VDNI"4($$"#, &["00G", "01V", ":02P", "::00W", "30g0G", "30gkG"]),
    // Calls with many values, to another column, through a pointer, with a computed count, and in relative mode.
    (
        r#""RBUS"4($$"#,
        &["12342f2*3+5C", "f2*40pz040g1C", "30g3%f2*+0\\1C", "0f2*30g3%C", "0f2*4+1C", "Df2*g", "O0f2*1CA", "O"],
    ),
    // Jumps, and a letter with two meanings.
    (
        r#""RBUS"4($$"LOOB"4($$"#,
        &["by3+ayJzz", "30g3%by+5+ayJzzzz", "7O", r#""HTRF"4($$"#, r#""HTRF"4)"#, "7A", "0f2*1C"],
    ),
];

/// Code that pushes whether a counter has just reached 7.
const AT_LAST: &str = "30g1+:30p7-!";

fn instructions() -> BoxedStrategy<String> {
    prop_oneof![
        3 => one_of(&["a", "f*", "'A", "';", "' ", ";no@;", "z", "n", "\"a  b\"", "#;1", "#r", "::w", "'-s ", ":2%'++s+", "#;.#;"]),
        2 => one_of(&["2k:", "3k$", "0k5", ":3%:*k1", "2k.", "1k2+", "2k#ab", "2kg", "4k["]),
        2 => one_of(&["30gk:", "30gk$", "30g2-k+", "30gk ;;.", "30gkg", "30gkp", "30gk~", "2k&", "4f*k7", "30g{30g}", "0{30g3-u0}"]),
        2 => one_of(&[":2%:*j1", ":4%:*j123456789", "00g7%j1+2*3-", "2j@@", "1:x", "10x", "20x >", "30x  >", "20x1 . >"]),
        2 => one_of(&["30gj", "30g'a%j1v2", "030g-j", "30g1+0x>>>>>", "30g3%2+0x>>>>", "030g2+x", ":2%:!x", "30g:*0x> > >"]),
        1 => one_of(&["';by5+ayp  ;no;", "30g'7+by6+30g0*+ayp;1;+;;", ":by6+ayp;no;", "' by4+ayp;1;"]),
        3 => one_of(&["0{", "1{", "2{1+1}", "01-{", "1{00g1+:00p1}", "0{0}", "0{1u01-u0}", "0{2u0}", ":3%{", "0{4u.04-u0}"]),
        1 => one_of(&["#z1}", "0#z}", "0{:3%u0}", "0{02-}", "{{2un}"]),
        1 => one_of(&["#@t", "3j@.7t", "4jj-70t@r", "#@~", "#q&", "2j@.~", "f7+y.", "$$f8+y.", "ey"]),
    ]
    .boxed()
}

/// Code that runs only once, on a late lap.
fn late_change() -> BoxedStrategy<String> {
    let row = (0..3usize, 0..3usize).prop_map(|(block, line)| number(code_row(block) + line - 1));
    let on_a_wrap = (one_of(&["'.", "'1", "'@", "';", "'r", "' "]), one_of(&["01-", "ff*", "'~:*"]), row);
    let change = prop_oneof![
        3 => one_of(&[r#""AMOR"4($$"#, r#""HTRF"4)"#, r#""LOOB"4($$"#, "0{", "1{", "3j@.7t", "n"]),
        // Each of these blocks holds more than 1 MiB.
        1 => one_of(&["'~:*a*{", "'~:*a*{1}", "'~:*a*{3j@.7t"]),
        2 => on_a_wrap.prop_map(|(value, x, y)| format!("{value}{x}{y}p")),
        1 => idioms::rewrite(),
    ];
    change.prop_map(|code| format!("{AT_LAST}!{}*j{code}", number(code.len()))).boxed()
}

fn blocks(letters: &'static [&'static str]) -> impl Strategy<Value = Vec<Block>> {
    // The idioms use `x` as a cell that does nothing, but Befunge-98 needs `z` for that.
    let usual = idioms::computation().prop_map(|code| if code == "x" { "z".into() } else { code });
    let code = prop_oneof![8 => usual, 6 => instructions(), 4 => one_of(letters), 2 => late_change()];
    vec(idioms::block(code.boxed(), 6), 1..5).prop_map(|mut blocks| {
        blocks[0].targets[1] = 0;
        blocks[0].code.push(":.".into());
        blocks
    })
}

fn lay_out(prelude: &str, blocks: Vec<Block>, wraps: bool) -> String {
    let mut rows: Vec<String> = idioms::lay_out(blocks).lines().map(String::from).collect();
    (rows[0], rows[1]) = (format!("{prelude} v"), format!("v{:1$}<", "", prelude.len()));
    // With `wraps`, the pointer reaches its target's column by wrapping round the row instead.
    for row in rows.iter_mut().skip(2).filter(|row| wraps && row.trim_start().starts_with(['v', '^'])) {
        *row = row.replace('<', ">");
    }
    rows.resize(SUBROUTINES, String::new());
    rows.extend(["1+:.1R", ":0`!5*j1-0f2*1+1C1R", "\\2R", "  ++++1R", ":30g2%+0`R"].map(String::from));
    rows.join("\n")
}

fn structured() -> impl Strategy<Value = String> {
    select(THEMES.to_vec()).prop_flat_map(|(prelude, letters)| {
        (blocks(letters), any::<bool>()).prop_map(move |(blocks, wraps)| lay_out(prelude, blocks, wraps))
    })
}

fn noise() -> impl Strategy<Value = String> {
    r##"([-0-30-9a-f+*/%!`<>^v?_|":\\$.,#gp&~@   ';\[\]jknrstuwxz{}]{1,9}\n){1,5}"##
}

/// Whether a run is cheap, and tells nothing of its host or of the time. It also checks the machine's count of its memory.
pub fn is_fit(case: &Case) -> bool {
    let limited = Options { max_steps: Some(Limit::At(cases::MAX_STEPS)), max_output: None, ..case.options };
    let source = super::source(&case.text, &limited);
    let (mut machine, mut console) =
        (Machine::new(&source, case.random()), Streams::new(&case.input[..], std::io::sink()));
    machine.funge.as_mut().unwrap().machine.globals.memory.limit = 16 << 20;
    loop {
        let asks_the_host =
            machine.upcoming().value == i64::from(b'y') && !matches!(machine.peek(0), 7 | 10..=15 | 22 | 23);
        if asks_the_host || machine.funge.as_ref().unwrap().effort() > 2_000_000 {
            return false;
        }
        let result = machine.step(&mut console);
        // A step that runs out of memory ends the run, and so need not refund what it had begun to build.
        if matches!(result, Err(Stop::StackOverflow | Stop::SpaceLimit)) {
            return false;
        }
        if result.is_err() || machine.steps.is_power_of_two() {
            let core = &machine.funge.as_ref().unwrap().machine;
            assert_eq!(core.globals.memory.used(), core.bytes_held(), "at step {} of\n{}", machine.steps, case.text);
        }
        if result.is_err() {
            return true;
        }
    }
}

pub fn cases() -> impl Strategy<Value = Case> {
    let limit = |chance: f64, most: u64| weighted(chance, (0..most).prop_map(Limit::At));
    let options = (select(vec![Dialect::Befunge98, Dialect::Cfunge]), limit(0.25, 5000), limit(0.3, 600)).prop_map(
        |(dialect, max_steps, max_output)| Options {
            dialect: Some(dialect),
            max_steps,
            max_output,
            ..Options::default()
        },
    );
    cases::of(prop_oneof![5 => structured(), 1 => noise()], options).prop_filter("it is costly", is_fit)
}
