//! What the editor's keys do.

use super::survey::Survey;
use super::{Editor, Spot};
use crate::geometry::{Address, Direction};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// The editor as the user sees it.
pub struct Pane {
    pub editor: Editor,
    /// The latest survey, which may be of an earlier revision.
    pub survey: Survey,
    /// What last happened, such as a save.
    pub notice: String,
    pub question: Option<Question>,
    /// The top left cell in view, and how many rows are.
    pub(super) scroll: Address,
    pub(super) page: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    SaveBeforeQuitting,
    /// The file has changed on disk. The save was asked for on the way out, or not.
    Overwrite {
        then_quits: bool,
    },
}

/// An action that the editor asks of `cli`, which owns the file and the terminal.
pub enum Request {
    Save {
        overwrites: bool,
        then_quits: bool,
    },
    /// Go to the debugger, and run the program there or wait at its start.
    Debug {
        runs: bool,
    },
    Quit,
}

impl Pane {
    pub fn new(editor: Editor) -> Self {
        Self {
            editor,
            survey: Survey::default(),
            notice: String::new(),
            question: None,
            scroll: Address::ZERO,
            page: 1,
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Request> {
        self.notice.clear();
        if let Some(question) = self.question {
            return self.answer(question, key.code);
        }
        // AltGr, with which many keyboards type `@` and `|`, arrives as Ctrl with Alt on some systems.
        let held = key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT);
        let (editor, selects) = (&mut self.editor, key.modifiers.contains(KeyModifiers::SHIFT));
        let at = editor.cursor.at;
        match key.code {
            KeyCode::Char(letter) if held == KeyModifiers::CONTROL => return self.obey(letter.to_ascii_lowercase()),
            KeyCode::Char(_) if held == KeyModifiers::ALT => {}
            KeyCode::Char(character) => editor.type_character(character),
            code if let Some(direction) = direction_of(code) => match held.is_empty() {
                true => editor.go_to(at.towards(direction, 1), selects),
                false => editor.move_selection(direction),
            },
            KeyCode::Home => editor.go_to(Spot { x: 0, ..at }, selects),
            KeyCode::End => editor.go_to(Spot { x: editor.document.width(at.y), ..at }, selects),
            KeyCode::PageUp => editor.go_to(at.towards(Direction::Up, self.page), selects),
            KeyCode::PageDown => editor.go_to(at.towards(Direction::Down, self.page), selects),
            KeyCode::Tab => editor.cursor.heading = editor.cursor.heading.turned_right(),
            KeyCode::BackTab => editor.cursor.heading = editor.cursor.heading.turned_right().opposite(),
            KeyCode::Enter => editor.new_line(),
            KeyCode::Backspace => editor.backspace(),
            KeyCode::Delete => editor.clear(),
            KeyCode::Esc if editor.anchor.is_some() => editor.go_to(at, false),
            KeyCode::Esc => return Some(Request::Debug { runs: false }),
            KeyCode::F(5) => return Some(Request::Debug { runs: true }),
            _ => {}
        }
        None
    }

    /// A letter that is pressed with Ctrl.
    fn obey(&mut self, letter: char) -> Option<Request> {
        let editor = &mut self.editor;
        match letter {
            's' => return Some(Request::Save { overwrites: false, then_quits: false }),
            'r' => return Some(Request::Debug { runs: true }),
            'c' if editor.anchor.is_some() => {
                editor.copy();
                self.notice = "copied".into();
            }
            'q' | 'c' => return self.ask_to_quit(),
            'x' => {
                editor.copy();
                editor.clear();
            }
            'v' if !editor.paste() => self.notice = "nothing has been copied here".into(),
            'z' if !editor.undo() => self.notice = "there is nothing to undo".into(),
            'y' if !editor.redo() => self.notice = "there is nothing to redo".into(),
            'a' => editor.select_all(),
            'n' => editor.insert_rows(),
            'k' => editor.delete_rows(),
            'l' => editor.insert_columns(),
            'd' => editor.delete_columns(),
            // Some terminals send Ctrl-H for Backspace.
            'h' => editor.backspace(),
            _ => {}
        }
        None
    }

    pub fn paste(&mut self, text: &str) {
        if self.question.is_none() {
            self.editor.paste_text(text);
        }
    }

    pub fn ask_to_quit(&mut self) -> Option<Request> {
        self.question = self.editor.has_changes().then_some(Question::SaveBeforeQuitting);
        self.question.is_none().then_some(Request::Quit)
    }

    fn answer(&mut self, question: Question, key: KeyCode) -> Option<Request> {
        let request = match (key, question) {
            (KeyCode::Char('y' | 'Y'), Question::SaveBeforeQuitting) => {
                Some(Request::Save { overwrites: false, then_quits: true })
            }
            (KeyCode::Char('y' | 'Y'), Question::Overwrite { then_quits }) => {
                Some(Request::Save { overwrites: true, then_quits })
            }
            (KeyCode::Char('n' | 'N'), Question::SaveBeforeQuitting) => Some(Request::Quit),
            (KeyCode::Char('n' | 'N') | KeyCode::Esc, _) => None,
            _ => return None,
        };
        self.question = None;
        request
    }
}

fn direction_of(key: KeyCode) -> Option<Direction> {
    let arrows = [KeyCode::Right, KeyCode::Down, KeyCode::Left, KeyCode::Up];
    arrows.iter().position(|&arrow| arrow == key).map(|index| Direction::ALL[index])
}
