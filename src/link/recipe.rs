//! How the runtime is compiled. `build.rs` shares this file.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// The runtimes, one for each language, so that an executable carries only its own. Each name is also a `cfg` flag.
pub const RUNTIMES: [&str; 2] = ["befunge93", "befunge98"];

/// The `rustc` command that builds a runtime. It writes the object into `out`, under the runtime's name with `.o`.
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
        // The SLP vectoriser would load both halves of a vector at once just after separate stores, which stalls.
        .arg("-Cno-vectorize-slp")
        // The fallback is a third slower if the head of its loop happens to cross a cache line.
        .arg("-Cllvm-args=-align-loops=32")
        .arg(remap)
        .arg("--out-dir")
        .arg(out);
    command
}
