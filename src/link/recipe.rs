//! How the runtime is compiled. `build.rs` shares this file.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// There is one for each language, so that an executable carries only its own. The name is a `cfg` of the sources.
pub const RUNTIMES: [&str; 2] = ["befunge93", "befunge98"];

/// It leaves the object in `out`, as the runtime's name with `.o`.
pub fn command(rustc: &OsStr, target: &str, runtime: &str, sources: &Path, out: &Path) -> Command {
    // Keeps the build folder's name out of the object, so that builds repeat.
    let mut remap = OsString::from("--remap-path-prefix=");
    remap.push(sources);
    remap.push("=runtime");

    let mut command = Command::new(rustc);
    command
        .arg(sources.join("lib.rs"))
        .args(["--edition=2024", "--crate-type=staticlib", "--target", target])
        .args(["--crate-name", runtime, "--cfg", runtime])
        // Asking for the object without the archive would skip LTO.
        .args(["--emit=link,obj", "-Clto=fat", "-Ccodegen-units=1"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Crelocation-model=pic"])
        // It would load both halves of a vector at once just after they were stored apart, which stalls.
        .arg("-Cno-vectorize-slp")
        .arg(remap)
        .arg("--out-dir")
        .arg(out);
    command
}
