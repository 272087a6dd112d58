//! Which C compiler and which `rustc` to run, and what to install where one is missing.

use crate::printable;
use crate::target::Target;
use std::ffi::{OsStr, OsString};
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

/// The shell command that a variable holds. Arguments that are added to it pass the shell untouched.
pub fn tool_from(name: &str) -> Option<Tool> {
    let mut script = variable(name)?;
    let shown = printable::line(script.to_string_lossy().trim());
    script.push(r#" "$@""#);
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script).arg(name);
    Some(Tool { name: shown, command })
}

pub fn rustc() -> OsString {
    variable("RUSTC").unwrap_or_else(|| "rustc".into())
}

pub fn linker(chosen: Option<&OsStr>, target: Target) -> Tool {
    match chosen {
        Some(linker) => Command::new(linker).into(),
        None if target.is_host() => tool_from("CC").unwrap_or_else(|| Command::new("cc").into()),
        None => Command::new(format!("{}-gcc", target.gnu_name())).into(),
    }
}

pub fn linker_advice(target: Target) -> String {
    let package = if target.is_host() {
        Some("gcc".into())
    } else if target.musl {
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
