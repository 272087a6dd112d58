//! Bytes to a grid: decode the text, recognise its form, settle the dialect, and lay out the rows.

mod fence;
mod grid;
mod header;
mod heading;
pub mod language;
mod paths;
mod row_list;
mod text;
mod written_arrows;

pub use heading::Heading;
pub use paths::Paths;

use crate::budgets::Work;
use crate::diagnostic::{Diagnostic, Excerpt, Severity};
use crate::dialect::{Dialect, Options, Rules, Torus};
use crate::error::Error;
use crate::geometry::{Address, Pos};
use crate::grid::Grid;
use crate::printable::is_continuation;
use header::Header;
use row_list::{ListFound, RowList, advice};
use std::borrow::Cow;
use std::path::Path;
use text::Text;

pub const MAX_FILE_SIZE: usize = 64 << 20;
/// Choosing the language may take `1 / CHOOSING_SHARE` of the budget.
const CHOOSING_SHARE: u64 = 8;
const SEVERAL_CASES: &str = "a file holds one program; give each a file of its own, and run them all with `befc test`";

/// A program as it was read.
pub struct Source {
    pub rules: Rules,
    pub grid: Grid,
    /// The file's name without its folder, for Befunge-98's `y`. In other languages it is empty.
    pub name: Vec<u8>,
    /// Whether `--grid`, `--cells` or `--memory` was given, which says that the user means Befunge-93.
    pub has_torus_option: bool,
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

impl Source {
    /// Reads a program from `bytes`. The file is not opened: `path` only chooses the language and names the source.
    pub fn read(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Error> {
        if bytes.len() > MAX_FILE_SIZE {
            return Err(Diagnostic::error("the source is larger than the limit of 64 MiB").into());
        }
        let (mut warnings, mut work) = (Vec::new(), Work::for_source(bytes.len()));
        let mut text = Text::decode(bytes)?;
        if options.dialect != Some(Dialect::Cfunge) {
            text.mend_no_break_spaces();
        }
        let text = fence::inside(&text).unwrap_or(text);
        let list = match RowList::read(&text) {
            ListFound::Whole(list) => Some(list),
            ListFound::FollowedBy(offset) if options.dialect.is_none() => {
                return Err(advice::after_list(&text, offset).into());
            }
            _ => None,
        };
        warnings.extend(
            list.as_ref().map_or_else(|| advice::near_miss(&text), |list| advice::doubtful_escape(&text, list)),
        );
        let header =
            Header::find(text.lines()).filter(|_| matches!(options.dialect, None | Some(Dialect::Befungulator)));
        let (form, default) = match (list, &header) {
            (Some(list), _) => (Form::List(list), Dialect::Codesignal),
            (None, Some(header)) => (Form::Lines(header.last_line + 1), Dialect::Befungulator),
            (None, None) => (Form::Lines(0), Dialect::Befunge93),
        };
        let mut rows = Rows { is_dropped: None, text, form };
        let name = path.file_name().unwrap_or_default();
        let is_named_b98 = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("b98"));
        let mut dialect = options.dialect.unwrap_or(default);
        let has_torus_option = options.about_the_torus().is_some();
        if is_named_b98 && default == Dialect::Befunge93 && options.dialect.is_none() && !has_torus_option {
            let befunge93 = Rules::new(dialect, options)?;
            if work.share(CHOOSING_SHARE, |work| rows.are_befunge98(&befunge93, work)) {
                dialect = Dialect::Befunge98;
            } else {
                let message =
                    format!("`{}` is read as Befunge-93; if it is not, pass `--dialect befunge98`", name.display());
                warnings.push(Diagnostic::new(Severity::Note, message));
            }
        }

        let rules = Rules::new(dialect, options)?;
        rows.is_dropped = match dialect {
            Dialect::Befungulator if rows.text.is_utf8 => Some(is_continuation),
            dialect if dialect.is_befunge98() => Some(|byte| byte == b'\x0c'),
            _ => None,
        };
        let size = match header {
            Some(header) => header.size(&rows, &mut warnings)?,
            None => grid::torus(&rows, &rules, &mut warnings)?,
        };
        let name = if dialect.is_befunge98() { name.as_encoded_bytes().into() } else { Vec::new() };
        Ok(Self { rules, grid: Grid::new(size, &rows), name, has_torus_option, warnings, work, rows })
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
            warnings: Vec::new(),
            work: self.work,
            rows,
        })
    }

    /// A cell's value before the program has run.
    pub fn initial(&self, pos: Pos) -> i64 {
        self.rules.cells.narrow(self.grid.byte(pos).into())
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
    /// Rows that do not even fit Befunge-93's torus are taken for Befunge-98.
    fn are_befunge98(&self, befunge93: &Rules, work: &mut Work) -> bool {
        let Ok(size) = grid::torus(self, befunge93, &mut Vec::new()) else { return true };
        language::is_befunge98(&Grid::new(size, self), befunge93, work)
    }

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
