//! `befc PROG` and `befc run`.

use super::args::{Compile, Emit, Feed, Toolchain};
use super::progress::with_progress;
use super::{Job, files, inputs};
use crate::link::Scratch;
use crate::{Build, Error, Target, os, tools};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

impl Job<'_> {
    pub(super) fn compile(&self, args: &Compile) -> Result<(), Error> {
        let (emit, target) = (args.emit.unwrap_or(Emit::Exe), args.target.unwrap_or_default());
        let output = args.output.clone().unwrap_or_else(|| self.default_output(emit, target));
        args.toolchain.note_inputs();
        inputs::check_output(&output)?;
        if matches!(emit, Emit::Exe | Emit::Obj | Emit::Runtime)
            && files::is_dash(&output)
            && io::stdout().is_terminal()
        {
            return Err(Error::io("write machine code to a terminal")(io::Error::other(
                "name a file, or use `--emit asm`",
            )));
        }

        let (program, mut build) = (&self.program, args.toolchain.build(target, self.quiet)?);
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

    fn default_output(&self, emit: Emit, target: Target) -> PathBuf {
        let mut name = match self.file.path().and_then(Path::file_stem) {
            Some(stem) => stem.to_owned(),
            None => if emit.extension(target).is_empty() { "a.out" } else { "a" }.into(),
        };
        name.push(emit.extension(target));
        // `-.bf` must not mean standard output.
        PathBuf::from(if name == "-" { "./-".into() } else { name })
    }

    fn link(&self, object: &[u8], build: &Build) -> Result<Vec<u8>, Error> {
        self.in_scratch(build.target, |scratch| scratch.link(object, build))
    }

    /// Runs `work` in a scratch folder. Signals are deferred until the folder has been removed.
    fn in_scratch<T>(&self, target: Target, work: impl FnOnce(&Scratch) -> Result<T, Error>) -> Result<T, Error> {
        self.signals.hold();
        let result = Scratch::new(target, self.program.source.rules, &|| self.signals.was_caught())
            .and_then(|scratch| work(&scratch));
        self.signals.release();
        result
    }

    /// Compiles the program and runs it in befc's place. No file is left.
    pub(super) fn run(&self, feed: &Feed, toolchain: &Toolchain) -> Result<ExitCode, Error> {
        let input = self.open_input(feed)?;
        let build = toolchain.build(Target::default(), self.quiet)?;
        let object = with_progress(&build, || self.program.object(&build))?;

        self.signals.hold();
        let is_interrupted = || self.signals.was_caught();
        let scratch = Scratch::new(build.target, self.program.source.rules, &is_interrupted)?;
        let (executable, name) = (scratch.link_file(&object, &build)?, self.file.origin.path().as_os_str());
        os::run_in_place(scratch.into_folder(), &executable, name, &feed.arguments, input, self.signals)
    }
}
