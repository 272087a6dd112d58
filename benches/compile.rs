//! Times befc itself: against a bare link, and as programs grow. docs/performance.md has the method.

mod common;

use common::{BEFC, Case, OWN_PROGRAMS, Result, median};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let scratch = tempfile::tempdir()?;
    match &arguments[..] {
        [flag, file] if flag == "--measure" => compile_and_report(Path::new(file)),
        _ => {
            against_a_link(Path::new(arguments.first().map_or(OWN_PROGRAMS, String::as_str)), scratch.path())?;
            growth(scratch.path())
        }
    }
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

/// One outer loop around `loops` inner ones, each with a variable, an array and a branch of its own.
fn program(loops: usize) -> String {
    let mut text = String::from("v\n\n>&v\n");
    for variable in (1..10).cycle().take(loops) {
        let row = format!("  >:>:{variable}0g+{variable}0p:9%1g2%#v_:{variable}0g\\9%1pv");
        let way_back = format!("{:<1$}<", "    |:-1", row.rfind("#v").unwrap_or_default() + 1);
        text += &format!("{row}\n{way_back:<0$}<\n  v$<\n", row.len() - 1);
    }
    text + "^ _@\n"
}

fn growth(scratch: &Path) -> Result<()> {
    println!("| states | ms | MiB | µs a state | KiB a state |\n| ---: | ---: | ---: | ---: | ---: |");
    for loops in [7, 70, 700, 7000] {
        let (file, text) = (scratch.join("growth.bf"), program(loops));
        fs::write(&file, &text)?;
        let mut best = [f64::MAX; 3];
        for _ in 0..ROUNDS {
            let report = Command::new(std::env::current_exe()?).arg("--measure").arg(&file).output()?.stdout;
            for (best, figure) in best.iter_mut().zip(String::from_utf8(report)?.split_whitespace()) {
                *best = best.min(figure.parse()?);
            }
        }
        let [states, ms, kib] = best;
        println!("| {states} | {ms:.1} | {:.1} | {:.1} | {:.2} |", kib / 1024.0, 1e3 * ms / states, kib / states);
    }
    Ok(())
}

/// In a process of its own, for its peak memory: prints the states, the milliseconds and the KiB.
fn compile_and_report(file: &Path) -> Result<()> {
    let peak = || -> Result<u64> {
        let status = fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse()?)
    };
    let (source, before, start) = (fs::read(file)?, peak()?, Instant::now());
    let program = befc::Program::read(&source, &befc::Options::default())?;
    program.object(&befc::Build::default())?;
    let (ms, kib) = (1e3 * start.elapsed().as_secs_f64(), peak()? - before);

    // Unoptimised, each traced state is one step of one block.
    let mut plain = befc::Build::default();
    plain.optimise = false;
    let steps = |line: &str| line.split_once(" step")?.0.rsplit(' ').next()?.parse::<u64>().ok();
    println!("{} {ms} {kib}", program.ir(&plain)?.lines().filter_map(steps).sum::<u64>());
    Ok(())
}
