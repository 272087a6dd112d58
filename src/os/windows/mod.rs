//! Windows. This file has what the library needs, and the others what only the command does.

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
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

pub fn name_from(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsString::from(String::from_utf8_lossy(bytes).into_owned()).into()
}

/// The same line as C's `system` makes, which executables call.
pub fn shell(command: &OsStr) -> Command {
    let mut shell = Command::new(std::env::var_os("COMSPEC").unwrap_or("cmd.exe".into()));
    shell.arg("/c").raw_arg(command);
    shell
}

pub fn status_number(status: ExitStatus) -> i32 {
    status.code().unwrap_or(-1)
}

/// `cmd.exe` would expand what the added arguments hold, so no shell is used. Blanks part the words, except in quotes.
pub fn command_in(_variable: &str, value: OsString) -> Command {
    if Path::new(&value).is_file() {
        return Command::new(value);
    }
    let words = shlex::split(&value.to_string_lossy().replace('\\', "/")).unwrap_or_default();
    let mut command = Command::new(words.first().map_or(value, OsString::from));
    command.args(words.iter().skip(1));
    command
}

pub fn temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

pub fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("LOCALAPPDATA").map(PathBuf::from)
}
