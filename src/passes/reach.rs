//! Guesses where each computed put writes, so that cells elsewhere can be followed as variables.
//!
//! Arrays are addressed as an offset plus something that is not negative. The guess is guarded for
//! free, by the bounds check that the put needs anyway.
//!
//! This pass also opens the graph if the program looks likely to run code that the graph lacks.

use super::analysis;
use crate::ir::{End, Evaluation, Facts, Graph, Hazard, Op, Operator, Range, Rect, Value};
use crate::profile::Profile;

/// A lower bound above this is believed. One below it is more likely the analysis giving up.
const CREDIBLE: i64 = -(1 << 25);

pub fn run(graph: &mut Graph, hints: &Profile) {
    analysis::choose_variables(graph);
    let facts = analysis::analyse(graph, &guess);
    let mut open = graph.open;
    let mut reaches = Vec::new();
    for (id, entry) in facts.iter().enumerate() {
        let block = &graph.blocks[id];
        let unknown = Facts::default();
        let evaluation = Evaluation::with_reach(graph, block, entry.as_ref().unwrap_or(&unknown), guess);
        open |= entry.is_some() && may_meet_unknown_code(&evaluation);
        for (index, inst) in block.insts.iter().enumerate() {
            if let Op::Put { x, y, reach, .. } = inst.op {
                let guessed = guess(&evaluation, x, y, reach);
                reaches.push((
                    id,
                    index,
                    hints
                        .puts
                        .get(&inst.pos)
                        .and_then(|seen| seen.on_torus)
                        .map_or(guessed, |seen| guessed.hull(Rect { min: seen.min, max: seen.max })),
                ));
            }
        }
    }
    for (id, index, guessed) in reaches {
        if let Op::Put { reach, .. } = &mut graph.blocks[id].insts[index].op {
            *reach = guessed;
        }
    }
    graph.open = open;
}

fn guess(evaluation: &Evaluation, x: Value, y: Value, reach: Rect) -> Rect {
    let [columns, rows] = [x, y].map(|value| Range::at_least(likely_least(evaluation, value, 4)));
    reach.clip(columns, rows)
}

fn likely_least(evaluation: &Evaluation, value: Value, depth: u32) -> i64 {
    let low = evaluation.range(value).low();
    match evaluation.block().op(value) {
        Some(Op::Binary(Operator::Add, a, b)) if depth > 0 => {
            likely_least(evaluation, a, depth - 1).saturating_add(likely_least(evaluation, b, depth - 1))
        }
        Some(Op::Binary(Operator::Div | Operator::Rem, ..)) => low.max(0),
        _ if low < CREDIBLE => 0,
        _ => low,
    }
}

fn may_meet_unknown_code(evaluation: &Evaluation) -> bool {
    let may_fail =
        |op: Op| matches!(op, Op::Guard(passes, Hazard::UnknownCode) if evaluation.range(passes).contains(0));
    matches!(evaluation.block().end, End::Leave(_)) || evaluation.block().ops().any(may_fail)
}
