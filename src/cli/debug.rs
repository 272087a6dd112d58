//! `befc debug`: the terminal around the debugger.

use super::args::Feed;
use super::{Job, files, interpret};
use crate::Error;
use crate::source::MAX_FILE_SIZE;
use crate::tools::debug::Debugger;
use anstream::{AutoStream, ColorChoice};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(30);

impl Job<'_> {
    pub(super) fn debug(&self, feed: &Feed) -> Result<(), Error> {
        if !io::stdout().is_terminal() {
            return Err(Error::io("start the debugger")(io::Error::other("standard output is not a terminal")));
        }
        let input = self.whole_input(feed)?;
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let name = files::name(&self.file.path);
        let mut debugger = Debugger::new(&self.program.source, &name, interpret::seed(), input, colour);

        // With the panic hook that `try_init` sets, every way out restores the terminal.
        self.signals.hold();
        let result = ratatui::try_init().and_then(|terminal| {
            // Dropping it would panic on a terminal that has closed.
            let mut terminal = ManuallyDrop::new(terminal);
            self.converse(&mut terminal, &mut debugger).and(terminal.show_cursor())
        });
        result.and(ratatui::try_restore()).map_err(Error::io("use the terminal"))
    }

    /// `None` if the user is to type it.
    fn whole_input(&self, feed: &Feed) -> Result<Option<Vec<u8>>, Error> {
        let file = self.open_input(feed)?;
        if file.is_terminal() {
            return Ok(None);
        }
        let bytes = files::read_bounded(&file).map_err(Error::io("read the input"))?;
        if bytes.len() > MAX_FILE_SIZE {
            return Err(Error::io("read the input")(io::Error::other("the debugger takes at most 64 MiB of it")));
        }
        Ok(Some(bytes))
    }

    fn converse(&self, terminal: &mut DefaultTerminal, debugger: &mut Debugger) -> io::Result<()> {
        // On a thread of its own, since reading a terminal that has closed never returns.
        let (sender, events) = mpsc::channel();
        std::thread::Builder::new().spawn(move || while sender.send(event::read()).is_ok() {})?;

        let mut last_tick = Instant::now();
        while !debugger.has_quit && !self.signals.was_caught() {
            terminal.draw(|frame| debugger.draw(frame))?;
            let mut wait = if debugger.is_racing() { Duration::ZERO } else { FRAME };
            while !debugger.has_quit
                && let Ok(event) = events.recv_timeout(std::mem::take(&mut wait))
            {
                if let Event::Key(key) = event?
                    && key.kind != KeyEventKind::Release
                {
                    debugger.press(key);
                }
            }
            debugger.tick(std::mem::replace(&mut last_tick, Instant::now()).elapsed());
        }
        Ok(())
    }
}
