//! Notices that the source file has changed, and reads it again.

use crate::cli::files::SourceFile;
use crate::{Error, Options, Program};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;

pub enum Change {
    Program(Box<Program>),
    Broken(Error),
}

/// The metadata that a save changes, whether the editor rewrites the file or replaces it.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    len: u64,
    modified: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), len: metadata.len(), modified: (metadata.mtime(), metadata.mtime_nsec()) }
    }
}

pub struct Reloader<'a> {
    file: &'a SourceFile,
    options: Options,
    /// `None` while the file is missing.
    last: Option<Stamp>,
}

impl<'a> Reloader<'a> {
    pub fn new(file: &'a SourceFile, options: Options) -> Self {
        Self { file, options, last: file.metadata.as_ref().map(Stamp::from) }
    }

    pub fn check(&mut self) -> Option<Change> {
        let now = fs::metadata(self.file.regular_path()?).ok().as_ref().map(Stamp::from);
        if now == self.last {
            return None;
        }
        self.last = now;
        let read = self.file.origin.read(&self.options);
        Some(read.map_or_else(Change::Broken, |(_, program)| Change::Program(program.into())))
    }
}
