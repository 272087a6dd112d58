//! Errors, warnings and notes about a source, shown as rustc shows its own.

use crate::geometry::Pos;
use crate::printable;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use std::fmt;
use std::ops::Range;

/// How many bytes of a long row are shown on each side of the caret.
const WINDOW: usize = 48;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The source is no program.
    Error,
    /// The source probably does not mean what its author intended.
    Warning,
    /// Something that may be worth knowing.
    Note,
}

/// A message about a source. Its wording is for people and may change.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    help: Option<String>,
    excerpt: Option<Box<Excerpt>>,
}

/// The part of a line around one character, safe to print.
#[derive(Clone, Debug)]
pub struct Excerpt {
    line: usize,
    column: usize,
    offset: usize,
    text: String,
    caret: Range<usize>,
    /// The cell that the character is, if it is one.
    pub(crate) cell: Option<Pos>,
}

impl Excerpt {
    /// Around the byte at `offset` in `line`, the file's line number `number`.
    pub(crate) fn new(number: usize, line: &[u8], offset: usize) -> Self {
        let is_utf8 = str::from_utf8(line).is_ok();
        let starts_character =
            |at: &usize| !is_utf8 || line.get(*at).is_none_or(|&byte| !printable::is_continuation(byte));
        let boundary = |at: usize| (0..=at.min(line.len())).rev().find(starts_character).unwrap_or(0);
        let show = |bytes: &[u8]| match str::from_utf8(bytes) {
            Ok(text) if is_utf8 => printable::line(text),
            _ => bytes.iter().map(|&byte| printable::character(byte.into())).collect(),
        };

        let at = boundary(offset);
        let (from, to) = match line.len() {
            len if len <= 2 * WINDOW => (0, len),
            _ => (boundary(at.saturating_sub(WINDOW)), boundary(at + WINDOW)),
        };
        let before = format!("{}{}", if from > 0 { "..." } else { "" }, show(&line[from..at]));
        let after = if at == to { " ".into() } else { show(&line[at..to]) };
        Self {
            line: number,
            column: (0..at).filter(starts_character).count() + 1,
            offset: at,
            cell: None,
            caret: before.len()..before.len() + after.chars().next().map_or(0, char::len_utf8),
            text: format!("{before}{after}{}", if to < line.len() { "..." } else { "" }),
        }
    }

    pub(crate) fn line(&self) -> usize {
        self.line
    }

    pub(crate) fn column(&self) -> usize {
        self.column
    }

    #[cfg(feature = "cli")]
    pub(crate) fn column_in_bytes(&self) -> usize {
        self.offset + 1
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: printable::line(&message.into()), help: None, excerpt: None }
    }

    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub(crate) fn at(self, excerpt: Excerpt) -> Self {
        Self { excerpt: Some(excerpt.into()), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The message alone, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub(crate) fn advice(&self) -> Option<&str> {
        self.help.as_deref()
    }

    pub(crate) fn cell(&self) -> Option<Pos> {
        self.excerpt.as_ref()?.cell
    }

    /// The line of the file that it points at, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.excerpt.as_deref().map(Excerpt::line)
    }

    /// The character in that line, counted from 1.
    pub fn column(&self) -> Option<usize> {
        self.excerpt.as_deref().map(Excerpt::column)
    }

    /// The message with the file's name, the row, a caret and what to do, in ANSI colours or without.
    pub fn render(&self, file_name: &str, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let path = printable::line(file_name);
        let title = Group::with_title(level.primary_title(&self.message));
        let finish = |group: Group| {
            let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help.clone())));
            if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
        };
        let Some(Excerpt { line, column, text, caret, .. }) = self.excerpt.as_deref() else {
            // A note without an excerpt needs no file name: its message or the diagnostic before it has one.
            return finish(if self.severity == Severity::Note { title } else { title.element(Origin::path(&path)) });
        };
        let snippet = Snippet::source(text).path(&path).line_start(*line);
        let rendered = finish(title.element(snippet.annotation(AnnotationKind::Primary.span(caret.clone()))));
        // The renderer counts columns from the start of the window, not of the line.
        let within_window = text[..caret.start].chars().count() + 1;
        rendered.replacen(&format!(":{line}:{within_window}\n"), &format!(":{line}:{column}\n"), 1)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Excerpt { line, column, .. }) = self.excerpt.as_deref() {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}
