//! `befc test`: compiles each program once, runs the cases in parallel, and reports them in order.

mod cases;
mod compare;
mod run;
mod stopwatch;
mod verdict;

use super::args::{Language, Test};
use super::{inputs, say, stdio};
use crate::Error;
use crate::os::Signals;
use cases::{Case, Found};
use run::Runner;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use verdict::{Subject, Tester};

/// The seed is fixed, so that a blessed program with `?` passes again.
const DEFAULT_SEED: &str = "1";

pub fn run(args: &Test, language: &Language, signals: &Signals) -> Result<ExitCode, Error> {
    let mut queue = Vec::new();
    args.toolchain.note_inputs();
    for Found { program, flags, cases } in cases::find(&args.paths)? {
        inputs::note_path(&program, "a program under test");
        let beside = cases.iter().filter_map(|case| case.input.as_ref()).chain(&flags);
        beside.for_each(|path| inputs::note_path(path, "a file that a test reads"));
        // A program's executable is deleted when the last of its cases drops this `Arc`.
        let subject = Arc::new(Subject::new(program, flags));
        queue.extend(cases.into_iter().map(|case| (subject.clone(), case)));
    }
    let total = queue.len();
    if total == 0 {
        say(
            "error: found no program: in a folder, their names end in `.bf`, `.b93`, `.bef` or `.befunge`, or in `.b98` if they have a case\n",
        );
    }

    let seed = std::env::var("BEFC_SEED").ok().filter(|seed| !seed.is_empty()).unwrap_or(DEFAULT_SEED.into());
    let tester = Tester { args, language, runner: Runner { seed, timeout: args.timeout, signals } };
    signals.hold_once().map_err(Error::io("handle signals"))?;
    let passed = run_all(&tester, queue)?;
    stdio::print(format!("{passed} passed, {} failed\n", total - passed).as_bytes())?;
    Ok(if total > 0 && passed == total { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the cases, and returns how many passed. Unlike `parallel::map`, this reports each result as soon as it can, and
/// stops at a signal.
fn run_all(tester: &Tester, queue: Vec<(Arc<Subject>, Case)>) -> Result<usize, Error> {
    let workers = thread::available_parallelism().map_or(1, usize::from).min(queue.len());
    let (queue, signals) = (Mutex::new(queue.into_iter().enumerate()), tester.runner.signals);
    let take = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, verdicts) = mpsc::channel();
        for sender in vec![sender; workers] {
            let work = move || {
                while let Some((index, (subject, case))) = take()
                    && !signals.was_caught()
                    && sender.send((index, tester.judge(&subject, &case))).is_ok()
                {}
            };
            thread::Builder::new().spawn_scoped(scope, work).map_err(Error::io("start a thread"))?;
        }

        let (mut early, mut reported, mut passed) = (BTreeMap::new(), 0, 0);
        for (index, verdict) in verdicts.iter().take_while(|_| !signals.was_caught()) {
            early.insert(index, verdict);
            while let Some(verdict) = early.remove(&reported) {
                stdio::print(verdict.report.as_bytes())?;
                reported += 1;
                passed += usize::from(verdict.passed);
            }
        }
        if signals.was_caught() { Err(Error::Interrupted) } else { Ok(passed) }
    })
}
