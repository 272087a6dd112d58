//! Random programs. Random characters mostly make trivial ones, so most are assembled from idioms.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Rows above the code, for variables and arrays. The start-up path runs down through them.
const DATA_ROWS: usize = 4;
const MAX_BLOCKS: usize = 7;

/// A row of code, with the blocks that it branches to on zero and on any other value.
#[derive(Clone, Debug)]
pub struct Block {
    pub code: Vec<String>,
    test: String,
    pub targets: [usize; 2],
    is_random: bool,
}

pub fn number(n: usize) -> String {
    if n < 10 { n.to_string() } else { format!("{}9*{}+", n / 9, n % 9) }
}

pub fn code_row(block: usize) -> usize {
    DATA_ROWS + 3 * block + 1
}

pub fn one_of(texts: &[&str]) -> BoxedStrategy<String> {
    select(texts.iter().map(|text| text.to_string()).collect::<Vec<_>>()).boxed()
}

fn variable() -> BoxedStrategy<String> {
    one_of(&["00", "10", "20", "30", "11", "22", "03", "01-1", "\"d\"2"])
}

fn constant() -> BoxedStrategy<String> {
    prop_oneof![
        6 => "[0-9]",
        2 => r#""[#-~]""#,
        1 => one_of(&["01-", "07-", "88*", "\"d\":*:*", "2:*:*:*:*:*", "2:*:*:*:*:*:2/*", "\"~\":*:*:*"]),
    ]
    .boxed()
}

/// Code that pushes one value.
fn operand() -> BoxedStrategy<String> {
    prop_oneof![4 => constant(), 4 => variable().prop_map(|at| at + "g"), 2 => one_of(&[":"]), 2 => one_of(&["&", "~"])]
        .boxed()
}

/// Code that turns the top of the stack into an address.
fn element() -> BoxedStrategy<String> {
    let period = one_of(&["2", "4", "7", "10g", "\"P\"", "\"(\""]);
    prop_oneof![
        (period.clone(), 0..4, 0..3).prop_map(|(period, x, y)| format!(":{period}%{x}+\\{period}/{y}+")),
        period.prop_map(|period| format!("9%:{period}/1+\\{period}%")),
        (0..4, 0..DATA_ROWS).prop_map(|(x, y)| format!("5%{x}+{y}")),
        one_of(&["1", "2+2", "1\\3%", ""]),
        one_of(&["\"d\"+2", "0\\\"d\"+", "0\\-:", ":9%\\9/\"d\"+"]),
    ]
    .boxed()
}

/// Code that keeps to the data rows, mostly.
pub fn computation() -> BoxedStrategy<String> {
    prop_oneof![
        4 => operand(),
        6 => (operand(), "[-+*/%`]").prop_map(|(operand, operator)| operand + &operator),
        3 => r"[-+*/%`!:\\$]",
        4 => one_of(&[":.", ":.", ".", ",", "1+", "1-", "# ", "x"]),
        1 => operand().prop_map(|divisor| format!(":{divisor}%\\{divisor}/")),
        3 => (operand(), variable()).prop_map(|(value, at)| format!("{value}{at}p")),
        2 => variable().prop_map(|at| format!("{at}g1+:{at}p")),
        2 => variable().prop_map(|at| format!("{at}g.")),
        2 => (operand(), element()).prop_map(|(index, address)| format!("{index}{address}g")),
        2 => (operand(), element()).prop_map(|(index, address)| format!(":{index}{address}p")),
        2 => (operand(), element()).prop_map(|(index, address)| format!("{index}:{address}g1+\\{address}p")),
    ]
    .boxed()
}

/// Code that writes on code, at a constant or a computed address.
pub fn rewrite() -> BoxedStrategy<String> {
    let value = prop_oneof![
        4 => r##""[-+*0-9 :$\\.!#<>v^_|@gp]""##,
        1 => one_of(&["57*1-", "\"d\"3*", "0"]),
        3 => one_of(&["~", "~", ":2%2*\"+\"+", ":9%\"0\"+", "00g2%\"*\"+", ":"]),
    ];
    let shift = one_of(&["", "", "&+", "00g3%+", "~4%+"]);
    let column = prop_oneof![6 => MAX_BLOCKS..MAX_BLOCKS + 14, 1 => 0..MAX_BLOCKS, 1 => 0..60usize];
    let row = prop_oneof![6 => select(vec![0, 0, 0, 1, 1, 2]).prop_map(code_row), 1 => 0..code_row(4)];
    (value, column, shift, row)
        .prop_map(|(value, x, shift, y)| format!("{value}{}{shift}{}p", number(x), number(y)))
        .boxed()
}

fn test() -> BoxedStrategy<String> {
    prop_oneof![
        one_of(&["", ":", "1-:", ":2%", "1", "0", "~1+", "&"]),
        (operand(), operand(), "[-`%]!?").prop_map(|(a, b, operator)| a + &b + &operator),
        (variable(), constant(), "[-`]!?").prop_map(|(at, limit, operator)| format!("{at}g1+:{at}p{limit}{operator}")),
    ]
    .boxed()
}

