//! Running compiled programs.

use super::Signals;
use crate::Error;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::ptr::null;
use std::sync::Once;
use tempfile::TempDir;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub const DEFAULT_EDITOR: &str = "notepad";

/// Windows can neither replace a process nor delete a running file, so befc waits. The program gets Ctrl-C too, and
/// decides when to end.
pub fn run_in_place(
    folder: TempDir,
    executable: &Path,
    _name: &OsStr,
    arguments: &[OsString],
    input: File,
    signals: &Signals,
) -> Result<ExitCode, Error> {
    let status = Command::new(executable).args(arguments).stdin(input).status();
    drop(folder);
    signals.release();
    Ok(u8::try_from(super::status_number(status.map_err(Error::io("run the program"))?)).unwrap_or(1).into())
}

/// befc joins a job that ends all its members when befc's handle to it closes. Children inherit the membership.
pub fn dependent(executable: &Path) -> Command {
    static JOINED: Once = Once::new();
    JOINED.call_once(|| {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the record is of the class and the size that are named. If a call fails, the later ones fail too.
        unsafe {
            let job = CreateJobObjectW(null(), null());
            SetInformationJobObject(
                job,
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            );
            AssignProcessToJobObject(job, GetCurrentProcess());
        }
    });
    Command::new(executable)
}

pub fn become_a_dependent() -> Option<Error> {
    None
}

/// A console has no jobs to suspend.
pub fn suspend() -> io::Result<()> {
    Ok(())
}
