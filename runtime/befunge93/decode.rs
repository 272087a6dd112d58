//! Decodes a path's cells into ops. Blanks, arrows and bridges vanish, and a constant is fused with the op that
//! consumes it: `5+` becomes `AddConstant(5)`.

use super::paths::{MAX_LEN, NONE, Origin, Path, Paths, Reading};
use super::pointer::{DOWN, LEFT, Motion, Pointer, RIGHT, UP};
use super::step::instruction;
use crate::field::{DECODED, ENTRY, Field, UNSTABLE};
use crate::native;
use crate::shared::Zeroed;

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Op {
    Jump,
    Branch,
    /// `:_` or `:|`, which branches on the top of the stack and keeps it.
    BranchOnTop,
    Push(i64),
    Add,
    Subtract,
    Multiply,
    Greater,
    Not,
    Duplicate,
    Swap,
    Drop,
    Get,
    /// `p`, with the index of the cell that holds it, for the warning about a lost write.
    Put(u32),
    AddConstant(i64),
    MultiplyByConstant(i64),
    /// A divisor and its [`reciprocal`].
    DivideByConstant(u32, u64),
    RemainderByConstant(u32, u64),
    GetAt(u32),
    PutAt(u32),
    /// Executes whatever the cell holds by then, in string mode or not.
    Execute(u32, bool),
    /// Like `Execute`, for a cell that is marked `UNSTABLE`. Each run counts towards the cache's next clearing.
    Unstable(u32, bool),
}

// SAFETY: the tag is a leading byte, and zero is `Jump`.
unsafe impl Zeroed for Op {}

/// For `divisor >= 2`, returns the `m` for which `n / divisor == (n * m) >> 64` for every `u32` `n`.
fn reciprocal(divisor: u32) -> u64 {
    u64::MAX / u64::from(divisor) + 1
}

impl Paths {
    /// Decodes from `start` to a branch, a native entry or the length limit.
    #[inline(never)]
    pub(super) fn decode(&mut self, start: Pointer, next_in_bucket: u32, field: &Field) -> Path {
        let (first_op, first_reading) = (self.ops.len, self.readings.len);
        let entry_at = |at: Pointer| field.has(at.cell(field), ENTRY).then(|| native::first_entry(at.state(field)))?;
        let (mut at, mut steps) = (start, 0);
        let ends = loop {
            let origin = Origin { at, steps_before: steps };
            if steps as usize == MAX_LEN || steps > 0 && (at == start || entry_at(at).is_some()) {
                self.emit(Op::Jump, origin, first_op, field);
                break [at; 2];
            }
            steps += 1;
            let (op, motions) = self.read(at, field);
            if let Some(op) = op {
                self.emit(op, origin, first_op, field);
            }
            if motions[0] != motions[1] {
                break motions.map(|motion| at.after(motion, field));
            }
            at = at.after(motions[0], field);
        };
        Path {
            epoch: self.epoch,
            steps,
            first_op,
            links: [NONE; 2],
            entry: entry_at(start).map_or(0, |entry| entry + 1),
            backoff: native::Backoff::NONE,
            start,
            ends,
            readings: (first_reading, self.readings.len),
            state: start.state(field),
            next_in_bucket,
        }
    }

    /// Decodes one cell. Returns its op, and how the pointer moves if the top of the stack is zero and if it is not.
    fn read(&mut self, at: Pointer, field: &Field) -> (Option<Op>, [Motion; 2]) {
        let cell = at.cell(field);
        let value = field.get(cell);
        if field.has(cell, UNSTABLE) {
            // The path is decoded as if the cell went straight on. If it does not, `replay` leaves the path there.
            return (Some(Op::Unstable(cell, at.quoted)), [Motion::Straight; 2]);
        }
        field.mark(cell, DECODED);
        self.readings.push(Reading { value, cell });
        let op = match instruction(value) {
            b'"' => return (None, [Motion::Quote; 2]),
            _ if at.quoted => Op::Push(value),
            digit @ b'0'..=b'9' => Op::Push((digit - b'0').into()),
            b'+' => Op::Add,
            b'-' => Op::Subtract,
            b'*' => Op::Multiply,
            b'`' => Op::Greater,
            b'!' => Op::Not,
            b':' => Op::Duplicate,
            b'\\' => Op::Swap,
            b'$' => Op::Drop,
            b'g' => Op::Get,
            b'p' => Op::Put(cell),
            b'/' | b'%' | b'.' | b',' | b'&' | b'~' => Op::Execute(cell, false),
            // `?` and `@` have no fixed successor. Two different motions end the path, as they do at a branch.
            b'?' | b'@' => return (Some(Op::Execute(cell, false)), [Motion::Turn(RIGHT), Motion::Turn(LEFT)]),
            b'_' => return (Some(Op::Branch), [Motion::Turn(RIGHT), Motion::Turn(LEFT)]),
            b'|' => return (Some(Op::Branch), [Motion::Turn(DOWN), Motion::Turn(UP)]),
            other => return (None, [Motion::of(other); 2]),
        };
        (Some(op), [Motion::Straight; 2])
    }

    fn emit(&mut self, mut op: Op, origin: Origin, first_op: u32, field: &Field) {
        while let Some((absorbed, fused)) = fuse(&self.ops.rows[first_op as usize..self.ops.len as usize], op, field) {
            self.ops.len -= absorbed;
            op = fused;
        }
        self.origins[self.ops.len as usize] = origin;
        self.ops.push(op);
    }
}

/// The peephole rules. Returns how many of the last ops of `before` fuse with `op`, and the op that replaces them all.
fn fuse(before: &[Op], op: Op, field: &Field) -> Option<(u32, Op)> {
    Some(match (before, op) {
        (&[.., Op::Push(x), Op::Push(y)], Op::Get) => (2, Op::GetAt(field.index(x, y)?)),
        (&[.., Op::Push(x), Op::Push(y)], Op::Put(_)) => (2, Op::PutAt(field.index(x, y)?)),
        (&[.., Op::Push(n)], Op::Add) => (1, Op::AddConstant(n)),
        (&[.., Op::Push(n)], Op::Subtract) => (1, Op::AddConstant(n.wrapping_neg())),
        (&[.., Op::Push(n)], Op::Multiply) => (1, Op::MultiplyByConstant(n)),
        (&[.., Op::Push(m)], Op::AddConstant(n)) => (1, Op::Push(m.wrapping_add(n))),
        (&[.., Op::Push(m)], Op::MultiplyByConstant(n)) => (1, Op::Push(m.wrapping_mul(n))),
        (&[.., Op::Duplicate], Op::Branch) => (1, Op::BranchOnTop),
        (&[.., Op::Push(n)], Op::Execute(cell, _)) => {
            let divisor = u32::try_from(n).ok().filter(|&n| n >= 2)?;
            match instruction(field.get(cell)) {
                b'/' => (1, Op::DivideByConstant(divisor, reciprocal(divisor))),
                b'%' => (1, Op::RemainderByConstant(divisor, reciprocal(divisor))),
                _ => return None,
            }
        }
        _ => return None,
    })
}
