//! `befc debug`: the terminal, the file and the editor around the debugger.

mod editor;
mod reload;
mod terminal;

use super::args::{Feed, Language};
use super::{Job, files, interpret};
use crate::common::messages;
use crate::geometry::Address;
use crate::source::MAX_FILE_SIZE;
use crate::tools::debug::{Debugger, Request, Session, Settings};
use crate::{Error, Program};
use anstream::{AutoStream, ColorChoice};
use reload::{Change, Reloader};
use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};
use terminal::Terminal;

const FRAME: Duration = Duration::from_millis(30);

impl Job<'_> {
    pub(super) fn debug(&self, feed: &Feed, breakpoints: &[Address], language: &Language) -> Result<(), Error> {
        let breakpoints = self.where_code_can_lie(breakpoints)?;
        if !io::stdout().is_terminal() {
            return Err(Error::io("start the debugger")(io::Error::other("standard output is not a terminal")));
        }
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let settings = Settings {
            name: self.file.origin.name(),
            seed: interpret::seed(),
            arguments: feed.arguments.clone(),
            colour,
            quiet: self.quiet,
        };
        let session = Session::new(settings, self.whole_input(feed)?, breakpoints);
        let reloader = Reloader::new(&self.file, language.options());

        self.signals.hold();
        let result = Terminal::open().and_then(|mut terminal| {
            let debugged = self.debug_until_quit(&mut terminal, session, reloader);
            debugged.and(terminal.leave())
        });
        result.map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => Error::Run(messages::OUT_OF_MEMORY_ERROR.into()),
            _ => Error::io("use the terminal")(error),
        })
    }

    fn where_code_can_lie(&self, breakpoints: &[Address]) -> Result<BTreeSet<Address>, Error> {
        let source = &self.program.source;
        if let Some(cell) = breakpoints.iter().find(|&&cell| !source.can_hold_code(cell)) {
            let reason = format!("it is outside the {} torus", source.grid.size);
            return Err(Error::io(format!("break at {cell}"))(io::Error::other(reason)));
        }
        Ok(breakpoints.iter().copied().collect())
    }

    /// Reads the program's whole input. Returns `None` if that is a terminal, where the user types it as it is needed.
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

    fn debug_until_quit(
        &self,
        terminal: &mut Terminal,
        mut session: Session,
        mut reloader: Reloader,
    ) -> io::Result<()> {
        let mut reloaded: Option<Program> = None;
        loop {
            let mut debugger = Debugger::new(&reloaded.as_ref().unwrap_or(&self.program).source, session);
            if reloaded.is_some() {
                debugger.notice = "reloaded, and back at the start".into();
            }
            let Some(next) = self.converse(terminal, &mut debugger, &mut reloader)? else { return Ok(()) };
            session = debugger.into_session();
            reloaded = Some(next);
        }
    }

    /// The event loop. Returns the new program if the file was reloaded, or `None` to quit.
    fn converse(
        &self,
        terminal: &mut Terminal,
        debugger: &mut Debugger,
        reloader: &mut Reloader,
    ) -> io::Result<Option<Program>> {
        let mut last_tick = Instant::now();
        while !self.signals.was_caught() {
            match reloader.check() {
                None => {}
                Some(Change::Program(program)) => return Ok(Some(*program)),
                Some(Change::Broken(error)) => debugger.load_error = Some(error.to_string()),
            }
            if debugger.is_out_of_memory() {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            terminal.draw(debugger)?;
            let mut wait = if debugger.is_racing() { Duration::ZERO } else { FRAME };
            while let Some(key) = terminal.key(std::mem::take(&mut wait))? {
                match debugger.press(key) {
                    None => continue,
                    Some(Request::Quit) => return Ok(None),
                    Some(Request::Suspend) => terminal.suspend()?,
                    Some(Request::Edit(_)) if self.file.regular_path().is_none() => {
                        debugger.notice = "the program is in no file to edit".into()
                    }
                    Some(Request::Edit(place)) => {
                        let edited = terminal.lend(|| editor::edit(self.file.origin.path(), &place))?;
                        // The terminal sends Ctrl-C to befc too, but it was meant for the editor.
                        self.signals.forget_ctrl_c();
                        if let Err(error) = edited {
                            debugger.notice = error.to_string();
                        }
                    }
                }
                last_tick = Instant::now();
                break;
            }
            debugger.tick(std::mem::replace(&mut last_tick, Instant::now()).elapsed());
        }
        Ok(None)
    }
}
