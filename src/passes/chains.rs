//! Finds the chains of blocks that only add to the top of the stack, test it against constants, or do nothing.
//!
//! A ladder is one, however it is drawn, and so is a corridor that many ways join. A value that enters a
//! chain has a *key*: what it would have been at the chain's start. Each rung leaves on one key.
//!
//! In `1-:!#v_1-:!#v_>2-:!#v_`, the three rungs have the keys 1, 2 and 4. A 2 that joins at the `>` has the key 4.

use crate::ir::{AssumptionId, Block, BlockId, Builder, End, Facts, Graph, Op, Operator, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::cmp::Reverse;

/// With more rungs than this, keys must be dense, or the next rung starts another chain.
const MAX_SPARSE_RUNGS: usize = 256;

/// What a block of a chain does.
#[derive(Clone)]
pub struct Link {
    pub id: BlockId,
    /// The link's second block, if a join splits it in two.
    pub second: Option<BlockId>,
    pub next: BlockId,
    pub steps: u32,
    /// What it adds to the top of the stack.
    pub addend: i64,
    /// Whether the link pops the top and pushes it back, which leaves one value on a stack that was empty.
    pub replaces_top: bool,
    /// For a rung: the top of the stack, on entry to the link, that makes it leave the chain, and the block that it
    /// leaves for.
    pub rung: Option<(i64, BlockId)>,
    pub assumptions: Vec<AssumptionId>,
    /// Whether it is reached from outside the chain too.
    pub is_entrance: bool,
}

type Links = SecondaryMap<BlockId, Option<Link>>;

/// Finds disjoint chains. A chain that can be entered after its first rung has strictly rising or strictly falling
/// keys.
pub fn find(graph: &Graph) -> Vec<Vec<Link>> {
    let mut links = links(graph);
    // Chains can merge, so take the longest first: a value then passes through few chains.
    let lengths = lengths(graph, &links);
    let mut starts: Vec<BlockId> = graph.blocks.keys().filter(|&id| links[id].is_some()).collect();
    starts.sort_by_key(|&id| Reverse(lengths[id]));
    let mut chains = Vec::new();
    for mut id in starts {
        let mut chain = Chain::default();
        while let Some(link) = links[id].take() {
            id = link.next;
            if !chain.admits(&link) {
                chains.push(std::mem::take(&mut chain).links);
            }
            chain.add(link);
        }
        chains.extend(Some(chain.links).filter(|links| !links.is_empty()));
    }
    chains
}

fn links(graph: &Graph) -> Links {
    let (mut links, predecessors, mut after_joins) = (Links::new(), graph.predecessor_counts(), Vec::new());
    for id in graph.blocks.keys() {
        // A ladder's switch pops and pushes the top, which deepens an empty stack. Where the depth is exact, only rungs
        // that do so too can be replaced.
        let keeps_the_depth = |link: &Link| link.rung.is_none() || link.replaces_top || !graph.rules.has_exact_depth;
        links[id] =
            link(graph, id).filter(keeps_the_depth).map(|link| Link { is_entrance: predecessors[id] > 1, ..link });
        after_joins.extend(links[id].iter().filter(|link| link.second.is_some()).map(|link| link.next));
    }
    // A path that joins a link in its middle enters the chain at the next link.
    for id in after_joins {
        if let Some(link) = &mut links[id] {
            link.is_entrance = true;
        }
    }
    links
}

/// For each link, the number of links from it to the chain's end, or until the chain loops.
fn lengths(graph: &Graph, links: &Links) -> SecondaryMap<BlockId, u32> {
    let (mut lengths, mut seen) = (SecondaryMap::new(), EntitySet::new());
    for mut id in graph.blocks.keys() {
        let mut trail = Vec::new();
        while let Some(link) = links[id].as_ref().filter(|_| seen.insert(id)) {
            trail.push(id);
            id = link.next;
        }
        let beyond: u32 = lengths[id];
        for (&id, length) in trail.iter().rev().zip(beyond + 1..) {
            lengths[id] = length;
        }
    }
    lengths
}

#[derive(Default)]
struct Chain {
    links: Vec<Link>,
    /// What the links add together.
    sum: i64,
    keys: Vec<i64>,
    /// The least and the greatest key.
    bounds: (i64, i64),
    is_unordered: bool,
    has_side_entrance: bool,
}

impl Chain {
    fn key(&self, link: &Link) -> Option<i64> {
        link.rung.map(|(top, _)| top.wrapping_sub(self.sum))
    }

    /// Whether the keys would neither rise throughout nor fall throughout, as with a 2 after 1 and 4.
    fn breaks_order(&self, key: i64) -> bool {
        match self.keys[..] {
            [] => false,
            [only] => key == only,
            [.., before, last] => key.cmp(&last) != last.cmp(&before) || key == last,
        }
    }

    fn is_entered_from_the_side(&self, link: &Link) -> bool {
        self.has_side_entrance || link.is_entrance && !self.keys.is_empty()
    }

    fn admits(&self, link: &Link) -> bool {
        let (key, rungs) = (self.key(link), self.keys.len());
        let spread = |key: i64| self.bounds.1.max(key).abs_diff(self.bounds.0.min(key));
        let is_sparse = key.is_some_and(|key| rungs >= MAX_SPARSE_RUNGS && !End::is_dense(rungs, spread(key)));
        let is_unordered = self.is_unordered || key.is_some_and(|key| self.breaks_order(key));
        !(is_sparse || is_unordered && self.is_entered_from_the_side(link))
    }

    fn add(&mut self, link: Link) {
        self.has_side_entrance = self.is_entered_from_the_side(&link);
        if let Some(key) = self.key(&link) {
            self.is_unordered |= self.breaks_order(key);
            let (least, greatest) = if self.keys.is_empty() { (key, key) } else { self.bounds };
            self.bounds = (least.min(key), greatest.max(key));
            self.keys.push(key);
        }
        self.sum = self.sum.wrapping_add(link.addend);
        self.links.push(link);
    }
}

/// The link that starts at a block, if any. A join inside a rung, as between `:` and `_`, makes it span two blocks.
fn link(graph: &Graph, id: BlockId) -> Option<Link> {
    // A block with facts is no link: its successors may rely on them, and a switch shared by all entrances has none.
    let is_pure = |block: &Block| {
        block.case.is_none()
            && block.facts == Facts::default()
            && block.cost() <= 4
            && !block.is_full()
            && block.ops().all(|op| op.is_pure() || matches!(op, Op::Assume(_)))
    };
    let block = Some(&graph.blocks[id]).filter(|block| is_pure(block))?;
    as_link(id, block).or_else(|| {
        let End::Jump(next) = block.end else { return None };
        let second = Some(&graph.blocks[next]).filter(|block| is_pure(block))?;
        let mut builder = Builder::replacing(graph, block);
        builder.append(block);
        let end = builder.append(second);
        Some(Link { second: Some(next), ..as_link(id, &builder.finish(end))? })
    })
}

fn as_link(id: BlockId, block: &Block) -> Option<Link> {
    let is_top = |value: Value| block.op(value) == Some(Op::Input(0));
    let added_to_top =
        |value: Value| Some(block.split_offset(value)).filter(|&(term, _)| is_top(term)).map(|(_, addend)| addend);
    let addend = match (block.stack.popped, &block.stack.pushed[..]) {
        (0, []) => 0,
        (1, &[top]) => added_to_top(top)?,
        _ => return None,
    };
    let (next, rung) = match block.end {
        End::Jump(next) => (next, None),
        End::Branch { value, targets: [zero, nonzero], .. } => match block.op(value)? {
            Op::Binary(Operator::Equal, top, Value::Const(n)) if is_top(top) => (zero, Some((n, nonzero))),
            Op::Binary(Operator::Sub, Value::Const(n), top) if is_top(top) => (nonzero, Some((n, zero))),
            _ => (nonzero, Some((added_to_top(value)?.wrapping_neg(), zero))),
        },
        _ => return None,
    };
    Some(Link {
        id,
        second: None,
        next,
        steps: block.steps,
        addend,
        replaces_top: block.stack.popped == 1,
        rung,
        assumptions: block.assumptions().collect(),
        is_entrance: false,
    })
}
