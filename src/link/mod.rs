//! Object and runtime to executable, by way of the system's C compiler.

mod recipe;
pub mod toolchain;

use crate::build::Build;
use crate::dialect::Dialect;
use crate::error::Error;
use crate::printable;
use crate::target::Target;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use toolchain::Tool;

/// The prebuilt runtime objects, in the order of `recipe::RUNTIMES`.
const HOST_RUNTIMES: [&[u8]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/befunge93.o")),
    include_bytes!(concat!(env!("OUT_DIR"), "/befunge98.o")),
];
const RUNTIME_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime_sources.rs"));

/// How often a running tool is checked on, so that a signal can stop it.
const POLL: Duration = Duration::from_micros(500);

/// A temporary folder in which tools are run. Files in it have fixed names, so no name that a user chose
/// reaches a tool's command line.
pub struct Scratch<'a> {
    folder: tempfile::TempDir,
    target: Target,
    dialect: Dialect,
    is_interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Scratch<'a> {
    pub fn new(target: Target, dialect: Dialect, is_interrupted: &'a dyn Fn() -> bool) -> Result<Self, Error> {
        let folder = temporary_folder()?;
        Ok(Self { folder, target, dialect, is_interrupted })
    }

    /// Returns the executable's bytes.
    pub fn link(&self, object: &[u8], build: &Build) -> Result<Vec<u8>, Error> {
        fs::read(self.link_file(object, build)?).map_err(Error::io("read the executable"))
    }

    /// Returns the executable's path, which lasts as long as the folder.
    pub fn link_file(&self, object: &[u8], build: &Build) -> Result<PathBuf, Error> {
        self.link_with(object, &self.runtime()?, build)
    }

    /// Like `link_file`, with a runtime that is already built.
    pub fn link_with(&self, object: &[u8], runtime_object: &[u8], build: &Build) -> Result<PathBuf, Error> {
        let [program, runtime, executable] =
            ["program.o", "befc-runtime.o", "program"].map(|name| self.folder.path().join(name));
        write(&program, object)?;
        write(&runtime, runtime_object)?;

        let mut linker = toolchain::linker(build.linker.as_deref(), self.target);
        let command = &mut linker.command;
        // Symbols are a tenth of a small executable, and only debuggers want them.
        command.args(build.line_tables.is_none().then_some("-s"));
        command.args([&program, &runtime]).arg("-o").arg(&executable).args(build.link_statically.then_some("-static"));
        command.args(self.dialect.is_befunge98().then_some("-lm"));
        let action = format!("read what `{}` should have linked", linker.name);
        self.run(linker, toolchain::linker_advice(self.target))?;
        fs::metadata(&executable).map_err(Error::io(action))?;
        Ok(executable)
    }

    pub fn into_folder(self) -> tempfile::TempDir {
        self.folder
    }

    /// The runtime's object file for the target.
    pub fn runtime(&self) -> Result<Cow<'static, [u8]>, Error> {
        let number = usize::from(self.dialect.is_befunge98());
        if self.target.is_host() {
            return Ok(HOST_RUNTIMES[number].into());
        }
        let sources = self.folder.path().join("runtime");
        for (name, text) in RUNTIME_SOURCES {
            write(&sources.join(name), text.as_bytes())?;
        }
        let add_target = format!("`rustup target add {}`", self.target);
        let name = recipe::RUNTIMES[number];
        let command =
            recipe::command(&toolchain::rustc(), &self.target.to_string(), name, &sources, self.folder.path());
        match self.run(
            command.into(),
            format!("befc builds its runtime for other targets with it: install Rust, then run {add_target}"),
        ) {
            Err(Error::ToolFailed { tool, output, .. }) if output.contains("E0463") => Err(Error::MissingTool {
                problem: format!(
                    "`{tool}` lacks the standard library for {}, which befc's runtime is built with",
                    self.target
                ),
                help: format!("run {add_target}"),
            }),
            result => result,
        }?;
        Ok(fs::read(self.folder.path().join(name).with_extension("o")).map_err(Error::io("read the runtime"))?.into())
    }

    /// `help` says what to do if the tool is missing.
    fn run(&self, Tool { name: tool, mut command }: Tool, help: String) -> Result<(), Error> {
        let missing = || Error::MissingTool { problem: format!("cannot find `{tool}`"), help: help.clone() };
        let failed = || Error::io(format!("run `{tool}`"));
        let log = self.folder.path().join("log");
        let file = File::create(&log).map_err(failed())?;
        command
            .env("TMPDIR", self.folder.path())
            .stdin(Stdio::null())
            .stdout(file.try_clone().map_err(failed())?)
            .stderr(file);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => missing(),
            _ => failed()(error),
        })?;
        let status = loop {
            let status = child.try_wait().map_err(failed())?;
            if (self.is_interrupted)() {
                _ = child.kill().and_then(|()| child.wait());
                return Err(Error::Interrupted);
            }
            match status {
                Some(status) => break status,
                None => std::thread::sleep(POLL),
            }
        };
        match status.code() {
            Some(0) => return Ok(()),
            Some(toolchain::NOT_FOUND) => return Err(missing()),
            _ => {}
        }
        let output = printable::lines(String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).trim_end());
        Err(Error::ToolFailed { tool, status: status.to_string(), output })
    }
}

/// Creates a temporary folder. Its path is absolute, so that no tool can take it for an option.
pub fn temporary_folder() -> Result<tempfile::TempDir, Error> {
    let parent =
        Some(std::env::temp_dir()).filter(|parent| !parent.as_os_str().is_empty()).unwrap_or_else(|| "/tmp".into());
    let create =
        std::path::absolute(&parent).and_then(|parent| tempfile::Builder::new().prefix("befc-").tempdir_in(parent));
    create.map_err(Error::io(format!("create a temporary folder in `{}`", parent.display())))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(Error::io(format!("write `{}`", path.display())))
}
