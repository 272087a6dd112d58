//! A command on a terminal of its own, whose screen can be read.

use super::{Folder, wait_until};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{self, OpenptFlags};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};

pub struct Terminal {
    pub child: Child,
    master: Option<File>,
    emulator: vt100::Parser,
}

impl Terminal {
    /// Runs a shell command in a process group of its own, with `$TTY` naming the terminal.
    pub fn run(folder: &Folder, script: &str) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, []).unwrap().into_string().unwrap();
        let mut command = folder.command(&format!("exec <$TTY >$TTY 2>&1; stty rows 24 cols 80; {script}"));
        let child = command.env("TTY", name).process_group(0).spawn().unwrap();
        Self { child, master: Some(master.into()), emulator: vt100::Parser::new(24, 80, 0) }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.master.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_for_screen(|screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn wait_for_screen(&mut self, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let mut master = self.master.as_ref().unwrap();
        wait_until(|| {
            let mut bytes = [0; 4096];
            while poll(&mut [PollFd::new(&master, PollFlags::IN)], Some(&Timespec::default())) == Ok(1) {
                let len = master.read(&mut bytes).unwrap_or(0);
                self.emulator.process(&bytes[..len]);
                if len == 0 || holds(self.emulator.screen()) {
                    break;
                }
            }
            holds(self.emulator.screen())
        });
        self
    }

    pub fn close(&mut self) -> &mut Self {
        self.master = None;
        self
    }

    #[track_caller]
    pub fn status(&mut self) -> ExitStatus {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.emulator.screen().contents());
        }
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
