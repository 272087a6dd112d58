//! If-conversion: turns a branch between short, harmless arms into selects, which cannot be mispredicted.
//!
//! All the arms run, and each value that differs between them is selected.

use crate::geometry::Address;
use crate::ir::{Block, BlockId, Builder, End, Exit, Graph, Loops, Odds, Op, Operator, StackEffect, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The most instructions and pushes in all the arms together.
const BUDGET: usize = 18;
/// The most blocks in one arm.
const MAX_CHAIN: usize = 4;

pub fn run(graph: &mut Graph) {
    let loops = Loops::new(graph);
    for id in graph.blocks.keys().rev().filter(|&id| loops.innermost[id].is_some()) {
        if let Some(block) = convert(graph, &graph.blocks[id]) {
            graph.blocks[id] = block;
        }
    }
    graph.tidy();
}

/// Whether a block is safe and cheap to run speculatively.
fn is_harmless(graph: &Graph, block: &Block) -> bool {
    let is_harmless = |op: Op| match op {
        Op::Binary(Operator::Div | Operator::Rem, _, divisor) => divisor.constant().is_some(),
        Op::Assume(assumption) => !graph.assumptions[assumption].may_be_data,
        op => op.is_pure() || matches!(op, Op::Load(_) | Op::Register(_) | Op::Store(..) | Op::Refund(_)),
    };
    !block.is_full() && block.insts.values().all(|inst| inst.exit.is_none() && is_harmless(inst.op))
}

/// The blocks of each arm, and the block at which they all meet, if they do.
fn arms(graph: &Graph, end: &End) -> (Vec<Vec<BlockId>>, Option<BlockId>) {
    let next = |&id: &BlockId| if let End::Jump(next) = graph.blocks[id].end { Some(next) } else { None };
    let chain = |first: BlockId| std::iter::successors(Some(first), next).take(MAX_CHAIN).collect();
    let mut arms: Vec<Vec<BlockId>> = end.targets().map(chain).collect();
    let join = arms[0].iter().copied().find(|id| arms.iter().all(|arm| arm.contains(id)));
    for arm in &mut arms {
        arm.truncate(arm.iter().position(|&id| Some(id) == join).unwrap_or(arm.len()));
    }
    (arms, join)
}

/// What one arm would do.
struct Outcome {
    stack: StackEffect,
    steps: u32,
    stores: BTreeMap<Address, Value>,
    refund: Value,
    end: Option<End>,
}

fn convert(graph: &Graph, head: &Block) -> Option<Block> {
    let may_mispredict = match head.end {
        End::Branch { odds, .. } => !odds.are_predictable(),
        End::Switch { ref cases, .. } => cases.len() < BUDGET,
        _ => false,
    };
    if !may_mispredict || head.is_full() {
        return None;
    }
    let mut builder = Builder::replacing(graph, head);
    let end = builder.append(head);
    let (arms, join) = arms(graph, &end);
    let blocks = || arms.iter().flatten().map(|&id| &graph.blocks[id]);
    let cost: usize = blocks().map(|block| block.cost() + block.stack.pushed.len()).sum();
    let depth: usize = blocks().map(Block::depth).sum();
    if cost.max(depth) > BUDGET || !blocks().all(|block| is_harmless(graph, block)) {
        return None;
    }

    // The last arm is taken unless the test of another passes.
    let tests: Vec<Value> = match end {
        End::Branch { value, .. } => vec![builder.binary(Operator::Equal, value, Value::Const(0))],
        End::Switch { value, cases, .. } => {
            cases.iter().map(|&(case, _)| builder.binary(Operator::Equal, value, Value::Const(case))).collect()
        }
        _ => return None,
    };
    let mut outcomes: Vec<Outcome> = arms.iter().map(|arm| speculate(&mut builder, graph, head, arm)).collect();
    builder.pos = head.end_pos;
    let select = |builder: &mut Builder, values: Vec<Value>| {
        let choices = tests.iter().zip(&values).rev();
        choices.fold(values[tests.len()], |otherwise, (&test, &value)| builder.emit(Op::Select(test, value, otherwise)))
    };

    let end = match join {
        Some(join) => End::Jump(join),
        None => {
            let (values, targets, odds) = common_branch(&outcomes)?;
            End::Branch { value: select(&mut builder, values), targets, odds }
        }
    };
    // The arms must pop equally deep here: popping a value only to push it back would deepen an empty stack.
    if graph.rules.has_exact_depth && outcomes.iter().any(|arm| arm.stack.popped != outcomes[0].stack.popped) {
        return None;
    }
    let popped = align_stacks(&mut builder, &mut outcomes)?;
    let slots = 0..outcomes[0].stack.pushed.len();
    let pushed =
        slots.map(|slot| select(&mut builder, outcomes.iter().map(|arm| arm.stack.pushed[slot]).collect())).collect();

    let cells: BTreeSet<Address> = outcomes.iter().flat_map(|arm| arm.stores.keys()).copied().collect();
    for address in cells {
        let old = builder.emit(Op::Load(address));
        let value =
            select(&mut builder, outcomes.iter().map(|arm| *arm.stores.get(&address).unwrap_or(&old)).collect());
        builder.emit(Op::Store(address, value));
    }

    // The block counts the longest arm's steps, and gives back the difference.
    let steps = outcomes.iter().map(|arm| arm.steps).max()?;
    if graph.rules.max_steps.is_some() {
        let refunds = outcomes
            .iter()
            .map(|arm| builder.binary(Operator::Add, arm.refund, Value::Const((steps - arm.steps).into())));
        let refunds = refunds.collect();
        let refund = select(&mut builder, refunds);
        builder.emit(Op::Refund(refund));
    }
    builder.rewind(Exit { state: head.start, stack: StackEffect { popped, pushed }, steps });
    Some(builder.finish(end)).filter(|block| !block.is_full())
}

/// Emits an arm's arithmetic but not its effects.
fn speculate(builder: &mut Builder, graph: &Graph, head: &Block, arm: &[BlockId]) -> Outcome {
    let fork = builder.exit(head.start);
    let (mut stores, mut refund, mut end) = (BTreeMap::new(), Value::Const(0), None);
    for &id in arm {
        end = Some(builder.append_with(&graph.blocks[id], |builder, _, op| {
            match op {
                Op::Store(address, value) => _ = stores.insert(address, value),
                Op::Load(address) => return stores.get(&address).copied(),
                Op::Refund(steps) => refund = builder.binary(Operator::Add, refund, steps),
                _ => return None,
            }
            Some(Value::Const(0))
        }));
    }
    let Exit { stack, steps, .. } = builder.exit(head.start);
    builder.rewind(fork);
    Outcome { stack, steps, stores, refund, end }
}

/// If all arms end in a branch to the same two blocks: the value that each tests, those blocks, and the odds.
fn common_branch(outcomes: &[Outcome]) -> Option<(Vec<Value>, [BlockId; 2], Odds)> {
    let Some(End::Branch { targets: common, odds, .. }) = outcomes[0].end else { return None };
    let value = |arm: &Outcome| match arm.end {
        Some(End::Branch { value, targets, .. }) if targets == common => Some(value),
        _ => None,
    };
    Some((outcomes.iter().map(value).collect::<Option<_>>()?, common, odds))
}

/// Pads the arms' stack effects so that all pop as deep as the deepest, and returns that depth. `None` if they leave
/// stacks of different heights.
fn align_stacks(builder: &mut Builder, outcomes: &mut [Outcome]) -> Option<usize> {
    let popped = outcomes.iter().map(|arm| arm.stack.popped).max()?;
    for arm in outcomes.iter_mut() {
        let untouched = (arm.stack.popped..popped).rev().map(|depth| builder.emit(Op::Input(depth)));
        arm.stack.pushed.splice(..0, untouched);
    }
    outcomes.iter().all(|arm| arm.stack.pushed.len() == outcomes[0].stack.pushed.len()).then_some(popped)
}
