//! Running the real `befc`, and what it builds.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod befunge98;
pub mod terminal;

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Output};
use std::time::{Duration, Instant};

pub const BEFC: &str = env!("CARGO_BIN_EXE_befc");

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into()
    }

    #[track_caller]
    pub fn prints(&self, stdout: &str) -> &Self {
        assert_eq!((self.status, &self.text()[..]), (Some(0), stdout), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "{words:?} is not in {:?}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &str) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self.says(words)
    }

    /// The exits to the fallback, and its steps, from `BEFC_STATS`.
    #[track_caller]
    pub fn fallback(&self) -> (u64, u64) {
        let line = self.stderr.lines().find_map(|line| line.strip_prefix("fallback: ")).expect("no statistics");
        let numbers: Vec<u64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        (numbers[0], numbers[1])
    }
}

/// A folder to work in, with a `tmp` of its own and the program in `p.bf`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(program: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        fs::write(folder.path("p.bf"), program).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// All that is in it and in its `tmp`, besides those two.
    pub fn files(&self) -> Vec<String> {
        let entries = ["", "tmp"].into_iter().flat_map(|name| fs::read_dir(self.path(name)).unwrap());
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != "tmp" && name != "p.bf");
        names.sort();
        names
    }

    /// A shell command, in which `befc` is the one under test.
    pub fn command(&self, script: &str) -> std::process::Command {
        let path = format!("{}:{}", BEFC.strip_suffix("/befc").unwrap(), std::env::var("PATH").unwrap());
        // Tests that run as a background job, or under `nohup`, would pass on an ignored SIGINT or SIGHUP.
        let mut command = std::process::Command::new("env");
        command.args(["--default-signal", "sh", "-c", script]).current_dir(self.0.path());
        command.env("PATH", path).env("TMPDIR", self.path("tmp")).env("BEFC_SEED", "1");
        command.env("XDG_CACHE_HOME", self.path("cache"));
        for variable in ["BEFC_STATS", "CC", "CLICOLOR", "CLICOLOR_FORCE", "NO_COLOR", "VISUAL"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn feed(&self, script: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut command = assert_cmd::Command::from_std(self.command(script));
        command.timeout(Duration::from_secs(120)).write_stdin(input.as_ref()).output().unwrap().into()
    }

    pub fn sh(&self, script: &str) -> Ran {
        self.feed(script, "")
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn signal(&self, child: &Child, name: &str) {
        self.sh(&format!("kill -s {name} {}", child.id())).prints("");
    }
}

/// The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The ways to run `p.bf`, which must all agree.
pub const ENGINES: [&str; 3] = ["befc interpret p.bf", "befc run p.bf", "befc run -O0 p.bf"];

/// Runs a program in every engine, and returns what they all did.
#[track_caller]
pub fn everywhere(program: impl AsRef<[u8]>, flags: &str, input: impl AsRef<[u8]>) -> Ran {
    let folder = Folder::with(&program);
    let [interpreted, compiled @ ..] = ENGINES.map(|engine| folder.feed(&format!("exec {engine} {flags}"), &input));
    for ran in compiled {
        assert_eq!(ran, interpreted, "{}", String::from_utf8_lossy(program.as_ref()));
    }
    interpreted
}
