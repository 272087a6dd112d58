//! Reading the source, and writing output files whole or not at all.

use super::args::{Cli, Feed};
use super::blocking::Blocking;
use super::{Job, stdio};
use crate::source::MAX_FILE_SIZE;
use crate::{Error, Options, Program};
use clap::CommandFactory;
use clap::error::ErrorKind;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub const NO_INPUT: &str = "/dev/null";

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
    /// `None` for code on the command line.
    pub metadata: Option<Metadata>,
}

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn name(path: &Path) -> String {
    if is_dash(path) { "<stdin>".into() } else { path.display().to_string() }
}

fn open(path: &Path) -> io::Result<File> {
    if is_dash(path) { stdio::stdin() } else { File::open(path) }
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
        let (metadata, bytes) = match self {
            Self::Code(code) => (None, code.as_encoded_bytes().into()),
            Self::Path(path) => {
                let read = open(path).and_then(|file| Ok((Some(file.metadata()?), read_bounded(&file)?)));
                read.map_err(cannot_read(path))?
            }
        };
        Ok((SourceFile { origin: self.clone(), metadata }, Program::read_named(self.path(), &bytes, options)?))
    }
}

impl SourceFile {
    fn is_stdin(&self) -> bool {
        is_dash(self.origin.path())
    }

    /// `None` for standard input and for code on the command line.
    pub fn path(&self) -> Option<&Path> {
        (self.metadata.is_some() && !self.is_stdin()).then(|| self.origin.path())
    }

    /// The source's path if it is a regular file, which can be read again and edited.
    pub fn regular_path(&self) -> Option<&Path> {
        self.path().filter(|_| self.metadata.as_ref().is_some_and(Metadata::is_file))
    }

    /// Refuses an output that is the source, under any name, or that has no folder to go in.
    pub fn check_output(&self, path: &Path) -> Result<(), Error> {
        let is_source = |other: &Metadata| {
            other.is_file()
                && self.metadata.as_ref().is_some_and(|own| (other.dev(), other.ino()) == (own.dev(), own.ino()))
        };
        let checked = match fs::metadata(path) {
            _ if is_dash(path) => Ok(()),
            Ok(metadata) if metadata.is_dir() => Err(io::Error::other("it is a folder")),
            Ok(metadata) if is_source(&metadata) => Err(io::Error::other("it is the source itself; name another file")),
            _ => fs::metadata(folder_of(path)).map(drop),
        };
        checked.map_err(cannot_write(path))
    }
}

pub fn cannot_read(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("read `{}`", name(path)))
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("write `{}`", path.display()))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Job<'_> {
    /// The program's input. It is empty if standard input held the source.
    pub(super) fn open_input(&self, feed: &Feed) -> Result<File, Error> {
        if let Some(word) = feed.arguments.first().filter(|_| !self.program.dialect().is_befunge98()) {
            let message = format!("unexpected argument '{}': only a Befunge-98 program takes any", word.display());
            Cli::command().error(ErrorKind::UnknownArgument, crate::printable::line(&message)).exit();
        }
        let named = feed.input.as_deref().unwrap_or(Path::new("-"));
        let path = if is_dash(named) && self.file.is_stdin() { Path::new(NO_INPUT) } else { named };
        open(path).map_err(cannot_read(path))
    }

    /// Replaces a regular file atomically. Anything else, such as a device or a pipe, is written to.
    pub(super) fn write(&self, path: &Path, bytes: &[u8], executable: bool) -> Result<(), Error> {
        if is_dash(path) {
            return stdio::print(bytes);
        }
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix));
        if is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            let written = File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes));
            return stdio::ignoring_closed_pipe(written).map_err(cannot_write(path));
        }
        self.signals.hold();
        replace(path, bytes, executable)
    }
}

/// Writes a regular file whole or not at all.
pub fn replace(path: &Path, bytes: &[u8], executable: bool) -> Result<(), Error> {
    write_and_rename(&beyond_links(path), bytes, executable).map_err(cannot_write(path))
}

/// Follows symbolic links, even to a missing file, so that an output replaces a link's target and not the link.
fn beyond_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), follow).take(MAX_LINKS + 1).last().unwrap_or_default()
}

fn write_and_rename(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    let mode = Permissions::from_mode(if executable { 0o777 } else { 0o666 });
    let created = tempfile::Builder::new().prefix(".befc-").permissions(mode).tempfile_in(folder_of(path));
    // tempfile's own message names the temporary file, which the user never chose.
    let mut file = created.map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
