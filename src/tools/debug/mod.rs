//! The debugger: what its keys do, and how it runs. `cli` connects it to a terminal.

mod screen;
#[cfg(test)]
mod tests;
mod timeline;

use crate::geometry::{Direction, Pos};
use crate::printable;
use crate::source::Source;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::collections::BTreeSet;
use std::time::Duration;
use timeline::{Blocked, Input, Timeline};

/// Steps a second. The last is as fast as the machine goes.
const SPEEDS: [u64; 9] = [1, 3, 10, 30, 100, 1_000, 10_000, 1_000_000, u64::MAX];
/// The most steps between two looks at the keyboard.
const MAX_BURST: u64 = 500_000;
const PAGE: i64 = 10;

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Paused,
    Forwards,
    Backwards,
}

pub struct Debugger<'a> {
    name: String,
    colour: bool,
    timeline: Timeline<'a>,
    motion: Motion,
    speed: usize,
    /// The part of a step that the last tick left over.
    fraction: f64,
    /// Where the user has moved away from the pointer.
    cursor: Option<Pos>,
    /// The top left cell on the screen.
    scroll: Pos,
    breakpoints: BTreeSet<Pos>,
    watches: BTreeSet<Pos>,
    /// The line being typed, while the program waits for input.
    typing: Option<String>,
    /// Why the run last paused.
    notice: String,
    pub has_quit: bool,
}

impl<'a> Debugger<'a> {
    /// Without `input`, the user types it.
    pub fn new(source: &'a Source, name: &str, seed: u64, input: Option<Vec<u8>>, colour: bool) -> Self {
        Self {
            name: printable::line(name),
            colour,
            timeline: Timeline::new(source, seed, Input { closed: input.is_some(), bytes: input.unwrap_or_default() }),
            motion: Motion::Paused,
            speed: 3,
            fraction: 0.0,
            cursor: None,
            scroll: Pos::default(),
            breakpoints: BTreeSet::new(),
            watches: BTreeSet::new(),
            typing: None,
            notice: String::new(),
            has_quit: false,
        }
    }

    fn selected(&self) -> Pos {
        self.cursor.unwrap_or(self.timeline.now.machine.state.pos)
    }

    /// Whether it wants ticks without a pause between them.
    pub fn is_racing(&self) -> bool {
        self.motion != Motion::Paused && self.typing.is_none() && self.speed == SPEEDS.len() - 1
    }

    pub fn press(&mut self, key: KeyEvent) {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        if control && key.code == KeyCode::Char('c') {
            self.has_quit = true;
        } else if self.typing.is_some() {
            self.type_input(key.code, control);
        } else {
            self.obey(key.code);
        }
    }

    fn obey(&mut self, key: KeyCode) {
        let selected = self.selected();
        let toggle = |cells: &mut BTreeSet<Pos>| _ = cells.remove(&selected) || cells.insert(selected);
        match key {
            KeyCode::Char('q') => self.has_quit = true,
            KeyCode::Char(' ') if self.motion != Motion::Paused => self.motion = Motion::Paused,
            KeyCode::Char('s' | ' ') => self.start(Motion::Paused).forwards(1),
            KeyCode::Char('S') | KeyCode::Backspace => self.start(Motion::Paused).backwards(1),
            KeyCode::Char('r') => _ = self.start(Motion::Forwards),
            KeyCode::Char('R') => _ = self.start(Motion::Backwards),
            KeyCode::Char('0') => self.start(Motion::Paused).timeline.seek(0),
            KeyCode::Char('+' | '=') => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
            KeyCode::Char('-') => self.speed = self.speed.saturating_sub(1),
            KeyCode::Char('b') => toggle(&mut self.breakpoints),
            KeyCode::Char('w') => toggle(&mut self.watches),
            KeyCode::Right | KeyCode::Char('l') => self.move_cursor(Direction::Right, 1),
            KeyCode::Down | KeyCode::Char('j') => self.move_cursor(Direction::Down, 1),
            KeyCode::Left | KeyCode::Char('h') => self.move_cursor(Direction::Left, 1),
            KeyCode::Up | KeyCode::Char('k') => self.move_cursor(Direction::Up, 1),
            KeyCode::End | KeyCode::Char('L') => self.move_cursor(Direction::Right, PAGE),
            KeyCode::PageDown | KeyCode::Char('J') => self.move_cursor(Direction::Down, PAGE),
            KeyCode::Home | KeyCode::Char('H') => self.move_cursor(Direction::Left, PAGE),
            KeyCode::PageUp | KeyCode::Char('K') => self.move_cursor(Direction::Up, PAGE),
            KeyCode::Esc => self.cursor = None,
            _ => {}
        }
    }

