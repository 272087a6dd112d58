//! The profile as a report for the terminal.

use super::{Counts, OutsideWrites, Report};
use crate::geometry::{Area, Pos, Rect};
use crate::printable;
use indicatif::HumanCount;

/// From cold to hot, in the 256-colour palette.
const HEAT: [u8; 9] = [153, 152, 151, 187, 222, 221, 215, 209, 203];
const MAX_ROWS: usize = 48;
/// How many cells a list names.
const LISTED: usize = 5;
const GUTTER: u32 = 8;

pub fn text(profile: &Report, columns: u32, colour: bool) -> String {
    let steps = profile.steps();
    let mut report = format!("{} in {}\n", counted(steps, "step"), counted(profile.executed().count() as u64, "cell"));
    if profile.steps_elsewhere > 0 {
        let steps = counted(profile.steps_elsewhere, "step");
        report += &format!("Not drawn: {steps} of a pointer that flew, or was outside the source\n");
    }
    if let Some(hottest) = profile.executed().max_by_key(|cell| cell.total()) {
        report += &heat_map(profile, hottest, columns.saturating_sub(GUTTER).max(16), colour);
    }

    report +=
        if profile.loops.is_empty() { "\nNo loop ran.\n" } else { "\nHottest loops, without the loops inside them:\n" };
    for lap in &profile.loops {
        let share = 100.0 * lap.steps as f64 / steps as f64;
        report += &format!("  {share:5.1}%  {} from {}, within {}\n", counted(lap.laps, "lap"), lap.start, lap.area);
    }

    report + &written(profile) + &rewritten(profile) + &outside(profile) + &reflections(profile) + &suspects(profile)
}

fn written(profile: &Report) -> String {
    let (mut count, mut area, mut busiest) = (0, None::<Rect>, Vec::<(Pos, u64)>::new());
    profile.writes.iter().for_each(|(pos, writes)| {
        count += 1;
        area = Some(area.map_or(Rect::cell(pos), |area| area.hull(Rect::cell(pos))));
        if busiest.get(LISTED - 1).is_none_or(|&(_, least)| writes > least) {
            busiest.insert(busiest.partition_point(|&(_, other)| other >= writes), (pos, writes));
            busiest.truncate(LISTED);
        }
    });
    let mut list = match area {
        Some(area) => format!("\nCells written: {}, within {area}\n", HumanCount(count)),
        None => format!("\nNo cell of the {} was written.\n", field_name(profile)),
    };
    for (pos, writes) in busiest {
        list += &format!("  {pos} written {}\n", counted(writes, "time"));
    }
    list
}

fn field_name(profile: &Report) -> &'static str {
    if profile.source.rules.is_befunge98() { "source" } else { "torus" }
}

/// Lists every cell that was both written and executed, since any may show a pointer that has strayed into data.
fn rewritten(profile: &Report) -> String {
    let mut list = String::from(if profile.rewritten.is_empty() { "" } else { "\nBoth written and executed:\n" });
    for (&pos, values) in &profile.rewritten {
        let runs = counted(profile.counts(pos).map_or(0, Counts::total), "time");
        let values: Vec<String> = values.iter().take(LISTED).map(|&value| printable::value(value)).collect();
        let values = if values.is_empty() {
            "always as in the source".into()
        } else {
            format!("changed to {}", values.join(", "))
        };
        list += &format!("  {pos} executed {runs}, {values}\n");
    }
    list
}

pub fn outside(profile: &Report) -> String {
    let Some(area) = profile.outside.iter().map(|writes| writes.area).reduce(Area::hull) else { return String::new() };
    let rules = &profile.source.rules;
    let fate = if rules.is_unbounded() || rules.is_befunge98() { "" } else { ", and lost" };
    let mut list = format!("\nWritten outside the {}{fate}: within {area}\n", field_name(profile));
    for OutsideWrites { put, area, writes } in profile.outside.iter().take(LISTED) {
        list += &format!("  {area}: {} by the `p` at {put}\n", counted(*writes, "write"));
    }
    list + &unlisted(profile.outside.len(), "  ")
}

