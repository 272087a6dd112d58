//! Which file a name stands for, and the permissions of new files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

/// A file that is always empty.
pub const NO_INPUT: &str = "/dev/null";

/// What all the names of one regular file share.
pub type Identity = (u64, u64);

/// `None` unless it is a regular file, as in `identity_at`.
pub fn identity(file: &File) -> Option<Identity> {
    of_metadata(file.metadata())
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    of_metadata(fs::metadata(path))
}

fn of_metadata(metadata: io::Result<Metadata>) -> Option<Identity> {
    metadata.ok().filter(Metadata::is_file).map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Whether a path is to be written to and not replaced, as a device, a pipe or a descriptor is.
pub fn is_a_stream(path: &Path) -> bool {
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix));
    is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Gives a temporary file the permissions that any new file would have.
pub fn permit_as_usual(builder: &mut tempfile::Builder, executable: bool) {
    builder.permissions(Permissions::from_mode(if executable { 0o777 } else { 0o666 }));
}

/// Gives a file the permissions of the one that it is to replace, and its owner and group where that is allowed.
pub fn inherit_permissions(file: &File, _name: &Path, old: &Path) -> io::Result<()> {
    let old = fs::metadata(old)?;
    _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    file.set_permissions(old.permissions())
}
