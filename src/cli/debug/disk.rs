//! The program's file: noticing that it has changed, and saving it.

use crate::cli::files;
use crate::{Error, os};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Disk {
    pub path: PathBuf,
    /// What the file held when it was last loaded or saved. `None` for a new file.
    pub known: Option<Vec<u8>>,
    stamp: Option<Stamp>,
}

/// The metadata that a save changes, whether an editor rewrites the file or replaces it.
type Stamp = (Option<os::Identity>, u64, Option<SystemTime>);

pub enum Saved {
    Done,
    /// Nothing was written, since the file no longer holds what was loaded.
    Conflict,
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(files::cannot_read(path)(io::Error::other("it is no regular file")));
    }
    match File::open(path).and_then(|file| files::read_bounded(&file)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(files::cannot_read(path)),
    }
}

impl Disk {
    pub fn new(path: &Path, known: Option<Vec<u8>>) -> Self {
        Self { path: path.into(), known, stamp: None }
    }

    /// What the file holds, if it has changed since the last look, and differs from what is known.
    pub fn news(&mut self) -> Option<Result<Vec<u8>, Error>> {
        let metadata = fs::metadata(&self.path).ok();
        let stamp = metadata.map(|metadata| (os::identity_at(&self.path), metadata.len(), metadata.modified().ok()));
        let before = std::mem::replace(&mut self.stamp, stamp);
        if before == stamp {
            return None;
        }
        match read(&self.path) {
            Ok(Some(bytes)) if before.is_none() && self.known.as_ref() == Some(&bytes) => None,
            Ok(None) => Some(Err(files::cannot_read(&self.path)(ErrorKind::NotFound.into()))),
            read => read.transpose(),
        }
    }

    pub fn save(&mut self, bytes: Vec<u8>, overwrites: bool) -> Result<Saved, Error> {
        let now = read(&self.path)?;
        if now.is_some() && now != self.known && !overwrites {
            return Ok(Saved::Conflict);
        }
        files::save(&self.path, &bytes)?;
        (self.known, self.stamp) = (Some(bytes), None);
        Ok(Saved::Done)
    }

    /// Keeps changes that the user had no chance to save, in a new file beside this one. Returns its path.
    pub fn rescue(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        let mut prefix = OsString::from(self.path.file_name().unwrap_or_default());
        prefix.push(".");
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix).suffix(".unsaved");
        let (mut file, path) =
            builder.tempfile_in(files::folder_of(&self.path)).or_else(|_| builder.tempfile())?.keep()?;
        file.write_all(bytes).map(|()| path)
    }
}
