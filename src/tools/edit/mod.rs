//! The editor. This file is its model, which knows no terminal: a document, a cursor that types along a heading, a
//! selection, and the history of changes. `keys` and `screen` connect it to the user, and `cli` to the file.

mod blocks;
mod document;
mod keys;
mod screen;
mod survey;
#[cfg(test)]
mod tests;

pub use keys::{Pane, Question, Request};
pub use survey::Survey;

use crate::dialect::Options;
use crate::geometry::{Direction, Size};
use crate::source::Unwritable;
use document::{Cell, Document, Row};
use std::ops::Range;
use std::path::Path;

/// The furthest column or row that the cursor goes to. No grid is larger.
const FURTHEST: usize = 1 << 25;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    pub x: usize,
    pub y: usize,
}

/// Where the next character goes, and how the pointer would meet it.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub at: Spot,
    pub heading: Direction,
    is_in_a_string: bool,
    /// Whether the last character typed makes the pointer pass over the next, as `#` does.
    is_bridged: bool,
}

/// What takes the document from one state to a neighbour in its history. Applying it gives the change that leads back.
struct Change {
    place: Range<usize>,
    rows: Vec<Row>,
    cursor: Cursor,
    anchor: Option<Spot>,
    revision: u64,
}

pub struct Editor {
    document: Document,
    pub cursor: Cursor,
    /// The corner of the selection that is opposite the cursor.
    pub anchor: Option<Spot>,
    /// The cursor before each character that has been typed since it was last moved, for Backspace.
    typed: Vec<Cursor>,
    clipboard: Vec<Vec<Cell>>,
    /// What the selection hides while it is being moved, and the revision for which that holds.
    beneath: Option<(u64, Vec<Vec<Cell>>)>,
    undos: Vec<Change>,
    redos: Vec<Change>,
    /// Each state of the document has a number of its own, which undoing brings back.
    pub revision: u64,
    revisions: u64,
    pub saved_revision: u64,
}

