//! Times befc's executables against peers. docs/performance.md has the method.

mod chart;
#[path = "../common/mod.rs"]
mod common;

use clap::Parser;
use common::{BEFC, Case, OWN_PROGRAMS, Result, geometric_mean};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Parser)]
struct Args {
    /// A folder with a cases.jsonl
    #[arg(default_value = OWN_PROGRAMS)]
    folder: PathBuf,
    /// A ready command, in which {file} and {name} stand for the case's. Under one NAME, the fastest counts
    #[arg(long, value_name = "NAME=COMMAND")]
    peer: Vec<String>,
    /// Like a peer, but only shown
    #[arg(long, value_name = "NAME=COMMAND")]
    beside: Vec<String>,
    /// Also time befc with these flags, in which {stdin} and {grid} stand for the case's
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    variant: Option<String>,
    /// Also time befc on each case's `easy_stdin`
    #[arg(long, conflicts_with = "variant")]
    easy: bool,
    /// Only these cases, instead of those marked `benchmark`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// How often each command is timed
    #[arg(long, default_value_t = 5)]
    rounds: u32,
    /// Seconds after which a peer counts as hung
    #[arg(long, default_value_t = 30)]
    timeout: u64,
    /// Draw the ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Runner {
    column: usize,
    is_peer: bool,
    command: Vec<String>,
    /// The file that the command reads, if that is not the case's input. Its output is then not checked.
    other_input: Option<PathBuf>,
    /// The command's shortest time so far, in seconds.
    best: Option<f64>,
}

impl Runner {
    fn new(column: usize, command: Vec<String>) -> Self {
        Self { column, is_peer: false, command, other_input: None, best: None }
    }
}

/// A peer that takes more seconds than this is timed only once.
const LONG: f64 = 4.0;

fn main() -> Result<()> {
    let args = Args::parse();
    let peers: Option<Vec<(&str, &str)>> =
        args.peer.iter().chain(&args.beside).map(|peer| peer.split_once('=')).collect();
    let peers = peers.ok_or("a peer is NAME=COMMAND")?;
    let mut columns: Vec<&str> =
        ["befc"].into_iter().chain(args.variant.as_deref()).chain(args.easy.then_some("easy input")).collect();
    let first_peer = columns.len();
    for (name, _) in &peers {
        columns.extend((!columns.contains(name)).then_some(name));
    }
    let rivals: Vec<usize> = (first_peer..columns.len())
        .filter(|&column| peers[..args.peer.len()].iter().any(|peer| peer.0 == columns[column]))
        .collect();
    println!("| program | {} | against the fastest peer |", columns.join(" | "));
    println!("| --- |{}", " ---: |".repeat(columns.len() + 1));

    let (mut ratios, mut costs) = (Vec::new(), Vec::new());
    let is_chosen = |case: &Case| if args.only.is_empty() { case.is_benchmark } else { args.only.contains(&case.name) };
    let sources = tempfile::tempdir()?;
    for case in Case::load(&args.folder, sources.path())?.into_iter().filter(is_chosen) {
        let scratch = tempfile::tempdir()?;
        let runners = prepare(&case, &args, &peers, &columns, scratch.path())?;
        let times = measure(&case, &args, runners, columns.len(), scratch.path())?;
        let own: Option<Vec<f64>> = times[..first_peer].iter().copied().collect();
        let own = own.ok_or_else(|| format!("befc is wrong on {}", case.name))?;

        let ratio = rivals.iter().filter_map(|&column| times[column]).reduce(f64::min).map(|best| best / own[0]);
        let cells = times.iter().map(|time| time.map_or("–".into(), |seconds| format!("{:.1}", 1e3 * seconds)));
        let cells: Vec<String> = cells.chain([ratio.map_or("–".into(), |ratio| format!("{ratio:.2}×"))]).collect();
        println!("| {} | {} |", case.name, cells.join(" | "));
        costs.extend(own.get(1).map(|variant| variant / own[0]));
        ratios.extend(ratio.map(|ratio| (case.name, ratio)));
    }

    println!("\nMilliseconds, the best of {} interleaved runs. A dash is a wrong output or a hang.", args.rounds);
    let values: Vec<f64> = ratios.iter().map(|&(_, ratio)| ratio).collect();
    if let Some(least) = values.iter().copied().reduce(f64::min) {
        println!("Against the fastest peer: geometric mean {:.2}×, least {least:.2}×.", geometric_mean(&values));
    }
    if let Some((least, most)) = costs.iter().copied().reduce(f64::min).zip(costs.iter().copied().reduce(f64::max)) {
        println!(
            "Time with `{}`: geometric mean {:.2}×, from {least:.2}× to {most:.2}×.",
            columns[1],
            geometric_mean(&costs)
        );
    }
    args.chart.map_or(Ok(()), |path| fs::write(path, chart::svg(&ratios, geometric_mean(&values))))?;
    Ok(())
}

