//! The cells that code was traced from. They are kept as spans, so that a long corridor costs no more than a short one.

use crate::geometry::{Address, Area, Direction, Pos, Rect, Size};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AssumptionId(u32);
cranelift_entity::entity_impl!(AssumptionId, "a");

/// The claim that some cells still mean what they were traced as. Outside a Befunge-93 string, all inert values mean
/// the same.
#[derive(Clone, Default)]
pub struct Assumption {
    pub spans: Vec<Span>,
    /// In Befunge-98, the rows and columns on which the code wraps. Their cells outside the torus must stay blank.
    pub lines: Vec<Line>,
    /// Whether the code may be a path through data that never runs, as when it wraps or the warm-up wrote on it.
    pub may_be_data: bool,
    /// Whether a cell is patched, so that the assumption holds only once the program has written that cell.
    pub awaits_writes: bool,
}

/// A row or a column of the torus.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub is_vertical: bool,
    pub index: u32,
}

impl Line {
    pub fn through(pos: Pos, direction: Direction) -> Self {
        Self { is_vertical: !direction.is_horizontal(), index: if direction.is_horizontal() { pos.y } else { pos.x } }
    }
}

/// Neighbouring cells in one row or one column.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub cells: Rect,
    /// Whether the cells must keep their exact values, as in a string. Otherwise any value that `Graph::may_pass`
    /// accepts may replace another.
    pub is_exact: bool,
}

impl Assumption {
    #[inline]
    pub fn add(&mut self, span: Span) {
        if let Some(last) = self.spans.last_mut() {
            let longer = Span { cells: last.cells.hull(span.cells), ..span };
            let is_straight = longer.cells.min.x == longer.cells.max.x || longer.cells.min.y == longer.cells.max.y;
            if last.is_exact == span.is_exact && is_straight && longer.len() <= last.len() + span.len() {
                *last = longer;
                return;
            }
        }
        self.spans.push(span);
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.lines.is_empty()
    }

    pub fn include(&mut self, other: &Self) {
        other.spans.iter().for_each(|&span| self.add(span));
        self.lines.extend(&other.lines);
        self.may_be_data |= other.may_be_data;
        self.awaits_writes |= other.awaits_writes;
    }

    pub fn meets(&self, rect: Rect) -> bool {
        self.spans.iter().any(|span| span.cells.meet(rect).is_some())
    }
}

impl Span {
    pub fn is_vertical(self) -> bool {
        self.cells.min.y != self.cells.max.y
    }

    pub fn len(self) -> u32 {
        (self.cells.max.x - self.cells.min.x) + (self.cells.max.y - self.cells.min.y) + 1
    }

    /// The cell this far from its top or left end.
    pub fn cell(self, index: u32) -> Pos {
        let Pos { x, y } = self.cells.min;
        if self.is_vertical() { Pos { x, y: y + index } } else { Pos { x: x + index, y } }
    }
}

/// The cells of some assumptions. It tells in logarithmic time whether one of them lies in a rectangle.
pub struct CellSet {
    rows: Lines,
    columns: Lines,
    torus: Size,
    /// The lines on which code wraps, sorted.
    wrapped: Vec<Line>,
}

/// Part of a row, or of a column: its number, and the first and last cell along it.
type Segment = (u32, u32, u32);

/// A segment tree. Level `n` has the sorted, disjoint segments of groups of `2^n` lines.
struct Lines(Vec<Vec<Segment>>);

impl CellSet {
    pub fn new<'a>(torus: Size, assumptions: impl Iterator<Item = &'a Assumption>) -> Self {
        let (mut rows, mut columns, mut wrapped) = (Vec::new(), Vec::new(), Vec::new());
        for assumption in assumptions {
            wrapped.extend(&assumption.lines);
            for span in &assumption.spans {
                let Rect { min, max } = span.cells;
                if span.is_vertical() { columns.push((min.x, min.y, max.y)) } else { rows.push((min.y, min.x, max.x)) }
            }
        }
        wrapped.sort_unstable();
        Self { rows: Lines::new(rows), columns: Lines::new(columns), torus, wrapped }
    }

    pub fn contains(&self, address: Address) -> bool {
        match self.torus.locate(address.x, address.y) {
            Some(pos) => self.meets(Rect::cell(pos)),
            None => {
                [false, true].into_iter().any(|is_vertical| self.has_line_through(Area::cell(address), is_vertical))
            }
        }
    }

    pub fn has_line_through(&self, Area { min, max }: Area, is_vertical: bool) -> bool {
        let (first, last) = if is_vertical { (min.x, max.x) } else { (min.y, max.y) };
        let next =
            self.wrapped.partition_point(|line| (line.is_vertical, i64::from(line.index)) < (is_vertical, first));
        self.wrapped.get(next).is_some_and(|line| line.is_vertical == is_vertical && i64::from(line.index) <= last)
    }

    pub fn meets(&self, Rect { min, max }: Rect) -> bool {
        self.rows.meet(min.y..max.y + 1, min.x, max.x) || self.columns.meet(min.x..max.x + 1, min.y, max.y)
    }
}

impl Lines {
    fn new(mut segments: Vec<Segment>) -> Self {
        let mut levels = Vec::new();
        loop {
            segments.sort();
            segments.dedup_by(|&mut (line, first, last), kept| {
                let touches = line == kept.0 && first <= kept.2 + 1;
                if touches {
                    kept.2 = kept.2.max(last);
                }
                touches
            });
            let coarser: Vec<Segment> = segments.iter().map(|&(line, first, last)| (line / 2, first, last)).collect();
            let is_top = segments.last().is_none_or(|&(line, ..)| line == 0);
            levels.push(std::mem::replace(&mut segments, coarser));
            if is_top {
                return Self(levels);
            }
        }
    }

    /// Whether any of these lines has a cell from `first` to `last`.
    fn meet(&self, mut lines: std::ops::Range<u32>, first: u32, last: u32) -> bool {
        for segments in &self.0 {
            let has_cell = |line: u32| {
                let next = segments.partition_point(|&(other, _, end)| (other, end) < (line, first));
                segments.get(next).is_some_and(|&(other, start, _)| other == line && start <= last)
            };
            if lines.is_empty() {
                return false;
            }
            // The lines at both ends are searched here, and the whole pairs among the rest on the next level.
            if has_cell(lines.start) || has_cell(lines.end - 1) {
                return true;
            }
            lines = lines.start.div_ceil(2)..lines.end / 2;
        }
        false
    }
}

#[test]
fn a_set_meets_just_the_rectangles_that_its_spans_do() {
    let rect =
        |[left, top, right, bottom]: [u32; 4]| Rect { min: Pos { x: left, y: top }, max: Pos { x: right, y: bottom } };
    let cells = [[0, 0, 0, 0], [2, 3, 5, 3], [4, 3, 7, 3], [9, 1, 9, 6], [1, 8, 2, 8], [3, 6, 3, 7], [6, 5, 6, 5]];
    for count in 0..=cells.len() {
        let spans = cells[..count].iter().map(|&cells| Span { cells: rect(cells), is_exact: false }).collect();
        let assumption = Assumption { spans, ..Assumption::default() };
        let set = CellSet::new(Size::CLASSIC, [&assumption].into_iter());
        let sides: Vec<(u32, u32)> = (0..18).flat_map(|low| (low..18).map(move |high| (low, high))).collect();
        for (&(left, right), &(top, bottom)) in sides.iter().flat_map(|a| sides.iter().map(move |b| (a, b))) {
            let rect = rect([left, top, right, bottom]);
            assert_eq!(set.meets(rect), assumption.meets(rect), "{rect}");
        }
    }
}
