//! What the debugger's keys do.

use super::{Debugger, FULL_SPEED, Motion};
use crate::diagnostic::Excerpt;
use crate::geometry::{Address, Direction, Pos};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::collections::BTreeSet;

const PAGE: i64 = 10;

/// An action that the debugger asks of `cli`, which owns the terminal.
pub enum Request {
    Quit,
    Suspend,
    /// Open the file in the user's own editor, at this place.
    OpenEditor(Excerpt),
    /// Edit in this screen, from this cell.
    Edit(Pos),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Prompt {
    /// The user is typing a line of the program's input.
    Input,
    /// The user is typing a step or a cell to go to.
    GoTo,
}

/// Reads `X,Y`, also as befc prints it, `(X, Y)`.
pub fn parse_address(text: &str) -> Option<Address> {
    let (x, y) = text.trim_matches([' ', '(', ')']).split_once(',')?;
    Some(Address { x: x.trim().parse().ok()?, y: y.trim().parse().ok()? })
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T) {
    if !set.remove(&item) {
        set.insert(item);
    }
}

impl Debugger<'_> {
    pub fn press(&mut self, key: KeyEvent) -> Option<Request> {
        let code = match (key.modifiers.contains(KeyModifiers::CONTROL), key.code) {
            (true, KeyCode::Char('c')) => return Some(Request::Quit),
            (true, KeyCode::Char('z')) => return Some(Request::Suspend),
            // Some terminals send Ctrl-H for Backspace.
            (true, KeyCode::Char('h')) => KeyCode::Backspace,
            (true, KeyCode::Char('d')) if matches!(self.typing, Some((Prompt::Input, _))) => {
                self.timeline.input.closed = true;
                KeyCode::Enter
            }
            (true, KeyCode::Char(_)) => return None,
            (_, code) => code,
        };
        match code {
            _ if self.typing.is_some() => self.type_key(code),
            KeyCode::Char('q') => return Some(Request::Quit),
            KeyCode::Char(letter @ ('e' | 'i')) => {
                let in_source = |cell: Address| self.machine().field.size().locate(cell.x, cell.y);
                let pos = in_source(self.selected()).or(in_source(self.machine().upcoming().cell)).unwrap_or_default();
                self.pause(String::new());
                let source = self.machine().field.source;
                return Some(if letter == 'i' { Request::Edit(pos) } else { Request::OpenEditor(source.excerpt(pos)) });
            }
            _ => self.obey(code),
        }
        None
    }

    /// Pasted text goes to a prompt, and is never taken for commands. Several lines of input are sent at once.
    pub fn paste(&mut self, text: &str) {
        let Some((prompt, mut line)) = self.typing.take() else { return };
        line += &text.replace("\r\n", "\n").replace('\r', "\n");
        match line.rsplit_once('\n').filter(|_| prompt == Prompt::Input) {
            Some((whole, "")) => self.send(whole.into()),
            Some((whole, rest)) => {
                self.timeline.input.bytes.extend(whole.bytes().chain([b'\n']));
                self.typing = Some((prompt, rest.into()));
            }
            None => self.typing = Some((prompt, line.replace('\n', ""))),
        }
    }

    fn obey(&mut self, key: KeyCode) {
        let selected = self.selected();
        self.notice.clear();
        match key {
            KeyCode::Char(' ') if self.motion != Motion::Paused => self.motion = Motion::Paused,
            KeyCode::Char('s' | ' ') => self.start(Motion::Paused).forwards(1),
            KeyCode::Char('S') | KeyCode::Backspace => self.start(Motion::Paused).backwards(1),
            KeyCode::Char('r') => self.run(),
            KeyCode::Char('R') => _ = self.start(Motion::Backwards),
            KeyCode::Char('f' | 'F') if self.machine().funge.is_none() => {
                self.notice = "only Befunge-98 has instructions that reflect".into();
            }
            KeyCode::Char('f') => self.start(Motion::Forwards).seeks_a_reflection = true,
            KeyCode::Char('F') => self.start(Motion::Backwards).seeks_a_reflection = true,
            KeyCode::Char('0') => self.start(Motion::Paused).timeline.seek(0),
            KeyCode::Char('g') => (self.motion, self.typing) = (Motion::Paused, Some((Prompt::GoTo, String::new()))),
            KeyCode::Char('+' | '=') => self.session.speed = (self.session.speed + 1).min(FULL_SPEED),
            KeyCode::Char('-') => self.session.speed = self.session.speed.saturating_sub(1),
            KeyCode::Char('b') if self.can_hold_code(selected) => toggle(&mut self.session.breakpoints, selected),
            KeyCode::Char('b') => self.notice = "a cell outside the torus is never executed; `w` watches it".into(),
            KeyCode::Char('n') => (self.wants_numbers, self.numbers_scroll) = (!self.wants_numbers, None),
            KeyCode::Char('w') => toggle(&mut self.session.watches, selected),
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

    /// Moves the selection. On a torus it wraps as the pointer does.
    fn move_cursor(&mut self, direction: Direction, cells: i64) {
        let (size, Address { x, y }) = (self.machine().field.size(), self.selected());
        let Address { x: dx, y: dy } = direction.delta();
        self.cursor = Some(match size.locate(x, y).filter(|_| self.machine().funge.is_none()) {
            Some(pos) => (0..cells).fold(pos, |pos, _| size.wrapping_neighbour(pos, direction)).into(),
            None => Address { x: x.saturating_add(dx * cells), y: y.saturating_add(dy * cells) },
        });
    }

    fn type_key(&mut self, key: KeyCode) {
        let Some((prompt, mut line)) = self.typing.take() else { return };
        match key {
            KeyCode::Enter if prompt == Prompt::GoTo => return self.go_to(&line),
            KeyCode::Enter => return self.send(line),
            KeyCode::Esc => return self.pause(String::new()),
            KeyCode::Char(c) => line.push(c),
            KeyCode::Tab => line.push('\t'),
            KeyCode::Backspace => _ = line.pop(),
            _ => {}
        }
        self.typing = Some((prompt, line));
    }

    /// Adds a typed line to the input. A line that was ended by Ctrl-D gets no line feed.
    fn send(&mut self, line: String) {
        let input = &mut self.timeline.input;
        input.bytes.extend(line.bytes().chain((!input.closed).then_some(b'\n')));
        self.forwards(1);
    }

    fn go_to(&mut self, text: &str) {
        match (text.trim().parse(), parse_address(text)) {
            (Ok(step), _) => _ = self.start(Motion::To(step)),
            (_, Some(cell)) if self.machine().has_cell(cell) => self.cursor = Some(cell),
            (_, Some(cell)) => {
                self.notice = format!("{cell} is outside the torus, and a cell only with `--memory unbounded`")
            }
            _ => self.notice = "expected a step, such as 1200, or a cell, such as 3,4".into(),
        }
    }
}
