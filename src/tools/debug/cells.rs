//! The pane of cells: as characters where code can lie, and as numbers elsewhere or on request.

use super::Debugger;
use super::screen::arrow;
use crate::geometry::Address;
use crate::interpret::Upcoming;
use crate::printable;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};
use std::collections::BTreeSet;

/// How many cells of context scrolling keeps around the pointer.
pub const MARGIN: i64 = 4;
/// The least width of a column of numbers.
const COLUMN: usize = 5;

/// The `count` rows or columns from `first` on.
fn span(first: i64, count: usize) -> impl Iterator<Item = i64> + Clone {
    (first..=i64::MAX).take(count)
}

/// Scrolls `first`, the first row or column in view, by the least amount that shows `at` with a margin around it.
pub fn reveal(first: i64, at: i64, shown: usize, margin: i64) -> i64 {
    let last = shown.max(1) as i64 - 1;
    let margin = margin.min(last / 2);
    first.clamp(at.saturating_sub(last - margin), at.saturating_sub(margin))
}

fn is_in_view(first: i64, at: i64, shown: usize) -> bool {
    reveal(first, at, shown, 0) == first
}

/// The instruction pointers that are highlighted: the one that runs next, and the cells of the other threads.
struct Pointers {
    next: Upcoming,
    others: BTreeSet<Address>,
}

impl Debugger<'_> {
    pub(super) fn draw_cells(&mut self, frame: &mut Frame, area: Rect) {
        let others = self.threads().skip(1).map(|(_, cell, _)| cell).collect();
        let pointers = Pointers { next: self.machine().upcoming(), others };
        let inner = Block::bordered().inner(area);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let (title, rows) = if self.wants_numbers || !self.can_hold_code(self.selected()) {
            (format!(" Memory around {} ", self.selected()), self.numbers(width, height, &pointers))
        } else {
            self.scroll_characters(width, height);
            let size = self.machine().field.size();
            let name = if self.machine().funge.is_some() { "Space".into() } else { format!("Grid {size}") };
            (format!(" {name} from {} ", self.scroll), self.characters(width, height, &pointers))
        };
        frame.render_widget(Paragraph::new(rows).block(Block::bordered().title(title)), area);
    }

    fn scroll_characters(&mut self, width: usize, height: usize) {
        let scrolled = |first: i64, at: i64, shown: usize, source: u32| {
            if self.cursor.is_some() && is_in_view(first, at, shown) {
                return first;
            }
            let first = reveal(first, at, shown, MARGIN);
            // While the selected cell is in the source, the margin does not scroll the view past the source's edge.
            let within = first.min(i64::from(source) - shown as i64).max(0);
            if (0..source.into()).contains(&at) { within } else { first }
        };
        let (selected, size) = (self.selected(), self.machine().field.size());
        self.scroll = Address {
            x: scrolled(self.scroll.x, selected.x, width, size.width),
            y: scrolled(self.scroll.y, selected.y, height, size.height),
        };
    }

    fn characters(&self, width: usize, height: usize, pointers: &Pointers) -> Vec<Line<'static>> {
        let mut rows = Vec::new();
        for y in span(self.scroll.y, height) {
            let mut row = Line::default();
            for cell in span(self.scroll.x, width).map(|x| Address { x, y }).filter(|&cell| self.can_hold_code(cell)) {
                let value = self.machine().read(cell);
                let is_blank_pointer = cell == pointers.next.cell && value == i64::from(b' ');
                let c = if is_blank_pointer { arrow(pointers.next.delta) } else { printable::cell(value) };
                row.push_span(Span::styled(c.to_string(), self.style(cell, pointers)));
            }
            rows.push(row);
        }
        rows
    }

    /// Draws the cells as a table of numbers. If the selected cell is out of view, the table is centred on it.
    fn numbers(&mut self, width: usize, height: usize, pointers: &Pointers) -> Vec<Line<'static>> {
        let (selected, before, machine) = (self.selected(), self.numbers_scroll, self.machine());
        let in_view = |first: Option<i64>, at: i64, shown: usize| -> Vec<i64> {
            let first = first.filter(|&first| is_in_view(first, at, shown));
            span(first.unwrap_or(at.saturating_sub(shown as i64 / 2)), shown.max(1)).collect()
        };
        let digits = |numbers: &mut dyn Iterator<Item = i64>| numbers.map(|n| n.to_string().len()).max().unwrap_or(0);
        let ys = in_view(before.map(|first| first.y), selected.y, height.saturating_sub(1));
        let label = digits(&mut ys.iter().copied());
        let columns = |column: usize| {
            in_view(before.map(|first| first.x), selected.x, width.saturating_sub(label) / (column + 1))
        };
        let widest = |x: i64| digits(&mut ys.iter().map(|&y| machine.read(Address { x, y })).chain([x]));
        // Widening the columns changes which are in view, so this repeats until all those in view fit.
        let mut column = COLUMN;
        while let Some(wider) = columns(column).into_iter().map(widest).find(|&digits| digits > column) {
            column = wider;
        }
        let xs = columns(column);

        let heading: String = xs.iter().map(|x| format!(" {x:>column$}")).collect();
        let mut rows = vec![Line::styled(format!("{:label$}{heading}", ""), Modifier::DIM)];
        for &y in &ys {
            let mut row = Line::from(Span::styled(format!("{y:>label$}"), Modifier::DIM));
            for cell in xs.iter().map(|&x| Address { x, y }) {
                let value = if machine.has_cell(cell) { machine.read(cell).to_string() } else { String::new() };
                row.push_span(" ");
                row.push_span(Span::styled(format!("{value:>column$}"), self.style(cell, pointers)));
            }
            rows.push(row);
        }
        self.numbers_scroll = Some(Address { x: xs[0], y: ys[0] });
        rows
    }

    /// Each kind of cell differs in more than colour, so that it stands out without colours too.
    fn style(&self, cell: Address, pointers: &Pointers) -> Style {
        let (machine, session) = (self.machine(), &self.session);
        let blank = if machine.funge.is_some() { b' '.into() } else { 0 };
        let initial =
            machine.field.size().locate(cell.x, cell.y).map_or(blank, |pos| machine.field.source.initial(pos));
        let looks = [
            (machine.read(cell) != initial, Color::Yellow, Modifier::BOLD | Modifier::UNDERLINED),
            (session.watches.contains(&cell), Color::Cyan, Modifier::ITALIC | Modifier::UNDERLINED),
            (session.breakpoints.contains(&cell), Color::Red, Modifier::REVERSED | Modifier::DIM),
            (pointers.others.contains(&cell), Color::Magenta, Modifier::REVERSED | Modifier::ITALIC),
            (cell == pointers.next.cell, Color::Green, Modifier::REVERSED | Modifier::BOLD),
            (Some(cell) == self.cursor, Color::Blue, Modifier::REVERSED | Modifier::UNDERLINED),
        ];
        looks.into_iter().rfind(|&(applies, ..)| applies).map_or(Style::new(), |(_, colour, modifier)| {
            Style::new().add_modifier(modifier).fg(if session.settings.colour { colour } else { Color::Reset })
        })
    }
}
