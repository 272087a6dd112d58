//! The event loops of the debugger and the editor, which take turns on one terminal.

use super::disk::{Disk, Saved};
use super::external;
use super::surveyor::Surveyor;
use super::terminal::{Input, Terminal};
use crate::os::Signals;
use crate::tools::debug::{self, Debugger, Session};
use crate::tools::edit::{self, Editor, Pane, Question, Spot};
use crate::{Options, Program};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(30);

pub enum Mode {
    Debug { program: Box<Program>, runs: bool, notice: &'static str },
    Edit,
    Quit,
}

pub struct Workbench<'a> {
    pub terminal: Terminal,
    /// `None` if the program is in no regular file.
    disk: Option<Disk>,
    /// The editor, from its first use on. It keeps its history while the debugger is shown.
    pane: Option<Pane>,
    options: Options,
    signals: &'a Signals,
    has_quit: bool,
}

impl<'a> Workbench<'a> {
    pub fn new(terminal: Terminal, disk: Option<Disk>, options: Options, signals: &'a Signals) -> Self {
        Self { terminal, disk, pane: None, options, signals, has_quit: false }
    }

    pub fn run(&mut self, mut session: Session, mut mode: Mode) -> io::Result<()> {
        loop {
            mode = match mode {
                Mode::Debug { program, runs, notice } => {
                    let mut debugger = Debugger::new(&program.source, session);
                    runs.then(|| debugger.run());
                    debugger.notice = notice.into();
                    let next = self.debug(&mut debugger)?;
                    session = debugger.into_session();
                    next
                }
                Mode::Edit => self.edit(&session)?,
                Mode::Quit => break,
            };
        }
        self.has_quit = !self.signals.was_caught();
        Ok(())
    }

    /// Keeps the changes that a signal or a closed terminal would lose, and returns where.
    pub fn rescue_changes(&self) -> Option<PathBuf> {
        let pane = self.pane.as_ref().filter(|pane| pane.editor.has_changes() && !self.has_quit)?;
        self.disk.as_ref()?.rescue(&pane.editor.bytes()).ok()
    }

    fn has_changes(&self) -> bool {
        self.pane.as_ref().is_some_and(|pane| pane.editor.has_changes())
    }

    /// The error says why the program cannot be edited.
    fn open_pane(&mut self) -> Result<&mut Pane, String> {
        let disk = self.disk.as_ref().ok_or("the program is in no file to edit")?;
        let pane = match self.pane.take() {
            Some(pane) => pane,
            None => {
                let opened = Editor::open(&disk.path, disk.known.as_deref().unwrap_or_default(), &self.options);
                Pane::new(opened.map_err(|reason| format!("cannot edit here: {reason}"))?)
            }
        };
        Ok(self.pane.insert(pane))
    }

