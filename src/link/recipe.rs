//! How the runtime is compiled. `build.rs` shares this file.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// The runtimes, by name and with their `cfg` flags. An executable carries only what its language and memory need.
pub const RUNTIMES: [(&str, &[&str]); 3] =
    [("befunge93", &["befunge93"]), ("unbounded93", &["befunge93", "unbounded"]), ("befunge98", &["befunge98"])];

/// Every Windows executable is built for this target, whichever toolchain befc itself was built with.
pub const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// The name of the file that is linked. Windows needs the whole library, which also has the compiler's helpers and the
/// imports from the system's DLLs.
pub fn product(target: &str, name: &str) -> String {
    format!("{name}.{}", if target == WINDOWS { "lib" } else { "o" })
}

/// The `rustc` command that builds a runtime, and writes its `product` into `out`.
pub fn command(rustc: &OsStr, target: &str, (name, flags): (&str, &[&str]), sources: &Path, out: &Path) -> Command {
    // Keeps the build folder's name out of the object, so that builds repeat.
    let mut remap = OsString::from("--remap-path-prefix=");
    remap.push(sources);
    remap.push("=runtime");

    let mut command = Command::new(rustc);
    command
        .arg(sources.join("lib.rs"))
        .args(["--edition=2024", "--crate-type=staticlib", "--target", target])
        .args(["--crate-name", name])
        .args(flags.iter().flat_map(|flag| ["--cfg", flag]))
        // Asking for the object without the archive would skip LTO.
        .args(["--emit=link,obj", "-Clto=fat", "-Ccodegen-units=1"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Crelocation-model=pic"])
        // The SLP vectoriser would load both halves of a vector at once just after separate stores, which stalls.
        .arg("-Cno-vectorize-slp")
        .arg(remap)
        .arg("--out-dir")
        .arg(out);
    command
}
