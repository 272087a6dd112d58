//! Object and runtime to executable, by way of the system's C compiler, or for Windows of LLD.

mod cache;
mod recipe;
pub mod toolchain;

use crate::build::Build;
use crate::dialect::Rules;
use crate::error::Error;
use crate::printable;
use crate::target::Target;
use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use toolchain::Tool;

/// The prebuilt runtime objects, in the order of `recipe::RUNTIMES`.
const HOST_RUNTIMES: [&[u8]; 3] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/befunge93")),
    include_bytes!(concat!(env!("OUT_DIR"), "/unbounded93")),
    include_bytes!(concat!(env!("OUT_DIR"), "/befunge98")),
];
const RUNTIME_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime_sources.rs"));

/// No C runtime starts the program, and the time stamp is a hash, so that builds repeat. The stack is as large as on Linux.
const FOR_WINDOWS: [&str; 6] =
    ["-nodefaultlib", "-entry:main", "-subsystem:console", "-stack:8388608", "-opt:ref", "-brepro"];

/// How often a running tool is checked on, so that a signal can stop it.
const POLL: Duration = Duration::from_micros(500);

/// A temporary folder in which tools are run. Files in it have fixed names, so no name that a user chose
/// reaches a tool's command line.
pub struct Scratch<'a> {
    folder: tempfile::TempDir,
    target: Target,
    rules: Rules,
    is_interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Scratch<'a> {
    pub fn new(target: Target, rules: Rules, is_interrupted: &'a dyn Fn() -> bool) -> Result<Self, Error> {
        target.check_support()?;
        let folder = temporary_folder()?;
        Ok(Self { folder, target, rules, is_interrupted })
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
        let names = match self.target.is_windows() {
            true => ["program.obj", "befc-runtime.lib", "program.exe"],
            false => ["program.o", "befc-runtime.o", "program"],
        };
        let [program, runtime, executable] = names.map(|name| self.folder.path().join(name));
        write(&program, object)?;
        write(&runtime, runtime_object)?;

        let mut linker = toolchain::linker(build.linker.as_deref(), self.target);
        let command = &mut linker.command;
        if self.target.is_windows() {
            // Under any other name than `lld-link`, LLD must be told which linker to be.
            command.args(if linker.name.contains("lld-link") { &[][..] } else { &["-flavor", "link"] });
            command.args(FOR_WINDOWS).args(build.line_tables.is_some().then_some("-debug:dwarf"));
            let mut output = OsString::from("-out:");
            output.push(&executable);
            command.args([&program, &runtime]).arg(output);
        } else {
            // Symbols are a tenth of a small executable, and only debuggers want them.
            command.args(build.line_tables.is_none().then_some("-s"));
            // Nothing is needed from the shared libgcc, and reading it is a tenth of a link.
            command.arg("-static-libgcc");
            command
                .args([&program, &runtime])
                .arg("-o")
                .arg(&executable)
                .args(build.link_statically.then_some("-static"));
            command.args(self.rules.is_befunge98().then_some("-lm"));
        }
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
        let number = runtime_number(&self.rules);
        if self.target.is_host() {
            return Ok(HOST_RUNTIMES[number].into());
        }
        let place = cache::place(self.target, number);
        if let Some(kept) = place.as_deref().and_then(|place| fs::read(place).ok()) {
            return Ok(kept.into());
        }
        let built = self.build_runtime(number)?;
        place.inspect(|place| cache::keep(place, &built));
        Ok(built.into())
    }

    fn build_runtime(&self, number: usize) -> Result<Vec<u8>, Error> {
        let sources = self.folder.path().join("runtime");
        for (name, text) in RUNTIME_SOURCES {
            write(&sources.join(name), text.as_bytes())?;
        }
        let add_target = format!("`rustup target add {}`", self.target);
        let row @ (name, _) = recipe::RUNTIMES[number];
        let command = recipe::command(&toolchain::rustc(), &self.target.to_string(), row, &sources, self.folder.path());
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
        fs::read(self.folder.path().join(recipe::product(&self.target.to_string(), name)))
            .map_err(Error::io("read the runtime"))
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

/// The index in `recipe::RUNTIMES` of the runtime for these rules.
pub fn runtime_number(rules: &Rules) -> usize {
    if rules.is_befunge98() { 2 } else { usize::from(rules.is_unbounded()) }
}

/// Creates a temporary folder. Its path is absolute, so that no tool can take it for an option.
fn temporary_folder() -> Result<tempfile::TempDir, Error> {
    let parent = crate::os::temporary_folder();
    let create =
        std::path::absolute(&parent).and_then(|parent| tempfile::Builder::new().prefix("befc-").tempdir_in(parent));
    create.map_err(Error::io(format!("create a temporary folder in `{}`", parent.display())))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(Error::io(format!("write `{}`", path.display())))
}
