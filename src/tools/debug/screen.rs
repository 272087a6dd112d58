//! The debugger's screen.

use super::{Debugger, Motion, SPEEDS};
use crate::geometry::Pos;
use crate::printable;
use indicatif::HumanCount;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph, Wrap};

const KEYS: &str = "s step  S back  r run  R run back  space pause  +/- speed  0 start  q quit\n\
                    arrows select a cell  b breakpoint  w watch  Esc back to the pointer";
const TYPING_KEYS: &str = "Enter send the line  Ctrl-D end the input  Esc cancel  Ctrl-C quit";
const ARROWS: [char; 4] = ['→', '↓', '←', '↑'];
/// How many cells of context scrolling keeps around the selected one.
const MARGIN: u32 = 4;

impl Debugger<'_> {
    pub fn draw(&mut self, frame: &mut Frame) {
        let key_rows = if frame.area().width < 76 { 4 } else { 2 };
        let rows = [Length(1), Fill(1), Length((frame.area().height / 4).clamp(3, 10)), Length(1), Length(key_rows)];
        let [title, middle, output, status, keys] = Layout::vertical(rows).areas(frame.area());
        let [grid, side] = Layout::horizontal([Fill(1), Length(24.min(middle.width / 3))]).areas(middle);
        let marks = self.marks();
        let mark_rows = if marks.is_empty() { 0 } else { (marks.len() + 2).min(side.height as usize / 2) as u16 };
        let [stack, marked] = Layout::vertical([Fill(1), Length(mark_rows)]).areas(side);

        frame.render_widget(Line::styled(self.title(), Modifier::BOLD), title);
        self.draw_grid(frame, grid);
        frame.render_widget(self.stack(stack.height.into()), stack);
        frame.render_widget(Paragraph::new(marks).block(Block::bordered().title(" Stops ")), marked);
        frame.render_widget(self.output(output), output);
        frame.render_widget(Line::styled(self.status(status.width.into()), Modifier::BOLD), status);
        frame.render_widget(
            Paragraph::new(if self.typing.is_some() { TYPING_KEYS } else { KEYS }).wrap(Wrap { trim: true }),
            keys,
        );
    }

    fn title(&self) -> String {
        let machine = &self.timeline.now.machine;
        let motion = match self.motion {
            Motion::Paused => "paused",
            Motion::Forwards => "running",
            Motion::Backwards => "running back",
        };
        let speed = if SPEEDS[self.speed] == u64::MAX {
            "full speed".into()
        } else {
            format!("{}/s", HumanCount(SPEEDS[self.speed]))
        };
        let arrow = ARROWS[machine.state.direction as usize];
        format!("step {}  {arrow} {}  {motion}, {speed}  {}", HumanCount(machine.steps), machine.state, self.name)
    }

    fn status(&self, width: usize) -> String {
        let now = &self.timeline.now;
        match (&self.typing, &now.ending) {
            (Some(line), _) => {
                let hidden = line.chars().count().saturating_sub(width.saturating_sub(8));
                format!("input> {}_", line.chars().skip(hidden).map(printable::character).collect::<String>())
            }
            (None, Some(ending)) if self.cursor.is_none() => ending.clone(),
            _ if self.cursor.is_none() && !self.notice.is_empty() => self.notice.clone(),
            _ => format!("{} holds {}", self.selected(), printable::value(now.machine.field.get(self.selected()))),
        }
    }

    fn draw_grid(&mut self, frame: &mut Frame, area: Rect) {
        let inner = Block::bordered().inner(area);
        let (machine, selected) = (&self.timeline.now.machine, self.selected());
        let size = machine.field.size();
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

    /// Each kind of cell differs in more than colour.
    fn cell(&self, pos: Pos) -> Span<'static> {
        let machine = &self.timeline.now.machine;
        let value = machine.field.get(pos);
        let looks = [
            (value != machine.field.source.initial(pos), Color::Yellow, Modifier::BOLD | Modifier::UNDERLINED),
            (self.watches.contains(&pos), Color::Cyan, Modifier::ITALIC | Modifier::UNDERLINED),
            (self.breakpoints.contains(&pos), Color::Red, Modifier::REVERSED | Modifier::DIM),
            (pos == machine.state.pos, Color::Green, Modifier::REVERSED | Modifier::BOLD),
            (Some(pos) == self.cursor, Color::Blue, Modifier::REVERSED | Modifier::UNDERLINED),
        ];
        let style = looks.into_iter().rfind(|&(applies, ..)| applies).map_or(Style::new(), |(_, colour, modifier)| {
            Style::new().add_modifier(modifier).fg(if self.colour { colour } else { Color::Reset })
        });
        let is_blank_pointer = pos == machine.state.pos && value == i64::from(b' ');
        let c = if is_blank_pointer { ARROWS[machine.state.direction as usize] } else { printable::cell(value) };
        Span::styled(c.to_string(), style)
    }

    fn stack(&self, rows: usize) -> Paragraph<'static> {
        let machine = &self.timeline.now.machine;
        let (title, lines): (String, Vec<String>) = if machine.rules().is_befungulator() {
            let pending = machine.calculator.pending.map(|operator| format!("then {}", char::from(operator)));
            (" Value ".into(), [machine.calculator.value.to_string()].into_iter().chain(pending).collect())
        } else {
            let values = machine.stack.iter().rev().take(rows).map(|&value| printable::value(value));
            (format!(" Stack: {} ", HumanCount(machine.stack.len() as u64)), values.collect())
        };
        Paragraph::new(lines.join("\n")).block(Block::bordered().title(title))
    }

    fn marks(&self) -> Vec<Line<'static>> {
        let field = &self.timeline.now.machine.field;
        let watches = self.watches.iter().map(|&pos| format!("{pos} = {}", printable::value(field.get(pos))));
        watches.chain(self.breakpoints.iter().map(|pos| format!("break {pos}"))).map(Line::from).collect()
    }

    /// The last rows of the output, wrapped.
    fn output(&self, area: Rect) -> Paragraph<'static> {
        let (now, inner) = (&self.timeline.now, Block::bordered().inner(area));
        let text = printable::lines(&String::from_utf8_lossy(&Vec::from(now.output.clone())));
        let mut rows: Vec<Line> = Vec::new();
        for line in text.split('\n') {
            let characters: Vec<char> = line.chars().collect();
            rows.extend(characters.chunks(usize::from(inner.width).max(1)).map(|row| String::from_iter(row).into()));
            rows.extend(line.is_empty().then(Line::default));
        }
        let title = format!(
            " Output: {} bytes; input read: {} ",
            HumanCount(now.machine.printed),
            HumanCount(now.input_read as u64)
        );
        Paragraph::new(rows.split_off(rows.len().saturating_sub(inner.height.into())))
            .block(Block::bordered().title(title))
    }
}