/// Compiles the case, and writes its input and a copy of it for the peers.
fn prepare(case: &Case, args: &Args, peers: &[(&str, &str)], columns: &[&str], scratch: &Path) -> Result<Vec<Runner>> {
    let (mut runners, input) = (Vec::new(), scratch.join("in"));
    fs::write(&input, case.stdin())?;
    case.write_files(scratch)?;
    for (column, flags) in [""].into_iter().chain(args.variant.as_deref()).enumerate() {
        let executable = scratch.join(format!("befc-{column}")).display().to_string();
        let flags = flags.replace("{stdin}", &input.display().to_string()).replace("{grid}", case.grid());
        let mut befc = Command::new(BEFC);
        befc.arg(&case.file).args(["--quiet", "-o", &executable]).args(case.flags()).args(flags.split_whitespace());
        if !befc.status()?.success() {
            return Err(format!("cannot compile {}", case.name).into());
        }
        runners.push(Runner::new(column, vec![executable]));
    }
    if args.easy {
        let easy = scratch.join("easy");
        fs::write(&easy, case.easy_stdin().ok_or("a case has no `easy_stdin`")?)?;
        runners.push(Runner { other_input: Some(easy), ..Runner::new(1, runners[0].command.clone()) });
    }

    // No peer reads a byte-order mark.
    let (source, copy) = (fs::read(&case.file)?, scratch.join("program.bf"));
    fs::write(&copy, source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&source))?;
    for (name, command) in peers {
        let fill = |word: &str| word.replace("{file}", &copy.display().to_string()).replace("{name}", &case.name);
        let column = columns.iter().position(|column| column == name).unwrap_or_default();
        runners.push(Runner { is_peer: true, ..Runner::new(column, command.split_whitespace().map(fill).collect()) });
    }
    Ok(runners)
}

/// The best time in each column. The first round finds the peers that hang, and times only the long runs.
fn measure(
    case: &Case,
    args: &Args,
    mut runners: Vec<Runner>,
    columns: usize,
    scratch: &Path,
) -> Result<Vec<Option<f64>>> {
    for round in 0..=args.rounds {
        let mut right = Vec::new();
        for mut runner in runners {
            if runner.is_peer && runner.best.is_some_and(|best| best > LONG) {
                right.push(runner);
                continue;
            }
            let timeout = (round == 0).then(|| Duration::from_secs(args.timeout));
            let seconds = run(&runner, timeout, scratch)?;
            let output = fs::read(scratch.join("out"))?;
            // Some peers add a line feed of their own.
            let trimmed = output.strip_suffix(b"\n").filter(|_| runner.is_peer);
            let is_right = runner.other_input.is_some()
                || case.accepts(&output)
                || trimmed.is_some_and(|output| case.accepts(output));
            if is_right && timeout.is_none_or(|limit| seconds < limit.as_secs_f64()) {
                if round > 0 || seconds > LONG {
                    runner.best = Some(runner.best.map_or(seconds, |best| best.min(seconds)));
                }
                right.push(runner);
            }
        }
        runners = right;
    }
    let best_in = |column: usize| {
        runners.iter().filter(|runner| runner.column == column).filter_map(|runner| runner.best).reduce(f64::min)
    };
    Ok((0..columns).map(best_in).collect())
}

fn run(runner: &Runner, timeout: Option<Duration>, scratch: &Path) -> Result<f64> {
    const MAX_OUTPUT: u64 = 1 << 30;
    let (program, arguments) = runner.command.split_first().ok_or("a peer has no command")?;
    let (stdin, stdout) =
        (File::open(runner.other_input.clone().unwrap_or(scratch.join("in")))?, File::create(scratch.join("out"))?);
    let mut process = Command::new(program);
    process.args(arguments).current_dir(scratch).env("BEFC_SEED", "7");
    process.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null());

    let start = Instant::now();
    let mut child = process.spawn().map_err(|error| format!("cannot run {program}: {error}"))?;
    while let Some(timeout) = timeout
        && child.try_wait()?.is_none()
    {
        if start.elapsed() > timeout || stdout.metadata()?.len() > MAX_OUTPUT {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait()?;
    Ok(start.elapsed().as_secs_f64())
}
