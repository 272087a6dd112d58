//! The panes beside the cells: the stacks, and the lists of threads, written cells and stops, unless they are empty.

use super::Debugger;
use super::screen::arrow;
use crate::common::vector::Vector;
use crate::geometry::Address;
use crate::printable;
use indicatif::HumanCount;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::widgets::{Block, Paragraph};

/// The most threads that are listed, which is more than a screen has room for.
const MAX_THREADS: usize = 1000;

impl Debugger<'_> {
    pub(super) fn draw_side(&self, frame: &mut Frame, area: Rect) {
        let holding = |&cell: &Address| format!("{cell} = {}", printable::value(self.machine().read(cell)));
        let threads = self.threads().map(|(id, cell, delta)| format!("{id}: {} {cell}", arrow(delta)));
        let breakpoints = self.session.breakpoints.iter().map(|cell| format!("break {cell}"));
        let mut lists: Vec<(&str, Vec<String>)> = vec![
            (" Threads ", threads.collect()),
            (" Written ", self.timeline.now.written.iter().map(holding).collect()),
            (" Stops ", self.session.watches.iter().map(holding).chain(breakpoints).collect()),
        ];
        lists.retain(|(_, list)| !list.is_empty());

        let share = usize::from(area.height) / (lists.len() + 1);
        let heights = lists.iter().map(|(_, list)| Length((list.len() + 2).min(share) as u16));
        let areas = Layout::vertical([Fill(1)].into_iter().chain(heights)).split(area);
        let (title, stacks) = self.stacks(usize::from(Block::bordered().inner(areas[0]).height));
        lists.insert(0, (&title, stacks));
        for ((title, list), &area) in lists.into_iter().zip(areas.iter()) {
            frame.render_widget(Paragraph::new(list.join("\n")).block(Block::bordered().title(title)), area);
        }
    }

    /// Each thread's id, next cell and delta, in the order of their turns. A lone pointer gives none.
    pub(super) fn threads(&self) -> impl Iterator<Item = (i64, Address, Vector)> {
        let machine = self.machine().funge.as_ref().map(|funge| &funge.machine);
        machine.filter(|machine| !machine.has_one_pointer()).into_iter().flat_map(|machine| {
            machine.pointers().take(MAX_THREADS).map(|pointer| {
                let cell = pointer.upcoming(&machine.space).map_or(pointer.at, |(cell, _)| cell);
                (pointer.id, cell, pointer.delta)
            })
        })
    }

    /// A title, and the values from the top down. The stacks of a stack of stacks share the rows.
    fn stacks(&self, rows: usize) -> (String, Vec<String>) {
        let machine = self.machine();
        if machine.rules().is_befungulator() {
            let pending = machine.calculator.pending.map(|operator| format!("then {}", char::from(operator)));
            return (" Value ".into(), [machine.calculator.value.to_string()].into_iter().chain(pending).collect());
        }
        let all = machine.funge.as_ref().map(|funge| funge.machine.pointer().stacks.live());
        let all = all.unwrap_or(std::slice::from_ref(&machine.stack));

        let mut lines = Vec::new();
        for (below, stack) in all.iter().enumerate().rev().take(rows) {
            if below + 1 < all.len() {
                lines.push(format!("─ Stack {}: {} ─", below + 1, HumanCount(stack.len() as u64)));
            }
            // Each stack below this one needs a row for its heading.
            let share = rows.saturating_sub(lines.len() + below).div_ceil(below + 1).max(1);
            lines.extend(stack.iter().rev().take(share).map(|&value| printable::value(value)));
        }
        let number = if all.len() > 1 { format!(" {}", all.len()) } else { String::new() };
        (format!(" Stack{number}: {} ", HumanCount(machine.stack().len() as u64)), lines)
    }
}
