//! Times befc itself: against a bare link, and as programs grow. docs/performance.md has the method.

mod common;
#[path = "../src/testing/generator/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod generator;

use common::{BEFC, Case, OWN_PROGRAMS, Result, median};
use generator::{Recipe, Wiring};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let scratch = tempfile::tempdir()?;
    against_a_link(Path::new(arguments.first().map_or(OWN_PROGRAMS, String::as_str)), scratch.path())?;
    growth(scratch.path())
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    if command.status()?.success() {
        Ok(1e3 * start.elapsed().as_secs_f64())
    } else {
        Err(format!("{command:?} failed").into())
    }
}

fn against_a_link(folder: &Path, scratch: &Path) -> Result<()> {
    let [c, object, out] = ["empty.c", "empty.o", "out"].map(|name| scratch.join(name));
    fs::write(&c, "int main(void) { return 0; }\n")?;
    milliseconds(Command::new("cc").arg("-c").arg(&c).arg("-o").arg(&object))?;
    let (mut links, mut compiles) = (Vec::new(), Vec::new());
    for case in Case::load(folder)? {
        let (mut link, mut compile) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            link = link.min(milliseconds(Command::new("cc").arg(&object).arg("-o").arg(&out))?);
            compile =
                compile.min(milliseconds(Command::new(BEFC).arg(&case.file).args(case.flags()).arg("-qo").arg(&out))?);
        }
        links.push(link);
        compiles.push(compile);
    }
    let slowest = compiles.iter().copied().fold(0.0, f64::max);
    let (link, compile) = (median(links), median(compiles));
    println!(
        "Median compile {compile:.1} ms, slowest {slowest:.1} ms; bare link {link:.1} ms: {:.2}×.\n",
        compile / link
    );
    Ok(())
}

/// A program of about this many bytes, with calls and returns through a ladder.
fn generated(bytes: usize, wiring: Wiring) -> String {
    let recipe = |functions| Recipe {
        seed: 2,
        functions,
        statements: 8,
        uses_outside: true,
        is_wild: false,
        rewrites_itself: false,
    };
    let sample = generator::program(&recipe(100), wiring).len();
    let functions = 100 * bytes / sample;
    // Labels grow longer with the program.
    let first_try = generator::program(&recipe(functions), wiring).len();
    generator::program(&recipe(functions * bytes / first_try), wiring)
}

/// A loop whose many branches all go back through one corridor, which snakes over two thirds of the source.
fn shared_corridor(bytes: usize) -> String {
    let (tests, arms) = ("&#v_".repeat(30), ">1+ ".repeat(30));
    let group = format!("     &\n     #\n     >{tests}@\n     |  {arms}v\n{:>129}\n{:>129}\n", '1', '+');
    let bend = format!(" v{:>127}\n >{:>127}\n", '<', 'v');
    format!(
        ">&&&pv\n{}{}^{:>128}\n",
        group.repeat(bytes / 3 / group.len()),
        bend.repeat(2 * bytes / 3 / bend.len()),
        '<'
    )
}

/// A column of puts, each of which could hit any row.
fn many_computed_puts(bytes: usize) -> String {
    let code = "&:5%7+&p".repeat(bytes / 54);
    let cells = "v".chars().chain(code.chars()).chain(std::iter::repeat_n(' ', bytes / 3)).chain(['@']);
    cells.flat_map(|cell| [cell, '\n']).collect()
}

/// A ladder with this many rungs, each of which leads to `body(rung)`.
fn ladder(rungs: usize, body: impl Fn(usize) -> String) -> String {
    let rungs: String = (0..rungs).map(|rung| format!(">:#v_${:<74}^\nv-1<\n", body(rung))).collect();
    format!("v\n>0{0:78}v\nv{0:79}<\n{rungs}@\n", "")
}

fn growth(scratch: &Path) -> Result<()> {
    println!(
        "| program | MB | seconds | MiB | run, ms | steps in the fallback |\n| --- | ---: | ---: | ---: | ---: | ---: |"
    );
    for wiring in [Wiring::CountDown, Wiring::Relative] {
        for bytes in [300_000, 3_000_000, 30_000_000] {
            measure(&format!("{wiring:?}"), &generated(bytes, wiring), &["--memory", "unbounded"], scratch)?;
        }
    }
    for bytes in [80_000, 800_000] {
        measure("shared corridor", &shared_corridor(bytes), &["--max-steps", "100000"], scratch)?;
        measure("many computed puts", &many_computed_puts(bytes), &["--max-steps", "100000"], scratch)?;
    }
    for rungs in [3000, 30_000] {
        let text = ladder(rungs, |rung| format!("7&3%{}+0p&2+{}+", 4 + rung % 6, rung % 10));
        measure(&format!("ladder of {rungs} puts"), &text, &["--max-steps", "100000"], scratch)?;
    }
    Ok(())
}

/// Compiles under GNU time, for the peak memory, and runs the result.
fn measure(name: &str, text: &str, flags: &[&str], scratch: &Path) -> Result<()> {
    let [file, out, peak] = ["growth.bf", "out", "peak"].map(|name| scratch.join(name));
    fs::write(&file, text)?;
    let mut compile = Command::new("time");
    compile.args(["-f", "%M", "-o"]).arg(&peak).arg(BEFC).arg(&file).args(flags).arg("-qo").arg(&out);
    let seconds = milliseconds(&mut compile)? / 1e3;
    let mib = fs::read_to_string(&peak)?.trim().parse::<f64>()? / 1024.0;

    let start = Instant::now();
    let said = String::from_utf8(Command::new(&out).env("BEFC_STATS", "1").output()?.stderr)?;
    let run = 1e3 * start.elapsed().as_secs_f64();
    let steps = said.split_once(" exits, ").and_then(|(_, rest)| rest.split(' ').next()).ok_or("no statistics")?;
    println!("| {name} | {:.1} | {seconds:.2} | {mib:.0} | {run:.1} | {steps} |", text.len() as f64 / 1e6);
    Ok(())
}
