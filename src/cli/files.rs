//! Reading the source, and writing output files whole or not at all.

use super::args::{Cli, Feed};
use super::{Job, inputs, stdio};
use crate::os::Blocking;
use crate::source::MAX_FILE_SIZE;
use crate::{Dialect, Error, Options, Program, os};
use clap::CommandFactory;
use clap::error::ErrorKind;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Where a program's text is.
#[derive(Clone)]
pub enum Origin {
    Path(PathBuf),
    /// The text is the argument of `-e`.
    Code(OsString),
}

/// A source that has been read.
pub struct SourceFile {
    pub origin: Origin,
    is_regular: bool,
    pub bytes: Vec<u8>,
}

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn name(path: &Path) -> String {
    if is_dash(path) { "<stdin>".into() } else { path.display().to_string() }
}

fn open(path: &Path, role: &'static str) -> io::Result<File> {
    let file = if is_dash(path) { os::stdin() } else { File::open(path) }?;
    inputs::note_file(&file, role);
    Ok(file)
}

/// Reads one byte more than a source may have, so that a longer file is noticed but not read.
pub fn read_bounded(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Blocking(file).take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Origin {
    /// The source's path. Code on the command line goes by the name `-e`.
    pub fn path(&self) -> &Path {
        if let Self::Path(path) = self { path } else { Path::new("-e") }
    }

    pub fn name(&self) -> String {
        name(self.path())
    }

    pub fn read(&self, options: &Options) -> Result<(SourceFile, Program), Error> {
        let (is_regular, bytes) = match self {
            Self::Code(code) => (false, code.as_encoded_bytes().into()),
            Self::Path(path) => {
                let read = open(path, "the source itself")
                    .and_then(|file| Ok((os::identity(&file).is_some(), read_bounded(&file)?)));
                read.map_err(cannot_read(path))?
            }
        };
        let program = Program::read_named(self.path(), &bytes, options)?;
        Ok((SourceFile { origin: self.clone(), is_regular, bytes }, program))
    }
}

impl SourceFile {
    fn is_stdin(&self) -> bool {
        is_dash(self.origin.path())
    }

    /// `None` for standard input and for code on the command line.
    pub fn path(&self) -> Option<&Path> {
        (matches!(self.origin, Origin::Path(_)) && !self.is_stdin()).then(|| self.origin.path())
    }

    /// The source's path if it is a regular file, which can be read again and edited.
    pub fn regular_path(&self) -> Option<&Path> {
        self.path().filter(|_| self.is_regular)
    }
}

pub fn cannot_read(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("read `{}`", name(path)))
}

pub fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("write `{}`", path.display()))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The program's input. It is empty if standard input held the source.
pub fn open_input(feed: &Feed, dialect: Dialect, is_stdin_taken: bool) -> Result<File, Error> {
    if let Some(word) = feed.arguments.first().filter(|_| !dialect.is_befunge98()) {
        let message = format!("unexpected argument '{}': only a Befunge-98 program takes any", word.display());
        Cli::command().error(ErrorKind::UnknownArgument, crate::printable::line(&message)).exit();
    }
    let named = feed.input.as_deref().unwrap_or(Path::new("-"));
    let path = if is_dash(named) && is_stdin_taken { Path::new(os::NO_INPUT) } else { named };
    open(path, "the program's input").map_err(cannot_read(path))
}

impl Job<'_> {
    pub(super) fn open_input(&self, feed: &Feed) -> Result<File, Error> {
        open_input(feed, self.program.dialect(), self.file.is_stdin())
    }

    /// Replaces a regular file atomically. Anything else, such as a device or a pipe, is written to.
    pub(super) fn write(&self, path: &Path, bytes: &[u8], executable: bool) -> Result<(), Error> {
        if is_dash(path) {
            return stdio::print(bytes);
        }
        inputs::check_output(path)?;
        if os::is_a_stream(path) {
            let written = File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes));
            return stdio::ignoring_closed_pipe(written).map_err(cannot_write(path));
        }
        self.signals.hold();
        replace(path, bytes, executable)
    }
}

/// Writes a regular file whole or not at all.
pub fn replace(path: &Path, bytes: &[u8], executable: bool) -> Result<(), Error> {
    fill_and_rename(&beyond_links(path), executable, |file, _| file.write_all(bytes)).map_err(cannot_write(path))
}

/// Follows symbolic links, even to a missing file, so that an output replaces a link's target and not the link.
fn beyond_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), follow).take(MAX_LINKS + 1).last().unwrap_or_default()
}

/// Like `replace`, for a source: the file keeps its permissions, and is on the disk before the old one goes.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let target = beyond_links(path);
    let fill = |file: &mut File, name: &Path| {
        if let Ok(old) = fs::metadata(&target) {
            // Renaming needs only the folder to be writable, but the file's own permissions are to count.
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            File::options().write(true).open(&target)?;
            os::inherit_permissions(file, name, &target)?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    };
    fill_and_rename(&target, false, fill).map_err(cannot_write(path))
}

fn fill_and_rename(
    path: &Path,
    executable: bool,
    fill: impl FnOnce(&mut File, &Path) -> io::Result<()>,
) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    os::permit_as_usual(&mut builder, executable);
    let created = builder.prefix(".befc-").tempfile_in(folder_of(path));
    // tempfile's own message names the temporary file, which the user never chose.
    let mut file = created.map_err(|error| io::Error::from(error.kind()))?;
    let name = file.path().to_owned();
    fill(file.as_file_mut(), &name)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