/// Lists every cell, since the one that reflected once is as likely to be the bug as any.
pub fn reflections(profile: &Report) -> String {
    let mut list = String::from(if profile.reflections.is_empty() { "" } else { "\nReflected, other than by `r`:\n" });
    for &(reflection, count) in &profile.reflections {
        list += &format!("  {}, {}: {}\n", reflection.place(), counted(count, "time"), reflection.why());
    }
    list
}

fn suspects(profile: &Report) -> String {
    let suspects = &profile.suspects;
    let mut list = String::from(if suspects.is_empty() { "" } else { "\nLegal, but perhaps not meant:\n" });
    for kind in suspects.chunk_by(|a, b| a.kind == b.kind) {
        let total = kind.iter().map(|suspect| suspect.count).sum();
        list += &format!("  {} {}\n", kind[0].kind.description(), counted(total, "time"));
        for suspect in kind.iter().take(LISTED) {
            list += &format!("    at {}: {}\n", suspect.pos, HumanCount(suspect.count));
        }
        list += &unlisted(kind.len(), "    ");
    }
    list
}

/// The closing "and at N more cells" of a list of `cells` cells, if some were left out.
fn unlisted(cells: usize, indent: &str) -> String {
    match cells.saturating_sub(LISTED) {
        0 => String::new(),
        more => format!("{indent}and at {}\n", counted(more as u64, "more cell")),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The rows that ran, in a window around the hottest cell. Without colour, digits under each row show its heat.
fn heat_map(profile: &Report, hottest: &Counts, columns: u32, colour: bool) -> String {
    let mut rows: Vec<u32> = profile.executed().map(|cell| cell.pos.y).collect();
    rows.dedup();
    let first_row = rows
        .partition_point(|&y| y < hottest.pos.y)
        .saturating_sub(MAX_ROWS / 2)
        .min(rows.len().saturating_sub(MAX_ROWS));
    let width = profile.executed().map(|cell| cell.pos.x + 1).max().unwrap_or(0);
    let left = hottest.pos.x.saturating_sub(columns / 2).min(width.saturating_sub(columns));
    let shown = left..width.min(left + columns);
    // The scale is logarithmic, since counts span many orders of magnitude.
    let level = |runs: u64| {
        ((HEAT.len() - 1) as f64 * (runs as f64).ln() / (hottest.total().max(2) as f64).ln()).round() as usize
    };
    let paint = |level: usize, c: char| format!("\x1b[38;5;16;48;5;{}m{c}\x1b[0m", HEAT[level]);

    let mut map = String::from("\n");
    for &y in rows.iter().skip(first_row).take(MAX_ROWS) {
        let (mut cells, mut digits, mut marks) = (String::new(), String::new(), String::new());
        for pos in shown.clone().map(|x| Pos { x, y }) {
            let runs = profile.uses(pos).min(hottest.total());
            let (c, heat) = (profile.picture(pos), (runs > 0).then(|| level(runs)));
            marks.push(if profile.rewritten.contains_key(&pos) { '^' } else { ' ' });
            cells += &heat.filter(|_| colour).map_or(c.into(), |heat| paint(heat, c));
            digits.push(heat.map_or(' ', |heat| char::from(b'1' + heat as u8)));
        }
        map += &format!("{y:>5} | {}\n", cells.trim_end());
        if !colour {
            map += &format!("      | {}\n", digits.trim_end());
        }
        if marks.contains('^') {
            map += &format!("      | {}  written and executed\n", marks.trim_end());
        }
    }
    let scale: String =
        if colour { (0..HEAT.len()).map(|level| paint(level, ' ')).collect() } else { "123456789".into() };
    map += &format!("\nHeat {scale}: from 1 run to {}, on a logarithmic scale.\n", HumanCount(hottest.total()));
    if rows.len() > MAX_ROWS || width > columns {
        map += &format!("This is a part, from column {left}; `--html FILE` shows the whole grid.\n");
    }
    map
}
