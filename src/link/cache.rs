//! Keeps the runtimes that are built for other targets, since each takes seconds. Any of its files may be deleted.

use super::{RUNTIME_SOURCES, recipe, toolchain};
use crate::os;
use crate::target::Target;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The file for a runtime. Its name has a hash of all that goes into it: the sources, the options and `rustc`'s version.
pub fn place(target: Target, number: usize) -> Option<PathBuf> {
    let version = Command::new(toolchain::rustc()).arg("-vV").output().ok().filter(|output| output.status.success())?;
    let row @ (name, _) = recipe::RUNTIMES[number];
    let command = recipe::command("".as_ref(), &target.to_string(), row, "".as_ref(), "".as_ref());
    let mut hasher = DefaultHasher::new();
    (RUNTIME_SOURCES, Vec::from_iter(command.get_args()), version.stdout).hash(&mut hasher);
    Some(os::cache_folder()?.join("befc").join(format!("{target}-{name}-{:016x}", hasher.finish())))
}

/// Writes the file whole or not at all. A failure costs only the next compile's time.
pub fn keep(place: &Path, runtime: &[u8]) {
    let write = |folder: &Path| -> io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(runtime)?;
        file.as_file().sync_all()?;
        Ok(file.persist(place).map(drop)?)
    };
    _ = place.parent().map(write);
}