    /// Any movement brings the view back to the pointer.
    fn start(&mut self, motion: Motion) -> &mut Self {
        (self.motion, self.cursor, self.fraction) = (motion, None, 0.0);
        self.notice.clear();
        self
    }

    fn move_cursor(&mut self, direction: Direction, cells: i64) {
        let size = self.timeline.now.machine.field.size();
        self.cursor = Some((0..cells).fold(self.selected(), |pos, _| size.wrapping_neighbour(pos, direction)));
    }

    fn type_input(&mut self, key: KeyCode, control: bool) {
        let Some(line) = &mut self.typing else { return };
        match key {
            KeyCode::Char('d') if control => self.timeline.input.closed = true,
            KeyCode::Enter => line.push('\n'),
            KeyCode::Char(c) if !control => return line.push(c),
            KeyCode::Tab => return line.push('\t'),
            KeyCode::Backspace => {
                line.pop();
                return;
            }
            KeyCode::Esc => {
                self.typing = None;
                return self.pause(String::new());
            }
            _ => return,
        }
        self.timeline.input.bytes.extend(line.bytes());
        self.typing = None;
        self.forwards(1);
    }

    /// Runs for as many steps as are due after this much time.
    pub fn tick(&mut self, elapsed: Duration) {
        if self.motion == Motion::Paused || self.typing.is_some() {
            return;
        }
        let due = self.fraction + elapsed.as_secs_f64() * SPEEDS[self.speed] as f64;
        self.fraction = due.fract();
        let steps = MAX_BURST.min(due as u64);
        if self.motion == Motion::Forwards { self.forwards(steps) } else { self.backwards(steps) }
    }

    fn pause(&mut self, notice: String) {
        (self.motion, self.notice) = (Motion::Paused, notice);
    }

    fn at_breakpoint(&self) -> Option<String> {
        let pos = self.timeline.now.machine.state.pos;
        self.breakpoints.contains(&pos).then(|| format!("breakpoint at {pos}"))
    }

    /// Takes a step, and tells of a watched cell that it changed.
    fn step(&mut self) -> Result<Option<String>, Blocked> {
        let before: Vec<i64> = self.watches.iter().map(|&pos| self.timeline.now.machine.field.get(pos)).collect();
        self.timeline.forward()?;
        Ok(self.watches.iter().zip(before).find_map(|(&pos, old)| {
            let new = self.timeline.now.machine.field.get(pos);
            (new != old).then(|| format!("{pos} changes from {} to {}", printable::value(old), printable::value(new)))
        }))
    }

    fn forwards(&mut self, steps: u64) {
        for _ in 0..steps {
            match self.step() {
                Ok(change) => match change.or_else(|| self.at_breakpoint()) {
                    Some(notice) => return self.pause(notice),
                    None => continue,
                },
                Err(Blocked::Ended) => return self.pause(String::new()),
                Err(Blocked::NeedsInput) => {
                    self.typing = Some(String::new());
                    return;
                }
            }
        }
    }

    /// Stops at the latest breakpoint, or just before the latest change to a watched cell.
    fn backwards(&mut self, steps: u64) {
        let (now, mut latest) = (self.timeline.steps(), None);
        let target = now.saturating_sub(steps);
        self.timeline.seek(target);
        if !self.breakpoints.is_empty() || !self.watches.is_empty() {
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
