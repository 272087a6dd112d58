//! `befc debug`: the terminal, the file and the editor around the debugger.

mod editor;
mod reload;
mod terminal;

use super::args::{Feed, Language};
use super::{Job, files, interpret};
use crate::geometry::{Address, Pos};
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
        let breakpoints = self.on_the_torus(breakpoints)?;
        if !io::stdout().is_terminal() {
            return Err(Error::io("start the debugger")(io::Error::other("standard output is not a terminal")));
        }
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let settings =
            Settings { name: files::name(&self.file.path), seed: interpret::seed(), colour, quiet: self.quiet };
        let session = Session::new(settings, self.whole_input(feed)?, breakpoints);
        let reloader = Reloader::new(&self.file, language.options());

        self.signals.hold();
        let result = Terminal::open().and_then(|mut terminal| {
            let debugged = self.debug_until_quit(&mut terminal, session, reloader);
            debugged.and(terminal.leave())
        });
        result.map_err(Error::io("use the terminal"))
    }

    fn on_the_torus(&self, breakpoints: &[Address]) -> Result<BTreeSet<Pos>, Error> {
        let size = self.program.source.grid.size;
        let outside =
            |cell| Error::io(format!("break at {cell}"))(io::Error::other(format!("it is outside the {size} torus")));
        breakpoints.iter().map(|&cell| size.locate(cell.x, cell.y).ok_or_else(|| outside(cell))).collect()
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

    /// Returns the reloaded program, or `None` to end.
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
            terminal.draw(debugger)?;
            let mut wait = if debugger.is_racing() { Duration::ZERO } else { FRAME };
            while let Some(key) = terminal.key(std::mem::take(&mut wait))? {
                match debugger.press(key) {
                    None => continue,
                    Some(Request::Quit) => return Ok(None),
                    Some(Request::Suspend) => terminal.suspend()?,
                    Some(Request::Edit(_)) if !self.file.is_regular() => {
                        debugger.notice = "the program is in no file to edit".into()
                    }
                    Some(Request::Edit(place)) => {
                        if let Err(error) = terminal.lend(|| editor::edit(&self.file.path, &place))? {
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
