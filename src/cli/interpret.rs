//! `befc interpret` and `befc profile`.

use super::args::Feed;
use super::progress::StepCount;
use super::stdio::Stdio;
use super::{Job, has_colour, inputs, say, terminal};
use crate::common::{messages, random};
use crate::interpret::{Machine, Stop};
use crate::os::Blocking;
use crate::tools::profile::{self, Profiler};
use crate::tools::step_log;
use crate::{Ending, Error, os};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

/// Steps between looks at the clock and the terminal.
pub const BATCH: u32 = 1 << 14;

/// The generator's first state, from `BEFC_SEED` if that is set.
pub fn seed() -> u64 {
    let text = std::env::var_os("BEFC_SEED");
    random::seed(text.as_ref().map(|text| text.as_encoded_bytes()), || RandomState::new().hash_one(0))
}

impl Job<'_> {
    pub(super) fn interpret(&self, feed: &Feed, trace: bool) -> Result<ExitCode, Error> {
        let mut machine = Machine::new(&self.program.source, seed()).invoked_with(&feed.arguments);
        let input = self.open_input(feed)?;
        if trace {
            say(step_log::HEADING);
            return conclude(self.drive(input, &mut machine, traced_step, |_| ())?);
        }
        conclude(self.drive(input, &mut machine, |machine, console| machine.step(console), |_| ())?)
    }

    pub(super) fn profile(&self, feed: &Feed, html: Option<&Path>, json: Option<&Path>) -> Result<ExitCode, Error> {
        let input = self.open_input(feed)?;
        inputs::check_outputs(html.into_iter().chain(json))?;
        let source = &self.program.source;
        let (mut machine, mut profiler, mut count) = (
            Machine::new(source, seed()).invoked_with(&feed.arguments),
            Profiler::new(source),
            StepCount::new(self.quiet),
        );
        let stop = self.drive(
            input,
            &mut machine,
            |machine, console| profiler.step(machine, console),
            |machine| count.show(machine),
        )?;

        // The run may have used up the memory, and the report needs some.
        let has_printed = machine.printed > 0;
        drop(machine);
        let profile = profiler.finish();
        let columns = os::columns().filter(|&columns| columns > 0);
        // A gap sets the report apart from the output.
        say(if has_printed { "\n" } else { "" });
        say(&profile::text(&profile, columns.map_or(120, u32::from), has_colour()));
        html.map_or(Ok(()), |path| {
            self.write(path, profile::html(&profile, &self.file.origin.name()).as_bytes(), false)
        })?;
        json.map_or(Ok(()), |path| self.write(path, profile::json(&profile).as_bytes(), false))?;
        conclude(stop)
    }

    /// Takes steps until the run stops or a signal comes, and flushes.
    fn drive<'m>(
        &self,
        input: File,
        machine: &mut Machine<'m>,
        mut step: impl FnMut(&mut Machine<'m>, &mut Stdio) -> Result<(), Stop>,
        mut between_batches: impl FnMut(&Machine),
    ) -> Result<Stop, Error> {
        let mut console = Stdio::new(input, self.quiet, self.signals)?;
        self.signals.hold_once().map_err(Error::io("handle signals"))?;
        let mut output = console.output.clone();
        let watch = self.signals.watch_over(move || _ = output.flush()).map_err(Error::io("handle signals"))?;
        let on_terminal = io::stdout().is_terminal();
        let stop = loop {
            let mut result =
                (0..BATCH).take_while(|_| !self.signals.was_caught()).try_for_each(|_| step(machine, &mut console));
            between_batches(machine);
            if on_terminal {
                result = result.and_then(|()| console.streams.flush());
            }
            match result {
                _ if self.signals.was_caught() => break Stop::Interrupted,
                Err(stop) => break stop,
                Ok(()) => {}
            }
        };
        drop(watch);
        if self.signals.was_ctrl_c() {
            // A terminal shows `^C`, and does not end the line.
            terminal::set_line_open(true);
        }
        console.give_back();
        let stop = console.streams.flush().err().unwrap_or(stop);
        if let Some(byte) = machine.stuck_at.filter(|_| !self.quiet && !matches!(stop, Stop::Output(_))) {
            messages::stuck(byte, |parts| say(&String::from_utf8_lossy(&parts.concat())));
        }
        Ok(stop)
    }
}

/// Takes a step for `--trace`. Nothing is buffered, so that the log, the output and the warnings keep their order.
fn traced_step(machine: &mut Machine, console: &mut Stdio) -> Result<(), Stop> {
    let (result, line) = step_log::step(machine, console);
    if let Some(line) = line {
        terminal::start_line();
        // A failed write counts as one of the output, so that a closed pipe ends the run here too.
        Blocking(io::stderr()).write_all(line.as_bytes()).map_err(Stop::Output)?;
    }
    console.streams.flush().and(result)
}

fn conclude(stop: Stop) -> Result<ExitCode, Error> {
    let ending = stop.into_ending()?;
    if matches!(ending, Ending::StepLimit(_) | Ending::OutputLimit(_)) {
        say(&format!("{ending}\n"));
    }
    Ok(ending.status().into())
}
