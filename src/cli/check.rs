//! `befc check`.

use super::args::{Check, Language, MessageFormat};
use super::files::Origin;
use super::{exit_status, report, say, show, stdio};
use crate::{Diagnostic, Error, Severity};
use serde_json::json;
use std::process::ExitCode;

/// A program that fails does not keep the later ones from being checked.
pub fn run(args: &Check, language: &Language) -> Result<ExitCode, Error> {
    let (mut status, mut warnings) = (0, 0);
    for origin in args.origins() {
        let diagnostics = diagnose(&origin, language).unwrap_or_else(|error| {
            status = status.max(exit_status(&error));
            match error {
                Error::Source(diagnostic) => vec![*diagnostic],
                _ if args.message_format == MessageFormat::Json => vec![Diagnostic::error(error.to_string())],
                _ => {
                    report(&error);
                    Vec::new()
                }
            }
        });
        warnings += diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Warning).count();
        for diagnostic in
            diagnostics.iter().filter(|diagnostic| !language.quiet || diagnostic.severity() == Severity::Error)
        {
            match args.message_format {
                MessageFormat::Human => show(diagnostic, &origin.name()),
                MessageFormat::Json => stdio::print(json_line(diagnostic, &origin.name()).as_bytes())?,
            }
        }
    }
    if args.deny_warnings && warnings > 0 {
        say(&format!("error: `--deny-warnings` denies {warnings} warning{}\n", if warnings == 1 { "" } else { "s" }));
        status = status.max(1);
    }
    Ok(status.into())
}

fn diagnose(origin: &Origin, language: &Language) -> Result<Vec<Diagnostic>, Error> {
    let (_, program) = origin.read(&language.options())?;
    Ok([program.warnings(), &program.findings()?].concat())
}

/// One diagnostic as a line of JSON. Its fields are a stable interface: see docs/commands.md.
fn json_line(diagnostic: &Diagnostic, file_name: &str) -> String {
    let severity = match diagnostic.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let object = json!({
        "file": file_name, "line": diagnostic.line(), "column": diagnostic.column(), "severity": severity,
        "message": diagnostic.message(), "help": diagnostic.advice(), "rendered": diagnostic.render(file_name, false),
    });
    format!("{object}\n")
}
