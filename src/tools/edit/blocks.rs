//! Edits of whole rectangles, rows and columns.

use super::document::{Cell, is_blank};
use super::{Editor, Spot};
use crate::geometry::Direction;
use crate::source::lines_with_their_ends;
use std::ops::Range;

impl Editor {
    /// The columns and the rows of the selection, or else of the cursor's cell.
    pub fn selection(&self) -> [Range<usize>; 2] {
        let (at, anchor) = (self.cursor.at, self.anchor.unwrap_or(self.cursor.at));
        [(at.x, anchor.x), (at.y, anchor.y)].map(|(a, b)| a.min(b)..a.max(b) + 1)
    }

    pub fn select_all(&mut self) {
        let height = self.document.rows.len().max(1);
        let width = (0..height).map(|y| self.document.width(y)).max().unwrap_or(0).max(1);
        self.go_to(Spot { x: width - 1, y: height - 1 }, false);
        self.go_to(Spot::default(), true);
    }

    fn read(&self, [xs, ys]: [Range<usize>; 2]) -> Vec<Vec<Cell>> {
        ys.map(|y| self.document.read(y, xs.clone())).collect()
    }

    pub fn copy(&mut self) {
        self.clipboard = self.read(self.selection());
    }

    pub fn clear(&mut self) {
        let [xs, ys] = self.selection();
        let blanks = vec![Cell::from(b" "); xs.len()];
        self.rewrite(ys, |document, _, text| document.replaced(text, xs.clone(), &blanks));
    }

    /// Writes what was copied over the cells from the selection's corner on. Returns whether anything was copied.
    pub fn paste(&mut self) -> bool {
        self.paste_block(&self.clipboard.clone());
        !self.clipboard.is_empty()
    }

    /// Text from outside is laid out as in a file, so its arrows turn nothing.
    pub fn paste_text(&mut self, text: &str) {
        let text = text.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
        let lines = lines_with_their_ends(text.as_bytes());
        let block: Vec<Vec<Cell>> =
            lines.map(|(line, _)| self.document.cells(line).map(Cell::from).collect()).collect();
        self.paste_block(&block);
    }

    fn paste_block(&mut self, block: &[Vec<Cell>]) {
        let [xs, ys] = self.selection();
        self.write(Spot { x: xs.start, y: ys.start }, block);
        self.go_to(Spot { x: xs.start, y: ys.start }, false);
    }

    /// Moves the selected cells by one. The cells that they pass over come back, so only those on which they stay are
    /// lost.
    pub fn move_selection(&mut self, direction: Direction) {
        let [xs, ys] = self.selection();
        let from = Spot { x: xs.start, y: ys.start };
        let to = from.towards(direction, 1);
        if to == from {
            return;
        }
        let (new_xs, new_ys) = (to.x..to.x + xs.len(), to.y..to.y + ys.len());
        let block = self.read([xs.clone(), ys.clone()]);
        let beneath = self.beneath.take().filter(|(revision, _)| *revision == self.revision);
        let beneath = beneath.map_or_else(|| vec![vec![Cell::from(b" "); xs.len()]; ys.len()], |(_, cells)| cells);

        let document = &self.document;
        let without_the_block = |y: usize| match ys.contains(&y) {
            true => document.replaced(document.text(y), xs.clone(), &beneath[y - from.y]),
            false => document.text(y).to_vec(),
        };
        let rows = from.y.min(to.y)..ys.end.max(new_ys.end);
        let (mut texts, mut hidden) = (Vec::from_iter(rows.clone().map(without_the_block)), Vec::new());
        for (cells, y) in block.iter().zip(new_ys) {
            let text = &mut texts[y - rows.start];
            let old = document.cells(text).skip(to.x).chain(std::iter::repeat(&b" "[..]));
            hidden.push(old.take(xs.len()).map(Cell::from).collect());
            *text = document.replaced(text, new_xs.clone(), cells);
        }
        self.rewrite(rows.clone(), |_, y, _| texts[y - rows.start].clone());
        self.cursor.at = self.cursor.at.towards(direction, 1);
        self.anchor = self.anchor.map(|anchor| anchor.towards(direction, 1));
        self.beneath = Some((self.revision, hidden));
        self.typed.clear();
    }

    /// Inserts as many rows as are selected, above the first of them.
    pub fn insert_rows(&mut self) {
        let [_, ys] = self.selection();
        if ys.start < self.document.rows.len() {
            self.change(ys.start..ys.start, vec![self.document.blank_row(); ys.len()]);
        }
        self.go_to(self.cursor.at, false);
    }

    pub fn delete_rows(&mut self) {
        let ([_, ys], len) = (self.selection(), self.document.rows.len());
        self.change(ys.start.min(len)..ys.end.min(len), Vec::new());
        self.go_to(Spot { y: ys.start, ..self.cursor.at }, false);
    }

    /// Inserts as many columns as are selected, left of the first of them.
    pub fn insert_columns(&mut self) {
        let [xs, _] = self.selection();
        self.replace_columns(xs.start..xs.start, &vec![Cell::from(b" "); xs.len()]);
    }

    pub fn delete_columns(&mut self) {
        let [xs, _] = self.selection();
        self.replace_columns(xs, &[]);
    }

    /// A row that has only blanks from these columns on keeps its bytes.
    fn replace_columns(&mut self, xs: Range<usize>, cells: &[Cell]) {
        self.rewrite(0..self.document.rows.len(), |document, _, text| {
            let has_code_there = !document.cells(text).skip(xs.start).all(is_blank);
            if has_code_there { document.replaced(text, xs.clone(), cells) } else { text.into() }
        });
        self.go_to(Spot { x: xs.start, ..self.cursor.at }, false);
    }
}
