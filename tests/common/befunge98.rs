//! Many snippets of Befunge-98 in one run, since each run compiles twice.

use super::{Ran, everywhere};

#[track_caller]
pub fn run(program: &str, input: &str) -> Ran {
    everywhere(program, "--dialect befunge98", input)
}

/// Each snippet starts with an empty stack, and prints one line.
#[track_caller]
pub fn each_prints(start: &str, snippets: &[(&str, &str)]) {
    let program: String = snippets.iter().map(|(code, _)| format!("n{code}a,")).collect();
    let text = run(&format!("{start}{program}@"), "7f\nline\n").text();
    let lines: Vec<(&str, &str)> = snippets.iter().map(|&(code, _)| code).zip(text.lines()).collect();
    assert_eq!(lines, snippets);
}

/// The last instruction of each snippet reflects, into a detour through the second row that prints `r`.
#[track_caller]
pub fn each_reflects(start: &str, snippets: &[&str]) {
    let (mut first, mut second) = (String::from(start), " ".repeat(start.len()));
    for snippet in snippets {
        let (operands, instruction) = snippet.split_at(snippet.len() - 1);
        first += &format!("n{operands}#v{instruction}@  >");
        second += &format!(" {:1$} >'r,z^", "", operands.len());
    }
    run(&format!("{first}@\n{second}"), "").prints(&"r".repeat(snippets.len()));
}
