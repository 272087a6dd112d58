//! Folds what the analysis proves: constants across blocks, cells that are set once, branches that go
//! one way, guards that pass, and signs. It leaves the facts in the blocks, for lowering and re-entry.

use super::analysis;
use crate::dialect::Outside;
use crate::geometry::Rect;
use crate::ir::{Block, Builder, End, Graph, Op, Operator, Range, Ranges, Temp, Value};

pub fn run(graph: &mut Graph) {
    analysis::choose_variables(graph);
    let mut facts = analysis::analyse(graph, false);
    for id in graph.blocks.keys() {
        graph.blocks[id] = match facts[id].take() {
            Some(facts) => {
                graph.blocks[id].facts = facts;
                fold(graph, &graph.blocks[id])
            }
            None => Block::leaving(graph.blocks[id].start),
        };
    }
    graph.tidy();
}

fn fold(graph: &Graph, block: &Block) -> Block {
    let ranges = Ranges::of(graph, block);
    let mut builder = Builder::replacing(graph, block);
    let end = builder.append_with(block, |builder, temp, op| fold_op(graph, &ranges, builder, temp, op));
    builder.finish(without_dead_edges(end, &ranges))
}

/// The folded replacement for the instruction `temp`, if it has one. `op` has the operands of the new block.
pub fn fold_op(graph: &Graph, ranges: &Ranges, builder: &mut Builder, temp: Temp, op: Op) -> Option<Value> {
    const NOTHING: Option<Value> = Some(Value::Const(0));
    let (old, range) = (ranges.block.insts[temp].op, |value: Value| ranges.range(value));
    if let Some(constant) = range(Value::Temp(temp)).constant().filter(|_| !old.has_effect()) {
        return Some(Value::Const(constant));
    }
    let is_outside = |x: Value, y: Value| Rect::whole(graph.grid.size).clip(ranges.area(x, y)).is_none();
    match (old, op) {
        (Op::Guard(passes, _), _) if !range(passes).contains(0) => NOTHING,
        (Op::Select(test, ..), Op::Select(_, a, b)) => range(test).truth().map(|truth| if truth { a } else { b }),
        (Op::Get(x, y, _), _) if is_outside(x, y) && !graph.rules.is_unbounded() => Some(Value::Const(0)),
        (Op::Put { x: old_x, y: old_y, .. }, Op::Put { x, y, value, .. }) if is_outside(old_x, old_y) => {
            match graph.rules.outside {
                Outside::Kept => Some(builder.emit(Op::Put { x, y, value, reach: None })),
                Outside::Lost => NOTHING,
                Outside::LostWithAWarning | Outside::Space => None,
            }
        }
        (Op::Binary(operator, old_a, _), Op::Binary(_, a, Value::Const(n))) if n > 0 => match operator {
            Operator::Rem if range(old_a).is_within(Range::spanning(1 - n, n - 1)) => Some(a),
            Operator::And if n & n.wrapping_add(1) == 0 && range(old_a).is_within(Range::spanning(0, n)) => Some(a),
            Operator::Rem if n.count_ones() == 1 && range(old_a).low() >= 0 => {
                Some(builder.binary(Operator::And, a, Value::Const(n - 1)))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Drops the edges that are never taken. `end` belongs to the folded block, and `ranges` to the original.
fn without_dead_edges(end: End, ranges: &Ranges) -> End {
    if end.is_table() || end.has_effect() {
        return end;
    }
    let is_taken: Vec<bool> = ranges.edges().iter().map(Option::is_some).collect();
    let mut taken = ranges.block.end.targets().zip(&is_taken).filter(|(_, taken)| **taken).map(|(target, _)| target);
    if let (Some(only), None) = (taken.next(), taken.next()) {
        return End::Jump(only);
    }
    let End::Switch { value, cases, mut default } = end else { return end };
    let mut cases: Vec<_> =
        cases.into_iter().zip(&is_taken).filter(|(_, taken)| **taken).map(|(case, _)| case).collect();
    if is_taken.last() == Some(&false) {
        default = cases.pop().map_or(default, |(_, target)| target);
    }
    End::Switch { value, cases, default }
}