pub fn block(code: BoxedStrategy<String>, most: usize) -> impl Strategy<Value = Block> {
    (vec(code, 0..most), test(), [0..MAX_BLOCKS + 1, 0..MAX_BLOCKS + 1], prop::bool::weighted(0.1))
        .prop_map(|(code, test, targets, is_random)| Block { code, test, targets, is_random })
}

/// Block `n` is reached by way of column `n`, so any graph can be laid out. A last block prints and ends.
pub fn lay_out(mut blocks: Vec<Block>) -> String {
    let code = vec!["...00g.10g.11g.22g.@".into()];
    blocks.push(Block { code, test: String::new(), targets: [0, 0], is_random: false });
    let mut rows = vec![String::new(); DATA_ROWS];
    rows[0].push('v');
    for (id, block) in blocks.iter().enumerate() {
        let line = format!("{:<MAX_BLOCKS$} {}{}", format!("{:id$}>", ""), block.code.concat(), block.test);
        let [zero, nonzero] = block.targets.map(|target| target % blocks.len());
        let way_to = |target: usize, row: usize| {
            let turn = if code_row(target) > row { 'v' } else { '^' };
            format!("{:<1$}<", format!("{:target$}{turn}", ""), line.len())
        };
        let branch = if block.is_random { "?<" } else { "|" };
        rows.extend([way_to(nonzero, code_row(id) - 1), line.clone() + branch, way_to(zero, code_row(id) + 1)]);
    }
    rows.join("\n")
}

/// Loops and branches over variables and arrays.
pub fn structured() -> BoxedStrategy<String> {
    vec(block(computation(), 7), 1..MAX_BLOCKS).prop_map(lay_out).boxed()
}

/// A loop around an if and an else that are short enough to become a select.
pub fn diamond() -> BoxedStrategy<String> {
    let step = prop_oneof![
        (constant(), "[-+*/%]").prop_map(|(operand, operator)| operand + &operator),
        variable().prop_map(|at| format!(":{at}p")),
        variable().prop_map(|at| format!("{at}g+")),
        one_of(&["\\", " ", "$7"]),
    ];
    let arm = vec(step, 0..3).prop_map(|code| Block { code, test: "0".into(), targets: [4, 4], is_random: false });
    (vec(block(computation(), 4), 3), vec(arm, 2))
        .prop_map(|(mut blocks, arms)| {
            blocks[2].code.push(":.".into());
            [blocks[0].targets, blocks[1].targets, blocks[2].targets] =
                [[1, 1], [2, 3], [1, 1 + 4 * (blocks[2].targets[0] % 2)]];
            blocks.splice(2..2, arms);
            lay_out(blocks)
        })
        .boxed()
}

/// Programs like those of `structured`, which also rewrite their own code.
pub fn self_modifying() -> BoxedStrategy<String> {
    let code = prop_oneof![4 => computation(), 1 => rewrite()].boxed();
    (rewrite(), any::<prop::sample::Index>(), vec(block(code, 5), 1..4))
        .prop_map(|(first, place, mut blocks)| {
            // Looping and printing make it likely that a change is executed, and seen.
            blocks[0].targets[1] = 0;
            blocks[0].code.push(":.".into());
            let code = &mut blocks[0].code;
            code.insert(place.index(code.len() + 1), first);
            lay_out(blocks)
        })
        .boxed()
}

pub fn noise() -> BoxedStrategy<String> {
    r##"([-0-30-9+*/%!`<>^v?_|":\\$.,#gpp&~@ ]{1,9}\n){1,5}"##.boxed()
}

/// Befungulator grids. Each has a header, since a first row such as `0 -0` would be taken for one.
pub fn befungulator() -> BoxedStrategy<String> {
    let with_header =
        |grid: String| format!("{} {}\n{grid}", grid.lines().count(), grid.lines().map(str::len).max().unwrap());
    r"[0-9](([-+*/%][0-9]){0,12}|(([-+*/%][0-9]|[<>^v. X0-9+]){1,5}\n){1,5})[Xv]".prop_map(with_header).boxed()
}

/// Random input: numbers, some of them extreme, mixed with the characters of instructions.
pub fn input() -> BoxedStrategy<Vec<u8>> {
    let word = prop_oneof![
        6 => "-?[0-9]{1,2} ".prop_map(String::into_bytes),
        5 => r##"[-+*0-9 :$\\.!#<>v^_|gp"]"##.prop_map(String::into_bytes),
        1 => any::<i64>().prop_map(|n| format!("{n}\n").into_bytes()),
        1 => select(vec![i64::MIN, i64::MAX, 1 << 31, (1 << 31) - 1, 1 << 32]).prop_map(|n| format!("{n} ").into_bytes()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    vec(word, 0..40).prop_map(|words| words.concat()).boxed()
}
