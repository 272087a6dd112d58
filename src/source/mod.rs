//! Bytes to a grid: decode the text, recognise its form, settle the dialect, and lay out the rows.

mod fence;
mod grid;
mod header;
mod placement;
mod row_list;
mod text;

pub use header::Header;
pub use placement::{Placement, Unwritable};
pub use text::lines_with_their_ends;

use crate::budgets::Work;
use crate::diagnostic::{Diagnostic, Excerpt};
use crate::dialect::{Dialect, Options, Rules, Torus};
use crate::error::Error;
use crate::geometry::{Address, Pos};
use crate::grid::Grid;
use crate::printable::is_continuation;
use row_list::{ListFound, RowList, advice};
use std::borrow::Cow;
use std::path::Path;
use text::Text;

pub const MAX_FILE_SIZE: usize = 64 << 20;
const SEVERAL_CASES: &str = "a file holds one program; give each a file of its own, and run them all with `befc test`";

/// A program as it was read.
pub struct Source {
    pub rules: Rules,
    pub grid: Grid,
    /// The file's name without its folder, for Befunge-98's `y`. In other languages it is empty.
    pub name: Vec<u8>,
    /// Whether `--grid`, `--cells` or `--memory` was given, which says that the user means Befunge-93.
    pub has_torus_option: bool,
    /// The extension of the file's name, in lower case.
    pub extension: String,
    /// Warnings about the file's form. `lint` makes those about what the program executes.
    pub warnings: Vec<Diagnostic>,
    /// The budget for compiling the program, with what reading it has already spent.
    pub work: Work,
    rows: Rows,
}

/// Where the rows are in the text.
struct Rows {
    text: Text,
    form: Form,
    /// Tells which bytes take no cell: a form feed in Befunge-98, or a UTF-8 continuation byte in Befungulator.
    is_dropped: Option<fn(u8) -> bool>,
}

enum Form {
    /// Each line is a row, after this many lines of header.
    Lines(usize),
    List(RowList),
}

