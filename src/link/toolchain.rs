//! Which C compiler and which `rustc` to run, and what to install where one is missing.

use crate::error::Error;
use crate::target::Target;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The command that a variable holds, with its arguments, split as a shell would.
pub fn command_from(name: &str) -> Result<Option<Command>, Error> {
    let Some(value) = variable(name) else { return Ok(None) };
    let words = shlex::bytes::split(value.as_bytes())
        .ok_or_else(|| Error::io(format!("read `{name}`"))(io::Error::other("a quote is not closed")))?;
    let mut words = words.into_iter().map(OsString::from_vec);
    let Some(program) = words.next() else { return Ok(None) };
    let mut command = Command::new(program);
    command.args(words);
    Ok(Some(command))
}

pub fn rustc() -> OsString {
    variable("RUSTC").unwrap_or_else(|| "rustc".into())
}

pub fn linker(chosen: Option<&OsStr>, target: Target) -> Result<Command, Error> {
    Ok(match chosen {
        Some(linker) => Command::new(linker),
        None if target.is_host() => command_from("CC")?.unwrap_or_else(|| Command::new("cc")),
        None => Command::new(format!("{}-gcc", target.gnu_name())),
    })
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
    format!("install a C compiler for {target}{on_debian}, or name one with `--linker`")
}

#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn only_packages_that_exist_are_suggested() {
    let advice = |target: &str| linker_advice(target.parse().unwrap());
    assert!(advice("x86_64-linux-musl").contains("`apt install musl-tools`"));
    assert!(advice("riscv64").contains("`apt install gcc-riscv64-linux-gnu`"));
    assert!(!advice("aarch64-linux-musl").contains("apt"));
}
