//! Turns a branch between two short, harmless arms into arithmetic, which cannot be mispredicted.

use crate::geometry::Pos;
use crate::ir::{Block, BlockId, Builder, End, Flow, Graph, Odds, Op, Operator, StackEffect, Value};
use std::collections::BTreeMap;

/// The most instructions in both arms together.
const BUDGET: usize = 10;

pub fn run(graph: &mut Graph) {
    let flow = Flow::new(graph);
    for id in (0..graph.blocks.len()).rev().filter(|&id| flow.innermost[id].is_some()) {
        if let Some(block) = convert(graph, id) {
            graph.blocks[id] = block;
        }
    }
    graph.tidy();
    super::merge::run(graph);
}

/// A branch that the warm-up saw often and that rarely changed its mind is cheaper as it is.
fn is_predictable(odds: Odds) -> bool {
    let seen = odds.taken[0] + odds.taken[1];
    seen >= 32 && odds.flips < seen / 16
}

/// Whether running it when it is not wanted is safe and cheap.
fn is_harmless(graph: &Graph, arm: &Block) -> bool {
    arm.insts.iter().all(|inst| match inst.op {
        Op::Binary(Operator::Div | Operator::Rem, _, divisor) => divisor.constant().is_some(),
        Op::Assume(path) => !graph.paths[path].doubtful,
        Op::Load(_) | Op::Store(..) | Op::Refund(_) => inst.exit.is_none(),
        op => op.is_pure(),
    })
}

/// What one arm would do.
struct Outcome {
    stack: StackEffect,
    steps: u32,
    stores: BTreeMap<Pos, Value>,
    refund: Value,
}

fn convert(graph: &Graph, id: BlockId) -> Option<Block> {
    let head = &graph.blocks[id];
    let End::Branch { targets, odds, .. } = head.end else { return None };
    let arms = targets.map(|target| &graph.blocks[target]);
    let growth = |arm: &Block| arm.stack.pushed.len() as isize - arm.stack.popped as isize;
    let [End::Jump(join), End::Jump(other)] = arms.map(|arm| arm.end.clone()) else { return None };
    if join != other
        || growth(arms[0]) != growth(arms[1])
        || arms[0].cost() + arms[1].cost() > BUDGET
        || is_predictable(odds)
        || head.is_full()
        || !arms.iter().all(|arm| is_harmless(graph, arm) && arm.stack.pushed.len() <= BUDGET && !arm.is_full())
    {
        return None;
    }

    let mut builder = Builder::replacing(graph.source.grid.size, head);
    let End::Branch { value: test, targets, .. } = builder.append(head) else { return None };
    let depth = arms[0].stack.popped.max(arms[1].stack.popped);
    let kept = depth.checked_add_signed(growth(arms[0]))?;
    let [mut zero, mut nonzero] = targets.map(|target| speculate(&mut builder, &graph.blocks[target], kept));
    builder.pos = head.end_pos;

    let select = |builder: &mut Builder, a: Value, b: Value| builder.emit(Op::Select(test, a, b));
    let cells: Vec<Pos> = zero.stores.keys().chain(nonzero.stores.keys()).copied().collect();
    for &pos in &cells {
        for stores in [&mut zero.stores, &mut nonzero.stores] {
            stores.entry(pos).or_insert_with(|| builder.emit(Op::Load(pos)));
        }
    }
    for (&pos, &unless) in &zero.stores {
        let value = select(&mut builder, nonzero.stores[&pos], unless);
        builder.emit(Op::Store(pos, value));
    }

    // The block counts the longer arm's steps, and gives back the difference.
    let steps = zero.steps.max(nonzero.steps);
    if graph.source.rules.max_steps.is_some() {
        let [unless, when] = [&zero, &nonzero]
            .map(|arm| builder.binary(Operator::Add, arm.refund, Value::Const((steps - arm.steps).into())));
        let refund = select(&mut builder, when, unless);
        builder.emit(Op::Refund(refund));
    }
    let pairs = nonzero.stack.pushed.iter().zip(&zero.stack.pushed);
    let pushed = pairs.map(|(&when, &unless)| select(&mut builder, when, unless)).collect();
    builder.swap_progress(StackEffect { popped: zero.stack.popped, pushed }, steps);
    Some(builder.finish(End::Jump(join)))
}

/// Emits an arm's arithmetic but not its effects. The outcome's stack spells out at least the top `kept` values.
fn speculate(builder: &mut Builder, arm: &Block, kept: usize) -> Outcome {
    let before = builder.exit(arm.start);
    let (mut stores, mut refund) = (BTreeMap::new(), Value::Const(0));
    builder.append_with(arm, |builder, _, op| {
        match op {
            Op::Store(pos, value) => _ = stores.insert(pos, value),
            Op::Load(pos) => return stores.get(&pos).copied(),
            Op::Refund(steps) => refund = builder.binary(Operator::Add, refund, steps),
            _ => return None,
        }
        Some(Value::Const(0))
    });
    let top: Vec<Value> = (0..kept).map(|_| builder.pop()).collect();
    top.into_iter().rev().for_each(|value| builder.push(value));
    let (stack, steps) = builder.swap_progress(before.stack, before.steps);
    Outcome { stack, steps, stores, refund }
}
