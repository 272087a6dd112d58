//! The panes beside the cells: the stacks, and the lists of threads, written cells and stops, unless they are empty.

use super::Debugger;
use super::screen::arrow;
use crate::common::vector::Vector;
use crate::geometry::Address;
use indicatif::HumanCount;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::widgets::{Block, Paragraph};

/// The most threads that are listed, which is more than a screen has room for.
const MAX_THREADS: usize = 1000;
/// The height of a list with its border and one line.
const LEAST_LIST: usize = 3;

impl Debugger<'_> {
    pub(super) fn draw_side(&self, frame: &mut Frame, area: Rect) {
        let holding = |&cell: &Address| format!("{cell} = {}", self.cell_with_its_float(cell));
        let threads = self.threads().map(|(id, cell, delta)| format!("{id}: {} {cell}", arrow(delta)));
        let breakpoints = self.session.breakpoints.iter().map(|cell| format!("break {cell}"));
        let mut lists: Vec<(&str, Vec<String>)> = vec![
            (" Threads ", threads.collect()),
            (" Written ", self.timeline.now.written.iter().map(holding).collect()),
            (" Stops ", self.session.watches.iter().map(holding).chain(breakpoints).collect()),
        ];
        lists.retain(|(_, list)| !list.is_empty());

        // The top stack matters most, so it gets up to two thirds of the height, and the lists share the rest.
        let (height, has_blocks) = (usize::from(area.height), self.all_stacks().len() > 1);
        let for_the_stack = (self.machine().stack().len() + 2 + usize::from(has_blocks)).min(2 * height / 3);
        lists.truncate((height - for_the_stack) / LEAST_LIST);
        let share = (height / (lists.len() + 1)).min((height - for_the_stack) / lists.len().max(1)).max(LEAST_LIST);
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

    fn all_stacks(&self) -> &[Vec<i64>] {
        let all = self.machine().funge.as_ref().map(|funge| funge.machine.pointer().stacks.live());
        all.unwrap_or(std::slice::from_ref(&self.machine().stack))
    }

    /// A title, and the values from the top down. The stacks under the top one share the rows that it leaves.
    fn stacks(&self, rows: usize) -> (String, Vec<String>) {
        let machine = self.machine();
        if machine.rules().is_befungulator() {
            let pending = machine.calculator.pending.map(|operator| format!("then {}", char::from(operator)));
            return (" Value ".into(), [machine.calculator.value.to_string()].into_iter().chain(pending).collect());
        }
        let (all, mut lines) = (self.all_stacks(), Vec::new());
        for (below, stack) in all.iter().enumerate().rev().take(rows) {
            if below + 1 < all.len() {
                lines.push(format!("─ Stack {}: {} ─", below + 1, HumanCount(stack.len() as u64)));
            }
            let share = match lines.len() {
                _ if below + 1 == all.len() => rows.saturating_sub(below.min(1)).max(1),
                // Each stack below this one needs a row for its heading.
                used => rows.saturating_sub(used + below).div_ceil(below + 1).max(1),
            };
            for index in (0..stack.len()).rev().take(share) {
                lines.push(self.with_its_float(stack[index], stack[..index].last().copied()));
            }
        }
        let number = if all.len() > 1 { format!(" {}", all.len()) } else { String::new() };
        (format!(" Stack{number}: {} ", HumanCount(machine.stack().len() as u64)), lines)
    }
}
