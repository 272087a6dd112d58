//! The steps of Befunge-93, in which every cell takes a step and no instruction needs a constant.

use super::tracer::{Language, Next, Tracer};
use super::{operations, volatile};
use crate::instruction::Instruction;
use crate::profile::Profile;

pub struct Befunge93;

impl Language for Befunge93 {
    type Given = ();
    type Guess = ();

    fn new(_: &Profile) -> Self {
        Self
    }

    fn step(tracer: &mut Tracer<Self>) -> Next {
        volatile::run_cell(tracer, tracer.state.pos, |tracer, value| {
            operations::execute(tracer, Instruction::decode(value, tracer.state.quoted, &tracer.graph.rules))
        })
    }
}
