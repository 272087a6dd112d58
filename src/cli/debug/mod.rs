//! `befc debug` and `befc edit`: what they read before they take over the terminal, and say once they have left it.

mod disk;
mod external;
mod surveyor;
mod terminal;
mod workbench;

use super::args::{Feed, Language};
use super::{Job, files, interpret, say};
use crate::common::messages;
use crate::geometry::Address;
use crate::os::Signals;
use crate::source::{MAX_FILE_SIZE, Placement};
use crate::tools::debug::{Session, Settings};
use crate::{Error, printable};
use anstream::{AutoStream, ColorChoice};
use disk::Disk;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use terminal::Terminal;
use workbench::{Mode, Workbench};

impl Job<'_> {
    pub(super) fn debug(self, feed: &Feed, breakpoints: &[Address], language: &Language) -> Result<(), Error> {
        let source = &self.program.source;
        if let Some(cell) = breakpoints.iter().find(|&&cell| !source.can_hold_code(cell)) {
            let reason = format!("it is outside the {} torus", source.grid.size);
            return Err(Error::io(format!("break at {cell}"))(io::Error::other(reason)));
        }
        let session = session(self.file.origin.name(), self.open_input(feed)?, feed, breakpoints, language)?;
        let disk = self.file.regular_path().map(|path| Disk::new(path, Some(self.file.bytes.clone())));
        work(
            disk,
            session,
            Mode::Debug { program: self.program.into(), runs: false, notice: "" },
            language,
            self.signals,
        )
    }
}

pub fn edit(
    path: &Path,
    feed: &Feed,
    breakpoints: &[Address],
    language: &Language,
    signals: &Signals,
) -> Result<(), Error> {
    let refuse = |reason: String| Error::io(format!("edit `{}`", path.display()))(io::Error::other(reason));
    if files::is_dash(path) {
        return Err(refuse("standard input cannot be saved; name a file".into()));
    }
    let known = disk::read(path)?;
    if known.as_ref().is_some_and(|bytes| bytes.len() > MAX_FILE_SIZE) {
        return Err(refuse("it is larger than the limit of 64 MiB".into()));
    }
    let placement = Placement::find(path, known.as_deref().unwrap_or_default(), &language.options());
    let dialect = placement.map_err(|reason| refuse(reason.to_string()))?.dialect;
    crate::dialect::Rules::new(dialect, &language.options())?;
    std::fs::metadata(files::folder_of(path)).map_err(files::cannot_write(path))?;
    let session =
        session(path.display().to_string(), files::open_input(feed, dialect, false)?, feed, breakpoints, language)?;
    work(Some(Disk::new(path, known)), session, Mode::Edit, language, signals)
}

fn session(
    name: String,
    input: File,
    feed: &Feed,
    breakpoints: &[Address],
    language: &Language,
) -> Result<Session, Error> {
    if !io::stdout().is_terminal() {
        return Err(Error::io("start the debugger")(io::Error::other("standard output is not a terminal")));
    }
    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let settings =
        Settings { name, seed: interpret::seed(), arguments: feed.arguments.clone(), colour, quiet: language.quiet };
    Ok(Session::new(settings, whole_input(input)?, breakpoints.iter().copied().collect()))
}

/// Reads the program's whole input. Returns `None` if that is a terminal, where the user types it as it is needed.
fn whole_input(file: File) -> Result<Option<Vec<u8>>, Error> {
    if file.is_terminal() {
        return Ok(None);
    }
    let bytes = files::read_bounded(&file).map_err(Error::io("read the input"))?;
    if bytes.len() > MAX_FILE_SIZE {
        return Err(Error::io("read the input")(io::Error::other("the debugger takes at most 64 MiB of it")));
    }
    Ok(Some(bytes))
}

fn work(disk: Option<Disk>, session: Session, mode: Mode, language: &Language, signals: &Signals) -> Result<(), Error> {
    signals.hold();
    let result = Terminal::open().and_then(|terminal| {
        let mut workbench = Workbench::new(terminal, disk, language.options(), signals);
        let worked = workbench.run(session, mode);
        let left = workbench.terminal.leave();
        if let Some(path) = workbench.rescue_changes() {
            say(&format!(
                "note: the changes that were not saved are in `{}`\n",
                printable::line(&path.to_string_lossy())
            ));
        }
        worked.and(left)
    });
    result.map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory => Error::Run(messages::OUT_OF_MEMORY_ERROR.into()),
        _ => Error::io("use the terminal")(error),
    })
}
