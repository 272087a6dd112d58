//! `befc debug`: the terminal around the debugger.

use super::{Job, colour_is_allowed, files, interpret};
use crate::Error;
use crate::source::MAX_FILE_SIZE;
use crate::tools::debug::Debugger;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(30);

impl Job<'_> {
    pub(super) fn debug(&self, input: Option<&Path>) -> Result<(), Error> {
        let read = |path: &Path| {
            let bytes =
                File::open(path).and_then(|file| files::read_bounded(&file)).and_then(|bytes| match bytes.len() {
                    ..=MAX_FILE_SIZE => Ok(bytes),
                    _ => Err(io::Error::other("the debugger takes at most 64 MiB of input")),
                });
            bytes.map_err(Error::io(format!("read `{}`", path.display())))
        };
        let input = input.map(read).transpose()?.or(self.input.is_stdin().then(Vec::new));
        if !io::stdout().is_terminal() {
            return Err(Error::io("start the debugger")(io::Error::other("standard output is not a terminal")));
        }
        let name = files::name(&self.input.path);
        let mut debugger = Debugger::new(&self.program.source, &name, interpret::seed(), input, colour_is_allowed());

        // With the panic hook that `try_init` sets, every way out restores the terminal.
        self.signals.hold();
        let result = ratatui::try_init().and_then(|terminal| {
            // Dropping it would panic on a terminal that has closed.
            let mut terminal = ManuallyDrop::new(terminal);
            self.converse(&mut terminal, &mut debugger).and(terminal.show_cursor())
        });
        result.and(ratatui::try_restore()).map_err(Error::io("use the terminal"))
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
