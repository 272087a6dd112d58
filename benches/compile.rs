//! Times befc itself: against a bare link, on costly sources, and as programs grow. docs/performance.md has the method.

mod common;
#[path = "../src/testing/generator/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod generator;

use common::{BEFC, Case, OWN_PROGRAMS, Result, median};
use generator::{Recipe, Wiring, costly};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

/// A compile, or a check, may take as long as this many bare links, plus one for each KB of source. A source under 1 MB may use
/// `MAX_MIB` of memory.
const LINKS_FOR_ANY_SOURCE: f64 = 40.0;
const MAX_MIB: f64 = 300.0;

/// Measures the cases of the folders that are given, or without any, its own sources.
fn main() -> Result<()> {
    let folders: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let scratch = tempfile::tempdir()?;
    let [c, object] = ["empty.c", "empty.o"].map(|name| scratch.path().join(name));
    fs::write(&c, "int main(void) { return 0; }\n")?;
    milliseconds(Command::new("cc").arg("-c").arg(&c).arg("-o").arg(&object))?;
    println!("| sources | median, ms | slowest | a bare link | median, in links | most of the bound | most MiB |");
    println!("| --- |{}", " ---: |".repeat(6));
    let mut is_within = true;
    for folder in folders.iter().map(String::as_str).chain(folders.is_empty().then_some(OWN_PROGRAMS)) {
        let sources = Case::load(Path::new(folder), scratch.path())?;
        let sources = sources.iter().map(|case| (case.file.clone(), case.flags().collect())).collect();
        is_within &= against_a_link(folder.rsplit('/').next().unwrap_or(folder), sources, scratch.path())?;
    }
    if folders.is_empty() {
        is_within &= costly_sources(scratch.path())?;
        growth(scratch.path())?;
    }
    if is_within { Ok(()) } else { Err("a source has passed the bound".into()) }
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    if command.status()?.success() {
        Ok(1e3 * start.elapsed().as_secs_f64())
    } else {
        Err(format!("{command:?} failed").into())
    }
}

/// The time of a compile in milliseconds, and its peak in MiB, which GNU time gives.
fn compile(file: &Path, flags: &[&str], scratch: &Path) -> Result<(f64, f64)> {
    let mut command = Command::new("time");
    command.args(["-f", "%M", "-o"]).arg(scratch.join("peak"));
    let time = milliseconds(command.arg(BEFC).arg(file).args(flags).arg("-qo").arg(scratch.join("out")))?;
    Ok((time, fs::read_to_string(scratch.join("peak"))?.trim().parse::<f64>()? / 1024.0))
}

/// Prints a row for some files with their flags. Returns whether all are within the bound.
fn against_a_link(name: &str, sources: Vec<(PathBuf, Vec<&str>)>, scratch: &Path) -> Result<bool> {
    let (mut links, mut compiles, mut most_of_the_bound, mut most_mib) = (Vec::new(), Vec::new(), 0.0, 0.0);
    for (file, flags) in sources {
        let (mut link, mut best, mut check, bytes) = (f64::MAX, f64::MAX, f64::MAX, fs::metadata(&file)?.len() as f64);
        for _ in 0..ROUNDS {
            link = link
                .min(milliseconds(Command::new("cc").arg(scratch.join("empty.o")).arg("-o").arg(scratch.join("out")))?);
            let (time, mib) = compile(&file, &flags, scratch)?;
            check = check.min(milliseconds(Command::new(BEFC).args(["check", "-q"]).arg(&file).args(&flags))?);
            (best, most_mib) = (best.min(time), f64::max(most_mib, if bytes < 1e6 { mib } else { 0.0 }));
        }
        most_of_the_bound = f64::max(most_of_the_bound, best.max(check) / link / (LINKS_FOR_ANY_SOURCE + bytes / 1e3));
        links.push(link);
        compiles.push(best);
    }
    let slowest = compiles.iter().copied().fold(0.0, f64::max);
    let (link, compile, percent) = (median(links), median(compiles), 100.0 * most_of_the_bound);
    println!(
        "| {name} | {compile:.0} | {slowest:.0} | {link:.0} | {:.1} | {percent:.0}% | {most_mib:.0} |",
        compile / link
    );
    Ok(most_of_the_bound <= 1.0 && most_mib < MAX_MIB)
}

fn costly_sources(scratch: &Path) -> Result<bool> {
    let mut is_within = true;
    for (dialect, alphabet) in [("93", costly::BEFUNGE93), ("98", costly::BEFUNGE98)] {
        let grids = (0..20).map(|seed| costly::random_grid(seed, alphabet, 80, 25)).collect();
        let games = "|@v_"
            .chars()
            .flat_map(|character| [false, true].map(|on_rows| costly::drawing(character, on_rows, 200, 150)));
        let large = vec![costly::random_grid(1, alphabet, 999, 999)];
        let fields = [15, 40, 900].map(costly::loop_behind_a_field).into();
        let mut kinds: Vec<(&str, Vec<String>)> = vec![
            ("random grids of 80×25", grids),
            ("games that draw", games.collect()),
            ("a random grid of 1 MB", large),
            ("fields of `?`", fields),
        ];
        if dialect == "98" {
            let tables = [9000, 90_000, 900_000]
                .into_iter()
                .flat_map(|width| [false, true].map(|calls| costly::wide_table(width, calls)));
            let sums = [30, 300, 3000]
                .into_iter()
                .flat_map(|count| ["j", "k1"].map(|it| costly::arithmetic_before(it, count)));
            kinds.extend([("wide tables", tables.collect()), ("arithmetic before `j` and `k`", sums.collect())]);
        }
        for (kind, texts) in kinds {
            let mut sources = Vec::new();
            for (number, text) in texts.into_iter().enumerate() {
                let file = scratch.join(format!("{number}.bf"));
                fs::write(&file, text)?;
                sources.push((file, vec!["--dialect", dialect]));
            }
            is_within &= against_a_link(&format!("{kind}, Befunge-{dialect}"), sources, scratch)?;
        }
    }
    Ok(is_within)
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
    // Labels grow longer with the program, so the first estimate is corrected once.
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
        "\n| program | MB | seconds | MiB | run, ms | steps in the fallback |\n| --- | ---: | ---: | ---: | ---: | ---: |"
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

/// Compiles a program, and runs the result.
fn measure(name: &str, text: &str, flags: &[&str], scratch: &Path) -> Result<()> {
    let [file, out] = ["growth.bf", "out"].map(|name| scratch.join(name));
    fs::write(&file, text)?;
    let (time, mib) = compile(&file, flags, scratch)?;
    let seconds = time / 1e3;

    let start = Instant::now();
    let said = String::from_utf8(Command::new(&out).env("BEFC_STATS", "1").output()?.stderr)?;
    let run = 1e3 * start.elapsed().as_secs_f64();
    let steps = said.split_once(" exits, ").and_then(|(_, rest)| rest.split(' ').next()).ok_or("no statistics")?;
    println!("| {name} | {:.1} | {seconds:.2} | {mib:.0} | {run:.1} | {steps} |", text.len() as f64 / 1e6);
    Ok(())
}
