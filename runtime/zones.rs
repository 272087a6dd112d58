//! Tracks which zones of native code are stale.
//!
//! A write to a watched cell marks as *doubted* every span that holds the cell, and so the spans' assumptions, and the
//! zones that depend on those. The write also lifts the watch, so a cell that has become data costs nothing more.
//! Doubts are settled lazily, when a zone is about to run: it is valid again if each doubted cell means what it did
//! when it was traced.
//!
//! A write visits only the zones that have trusted the assumption since it was last doubted. So repeated writes stay
//! cheap even in a ladder that thousands of zones depend on.

use crate::abi::{self, MAX_SPAN, NO_ZONE, Span, Version, WATCHED, WATCHED_BLANK};
use crate::field::{self, Field};
use crate::{image, shared};
use core::cell::Cell;

/// Tells whether a row or a column of Befunge-98, numbered by [`abi::line`], is blank outside the torus.
pub type IsClear<'a> = &'a dyn Fn(u32) -> bool;

/// Singly linked lists over the rows of one of the image's tables, with a list for each owner. A row has one owner.
struct Lists {
    /// A link is a row's index plus `FIRST`. Any smaller value ends a list.
    heads: &'static mut [u32],
    next: &'static mut [u32],
}

/// In `Lists::next`: the row is in no list.
const UNLISTED: u32 = 0;
const FIRST: u32 = 2;

impl Lists {
    fn new(owners: usize, rows: usize) -> Self {
        let (heads, next) = shared::array(owners + rows).split_at_mut(owners);
        Self { heads, next }
    }

    fn add(&mut self, owner: u32, row: usize) {
        if self.next[row] == UNLISTED {
            self.next[row] = core::mem::replace(&mut self.heads[owner as usize], row as u32 + FIRST).max(FIRST - 1);
        }
    }

    /// Unlinks an owner's rows until `may_go` refuses one. Returns whether the list is now empty.
    fn drain(&mut self, owner: u32, mut may_go: impl FnMut(usize) -> bool) -> bool {
        while let Some(row) = self.heads[owner as usize].checked_sub(FIRST) {
            if !may_go(row as usize) {
                return false;
            }
            self.heads[owner as usize] = core::mem::replace(&mut self.next[row as usize], UNLISTED);
        }
        true
    }
}

pub struct Zones {
    field: Field,
    /// If no column is watched, a write outside the torus need not test the columns' marks.
    pub may_watch_columns: bool,
    /// The flags that native code tests.
    stale: &'static [Cell<u8>],
    /// Each assumption's doubted spans. `dependencies` has each zone's doubted dependencies.
    spans: Lists,
    dependencies: Lists,
    /// For each assumption, its dependencies that are not doubted.
    trusting: Lists,
}

impl Zones {
    pub fn new(field: Field, version: &Version) -> Self {
        // SAFETY: the stale flags follow `Shared`, one for each zone of any version.
        let stale = unsafe { shared::part(size_of::<abi::Shared>(), version.zone_count as usize) };
        let (assumptions, rows) = (version.assumption_count as usize, version.dependencies.len as usize);
        let spans = Lists::new(assumptions, version.spans.len as usize);
        Self {
            field,
            may_watch_columns: false,
            stale,
            spans,
            dependencies: Lists::new(stale.len(), rows),
            trusting: Lists::new(assumptions, rows),
        }
    }

    /// Watches the assumed cells. Code that the program has yet to write starts stale.
    pub fn arm(&mut self, is_clear: IsClear) {
        self.stale.iter().for_each(|flag| flag.set(0));
        // The spans are sorted, and those of columns have the greatest keys.
        let first_column = 2 * self.field.cells.len() as u32 + abi::line(0, true, self.field.height);
        self.may_watch_columns = image::spans().last().is_some_and(|span| span.key >= first_column);
        for (row, dependency) in image::dependencies().iter().enumerate() {
            self.trusting.add(dependency.assumption, row);
        }
        for (index, span) in image::spans().iter().enumerate() {
            if !watch(&self.field, span, WATCHED, is_clear) {
                self.doubt(index);
            }
        }
    }

    #[inline(never)]
    fn doubt(&mut self, span: usize) {
        let assumption = image::spans()[span].assumption;
        self.spans.add(assumption, span);
        self.trusting.drain(assumption, |row| {
            let zone = image::dependencies()[row].zone;
            self.dependencies.add(zone, row);
            self.stale[zone as usize].set(1);
            true
        });
    }

    pub fn watched_cell_changed(&mut self, cell: u32) {
        self.field.unmark(cell, WATCHED | WATCHED_BLANK);
        let Field { width, height, .. } = self.field;
        for is_vertical in [false, true] {
            self.doubt_spans_with(abi::span_key(cell % width, cell / width, is_vertical, width, height));
        }
    }

    pub fn watched_line_changed(&mut self, line: u32) {
        let cells = self.field.cells.len() as u32;
        self.field.unmark(cells + line, WATCHED);
        self.doubt_spans_with(2 * cells + line);
    }

    fn doubt_spans_with(&mut self, key: u32) {
        let spans = image::spans();
        let past = spans.partition_point(|span| span.key <= key);
        for index in (0..past).rev().take_while(|&index| key - spans[index].key < MAX_SPAN) {
            if key - spans[index].key < spans[index].len.into() {
                self.doubt(index);
            }
        }
    }

    /// Settles a zone's doubts, and returns whether it may run. The cost is amortised constant time for each write.
    pub fn revalidate(&mut self, zone: u32, is_clear: IsClear) -> bool {
        if zone == NO_ZONE {
            return true;
        }
        // A blank that was overwritten is likely to hold data again, so from now on it need only stay inert.
        let span_holds = |span: usize| watch(&self.field, &image::spans()[span], WATCHED_BLANK, is_clear);
        let assumption_holds = |row: usize| {
            let assumption = image::dependencies()[row].assumption;
            self.spans.drain(assumption, span_holds).then(|| self.trusting.add(assumption, row)).is_some()
        };
        let is_valid = self.dependencies.drain(zone, assumption_holds);
        self.stale[zone as usize].set((!is_valid).into());
        is_valid
    }
}

/// Checks that a span's cells mean what they did when they were traced, and watches them up to the first that does not.
/// Inert cells, or in Befunge-98 those of comments, get `blank_mark`. Returns whether all cells passed.
#[inline(never)]
fn watch(field: &Field, span: &Span, blank_mark: u8, is_clear: IsClear) -> bool {
    let cells = field.cells.len() as u32;
    if let Some(line) = span.key.checked_sub(2 * cells).filter(|_| cfg!(not(befunge93))) {
        return is_clear(line).then(|| field.mark(cells + line, WATCHED)).is_some();
    }
    let (mut cell, stride) = abi::span_cells(span.key, field.width, field.height);
    // Copies stay in registers, where each write of a mark would make the loop load the originals again.
    let (field, may_be_blank) = (*field, span.is_exact == 0);
    for &byte in &image::text()[span.text as usize..][..span.len.into()] {
        let (expected, value) = (field::narrow(byte.into()), field.get(cell));
        let is_blank = may_be_blank && field::may_pass(expected);
        if value != expected && !(is_blank && field::may_pass(value)) {
            return false;
        }
        field.mark(cell, if is_blank { blank_mark } else { WATCHED });
        cell += stride;
    }
    true
}
