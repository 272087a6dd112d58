//! The files that a command reads. No output may replace one, under any name or link.

use super::files::{cannot_write, folder_of, is_dash};
use crate::Error;
use crate::os::{self, Identity};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Each regular file that has been read or is about to be, with what it is to the command.
static INPUTS: LazyLock<Mutex<HashMap<Identity, &'static str>>> = LazyLock::new(Mutex::default);

fn note(file: Option<Identity>, role: &'static str) {
    if let Some(file) = file {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).entry(file).or_insert(role);
    }
}

pub fn note_path(path: &Path, role: &'static str) {
    note(os::identity_at(path), role);
}

pub fn note_file(file: &File, role: &'static str) {
    note(os::identity(file), role);
}

/// Refuses an output that is one of the inputs, or that has no folder to go in.
pub fn check_output(path: &Path) -> Result<(), Error> {
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    let checked = match os::identity_at(path).and_then(|file| inputs.get(&file)) {
        _ if is_dash(path) => Ok(()),
        Some(role) => Err(io::Error::other(format!("it is {role}; name another file"))),
        None if path.is_dir() => Err(io::Error::other("it is a folder")),
        None => fs::metadata(folder_of(path)).map(drop),
    };
    checked.map_err(cannot_write(path))
}

/// Like `check_output`, and refuses two outputs that would replace each other.
pub fn check_outputs<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
    let mut places = Vec::new();
    for path in paths {
        check_output(path)?;
        if is_dash(path) || os::is_a_stream(path) {
            continue;
        }
        let in_its_folder = || Ok(fs::canonicalize(folder_of(path))?.join(path.file_name().unwrap_or_default()));
        let place = fs::canonicalize(path).or_else(|_| in_its_folder()).map_err(cannot_write(path))?;
        if places.contains(&place) {
            return Err(cannot_write(path)(io::Error::other("it is named for two outputs")));
        }
        places.push(place);
    }
    Ok(())
}
