//! Which linker and which `rustc` to run, and what to install where one is missing.

use crate::target::{System, Target};
use crate::{os, printable};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The status of a shell that has not found its command.
pub const NOT_FOUND: i32 = 127;

/// Another program, and what to call it in messages.
pub struct Tool {
    pub name: String,
    pub command: Command,
}

impl From<Command> for Tool {
    fn from(command: Command) -> Self {
        Self { name: printable::line(&command.get_program().to_string_lossy()), command }
    }
}

/// A blank variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
}

/// The command that a variable holds.
pub fn tool_from(name: &str) -> Option<Tool> {
    let value = variable(name)?;
    Some(Tool { name: printable::line(value.to_string_lossy().trim()), command: os::command_in(name, value) })
}

pub fn rustc() -> OsString {
    variable("RUSTC").unwrap_or_else(|| "rustc".into())
}

pub fn linker(chosen: Option<&OsStr>, target: Target) -> Tool {
    match chosen {
        Some(linker) => Command::new(linker).into(),
        None if target.is_windows() => Command::new(lld()).into(),
        None if target.is_host() => tool_from("CC").unwrap_or_else(|| Command::new("cc").into()),
        None => Command::new(format!("{}-gcc", target.gnu_name())).into(),
    }
}

/// `lld-link` if that is installed, and otherwise the LLD that comes with Rust.
fn lld() -> PathBuf {
    let named = |name: &str| format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let installed =
        std::env::split_paths(&path).map(|folder| folder.join(named("lld-link"))).find(|file| file.is_file());
    let of_rust = || {
        let libraries = Command::new(rustc()).args(["--print", "target-libdir"]).output().ok()?.stdout;
        let tools = Path::new(&os::name_from(libraries.trim_ascii_end())).with_file_name("bin");
        Some(tools.join(named("rust-lld"))).filter(|file| file.is_file())
    };
    installed.or_else(of_rust).unwrap_or("lld-link".into())
}

pub fn linker_advice(target: Target) -> String {
    if target.is_windows() {
        let command = if target.is_host() { "`winget install LLVM.LLVM`" } else { "on Debian, `apt install lld`" };
        return format!("install LLD ({command}), or name it with `--linker`; `befc interpret` needs no linker");
    }
    let package = if target.is_host() {
        Some("gcc".into())
    } else if target.system == System::Musl {
        // Debian has no cross compilers for musl.
        (target.processor == Target::default().processor).then(|| "musl-tools".into())
    } else {
        Some(format!("gcc-{}", target.gnu_name().replace('_', "-")))
    };
    let on_debian = package.map_or(String::new(), |package| format!(" (on Debian, `apt install {package}`)"));
    format!("install a C compiler for {target}{on_debian}, or name one with `--linker`; `befc interpret` needs none")
}

#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn only_packages_that_exist_are_suggested() {
    let advice = |target: &str| linker_advice(target.parse().unwrap());
    assert!(advice("x86_64-linux-musl").contains("`apt install musl-tools`"));
    assert!(advice("riscv64").contains("`apt install gcc-riscv64-linux-gnu`"));
    assert!(!advice("aarch64-linux-musl").contains("apt"));
}
