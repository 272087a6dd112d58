//! The editor's screen.

use super::Spot;
use super::document::is_blank;
use super::keys::{Pane, Question};
use super::survey::spot_of;
use crate::geometry::Address;
use crate::tools::debug::{MARGIN, Session, arrow, reveal};
use crate::trace::Met;
use crate::{Diagnostic, Severity, printable};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph, Wrap};

const KEYS: &str = "^S save  ^R run  Esc debug  ^Q quit  ^Z undo  ^Y redo  Tab turn  Del clear\n\
                    Shift-arrows select  Alt-arrows move  ^C copy  ^X cut  ^V paste  ^A select all\n\
                    ^N insert a row  ^K delete it  ^L insert a column  ^D delete it";

const UNREACHED: (Color, Modifier) = (Color::DarkGray, Modifier::DIM);
const STRING: (Color, Modifier) = (Color::Green, Modifier::ITALIC);
const WARNING: (Color, Modifier) = (Color::Yellow, Modifier::BOLD.union(Modifier::UNDERLINED));
const BREAKPOINT: (Color, Modifier) = (Color::Red, Modifier::REVERSED.union(Modifier::DIM));
const SELECTED: (Color, Modifier) = (Color::Blue, Modifier::REVERSED);

/// Each kind of cell differs in more than colour, so that it stands out without colours too.
fn style((colour, modifier): (Color, Modifier), session: &Session) -> Style {
    Style::new().add_modifier(modifier).fg(if session.settings.colour { colour } else { Color::Reset })
}

impl Pane {
    pub fn draw(&mut self, frame: &mut Frame, session: &Session) {
        let area = frame.area();
        let [title, cells, findings, status, keys] = Layout::vertical([
            Length(1),
            Fill(1),
            Length((area.height / 4).min(8)),
            Length(1),
            Length(if area.width < 78 { 5 } else { 3 }),
        ])
        .areas(area);
        frame.render_widget(Line::styled(self.title(session), Modifier::BOLD), title);
        self.draw_cells(frame, cells, session);
        frame.render_widget(self.findings(session), findings);
        frame.render_widget(Line::styled(self.status(), Modifier::BOLD), status);
        frame.render_widget(Paragraph::new(KEYS).wrap(Wrap { trim: true }), keys);
    }

    fn title(&self, session: &Session) -> String {
        let (cursor, name) = (self.editor.cursor, printable::line(&session.settings.name));
        let (heading, unsaved) = (cursor.heading, if self.editor.has_changes() { ", not saved" } else { "" });
        format!(
            "editing  {} ({}, {}) {}  {name}{unsaved}",
            arrow(heading.delta()),
            cursor.at.x,
            cursor.at.y,
            heading.name()
        )
    }

    fn status(&self) -> String {
        let [xs, ys] = self.editor.selection();
        match self.question {
            Some(Question::SaveBeforeQuitting) => "save the changes before quitting?  y yes  n no  Esc stay".into(),
            Some(Question::Overwrite { .. }) => "the file has changed on disk; overwrite it?  y yes  n no".into(),
            None if self.notice.is_empty() && self.editor.anchor.is_some() => {
                format!("{}x{} cells are selected", xs.len(), ys.len())
            }
            None => printable::line(&self.notice),
        }
    }

    fn draw_cells(&mut self, frame: &mut Frame, area: Rect, session: &Session) {
        let (inner, at) = (Block::bordered().inner(area), self.editor.cursor.at);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let (left, top) = (
            reveal(self.scroll.x, at.x as i64, width, MARGIN / 2).max(0),
            reveal(self.scroll.y, at.y as i64, height, 1).max(0),
        );
        (self.scroll, self.page) = (Address::new(left, top), height.max(1));

        let warned: Vec<Spot> = self.diagnostics(session).filter_map(spot_of).collect();
        let mut rows = Vec::new();
        for y in top as usize..top as usize + height {
            let cells = self.editor.document.read(y, left as usize..left as usize + width);
            let drawn = cells.iter().zip(left as usize..).map(|(cell, x)| {
                let character = if is_blank(cell) { ' ' } else { printable::cell(cell[0].into()) };
                Span::styled(character.to_string(), self.style_of(Spot { x, y }, &warned, session))
            });
            rows.push(Line::from_iter(drawn));
        }
        let kinds = [("string", STRING), ("not reached", UNREACHED), ("warning", WARNING)];
        let legend = kinds
            .into_iter()
            .flat_map(|(name, look)| [" ".into(), Span::styled(name, style(look, session)), " ".into()]);
        let border = Block::bordered()
            .title(format!(" Source from {} ", self.scroll))
            .title(Line::from_iter(legend).right_aligned());
        frame.render_widget(Paragraph::new(rows).block(border), area);
        if width > 0 && height > 0 && self.question.is_none() {
            frame.set_cursor_position((inner.x + (at.x as i64 - left) as u16, inner.y + (at.y as i64 - top) as u16));
        }
    }

    fn style_of(&self, spot: Spot, warned: &[Spot], session: &Session) -> Style {
        let ([xs, ys], met) = (self.editor.selection(), self.survey.met(spot));
        let looks = [
            (met == Some(Met::Never), UNREACHED),
            (met == Some(Met::InAString), STRING),
            (warned.contains(&spot), WARNING),
            (session.breakpoints.contains(&Address::new(spot.x as i64, spot.y as i64)), BREAKPOINT),
            (self.editor.anchor.is_some() && xs.contains(&spot.x) && ys.contains(&spot.y), SELECTED),
        ];
        looks.into_iter().rfind(|&(applies, _)| applies).map_or(Style::new(), |(_, look)| style(look, session))
    }

    fn diagnostics(&self, session: &Session) -> impl Iterator<Item = &Diagnostic> {
        let quiet = session.settings.quiet;
        self.survey.diagnostics.iter().filter(move |diagnostic| !quiet || diagnostic.severity() == Severity::Error)
    }

    /// Lists what `befc check` would say, with that of the cursor's cell first.
    fn findings(&self, session: &Session) -> Paragraph<'static> {
        let mut diagnostics: Vec<&Diagnostic> = self.diagnostics(session).collect();
        diagnostics.sort_by_key(|diagnostic| spot_of(diagnostic) != Some(self.editor.cursor.at));
        let describe = |diagnostic: &Diagnostic| {
            let cell = diagnostic.cell().map_or(String::new(), |cell| format!("{cell} "));
            let help = diagnostic.advice().map_or(String::new(), |help| format!("; {help}"));
            Line::from(printable::line(&format!("{cell}{}{help}", diagnostic.message())))
        };
        let title = format!(" Check: {} ", diagnostics.len());
        Paragraph::new(Vec::from_iter(diagnostics.into_iter().map(describe)))
            .wrap(Wrap { trim: true })
            .block(Block::bordered().title(title))
    }
}
