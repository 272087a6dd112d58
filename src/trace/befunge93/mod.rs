//! The steps of Befunge-93, in which every cell takes a step and no instruction needs a constant.

use super::tracer::{Next, Tracer};
use super::{operations, volatile};
use crate::instruction::Instruction;

pub fn step(tracer: &mut Tracer) -> Next {
    volatile::run_cell(tracer, tracer.state.pos, |tracer, value| {
        operations::execute(tracer, Instruction::decode(value, tracer.state.quoted, &tracer.graph.rules))
    })
}
