//! Linux, and as far as it goes macOS. This file has what the library needs, and the others what only the command does.

#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod processes;
#[cfg(feature = "cli")]
mod signals;
#[cfg(feature = "cli")]
mod streams;

#[cfg(feature = "cli")]
pub use {files::*, processes::*, signals::*, streams::*};

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// The name of a file, or a command, that a program spells with these bytes.
pub fn name_from(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsStr::from_bytes(bytes).into()
}

/// A program's command, for the system's shell.
pub fn shell(command: &OsStr) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.arg0("sh").arg("-c").arg(command);
    shell
}

/// What `=` pushes: the exit status, or the number of the signal that ended the command, plus 128 if it dumped core.
pub fn status_number(status: ExitStatus) -> i32 {
    status.code().unwrap_or(status.into_raw())
}

/// The command that a variable such as `CC` holds. Arguments that are added to it reach it untouched.
pub fn command_in(variable: &str, mut value: OsString) -> Command {
    value.push(r#" "$@""#);
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(value).arg(variable);
    command
}

pub fn temporary_folder() -> PathBuf {
    Some(std::env::temp_dir()).filter(|folder| !folder.as_os_str().is_empty()).unwrap_or_else(|| "/tmp".into())
}

/// Where the user keeps what can be made again.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))
}
