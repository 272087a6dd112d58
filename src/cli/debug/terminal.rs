//! The terminal, which is taken over for the debugger and restored however the debugger ends.

use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEvent, KeyEventKind};
use ratatui::crossterm::terminal::{EnterAlternateScreen, enable_raw_mode};
use ratatui::crossterm::{cursor, execute};
use ratatui::{DefaultTerminal, Frame};
use std::io;
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

/// How much later than asked the keyboard's thread may answer before the screen is drawn again.
const GRACE: Duration = Duration::from_millis(50);

pub enum Input {
    Key(KeyEvent),
    Paste(String),
}

pub struct Terminal {
    /// The screen is never dropped, since that would panic on a terminal that has closed.
    screen: ManuallyDrop<DefaultTerminal>,
    /// Keys are read on a thread, since reading a terminal that has closed never returns. The thread reads only when it
    /// is sent a time to wait, so that it takes no keys from an editor.
    requests: Sender<Duration>,
    keys: Receiver<io::Result<Option<Input>>>,
    is_answer_due: bool,
}

fn read_input(wait: Duration) -> io::Result<Option<Input>> {
    Ok(match event::poll(wait)?.then(event::read).transpose()? {
        Some(Event::Key(key)) if key.kind != KeyEventKind::Release => Some(Input::Key(key)),
        Some(Event::Paste(text)) => Some(Input::Paste(text)),
        _ => None,
    })
}

/// On a terminal that cannot mark pasted text, it arrives as keys.
fn mark_pastes() {
    _ = execute!(io::stdout(), EnableBracketedPaste);
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let ((requests, requested), (answers, keys)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new()
            .spawn(move || requested.iter().try_for_each(|wait| answers.send(read_input(wait))))?;

        // ratatui's own panic hook, which runs before this one, restores all but these two.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            _ = execute!(io::stdout(), cursor::Show, DisableBracketedPaste);
            report(panic);
        }));
        let screen = ratatui::try_init().inspect_err(|_| _ = ratatui::try_restore())?;
        mark_pastes();
        Ok(Self { screen: ManuallyDrop::new(screen), requests, keys, is_answer_due: false })
    }

    pub fn leave(&mut self) -> io::Result<()> {
        _ = execute!(io::stdout(), DisableBracketedPaste);
        self.screen.show_cursor().and(ratatui::try_restore())
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.screen.draw(draw).map(drop)
    }

    pub fn input(&mut self, wait: Duration) -> io::Result<Option<Input>> {
        if !self.is_answer_due {
            self.requests.send(wait).map_err(io::Error::other)?;
        }
        let answer = self.keys.recv_timeout(wait + GRACE);
        self.is_answer_due = answer.is_err();
        answer.unwrap_or(Ok(None))
    }

    /// Gives the terminal back for as long as `work` takes.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        self.leave()?;
        let result = work();
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen)?;
        mark_pastes();
        // `resize` forces a full redraw. Unlike `clear`, it does not ask the terminal where its cursor is.
        let area = self.screen.size()?.into();
        self.screen.resize(area)?;
        Ok(result)
    }

    pub fn suspend(&mut self) -> io::Result<()> {
        self.lend(crate::os::suspend)?
    }
}
