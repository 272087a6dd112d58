//! The debugger's screen.

use super::keys::Prompt;
use super::{Debugger, Motion};
use crate::common::messages;
use crate::common::vector::Vector;
use crate::interpret::{LostWrite, Warning};
use crate::printable;
use indicatif::HumanCount;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Modifier;
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph, Wrap};

const KEYS: &str = "s step  S back  r run  R run back  space pause  +/- speed  0 start  g go to\n\
                    arrows move  b break  w watch  n numbers  Esc pointer  i edit  e $EDITOR  q quit";
const BEFUNGE98_KEYS: &str = "f run to a reflection  F run back to one";
const INPUT_KEYS: &str = "Enter send the line  Ctrl-D end the input  Esc cancel  Ctrl-C quit";
const GO_TO_KEYS: &str = "a step, such as 1200, or a cell, such as 3,4  Enter go  Esc cancel";

/// The arrow for the signs of a delta's two parts.
pub fn arrow(delta: Vector) -> char {
    const ARROWS: [[char; 3]; 3] = [['↖', '↑', '↗'], ['←', '·', '→'], ['↙', '↓', '↘']];
    ARROWS[(delta.y.signum() + 1) as usize][(delta.x.signum() + 1) as usize]
}

impl Debugger<'_> {
    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, problems) = (frame.area(), self.problems());
        let problem_rows: usize =
            problems.iter().map(|line| line.width().div_ceil(usize::from(area.width).max(1))).sum();
        let (pointer, has_reflections) = (self.pointer(), self.machine().funge.is_some());
        let [title, pointer_area, middle, output, problem_area, status, keys] = Layout::vertical([
            Length(1),
            Length(pointer.chars().count().div_ceil(usize::from(area.width).max(1)) as u16),
            Fill(1),
            Length((area.height / 4).clamp(3, 10)),
            Length(problem_rows.min(usize::from(area.height / 4)) as u16),
            Length(1),
            Length(if area.width < 80 { 4 } else { 2 } + u16::from(has_reflections)),
        ])
        .areas(area);
        let [cells, side] = Layout::horizontal([Fill(1), Length(26.min(middle.width / 3))]).areas(middle);
        let help = match self.typing {
            None if has_reflections => &format!("{KEYS}\n{BEFUNGE98_KEYS}"),
            None => KEYS,
            Some((Prompt::Input, _)) => INPUT_KEYS,
            Some((Prompt::GoTo, _)) => GO_TO_KEYS,
        };

        frame.render_widget(Line::styled(self.title(), Modifier::BOLD), title);
        frame.render_widget(Paragraph::new(pointer).wrap(Wrap { trim: true }), pointer_area);
        self.draw_cells(frame, cells);
        self.draw_side(frame, side);
        frame.render_widget(self.output(output), output);
        frame.render_widget(Paragraph::new(problems).wrap(Wrap { trim: true }), problem_area);
        frame.render_widget(Line::styled(self.status(status.width.into()), Modifier::BOLD), status);
        frame.render_widget(Paragraph::new(help).wrap(Wrap { trim: true }), keys);
    }

    /// What other commands would say on standard error.
    fn problems(&self) -> Vec<Line<'static>> {
        let machine = self.machine();
        let stuck = machine.stuck_at.map(|byte| {
            let byte = String::from_utf8_lossy(messages::escape(byte, &mut [0; 4])).into_owned();
            format!("`&` is stuck at `{byte}`, which starts no number")
        });
        let of_the_run = self.timeline.now.warnings.iter().map(|&warning| match warning {
            Warning::LostWrite(LostWrite { put, address }) => {
                format!("`p` at {put} lost a write to {address}: `--memory unbounded` keeps it")
            }
            _ => warning.message(),
        });
        let of_source = machine.field.source.warnings.first().map(ToString::to_string);
        let warnings = of_the_run.chain(stuck).chain(of_source).filter(|_| !self.session.settings.quiet);
        let error = self.load_error.iter().map(|error| format!("not reloaded: {error}"));
        error
            .chain(warnings.map(|warning| format!("warning: {warning}")))
            .map(|text| printable::line(&text).into())
            .collect()
    }

    fn title(&self) -> String {
        let machine = &self.timeline.now.machine;
        let motion = match self.motion {
            Motion::Paused => "paused",
            Motion::Forwards => "running",
            Motion::Backwards => "running back",
            Motion::To(_) => "going to a step",
        };
        let speed = match self.steps_a_second() {
            u64::MAX => "full speed".into(),
            steps => format!("{}/s", HumanCount(steps)),
        };
        let next = machine.upcoming();
        format!(
            "step {}  {} {} {}{}  {motion}, {speed}  {}",
            HumanCount(machine.steps),
            arrow(next.delta),
            next.cell,
            next.heading(),
            if next.quoted { " in a string" } else { "" },
            printable::line(&self.session.settings.name)
        )
    }

    /// What a pointer of Befunge-98 carries, beside its stacks.
    fn pointer(&self) -> String {
        let Some(funge) = &self.machine().funge else { return String::new() };
        let (pointer, names) = (funge.machine.pointer(), funge.fingerprints().into_iter().map(|loaded| loaded.name()));
        let names = names
            .map(|name| name.escape_ascii().to_string())
            .reduce(|list, name| list + " " + &name)
            .unwrap_or("none".into());
        let thread = match funge.machine.pointers().count() {
            1 => String::new(),
            count => format!("thread {}, one of {}  ", pointer.id, HumanCount(count as u64)),
        };
        format!("{thread}delta {}  offset {}  fingerprints {names}", pointer.delta, pointer.offset)
    }

    fn status(&self, width: usize) -> String {
        let now = &self.timeline.now;
        match (&self.typing, &now.ending) {
            (Some((prompt, line)), _) => {
                let label = if *prompt == Prompt::Input { "input" } else { "go to" };
                let hidden = line.chars().count().saturating_sub(width.saturating_sub(8));
                format!("{label}> {}_", line.chars().skip(hidden).map(printable::character).collect::<String>())
            }
            _ if !self.notice.is_empty() => printable::line(&self.notice),
            (None, Some(ending)) if self.cursor.is_none() => ending.clone(),
            _ => match now.reflection.filter(|_| self.cursor.is_none()) {
                Some(reflection) => reflection.to_string(),
                None => format!("{} holds {}", self.selected(), self.cell_with_its_float(self.selected())),
            },
        }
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
