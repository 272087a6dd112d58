//! Turns each ladder into one switch, and each long corridor into one jump.
//!
//! The switch replaces the first rung. A path that enters further on jumps back to the switch, with its value and its
//! step count adjusted as if it had started there. All the new blocks share one assumption, of the whole chain.

use super::chains::{self, Link};
use crate::geometry::State;
use crate::ir::Value::Const;
use crate::ir::{Assumption, AssumptionId, Block, BlockId, Builder, Case, End, Graph, Op, Operator};

/// A chain below both limits is fast enough already, and keeps its separate assumptions and branch odds.
const MIN_RUNGS: usize = 7;
const MIN_LINKS: usize = 16;

pub fn run(graph: &mut Graph) {
    let (mut entrances, mut second_halves) = (Vec::new(), Vec::new());
    for links in chains::find(graph) {
        if links.len() >= MIN_LINKS || links.iter().filter(|link| link.rung.is_some()).count() >= MIN_RUNGS {
            entrances.extend(Ladder::new(graph, &links).entrances());
            second_halves.extend(links.iter().filter_map(|link| link.second));
        }
    }
    for (id, block) in entrances {
        graph.blocks[id] = block;
    }
    // The second half of a split link leads to a side entrance, so the fallback must not enter it either.
    for id in second_halves {
        graph.blocks[id].case = Some(Case::Other);
    }
    graph.tidy();
}

/// A point in the chain, by what has been added to the top of the stack, and the steps taken, since its start.
#[derive(Clone, Copy, Default)]
struct Point {
    sum: i64,
    steps: u32,
    /// How many links have replaced the top.
    replacements: usize,
}

struct Ladder<'g, 'a> {
    graph: &'g mut Graph<'a>,
    links: &'g [Link],
    /// The point before each link, and the one after the last.
    points: Vec<Point>,
    assumption: AssumptionId,
}

impl<'g, 'a> Ladder<'g, 'a> {
    fn new(graph: &'g mut Graph<'a>, links: &'g [Link]) -> Self {
        let (mut points, mut whole) = (vec![Point::default()], Assumption::default());
        for (index, link) in links.iter().enumerate() {
            let Point { sum, steps, replacements } = points[index];
            let replacements = replacements + usize::from(link.replaces_top);
            points.push(Point { sum: sum.wrapping_add(link.addend), steps: steps + link.steps, replacements });
            link.assumptions.iter().for_each(|&id| whole.include(&graph.assumptions[id]));
        }
        let assumption = graph.assumptions.push(whole);
        Self { graph, links, points, assumption }
    }

    /// The blocks that take the places of the links at which the chain is entered.
    fn entrances(mut self) -> Vec<(BlockId, Block)> {
        let rungs: Vec<usize> = (0..self.links.len()).filter(|&index| self.links[index].rung.is_some()).collect();
        let switch = (!rungs.is_empty()).then(|| self.add_switch(&rungs));
        let mut entrances = Vec::new();
        for index in (0..self.links.len()).filter(|&index| index == 0 || self.links[index].is_entrance) {
            let passed = rungs.partition_point(|&rung| rung < index);
            let block = match switch {
                Some(switch) if passed == 0 => self.shortcut(index, rungs[0], switch),
                Some(switch) if passed < rungs.len() => self.side_entrance(index, &rungs, passed, switch),
                _ => self.way_to_the_end(index),
            };
            entrances.push((self.links[index].id, block));
        }
        entrances
    }

    /// The top of the stack at the first rung, for a value that leaves at this rung.
    fn case(&self, rung: usize, first_rung: usize) -> i64 {
        let top = self.links[rung].rung.map_or(0, |(top, _)| top);
        top.wrapping_add(self.points[first_rung].sum.wrapping_sub(self.points[rung].sum))
    }

    fn add_switch(&mut self, rungs: &[usize]) -> BlockId {
        let mut cases: Vec<(i64, usize)> = rungs.iter().map(|&rung| (self.case(rung, rungs[0]), rung)).collect();
        // Of two rungs with one key, the second is never reached with it.
        cases.sort_unstable();
        cases.dedup_by_key(|&mut (case, _)| case);
        let cases = cases.into_iter().map(|(case, rung)| (case, self.add_arm(rungs[0], rung))).collect();
        let default = self.way_to_the_end(rungs[0]);
        let default = self.add_case(default);

        let mut builder = self.builder(rungs[0]);
        let value = builder.peek(0);
        self.graph.blocks.push(builder.finish(End::Switch { value, cases, default }))
    }

    fn add_arm(&mut self, first_rung: usize, rung: usize) -> BlockId {
        let (link, mut builder) = (&self.links[rung], self.builder(first_rung));
        let (top, target) = link.rung.unwrap_or((0, link.next));
        builder.pop();
        builder.push(Const(top.wrapping_add(link.addend)));
        builder.count_steps(self.points[rung + 1].steps - self.points[first_rung].steps, b"");
        self.add_case(builder.finish(End::Jump(target)))
    }

    /// The block for a path that joins after the first rung. Only a key that the earlier rungs would have passed may go
    /// back to the switch.
    ///
    /// Say the keys are 1 to 9, and a way joins after the third rung. The key 5 goes back to the switch, and leaves at
    /// its rung. The key 2 must not, or it would leave at a rung that it never met. No later rung has so low a key,
    /// so it goes straight to the end.
    fn side_entrance(&mut self, index: usize, rungs: &[usize], passed: usize, switch: BlockId) -> Block {
        let back = self.add_case(self.shortcut(index, rungs[0], switch));
        let onwards = self.add_case(self.way_to_the_end(index));
        let [last_passed, next] = [rungs[passed - 1], rungs[passed]].map(|rung| self.case(rung, 0));

        let mut builder = self.builder(index);
        let top = builder.peek(0);
        let key = builder.binary(Operator::Sub, top, Const(self.points[index].sum));
        let is_ahead = match next > last_passed {
            true => builder.binary(Operator::Greater, key, Const(last_passed)),
            false => builder.binary(Operator::Greater, Const(last_passed), key),
        };
        // If the fallback could enter here, it might be sent back to the first rung for ever.
        Block {
            case: Some(Case::Other),
            ..builder.finish(End::Branch { value: is_ahead, targets: [onwards, back], odds: Default::default() })
        }
    }

    fn way_to_the_end(&self, from: usize) -> Block {
        self.shortcut(from, self.links.len(), self.links[self.links.len() - 1].next)
    }

    /// A block that moves from one point of the chain to another, forwards or backwards, as if no rung between them
    /// matched.
    fn shortcut(&self, from: usize, to: usize, target: BlockId) -> Block {
        let (mut builder, [from, to]) = (self.builder(from), [from, to].map(|index| self.points[index]));
        if from.replacements != to.replacements {
            let top = builder.pop();
            let top = builder.binary(Operator::Add, top, Const(to.sum.wrapping_sub(from.sum)));
            builder.push(top);
        }
        builder.count_steps(to.steps.saturating_sub(from.steps), b"");
        if self.graph.rules.max_steps.is_some() {
            builder.emit(Op::Refund(Const(from.steps.saturating_sub(to.steps).into())));
        }
        builder.finish(End::Jump(target))
    }

    fn builder(&self, index: usize) -> Builder {
        let start: State = self.graph.blocks[self.links[index].id].start;
        let mut builder = Builder::new(self.graph.grid.size, &self.graph.rules, start);
        builder.emit(Op::Assume(self.assumption));
        builder
    }

    fn add_case(&mut self, block: Block) -> BlockId {
        self.graph.blocks.push(Block { case: Some(Case::Other), ..block })
    }
}