impl Editor {
    pub fn open(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Unwritable> {
        Ok(Self {
            document: Document::open(path, bytes, options)?,
            cursor: Cursor::default(),
            anchor: None,
            typed: Vec::new(),
            clipboard: Vec::new(),
            beneath: None,
            undos: Vec::new(),
            redos: Vec::new(),
            revision: 0,
            revisions: 0,
            saved_revision: 0,
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.document.bytes()
    }

    pub fn has_changes(&self) -> bool {
        self.revision != self.saved_revision
    }

    /// Moves the cursor. With `selects`, the selection stretches to it, and otherwise ends.
    pub fn go_to(&mut self, Spot { x, y }: Spot, selects: bool) {
        self.anchor = selects.then(|| self.anchor.unwrap_or(self.cursor.at));
        let at = Spot { x: x.min(FURTHEST), y: y.min(FURTHEST) };
        self.cursor = Cursor { at, heading: self.cursor.heading, ..Cursor::default() };
        self.typed.clear();
        self.beneath = None;
    }

    /// Writes a character at the cursor, and advances. An arrow turns the heading wherever it would turn the pointer.
    pub fn type_character(&mut self, character: char) {
        let text = character.to_string();
        let cells: Vec<Cell> = self.document.cells(text.as_bytes()).map(Cell::from).collect();
        // Heading right, the bytes of a character are written at once, so that the file stays valid UTF-8.
        if self.cursor.heading == Direction::Right {
            self.write(self.cursor.at, std::slice::from_ref(&cells));
        }
        for cell in cells {
            let before = self.cursor;
            if before.heading != Direction::Right {
                self.write(before.at, &[vec![cell]]);
            }
            self.typed.push(before);
            (self.cursor, self.anchor) = (self.after(before, character), None);
        }
    }

    fn after(&self, cursor: Cursor, character: char) -> Cursor {
        let (is_befunge98, runs) = (self.document.dialect.is_befunge98(), !cursor.is_in_a_string && !cursor.is_bridged);
        let heading = match character {
            _ if !runs => cursor.heading,
            '>' => Direction::Right,
            'v' => Direction::Down,
            '<' => Direction::Left,
            '^' => Direction::Up,
            ']' if is_befunge98 => cursor.heading.turned_right(),
            '[' if is_befunge98 => cursor.heading.turned_right().opposite(),
            _ => cursor.heading,
        };
        Cursor {
            at: self.next(cursor.at, heading),
            heading,
            is_in_a_string: cursor.is_in_a_string != (character == '"' && !cursor.is_bridged),
            is_bridged: runs && (character == '#' || is_befunge98 && "'s".contains(character)),
        }
    }

    /// Past the left or the top edge, the cursor wraps as the pointer would.
    fn next(&self, at: Spot, heading: Direction) -> Spot {
        match (at.towards(heading, 1), heading) {
            (next, _) if next != at => next,
            (_, Direction::Left) => Spot { x: self.document.width(at.y).max(Size::CLASSIC.width as usize) - 1, ..at },
            _ => Spot { y: self.document.rows.len().max(Size::CLASSIC.height as usize) - 1, ..at },
        }
    }

    /// Goes back along what was typed, round its corners too, and clears the cell there.
    pub fn backspace(&mut self) {
        if self.anchor.is_some() {
            return self.clear();
        }
        let behind = Cursor { at: self.cursor.at.towards(self.cursor.heading.opposite(), 1), ..self.cursor };
        let Some(back) = self.typed.pop().or((behind.at != self.cursor.at).then_some(behind)) else { return };
        self.write(back.at, &[vec![b" ".into()]]);
        self.cursor = back;
    }

    /// Goes to the next row, below the first character of this run of typing.
    pub fn new_line(&mut self) {
        let x = self.typed.first().map_or(0, |first| first.at.x);
        self.cursor.heading = Direction::Right;
        self.go_to(Spot { x, y: self.cursor.at.y + 1 }, false);
    }

    /// Writes lines of cells from a corner on.
    fn write(&mut self, corner: Spot, block: &[Vec<Cell>]) {
        self.rewrite(corner.y..corner.y + block.len(), |document, y, text| {
            let cells = &block[y - corner.y];
            document.replaced(text, corner.x..corner.x + cells.len(), cells)
        });
    }

    /// Gives some rows a new text, as one change. Rows are added at the end where they are needed.
    fn rewrite(&mut self, ys: Range<usize>, new_text: impl Fn(&Document, usize, &[u8]) -> Vec<u8>) {
        let (document, len) = (&self.document, self.document.rows.len());
        let mut rows = Vec::new();
        for y in ys.start.min(len)..ys.end {
            let row = document.rows.get(y).cloned().unwrap_or_else(|| document.blank_row());
            rows.push(if ys.contains(&y) { Row { text: new_text(document, y, &row.text), ..row } } else { row });
        }
        let place = ys.start.min(len)..ys.end.min(len);
        rows.truncate(rows.iter().rposition(|row| !row.text.is_empty()).map_or(0, |last| last + 1).max(place.len()));
        self.change(place, rows);
    }

    fn change(&mut self, place: Range<usize>, rows: Vec<Row>) {
        if self.document.rows[place.clone()] != rows {
            let (place, rows) = self.document.keeping_columns(place, rows);
            self.revisions += 1;
            let change = Change { place, rows, cursor: self.cursor, anchor: self.anchor, revision: self.revisions };
            let undo = self.apply(change);
            self.undos.push(undo);
            self.redos.clear();
        }
    }

    fn apply(&mut self, Change { place, rows, cursor, anchor, revision }: Change) -> Change {
        let new_place = place.start..place.start + rows.len();
        let rows = self.document.splice(place, rows);
        let back = Change { place: new_place, rows, cursor: self.cursor, anchor: self.anchor, revision: self.revision };
        (self.cursor, self.anchor, self.revision) = (cursor, anchor, revision);
        back
    }

    /// Returns whether there was a change to undo, as `redo` does.
    pub fn undo(&mut self) -> bool {
        let Some(change) = self.undos.pop() else { return false };
        let redo = self.apply(change);
        self.redos.push(redo);
        self.typed.clear();
        true
    }

    pub fn redo(&mut self) -> bool {
        let Some(change) = self.redos.pop() else { return false };
        let undo = self.apply(change);
        self.undos.push(undo);
        self.typed.clear();
        true
    }
}

impl Spot {
    /// The spot so many cells away, or else at the left or the top edge.
    pub fn towards(self, direction: Direction, cells: usize) -> Self {
        let delta = direction.delta() * cells as i64;
        Self { x: self.x.saturating_add_signed(delta.x as isize), y: self.y.saturating_add_signed(delta.y as isize) }
    }
}
