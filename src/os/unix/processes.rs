//! Running compiled programs, and suspending befc.

use super::Signals;
use crate::Error;
use rustix::process::{Signal, kill_current_process_group};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use tempfile::TempDir;

pub const DEFAULT_EDITOR: &str = "vi";
/// The environment variable that tells befc to become a dependent. It holds the process id of the befc that asks.
const PARENT: &str = "BEFC_CASE_OF";

/// Runs an executable under `name` in befc's place, and removes the folder that holds it.
///
/// It is started through the descriptor of the deleted file, so the program's exit status and signals are befc's own.
pub fn run_in_place(
    folder: TempDir,
    executable: &Path,
    name: &OsStr,
    arguments: &[OsString],
    input: File,
    signals: &Signals,
) -> Result<ExitCode, Error> {
    let opened = File::open(executable);
    drop(folder);
    signals.release();
    let file = opened.map_err(Error::io("read the executable"))?;
    let error =
        Command::new(format!("/proc/self/fd/{}", file.as_raw_fd())).arg0(name).args(arguments).stdin(input).exec();
    Err(Error::io("run the program, which needs /proc and a TMPDIR that allows executables")(error))
}

/// A command that runs an executable which ends when befc does, however that is.
///
/// Only a process itself can ask to die with its parent. So it starts as befc, asks, and `exec`s.
pub fn dependent(executable: &Path) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg(executable).env(PARENT, std::process::id().to_string());
    command
}

/// Replaces this process with an executable if `dependent` has started it for that, and otherwise returns `None`.
pub fn become_a_dependent() -> Option<Error> {
    let (parent, executable): (u32, _) = (std::env::var(PARENT).ok()?.parse().ok()?, std::env::args_os().nth(1)?);
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::set_parent_process_death_signal(Some(Signal::KILL)) {
        return Some(Error::io("run the program")(error.into()));
    }
    if std::os::unix::process::parent_id() != parent {
        return Some(Error::Interrupted);
    }
    let error = Command::new(executable).args(std::env::args_os().skip(2)).env_remove(PARENT).exec();
    Some(Error::io("run the program, which needs a TMPDIR that allows executables")(error))
}

/// Stops the whole job, as Ctrl-Z does outside raw mode.
pub fn suspend() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}
