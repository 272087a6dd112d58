//! Folds what the analysis proves: constants across blocks, cells that are set once, branches that go
//! one way, guards that pass, and signs. It leaves the facts in the blocks, for lowering and re-entry.

use super::analysis;
use crate::ir::{Block, Builder, End, Evaluation, Graph, Op, Operator, Range, Value};

pub fn run(graph: &mut Graph) {
    analysis::choose_variables(graph);
    for (id, facts) in analysis::analyse(graph, &|_, _, _, reach| reach).into_iter().enumerate() {
        graph.blocks[id] = match facts {
            Some(facts) => fold(graph, &Block { facts, ..graph.blocks[id].clone() }),
            None => Block::leaving(graph.blocks[id].start),
        };
    }
    graph.tidy();
}

fn fold(graph: &Graph, block: &Block) -> Block {
    let evaluation = Evaluation::new(graph, block, &block.facts);
    let range = |value: Value| evaluation.range(value);
    let live = Block { end: without_dead_edges(&evaluation), ..block.clone() };
    let mut builder = Builder::replacing(graph.source.grid.size, block);
    let end = builder.append_with(&live, |builder, index, new| {
        let old = block.insts[index].op;
        if let Some(constant) = range(Value::Temp(index)).constant().filter(|_| !old.has_effect()) {
            return Some(Value::Const(constant));
        }
        match (old, new) {
            (Op::Guard(passes, _), _) if !range(passes).contains(0) => Some(Value::Const(0)),
            (Op::Select(test, ..), Op::Select(_, a, b)) => range(test).truth().map(|truth| if truth { a } else { b }),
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
    });
    builder.finish(end)
}

fn without_dead_edges(evaluation: &Evaluation) -> End {
    let end = &evaluation.block().end;
    let taken: Vec<bool> = evaluation.edges().iter().map(Option::is_some).collect();
    match (end, &taken[..]) {
        (End::Branch { targets, .. }, &[zero, nonzero]) if zero != nonzero => End::Jump(targets[usize::from(nonzero)]),
        (&End::Switch { value, ref cases, default }, [taken @ .., default_taken]) => {
            let mut cases: Vec<_> =
                cases.iter().zip(taken).filter(|(_, taken)| **taken).map(|(&case, _)| case).collect();
            let default = if *default_taken { default } else { cases.pop().map_or(default, |(_, target)| target) };
            End::Switch { value, cases, default }
        }
        _ => end.clone(),
    }
}
