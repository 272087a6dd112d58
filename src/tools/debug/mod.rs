//! The debugger: its state, and how it runs. `cli` connects it to a terminal.

mod cells;
mod floats;
mod keys;
mod screen;
mod side;
#[cfg(test)]
mod tests;
mod timeline;

pub use cells::{MARGIN, reveal};
pub use keys::{Request, parse_address};
pub use screen::arrow;

use crate::geometry::Address;
use crate::interpret::Machine;
use crate::printable;
use crate::source::Source;
use keys::Prompt;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;
use timeline::{Blocked, Input, Timeline};

/// Steps a second. The last is as fast as the machine goes.
const SPEEDS: [u64; 9] = [1, 3, 10, 30, 100, 1_000, 10_000, 1_000_000, u64::MAX];
const FIRST_SPEED: usize = 3;
const FULL_SPEED: usize = SPEEDS.len() - 1;
/// The most steps between two looks at the keyboard.
const MAX_BURST: u64 = 500_000;

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Paused,
    Forwards,
    Backwards,
    /// Runs forwards to this step, past every breakpoint and watch.
    To(u64),
}

#[derive(Default)]
pub struct Settings {
    pub name: String,
    pub seed: u64,
    pub arguments: Vec<OsString>,
    pub colour: bool,
    pub quiet: bool,
}

/// The state that survives a reload of the program.
pub struct Session {
    pub settings: Settings,
    speed: usize,
    pub breakpoints: BTreeSet<Address>,
    watches: BTreeSet<Address>,
    /// The input so far. While a `Debugger` exists, its timeline holds the input, and this is empty.
    input: Input,
}

pub struct Debugger<'a> {
    session: Session,
    timeline: Timeline<'a>,
    motion: Motion,
    /// Whether this run is at full speed, and stops at a reflection.
    seeks_a_reflection: bool,
    /// The fraction of a step that the last tick left over.
    fraction: f64,
    /// The selected cell, if the user has moved the selection away from the pointer.
    cursor: Option<Address>,
    /// Whether the user has asked for the cells as numbers.
    wants_numbers: bool,
    /// The top left cell of the view of characters.
    scroll: Address,
    /// The top left cell of the view of numbers. `None` until that view is shown.
    numbers_scroll: Option<Address>,
    /// What is being typed, and for what.
    typing: Option<(Prompt, String)>,
    /// What last happened, such as why the run paused.
    pub notice: String,
    /// Why the file, as it is now, cannot be loaded.
    pub load_error: Option<String>,
}

impl Session {
    /// Without `input`, the user types the input. With breakpoints, runs start at full speed, to reach them quickly.
    pub fn new(settings: Settings, input: Option<Vec<u8>>, breakpoints: BTreeSet<Address>) -> Self {
        Self {
            settings,
            speed: if breakpoints.is_empty() { FIRST_SPEED } else { FULL_SPEED },
            breakpoints,
            watches: BTreeSet::new(),
            input: Input { closed: input.is_some(), bytes: input.unwrap_or_default() },
        }
    }
}

impl<'a> Debugger<'a> {
    pub fn new(source: &'a Source, mut session: Session) -> Self {
        let machine = Machine::new(source, session.settings.seed).invoked_with(&session.settings.arguments);
        Self {
            timeline: Timeline::new(machine, std::mem::take(&mut session.input)),
            session,
            motion: Motion::Paused,
            seeks_a_reflection: false,
            fraction: 0.0,
            cursor: None,
            wants_numbers: false,
            scroll: Address::ZERO,
            numbers_scroll: None,
            typing: None,
            notice: String::new(),
            load_error: None,
        }
    }

    pub fn into_session(self) -> Session {
        Session { input: self.timeline.input, ..self.session }
    }

    /// Whether the system has refused memory, after which the debugger cannot go on.
    pub fn is_out_of_memory(&self) -> bool {
        self.timeline.is_out_of_memory
    }

