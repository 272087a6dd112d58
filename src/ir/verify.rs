//! The graph's invariants. Builds with debug assertions check them after every pass.

use super::{Block, Graph, Op, StackEffect, Value};
use crate::abi::STACK_SLACK;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Graph<'_> {
    pub fn verify(&self) -> Result<(), String> {
        require!(self.blocks.first().is_some_and(|block| block.start == Default::default()), "b0 is not the start");
        require!(self.entries.is_sorted(), "the entries are out of order");
        let watched = self.watched_cells();
        for (id, block) in self.blocks.iter().enumerate() {
            self.verify_block(block).map_err(|fault| format!("b{id}: {fault}"))?;
            for target in block.end.targets() {
                require!(target < self.blocks.len(), "b{id} leads to b{target}, which does not exist");
                require!(target > id || self.is_entry(target), "b{id} leads back to b{target}, which is no entry");
            }
            for inst in &block.insts {
                if let (Op::Store(pos, _), None) = (inst.op, &inst.exit) {
                    require!(!watched.contains(pos), "b{id} stores to the watched cell {pos} without an exit");
                }
            }
        }
        Ok(())
    }

    fn verify_block(&self, block: &Block) -> Result<(), String> {
        let is_defined = |value: Value, before: usize| match value {
            Value::Temp(index) => index < before && block.insts[index].op.has_result(),
            Value::Const(_) => true,
        };
        let is_sound = |stack: &StackEffect, before: usize| {
            stack.popped.max(stack.pushed.len()) < STACK_SLACK / 2
                && stack.pushed.iter().all(|&value| is_defined(value, before))
        };
        let size = self.source.grid.size;
        for (index, inst) in block.insts.iter().enumerate() {
            let mut defined = true;
            inst.op.map(|value| {
                defined &= is_defined(value, index);
                value
            });
            require!(defined, "t{index} uses a value that is not defined before it");
            match inst.op {
                Op::Guard(..) | Op::Put { .. } => require!(inst.exit.is_some(), "t{index} has no exit"),
                Op::Load(pos) | Op::Store(pos, _) => {
                    require!(pos.x < size.width && pos.y < size.height, "t{index} is outside")
                }
                Op::Assume(path) => require!(path < self.paths.len(), "t{index} names no path"),
                _ => require!(inst.exit.is_none(), "t{index} cannot leave"),
            }
            if let Some(exit) = &inst.exit {
                require!(is_sound(&exit.stack, index) && exit.steps <= block.steps, "t{index} has a bad exit");
            }
        }
        require!(is_sound(&block.stack, block.insts.len()) && block.depth() < STACK_SLACK / 2, "bad stack effect");
        let mut defined = true;
        block.end.clone().update_value(|value| {
            defined = is_defined(value, block.insts.len());
            value
        });
        require!(defined, "its end tests a value that is not defined");
        require!(block.facts.cells.len() <= self.variables.len(), "it has facts about unknown variables");
        Ok(())
    }
}
