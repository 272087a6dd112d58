//! The profile as JSON, and as one self-contained page.

use super::{Report, text};
use crate::geometry::Pos;
use crate::interpret::Reflection;
use crate::printable;
use serde_json::{Value, json};

/// A JSON array, written item by item: a tree of millions of values would not fit in memory.
fn array(items: impl Iterator<Item = Value>) -> String {
    let mut text = String::from("[");
    for (index, item) in items.enumerate() {
        text += if index > 0 { "," } else { "" };
        text += &item.to_string();
    }
    text + "]"
}

fn loops(profile: &Report) -> impl Iterator<Item = Value> {
    profile.loops.iter().map(|lap| {
        let (start, min, max) = (lap.start, lap.area.min, lap.area.max);
        json!({
            "x": start.pos.x, "y": start.pos.y, "direction": start.direction.name(), "laps": lap.laps, "steps": lap.steps,
            "left": min.x, "top": min.y, "right": max.x, "bottom": max.y,
        })
    })
}

/// The profile as JSON. Its fields are a stable interface: see docs/tools.md.
pub fn json(profile: &Report) -> String {
    let size = profile.source.grid.size;
    let cells = array(profile.executed().map(|cell| {
        let [right, down, left, up] = cell.runs;
        json!({
            "x": cell.pos.x, "y": cell.pos.y, "value": profile.source.initial(cell.pos), "steps": cell.total(),
            "right": right, "down": down, "left": left, "up": up,
        })
    }));
    let written = array(profile.writes.iter().map(|(pos, writes)| json!({ "x": pos.x, "y": pos.y, "writes": writes })));
    let outside = array(profile.outside.iter().map(|writes| {
        let (put, min, max) = (writes.put, writes.area.min, writes.area.max);
        json!({
            "x": put.x, "y": put.y, "writes": writes.writes,
            "left": min.x, "top": min.y, "right": max.x, "bottom": max.y,
        })
    }));
    let suspects = array(profile.suspects.iter().map(|suspect| {
        json!({ "kind": suspect.kind.name(), "x": suspect.pos.x, "y": suspect.pos.y, "count": suspect.count })
    }));
    let reflections = array(profile.reflections.iter().map(|&(reflection, count)| {
        let Reflection { cell, value, .. } = reflection;
        json!({ "cause": reflection.name(), "x": cell.x, "y": cell.y, "value": value, "count": count })
    }));
    format!(
        "{{\"steps\":{},\"width\":{},\"height\":{},\n\"loops\":{},\n\"cells\":{cells},\n\"written\":{written},\n\
         \"written_outside\":{outside},\n\"suspects\":{suspects},\n\"reflections\":{reflections}}}\n",
        profile.steps(),
        size.width,
        size.height,
        array(loops(profile)),
    )
}

pub fn html(profile: &Report, name: &str) -> String {
    let size = profile.source.grid.size;
    let rows = array((0..size.height).map(|y| {
        let row: String = (0..size.width).map(|x| profile.picture(Pos { x, y })).collect();
        row.trim_end().into()
    }));
    // Flat lists of numbers keep the page small. A cell is given as the gap from the one before.
    let mut last = 0;
    let mut used: Vec<Pos> =
        profile.executed().map(|cell| cell.pos).chain(profile.writes.iter().map(|(pos, _)| pos)).collect();
    used.sort();
    used.dedup();
    let counts = array(used.into_iter().flat_map(|pos| {
        let gap = size.index(pos) - std::mem::replace(&mut last, size.index(pos));
        let runs = profile.counts(pos).map(|cell| cell.runs);
        let code = 2 * profile.writes.of(pos) + u64::from(runs.is_some());
        [gap as u64, code].into_iter().chain(runs.into_iter().flatten()).map(Value::from)
    }));
    let fetched = array(profile.fetched.iter().map(|(&pos, &count)| json!([size.index(pos), count])));
    let lists = Value::from((text::outside(profile) + &text::reflections(profile)).trim());
    let data = format!(
        "{{\"name\":{},\"steps\":{},\"width\":{},\"loops\":{},\"rows\":{rows},\"counts\":{counts},\
         \"fetched\":{fetched},\"lists\":{lists}}}",
        Value::from(printable::line(name)),
        profile.steps(),
        size.width,
        array(loops(profile)),
    );
    // Inside a script element, only `<` can start anything.
    include_str!("page.html").replacen("PROFILE_DATA", &data.replace('<', "\\u003c"), 1)
}