    fn debug(&mut self, debugger: &mut Debugger) -> io::Result<Mode> {
        let mut last_tick = Instant::now();
        while !self.signals.was_caught() {
            if let Some(program) = self.reload(debugger) {
                return Ok(Mode::Debug {
                    program: program.into(),
                    runs: false,
                    notice: "reloaded, and back at the start",
                });
            }
            if debugger.is_out_of_memory() {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            self.terminal.draw(|frame| debugger.draw(frame))?;
            let mut wait = if debugger.is_racing() { Duration::ZERO } else { FRAME };
            while let Some(input) = self.terminal.input(std::mem::take(&mut wait))? {
                let request = match input {
                    Input::Key(key) => debugger.press(key),
                    Input::Paste(text) => {
                        debugger.paste(&text);
                        None
                    }
                };
                let Some(request) = request else { continue };
                if let Some(mode) = self.serve_the_debugger(request, debugger)? {
                    return Ok(mode);
                }
                last_tick = Instant::now();
                break;
            }
            debugger.tick(std::mem::replace(&mut last_tick, Instant::now()).elapsed());
        }
        Ok(Mode::Quit)
    }

    /// The program in the file, if that has changed. Changes that are not saved are never dropped for it.
    fn reload(&mut self, debugger: &mut Debugger) -> Option<Program> {
        let has_changes = self.has_changes();
        let disk = self.disk.as_mut()?;
        let news = disk.news()?;
        if has_changes {
            debugger.load_error = Some("the file has changed on disk, and so has the text here".into());
            return None;
        }
        let read = news.and_then(|bytes| {
            self.pane.take_if(|_| disk.known.as_ref() != Some(&bytes));
            Program::read_named(&disk.path, disk.known.insert(bytes), &self.options)
        });
        read.map_err(|error| debugger.load_error = Some(error.to_string())).ok()
    }

    fn serve_the_debugger(&mut self, request: debug::Request, debugger: &mut Debugger) -> io::Result<Option<Mode>> {
        match request {
            debug::Request::Quit => {
                let asks = self.pane.as_mut().is_some_and(|pane| pane.ask_to_quit().is_none());
                return Ok(Some(if asks { Mode::Edit } else { Mode::Quit }));
            }
            debug::Request::Suspend => self.terminal.suspend()?,
            debug::Request::Edit(pos) => match self.open_pane() {
                Ok(pane) => {
                    pane.editor.go_to(Spot { x: pos.x as usize, y: pos.y as usize }, false);
                    return Ok(Some(Mode::Edit));
                }
                Err(reason) => debugger.notice = reason,
            },
            debug::Request::OpenEditor(_) if self.has_changes() => {
                debugger.notice = "save the changes first: i, then Ctrl-S".into()
            }
            debug::Request::OpenEditor(place) => match &self.disk {
                None => debugger.notice = "the program is in no file to edit".into(),
                Some(disk) => {
                    let edited = self.terminal.lend(|| external::edit(&disk.path, &place))?;
                    // The terminal sends Ctrl-C to befc too, but it was meant for the editor.
                    self.signals.forget_ctrl_c();
                    debugger.notice = edited.err().map(|error| error.to_string()).unwrap_or_default();
                }
            },
        }
        Ok(None)
    }

    fn edit(&mut self, session: &Session) -> io::Result<Mode> {
        self.open_pane().map_err(io::Error::other)?;
        let (Some(pane), Some(disk)) = (&mut self.pane, &mut self.disk) else { return Ok(Mode::Quit) };
        let mut surveyor = Surveyor::start(disk.path.clone(), self.options)?;
        while !self.signals.was_caught() {
            if let Some(Ok(bytes)) = disk.news() {
                follow_the_file(pane, disk, bytes, &self.options);
                surveyor.asked = None;
            }
            if let Some(survey) = surveyor.poll(&pane.editor) {
                pane.survey = survey;
            }
            self.terminal.draw(|frame| pane.draw(frame, session))?;
            let mut wait = FRAME;
            while let Some(input) = self.terminal.input(std::mem::take(&mut wait))? {
                let request = match input {
                    Input::Key(key) => pane.press(key),
                    Input::Paste(text) => {
                        pane.paste(&text);
                        None
                    }
                };
                if let Some(mode) = request.and_then(|request| serve_the_editor(request, pane, disk, &self.options)) {
                    return Ok(mode);
                }
            }
        }
        Ok(Mode::Quit)
    }
}

/// Shows what another program has written to the file, unless that would drop changes.
fn follow_the_file(pane: &mut Pane, disk: &mut Disk, bytes: Vec<u8>, options: &Options) {
    if disk.known.as_ref() == Some(&bytes) {
        return;
    }
    pane.notice = match Editor::open(&disk.path, &bytes, options) {
        Ok(mut editor) if !pane.editor.has_changes() => {
            editor.go_to(pane.editor.cursor.at, false);
            (pane.editor, disk.known) = (editor, Some(bytes));
            "reloaded, since the file has changed on disk".into()
        }
        _ => "the file has changed on disk".into(),
    };
}

fn serve_the_editor(request: edit::Request, pane: &mut Pane, disk: &mut Disk, options: &Options) -> Option<Mode> {
    match request {
        edit::Request::Quit => return Some(Mode::Quit),
        edit::Request::Debug { runs } => match Program::read_named(&disk.path, &pane.editor.bytes(), options) {
            Ok(program) => {
                let notice = if pane.editor.has_changes() && !runs { "the changes are not saved yet" } else { "" };
                return Some(Mode::Debug { program: program.into(), runs, notice });
            }
            Err(error) => pane.notice = format!("cannot run it: {error}"),
        },
        edit::Request::Save { overwrites, then_quits } => match disk.save(pane.editor.bytes(), overwrites) {
            Ok(Saved::Done) => {
                (pane.editor.saved_revision, pane.notice) = (pane.editor.revision, "saved".into());
                return then_quits.then_some(Mode::Quit);
            }
            Ok(Saved::Conflict) => pane.question = Some(Question::Overwrite { then_quits }),
            Err(error) => pane.notice = error.to_string(),
        },
    }
    None
}
