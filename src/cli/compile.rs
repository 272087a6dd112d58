//! `befc PROG` and `befc run`.

use super::args::{Compile, Emit, Feed, Toolchain};
use super::progress::with_progress;
use super::{Job, files};
use crate::link::{self, Scratch};
use crate::{Build, Error, Target, tools};
use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

impl Job<'_> {
    pub(super) fn compile(&self, args: &Compile) -> Result<(), Error> {
        let emit = args.emit.unwrap_or(Emit::Exe);
        let output = args.output.clone().unwrap_or_else(|| self.default_output(emit));
        self.file.check_output(&output)?;
        if matches!(emit, Emit::Exe | Emit::Obj | Emit::Runtime)
            && files::is_dash(&output)
            && io::stdout().is_terminal()
        {
            return Err(Error::io("write machine code to a terminal")(io::Error::other(
                "name a file, or use `--emit asm`",
            )));
        }

        let (program, mut build) = (&self.program, args.toolchain.build(args.target.unwrap_or_default(), self.quiet)?);
        build.line_tables = args.debug_info.then(|| self.file.origin.name());
        let bytes = match emit {
            Emit::Exe => self.link(&with_progress(&build, || program.object(&build))?, &build)?,
            Emit::Obj => with_progress(&build, || program.object(&build))?,
            Emit::Runtime => self.in_scratch(build.target, |scratch| Ok(scratch.runtime()?.into_owned()))?,
            Emit::Ir => crate::compile::dump(&program.source, &build, args.after.as_deref())?.into(),
            Emit::Clif => program.clif(&build)?.into(),
            Emit::Asm => tools::asm::listing(&program.assemble(&build)?, &program.source, build.target)?.into(),
            Emit::Dot => tools::dot::graph(&program.versions(&build)?[0]).into(),
        };
        self.write(&output, &bytes, emit == Emit::Exe)
    }

    fn default_output(&self, emit: Emit) -> PathBuf {
        let mut name = match self.file.path().and_then(Path::file_stem) {
            Some(stem) => stem.to_owned(),
            None => if emit == Emit::Exe { "a.out" } else { "a" }.into(),
        };
        name.push(emit.extension());
        // `-.bf` must not mean standard output.
        PathBuf::from(if name == "-" { "./-".into() } else { name })
    }

    fn link(&self, object: &[u8], build: &Build) -> Result<Vec<u8>, Error> {
        self.in_scratch(build.target, |scratch| scratch.link(object, build))
    }

    /// Runs `work` in a scratch folder. Signals are deferred until the folder has been removed.
    fn in_scratch<T>(&self, target: Target, work: impl FnOnce(&Scratch) -> Result<T, Error>) -> Result<T, Error> {
        self.signals.hold();
        let result = Scratch::new(target, self.program.dialect(), &|| self.signals.was_caught())
            .and_then(|scratch| work(&scratch));
        self.signals.release();
        result
    }

    /// Compiles the program and `exec`s it, through the descriptor of a deleted file. So no file is left, and the
    /// program's exit status and signals are befc's own.
    pub(super) fn run(&self, feed: &Feed, toolchain: &Toolchain) -> Result<(), Error> {
        let stdin = self.open_input(feed)?;
        let build = toolchain.build(Target::default(), self.quiet)?;
        let executable = self.link(&with_progress(&build, || self.program.object(&build))?, &build)?;

        self.signals.hold();
        let folder = link::temporary_folder()?;
        let path = folder.path().join("program");
        let opened = fs::write(&path, executable)
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o700)))
            .and_then(|()| File::open(&path));
        drop(folder);
        self.signals.release();
        let file = opened.map_err(Error::io(format!("write `{}`", path.display())))?;

        let error = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()))
            .arg0(self.file.origin.path())
            .args(&feed.arguments)
            .stdin(stdin)
            .exec();
        Err(Error::io("run the program, which needs /proc and a TMPDIR that allows executables")(error))
    }
}
