//! Running decoded paths, one after another.

use super::Fallback;
use super::decode::Op;
use super::paths::NONE;
use super::pointer::{Motion, Pointer};
use super::stack::Stack;
use super::step::{combine, instruction};
use crate::{random, shared};

/// How a path was left.
enum Left {
    /// The path ran to its end, and goes on at this index of `Path::ends`.
    AtEnd(usize),
    /// The path was cut short by this op, which turned the pointer or changed decoded code.
    Early(*const Op, Motion),
}

impl Fallback {
    /// Runs paths until a single step is needed: after native code, or just before the step limit.
    #[inline(never)]
    pub(super) fn replay(&mut self, at: Pointer, mut stack: Stack) -> (Pointer, Stack) {
        let steps = &shared::get().steps;
        self.paths.clear_if_due(&self.field);
        let mut id = self.paths.find(at, &self.field);
        loop {
            if self.paths.paths.rows[id as usize].entry != 0
                && let Some(after_native) = self.try_native(id, stack)
            {
                return after_native;
            }
            if self.paths.paths.rows[id as usize].epoch != self.paths.epoch {
                id = self.paths.refresh(id, &self.field);
            }
            let path = &self.paths.paths.rows[id as usize];
            if steps.get() < path.steps.into() {
                return (path.start, stack);
            }
            steps.set(steps.get() - i64::from(path.steps));
            stack.check_room();

            id = match self.run_ops(path.first_op, &mut stack) {
                Left::AtEnd(end) => match self.paths.paths.rows[id as usize].links[end] {
                    link if link == NONE || self.paths.runs_before_clearing == 0 => self.link(id, end),
                    link => link,
                },
                Left::Early(op, motion) => {
                    let index = (op.addr() - self.paths.ops.rows.as_ptr().addr()) / size_of::<Op>();
                    let origin = self.paths.origins[index];
                    let untaken = self.paths.paths.rows[id as usize].steps - origin.steps_before - 1;
                    steps.set(steps.get() + i64::from(untaken));
                    let next = self.pass_random_cells(origin.at.after(motion, &self.field));
                    self.paths.clear_if_due(&self.field);
                    self.paths.find(next, &self.field)
                }
            };
        }
    }

    /// Runs through neighbouring `?`s directly. Each would be a path of one cell, which costs more to find than to run.
    #[inline(always)]
    fn pass_random_cells(&self, mut at: Pointer) -> Pointer {
        let shared = shared::get();
        let (mut steps, mut state) = (shared.steps.get(), shared.random.get());
        while instruction(self.field.get(at.cell(&self.field))) == b'?' && !at.quoted && steps > 0 {
            at = at.after_any_turn(random::direction(&mut state) as u8, &self.field);
            steps -= 1;
        }
        shared.steps.set(steps);
        shared.random.set(state);
        at
    }

    #[cold]
    fn link(&mut self, from: u32, end: usize) -> u32 {
        let at = self.paths.paths.rows[from as usize].ends[end];
        let cleared = self.paths.clear_if_due(&self.field);
        let to = self.paths.find(at, &self.field);
        if !cleared {
            self.paths.paths.rows[from as usize].links[end] = to;
        }
        to
    }

    #[inline(always)]
    fn run_ops(&mut self, first: u32, stack: &mut Stack) -> Left {
        let epoch = self.paths.epoch;
        let mut next = self.paths.ops.rows.as_ptr().wrapping_add(first as usize);
        loop {
            let op = next;
            next = next.wrapping_add(1);
            // SAFETY: every path ends with an op that returns, and no op changes the pool.
            match unsafe { *op } {
                Op::Jump => return Left::AtEnd(0),
                Op::Branch => return branch(stack.pop()),
                Op::BranchOnTop => return branch(stack.top),
                Op::Push(n) => stack.push(n),
                Op::Add => combine(stack, i64::wrapping_add),
                Op::Subtract => combine(stack, i64::wrapping_sub),
                Op::Multiply => combine(stack, i64::wrapping_mul),
                Op::Greater => combine(stack, |b, a| (b > a).into()),
                Op::Not => stack.top = (stack.top == 0).into(),
                Op::Duplicate => stack.push(stack.top),
                Op::Swap => stack.swap(),
                Op::Drop => _ = stack.pop(),
                Op::Get => self.get(stack),
                Op::AddConstant(n) => stack.top = stack.top.wrapping_add(n),
                Op::MultiplyByConstant(n) => stack.top = stack.top.wrapping_mul(n),
                Op::DivideByConstant(n, reciprocal) => stack.top = quotient(stack.top, n, reciprocal),
                Op::RemainderByConstant(n, reciprocal) => {
                    stack.top -= quotient(stack.top, n, reciprocal) * i64::from(n)
                }
                Op::GetAt(cell) => stack.push(self.field.get(cell)),
                Op::Put(cell) => {
                    self.put(cell, stack);
                    if self.paths.epoch != epoch {
                        return Left::Early(op, Motion::Straight);
                    }
                }
                Op::PutAt(cell) => {
                    self.store(cell, stack.pop());
                    if self.paths.epoch != epoch {
                        return Left::Early(op, Motion::Straight);
                    }
                }
                kind @ (Op::Execute(cell, quoted) | Op::Unstable(cell, quoted)) => {
                    self.paths.runs_before_clearing =
                        self.paths.runs_before_clearing.saturating_sub(matches!(kind, Op::Unstable(..)).into());
                    let motion = self.execute(cell, quoted, stack);
                    if motion != Motion::Straight || self.paths.epoch != epoch {
                        return Left::Early(op, motion);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn branch(value: i64) -> Left {
    if value == 0 {
        // Prevents a conditional move, so that the processor can predict the next path before it has the value.
        core::hint::black_box(());
        return Left::AtEnd(0);
    }
    Left::AtEnd(1)
}

#[inline(always)]
fn quotient(dividend: i64, divisor: u32, reciprocal: u64) -> i64 {
    match u32::try_from(dividend) {
        Ok(small) => ((u128::from(small) * u128::from(reciprocal)) >> 64) as i64,
        Err(_) => dividend / i64::from(divisor),
    }
}
