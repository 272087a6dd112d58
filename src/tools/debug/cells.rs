//! The pane of cells: the torus as characters, or the space around a cell outside it as numbers.

use super::Debugger;
use super::screen::ARROWS;
use crate::geometry::{Address, Pos};
use crate::printable;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};

/// How many cells of context scrolling keeps around the selected one.
const MARGIN: u32 = 4;
/// The least width of a column of numbers.
const COLUMN: usize = 5;

impl Debugger<'_> {
    pub(super) fn draw_cells(&mut self, frame: &mut Frame, area: Rect) {
        match self.selected_on_torus() {
            Some(selected) => self.draw_torus(frame, area, selected),
            None => self.draw_outside(frame, area),
        }
    }

    fn draw_torus(&mut self, frame: &mut Frame, area: Rect, selected: Pos) {
        let inner = Block::bordered().inner(area);
        let size = self.machine().field.size();
        let scroll = |first: u32, at: u32, shown: u16, len: u32| {
            let (shown, margin) = (u32::from(shown).max(1), MARGIN.min(u32::from(shown).saturating_sub(1) / 2));
            first
                .min(at.saturating_sub(margin))
                .max((at + margin + 1).saturating_sub(shown))
                .min(len.saturating_sub(shown))
        };
        self.scroll = Pos {
            x: scroll(self.scroll.x, selected.x, inner.width, size.width),
            y: scroll(self.scroll.y, selected.y, inner.height, size.height),
        };
        let row = |y: u32| {
            Line::from_iter((self.scroll.x..size.width).take(inner.width.into()).map(|x| self.cell(Pos { x, y })))
        };
        let rows: Vec<Line> = (self.scroll.y..size.height).take(inner.height.into()).map(row).collect();
        frame.render_widget(
            Paragraph::new(rows).block(Block::bordered().title(format!(" Grid {size} from {} ", self.scroll))),
            area,
        );
    }

    fn cell(&self, pos: Pos) -> Span<'static> {
        let (state, value) = (self.machine().state, self.machine().field.get(pos));
        let is_blank_pointer = pos == state.pos && value == i64::from(b' ');
        let c = if is_blank_pointer { ARROWS[state.direction as usize] } else { printable::cell(value) };
        Span::styled(c.to_string(), self.style(pos.into()))
    }

    /// A table with the selected cell in its middle.
    fn draw_outside(&self, frame: &mut Frame, area: Rect) {
        let (inner, selected, field) = (Block::bordered().inner(area), self.selected(), &self.machine().field);
        let around = |middle: i64, count: usize| -> Vec<i64> {
            (0..count as i64).filter_map(|n| middle.checked_add(n - count as i64 / 2)).collect()
        };
        let digits = |numbers: &mut dyn Iterator<Item = i64>| numbers.map(|n| n.to_string().len()).max().unwrap_or(0);
        let ys = around(selected.y, usize::from(inner.height).saturating_sub(1));
        let label = digits(&mut ys.iter().copied());
        let columns =
            |width: usize| around(selected.x, (usize::from(inner.width).saturating_sub(label) / (width + 1)).max(1));
        // As wide as any number that could be in view.
        let mut width = COLUMN;
        for x in columns(COLUMN) {
            width = width.max(digits(&mut ys.iter().map(|&y| field.read(Address { x, y })).chain([x])));
        }
        let xs = columns(width);

        let heading: String = xs.iter().map(|x| format!(" {x:>width$}")).collect();
        let mut rows = vec![Line::styled(format!("{:label$}{heading}", ""), Modifier::DIM)];
        for y in ys {
            let mut row = Line::from(Span::styled(format!("{y:>label$}"), Modifier::DIM));
            for address in xs.iter().map(|&x| Address { x, y }) {
                row.push_span(" ");
                row.push_span(Span::styled(format!("{:>width$}", field.read(address)), self.style(address)));
            }
            rows.push(row);
        }
        frame.render_widget(
            Paragraph::new(rows).block(Block::bordered().title(format!(" Memory around {selected} "))),
            area,
        );
    }

    /// Each kind of cell differs in more than colour.
    fn style(&self, address: Address) -> Style {
        let (machine, session) = (self.machine(), &self.session);
        let pos = machine.field.size().locate(address.x, address.y);
        let initial = pos.map_or(0, |pos| machine.field.source.initial(pos));
        let looks = [
            (machine.field.read(address) != initial, Color::Yellow, Modifier::BOLD | Modifier::UNDERLINED),
            (session.watches.contains(&address), Color::Cyan, Modifier::ITALIC | Modifier::UNDERLINED),
            (pos.is_some_and(|pos| session.breakpoints.contains(&pos)), Color::Red, Modifier::REVERSED | Modifier::DIM),
            (pos == Some(machine.state.pos), Color::Green, Modifier::REVERSED | Modifier::BOLD),
            (Some(address) == self.cursor, Color::Blue, Modifier::REVERSED | Modifier::UNDERLINED),
        ];
        looks.into_iter().rfind(|&(applies, ..)| applies).map_or(Style::new(), |(_, colour, modifier)| {
            Style::new().add_modifier(modifier).fg(if session.settings.colour { colour } else { Color::Reset })
        })
    }
}
