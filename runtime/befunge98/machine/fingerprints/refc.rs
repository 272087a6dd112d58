//! REFC: references, which are numbers that stand for vectors. All pointers share them.

use super::{BAD_OPERAND, Cells, Outcome, Stack, Workspace};

letters! {
    D: Procedure(dereference),
    R: Procedure(refer),
}

fn refer(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let vector = work.pop_vector();
    work.globals.memory.push(&mut work.globals.references, vector)?;
    work.push(work.globals.references.len() as i64)
}

fn dereference(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let index = work.pop_count()?.wrapping_sub(1) as usize;
    work.push_vector(*work.globals.references.get(index).ok_or(BAD_OPERAND)?)
}