struct Recognised {
    rows: Rows,
    dialect: Dialect,
    header: Option<Header>,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Decodes a file, and settles its form and its dialect.
fn recognise(
    path: &Path,
    bytes: &[u8],
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Recognised, Diagnostic> {
    let is_named_befunge98 = extension(path) == "b98" && options.about_the_torus().is_none();
    let chosen = options.dialect.or(is_named_befunge98.then_some(Dialect::Befunge98));
    let mut text = Text::decode(bytes)?;
    if chosen != Some(Dialect::Cfunge) {
        text.mend_no_break_spaces();
    }
    // Under these two a launcher line is code, as it is in those interpreters.
    if !matches!(chosen, Some(Dialect::Bef | Dialect::Cfunge)) {
        text.drop_launcher();
    }
    let text = fence::inside(&text).unwrap_or(text);
    let list = match RowList::read(&text) {
        ListFound::Whole(list) => Some(list),
        ListFound::FollowedBy(offset) if chosen.is_none() => return Err(advice::after_list(&text, offset)),
        _ => None,
    };
    warnings
        .extend(list.as_ref().map_or_else(|| advice::near_miss(&text), |list| advice::doubtful_escape(&text, list)));
    let header = Header::find(text.lines()).filter(|_| matches!(chosen, None | Some(Dialect::Befungulator)));
    let (form, default) = match (list, &header) {
        (Some(list), _) => (Form::List(list), Dialect::Codesignal),
        (None, Some(header)) => (Form::Lines(header.last_line + 1), Dialect::Befungulator),
        (None, None) => (Form::Lines(0), Dialect::Befunge93),
    };
    let dialect = chosen.unwrap_or(default);
    let is_dropped: Option<fn(u8) -> bool> = match dialect {
        Dialect::Befungulator if text.is_utf8 => Some(is_continuation),
        dialect if dialect.is_befunge98() => Some(|byte| byte == b'\x0c'),
        _ => None,
    };
    Ok(Recognised { rows: Rows { text, form, is_dropped }, dialect, header })
}

impl Source {
    /// Reads a program from `bytes`. The file is not opened: `path` only chooses the language and names the source.
    pub fn read(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Error> {
        if bytes.len() > MAX_FILE_SIZE {
            return Err(Diagnostic::error("the source is larger than the limit of 64 MiB").into());
        }
        let mut warnings = Vec::new();
        let Recognised { rows, dialect, header } = recognise(path, bytes, options, &mut warnings)?;
        let rules = Rules::new(dialect, options)?;
        let size = match header {
            Some(header) => header.size(&rows, &mut warnings)?,
            None => grid::torus(&rows, &rules, &mut warnings)?,
        };
        let name = path.file_name().filter(|_| dialect.is_befunge98()).unwrap_or_default();
        Ok(Self {
            rules,
            grid: Grid::new(size, &rows),
            name: name.as_encoded_bytes().into(),
            has_torus_option: options.about_the_torus().is_some(),
            extension: extension(path),
            warnings,
            work: Work::for_source(bytes.len()),
            rows,
        })
    }

    /// The rows, a line each.
    pub fn plain_text(&self) -> Vec<u8> {
        self.rows.iter().collect::<Vec<_>>().join(&b'\n')
    }

    /// The same program with other text or on another torus, so that a lint can test a suggestion.
    pub fn variant(&self, plain_text: &[u8], torus: Torus) -> Option<Self> {
        let rules = Rules { torus, ..self.rules };
        let mut text = Text::decode(plain_text).ok()?;
        text.mend_no_break_spaces();
        let rows = Rows { text, form: Form::Lines(0), is_dropped: None };
        let size = grid::torus(&rows, &rules, &mut Vec::new()).ok()?;
        Some(Self {
            rules,
            grid: Grid::new(size, &rows),
            name: Vec::new(),
            has_torus_option: self.has_torus_option,
            extension: self.extension.clone(),
            warnings: Vec::new(),
            work: self.work,
            rows,
        })
    }

    /// A cell's value before the program has run.
    pub fn initial(&self, pos: Pos) -> i64 {
        self.rules.cells.narrow(self.grid.byte(pos).into())
    }

    /// Whether the text has a form feed, with which Trefunge starts its next plane.
    pub fn has_planes(&self) -> bool {
        self.rows.text.bytes.contains(&b'\x0c')
    }

    pub fn is_utf8(&self) -> bool {
        self.rows.text.is_utf8
    }

    pub fn can_hold_code(&self, cell: Address) -> bool {
        self.rules.is_befunge98() || self.grid.size.locate(cell.x, cell.y).is_some()
    }

    pub fn excerpt(&self, pos: Pos) -> Excerpt {
        self.rows.excerpt(pos.x as usize, pos.y as usize)
    }

    /// The line of the file, counted from 1, that each row of the torus stands on.
    pub fn line_numbers(&self) -> Vec<usize> {
        let height = self.grid.size.height as usize;
        match &self.rows.form {
            Form::Lines(skipped) => (self.rows.text.first_line + skipped..).take(height).collect(),
            Form::List(list) => list.line_numbers(&self.rows.text, height),
        }
    }
}

impl Rows {
    /// Each row's cells. Where a multi-byte character takes one cell, that holds its first byte, which is no
    /// instruction.
    fn iter(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let rows: Box<dyn Iterator<Item = Cow<[u8]>>> = match &self.form {
            Form::Lines(skipped) => Box::new(self.text.lines().skip(*skipped).map(|(_, line)| line.into())),
            Form::List(list) => Box::new(list.rows(&self.text)),
        };
        rows.map(|row| match self.is_dropped {
            Some(is_dropped) => row.iter().copied().filter(|&byte| !is_dropped(byte)).collect(),
            None => row,
        })
    }

    fn excerpt(&self, x: usize, y: usize) -> Excerpt {
        let mut excerpt = self.excerpt_in_the_file(x, y);
        excerpt.cell = Some(Pos { x: x as u32, y: y as u32 });
        excerpt
    }

    fn excerpt_in_the_file(&self, x: usize, y: usize) -> Excerpt {
        let (start, spelling, escaped) = match &self.form {
            Form::Lines(skipped) => match self.text.lines().nth(skipped + y) {
                Some((start, line)) => (start, line, false),
                None => return Excerpt::new(self.text.first_line + skipped + y, b"", 0),
            },
            Form::List(list) => list.spelling(&self.text, y),
        };
        let (mut offset, mut cells) = (0, 0);
        while offset < spelling.len() {
            let (len, width) = match spelling[offset] {
                b'\\' if escaped => row_list::escape_extent(&spelling[offset..]),
                byte => (1, usize::from(!self.is_dropped.is_some_and(|is_dropped| is_dropped(byte)))),
            };
            cells += width;
            if cells > x {
                break;
            }
            offset += len;
        }
        self.text.excerpt(start + offset)
    }
}
