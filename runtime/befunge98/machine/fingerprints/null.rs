//! NULL: every letter reflects.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(_: &mut Context<impl Stack, impl Cells>, _: u8) -> Outcome {
    Err(Break::Reflect(Cause::BoundToReflect))
}
