//! Opens the user's editor at a place in the source.

use crate::Error;
use crate::diagnostic::Excerpt;
use crate::link::toolchain::command_from;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

pub fn edit(path: &Path, place: &Excerpt) -> Result<(), Error> {
    let named = command_from("EDITOR").transpose().or_else(|| command_from("VISUAL").transpose());
    let mut editor = named.transpose()?.unwrap_or_else(|| Command::new("vi"));
    let program = Path::new(editor.get_program()).to_owned();
    let mut run = || {
        // An absolute path cannot be taken for an option.
        editor.args(arguments(&program, std::path::absolute(path)?.into(), place.line(), place.column()));
        if !io::stdin().is_terminal() {
            editor.stdin(File::options().read(true).write(true).open("/dev/tty")?);
        }
        let status = editor.status()?;
        if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) }
    };
    run().map_err(Error::io(format!("edit with `{}` (set EDITOR)", program.display())))
}

/// Nearly every editor takes `+LINE`, but each has its own way to take a column.
fn arguments(editor: &Path, mut file: OsString, line: usize, column: usize) -> Vec<OsString> {
    let position = match editor.file_stem().and_then(|name| name.to_str()).unwrap_or_default() {
        "vim" | "nvim" => format!("+call cursor({line},{column})"),
        "nano" => format!("+{line},{column}"),
        "emacs" | "emacsclient" | "kak" | "micro" => format!("+{line}:{column}"),
        name @ ("code" | "codium" | "hx" | "subl" | "zed") => {
            file.push(format!(":{line}:{column}"));
            return name.starts_with("cod").then(|| "--goto".into()).into_iter().chain([file]).collect();
        }
        _ => format!("+{line}"),
    };
    vec![position.into(), file]
}