    fn machine(&self) -> &Machine<'a> {
        &self.timeline.now.machine
    }

    fn selected(&self) -> Address {
        self.cursor.unwrap_or_else(|| self.machine().upcoming().cell)
    }

    fn can_hold_code(&self, cell: Address) -> bool {
        self.machine().field.source.can_hold_code(cell)
    }

    fn steps_a_second(&self) -> u64 {
        let has_a_goal = self.seeks_a_reflection || matches!(self.motion, Motion::To(_));
        SPEEDS[if has_a_goal && self.motion != Motion::Paused { FULL_SPEED } else { self.session.speed }]
    }

    /// Whether the debugger runs at full speed, and so wants no pause between ticks.
    pub fn is_racing(&self) -> bool {
        self.motion != Motion::Paused && self.typing.is_none() && self.steps_a_second() == u64::MAX
    }

    pub fn run(&mut self) {
        self.start(Motion::Forwards);
    }

    /// Starts a motion, and brings the selection back to the pointer.
    fn start(&mut self, motion: Motion) -> &mut Self {
        (self.motion, self.cursor, self.fraction, self.seeks_a_reflection) = (motion, None, 0.0, false);
        self.notice.clear();
        self
    }

    /// Runs for as many steps as are due after this much time.
    pub fn tick(&mut self, elapsed: Duration) {
        if self.typing.is_some() {
            return;
        }
        let due = self.fraction + elapsed.as_secs_f64() * self.steps_a_second() as f64;
        self.fraction = due.fract();
        let steps = MAX_BURST.min(due as u64);
        match self.motion {
            Motion::Paused => {}
            Motion::Forwards => self.forwards(steps),
            Motion::Backwards => self.backwards(steps),
            Motion::To(step) if step <= self.timeline.steps() => {
                self.timeline.seek(step);
                self.pause(String::new());
            }
            Motion::To(step) => self.forwards(steps.min(step - self.timeline.steps())),
        }
    }

    fn pause(&mut self, notice: String) {
        (self.motion, self.notice) = (Motion::Paused, notice);
    }

    fn at_breakpoint(&self) -> Option<String> {
        let cell = self.machine().upcoming().cell;
        self.session.breakpoints.contains(&cell).then(|| format!("breakpoint at {cell}"))
    }

    /// Takes a step. Returns a notice if it changed a watched cell, or made the reflection that the run seeks.
    fn step(&mut self) -> Result<Option<String>, Blocked> {
        let before: Vec<i64> = self.session.watches.iter().map(|&cell| self.machine().read(cell)).collect();
        self.timeline.forward()?;
        if let Some(reflection) = self.timeline.now.reflection.filter(|_| self.seeks_a_reflection) {
            return Ok(Some(reflection.to_string()));
        }
        Ok(self.session.watches.iter().zip(before).find_map(|(&cell, old)| {
            let new = self.machine().read(cell);
            (new != old).then(|| format!("{cell} changes from {} to {}", printable::value(old), printable::value(new)))
        }))
    }

    fn forwards(&mut self, steps: u64) {
        for _ in 0..steps {
            match self.step() {
                Ok(_) if matches!(self.motion, Motion::To(_)) => {}
                Ok(change) => {
                    if let Some(notice) = change.or_else(|| self.at_breakpoint()) {
                        return self.pause(notice);
                    }
                }
                Err(Blocked::Ended) => return self.pause(String::new()),
                Err(Blocked::NeedsInput) => {
                    self.typing = Some((Prompt::Input, String::new()));
                    return;
                }
            }
        }
    }

    /// Goes back by at most `steps`. Stops at the latest breakpoint, or just before the latest step for which
    /// [`Self::step`] returns a notice.
    fn backwards(&mut self, steps: u64) {
        let (now, mut latest) = (self.timeline.steps(), None);
        let target = now.saturating_sub(steps);
        self.timeline.seek(target);
        if self.seeks_a_reflection || !self.session.breakpoints.is_empty() || !self.session.watches.is_empty() {
            for step in target..now {
                let breakpoint = self.at_breakpoint();
                latest = self.step().ok().flatten().or(breakpoint).map(|notice| (step, notice)).or(latest);
            }
            self.timeline.seek(latest.as_ref().map_or(target, |&(step, _)| step));
        }
        match latest {
            Some((_, notice)) => self.pause(notice),
            None if target == 0 => self.pause("at the start".into()),
            None => {}
        }
    }
}
