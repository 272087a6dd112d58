//! Opens the user's editor at a place in the source.

use crate::diagnostic::Excerpt;
use crate::link::toolchain::{NOT_FOUND, Tool, tool_from};
use crate::{Error, os};
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

pub fn edit(path: &Path, place: &Excerpt) -> Result<(), Error> {
    let Tool { name, mut command } =
        tool_from("EDITOR").or_else(|| tool_from("VISUAL")).unwrap_or_else(|| Command::new(os::DEFAULT_EDITOR).into());
    let mut run = || {
        // An absolute path cannot be taken for an option.
        command.args(arguments(&name, std::path::absolute(path)?.into(), place));
        if !io::stdin().is_terminal() {
            command.stdin(os::keyboard()?);
        }
        match command.status()? {
            status if status.success() => Ok(()),
            status if status.code() == Some(NOT_FOUND) => Err(io::Error::other("it is not found")),
            status => Err(io::Error::other(status.to_string())),
        }
    };
    run().map_err(Error::io(format!("edit with `{name}` (set EDITOR)")))
}

/// Nearly every editor takes `+LINE`, but each has its own way to take a column.
fn arguments(command: &str, mut file: OsString, place: &Excerpt) -> Vec<OsString> {
    let (line, column) = (place.line(), place.column());
    // The editor need not be the first word: `env TERM=xterm vim`.
    for word in shlex::Shlex::new(command) {
        let position = match Path::new(&word).file_stem().and_then(|name| name.to_str()).unwrap_or_default() {
            "vim" | "nvim" => format!("+call cursor({line},{})", place.column_in_bytes()),
            "notepad" => return vec![file],
            "nano" => format!("+{line},{column}"),
            "emacs" | "emacsclient" | "kak" | "micro" => format!("+{line}:{column}"),
            name @ ("code" | "codium" | "hx" | "subl" | "zed") => {
                file.push(format!(":{line}:{column}"));
                return name.starts_with("cod").then(|| "--goto".into()).into_iter().chain([file]).collect();
            }
            _ => continue,
        };
        return vec![position.into(), file];
    }
    vec![format!("+{line}").into(), file]
}
