//! Evaluates the ops and block ends that only Befunge-98 has, and those that there act on its machine, such as I/O.

use super::{Evaluator, Next};
use crate::common::abi::{self, Register};
use crate::common::random;
use crate::common::vector::Vector;
use crate::geometry::{Direction, State};
use crate::interpret::{Console, Machine, Stop};
use crate::ir::{Block, BlockId, Line, Op, Restack, Routine, Value};
use crate::machine::fingerprints::Meaning;
use crate::machine::{Break, Pointer, Stack, numbers};

/// The pointer's state as native code would have it, or `None` if native code could not run this pointer.
pub fn state(machine: &Machine) -> Option<State> {
    let Some(funge) = &machine.funge else { return Some(machine.state) };
    let pointer = Some(funge.machine.pointer()).filter(|_| funge.machine.has_one_pointer())?;
    let pos = machine.field.size().locate(pointer.at.x, pointer.at.y).filter(|_| !funge.machine.is_repeating())?;
    Some(machine.field.size().ahead(State { quoted: pointer.quoted, ..State::new(pos, Direction::of(pointer.delta)?) }))
}

pub fn move_to(machine: &mut Machine, state: State) {
    machine.state = state;
    let before = machine.field.size().wrapping_neighbour(state.pos, state.direction.opposite());
    if let Some(funge) = &mut machine.funge {
        let pointer = funge.machine.pointer_mut();
        (pointer.at, pointer.delta, pointer.quoted) = (before.into(), state.direction.delta(), state.quoted);
        if state.is_jumping {
            let mut pop = || Stack::pop(pointer.stacks.top());
            [pointer.delta.y, pointer.delta.x, pointer.at.y, pointer.at.x] = [pop(), pop(), pop(), pop()];
        }
    }
}

pub fn registers(machine: &Machine) -> [i64; 6] {
    machine.funge.as_ref().map_or([0; 6], |funge| funge.machine.pointer().registers())
}

/// Pops `count` values from the top stack, and pushes others. Befunge-98's machine must grow the stack itself, since it
/// refunds the whole stack when its pointer ends.
pub fn replace_top(machine: &mut Machine, count: usize, values: impl IntoIterator<Item = i64>) {
    let Some(funge) = &mut machine.funge else {
        machine.stack.truncate(machine.stack.len().saturating_sub(count));
        return machine.stack.extend(values);
    };
    let (stacks, memory) = funge.machine.stacks();
    let len = stacks.values().len().saturating_sub(count);
    stacks.top().truncate(len);
    assert!(stacks.append(Vec::from_iter(values).into_iter(), memory).is_ok(), "a test's stack is far from the limit");
}

pub fn is_clear(machine: &Machine, line: Line) -> bool {
    let along = if line.is_vertical { Vector::new(0, 1) } else { Vector::RIGHT };
    let origin = Vector::new(along.y, along.x) * line.index.into();
    machine.funge.as_ref().is_some_and(|funge| funge.machine.space.is_blank_outside(origin, along))
}

impl<C: Console> Evaluator<'_, C> {
    pub(super) fn befunge98_op(&mut self, op: Op) -> Result<i64, Stop> {
        let mut operand = 0;
        op.for_each_operand(|value| operand = self.value(value));
        self.machine.with_world(&mut self.console, |machine, world| {
            let (settings, pointer) = (machine.globals.settings, machine.pointer_mut());
            let under = pointer.stacks.level.wrapping_sub(1);
            match op {
                Op::HasByte => return Ok(world.peek()?.is_some().into()),
                Op::HasNumber => return Ok(numbers::skip_to_a_digit(world, 10)?.into()),
                Op::ReadByte => return Ok(world.read_character()?.expect("there is input").into()),
                Op::ReadNumber => return Ok(numbers::read_number(world, 10, settings)?.expect("there is input")),
                Op::Random => return Ok(random::direction(&mut machine.globals.random).into()),
                Op::PopUnder => return Ok(Stack::pop(&mut pointer.stacks.all[under])),
                Op::PushUnder(_) => {
                    let (stacks, memory) = machine.stacks();
                    stacks.push_on(under, operand, memory)?;
                }
                Op::PrintByte(_) => world.write(&[operand as u8])?,
                Op::PrintNumber(..) => world.write(format!("{operand} ").as_bytes())?,
                Op::SetRegister(Register::OffsetX, _) => pointer.offset.x = operand,
                Op::SetRegister(Register::OffsetY, _) => pointer.offset.y = operand,
                Op::SetRegister(register, _) => assert_eq!(pointer.registers()[register as usize], operand),
                _ => unreachable!("{op:?} is not the machine's"),
            }
            Ok(0)
        })
    }

    pub(super) fn apply(&mut self, meaning: Meaning, operands: [Value; abi::MAX_OPERANDS]) -> Result<i64, Stop> {
        let (function, operands) = (meaning.function().expect("a function"), operands.map(|value| self.value(value)));
        let results = self.machine.with_world(&mut self.console, |_, world| match function(world, operands) {
            Err(Break::Stop(stop)) => Err(stop),
            outcome => Ok(outcome.ok()),
        })?;
        self.returned = results.unwrap_or_default();
        Ok(results.is_some().into())
    }

    pub(super) fn restack(&mut self, change: Restack) -> Result<(), Stop> {
        self.machine.with_world(&mut self.console, |machine, _| {
            let (stacks, memory) = machine.stacks();
            let left = stacks.values().len() - change.carried();
            let carried = stacks.top().split_off(left);
            match change {
                Restack::Begin(_) => stacks.begin(memory)?,
                Restack::Finish(_) => stacks.level -= 1,
                Restack::Clear => stacks.top().clear(),
            }
            stacks.append(carried.into_iter(), memory)
        })
    }

    /// Evaluates `End::Call`. An executable exits if the call changed any watched cell, but the evaluator goes on for
    /// as long as that is sound.
    pub(super) fn call(
        &mut self,
        id: BlockId,
        onwards: State,
        routine: Routine,
        may: u64,
        cases: &[(i64, BlockId)],
    ) -> Result<Next, Stop> {
        move_to(&mut self.machine, onwards);
        let pointer = self.machine.funge.as_mut().expect("only Befunge-98 calls").machine.pointer_mut();
        pointer.at = pointer.at - pointer.delta;
        if let Routine::Procedure(meaning) = routine {
            assert_eq!(pointer.bindings.letters.get(meaning.letter()), Some(meaning.fingerprint()));
        }
        if let Routine::Load(fingerprint) | Routine::Unload(fingerprint) = routine {
            // The machine runs the whole instruction, so the stack work that the block has done is undone first.
            let results = if routine == Routine::Load(fingerprint) { &[fingerprint.id(), 1][..] } else { &[] };
            assert!(pointer.stacks.values().ends_with(results));
            let name = fingerprint.name().into_iter().rev().map(i64::from);
            replace_top(&mut self.machine, results.len(), name.chain([4]));
        }
        self.steps -= i64::from(routine.counts_no_steps());
        let (before, mut changes) = (registers(&self.machine), 0);
        loop {
            self.step()?;
            changes |= if self.machine.written.is_some() { abi::MAY_WRITE_CELLS } else { 0 };
            if !self.machine.funge.as_ref().is_some_and(|funge| funge.machine.is_repeating()) {
                break;
            }
        }
        let after = registers(&self.machine);
        for register in Register::ALL {
            changes |= if before[register as usize] == after[register as usize] { 0 } else { register.bit() };
        }
        assert!(changes & !may == 0 || matches!(routine, Routine::Machine(_)), "only the slow call checks its effects");

        let Block { zone, .. } = self.graph.blocks[id];
        let machine = &mut self.machine.funge.as_mut().expect("only Befunge-98 calls").machine;
        if may & abi::MAY_JUMP != 0 && changes == 0 && machine.has_one_pointer() {
            let Pointer { at, delta, .. } = *machine.pointer();
            replace_top(&mut self.machine, 0, [at.x, at.y, delta.x, delta.y]);
            let (table, start) = (cases[0].1, self.graph.blocks[cases[0].1].start);
            let has_steps = !self.passes_limit(self.graph.horizons[table]);
            return Ok(if has_steps { Next::Block(table, Some(id)) } else { Next::Fallback(Some(start)) });
        }
        let number = state(&self.machine).map(|state| i64::from(self.graph.number(state)));
        let target = cases.iter().find(|&&(case, _)| Some(case) == number).map(|&(_, target)| target);
        Ok(match target.filter(|_| changes & !may == 0 && self.is_fresh(zone)) {
            Some(target) if !self.passes_limit(self.graph.horizons[target]) => Next::Block(target, Some(id)),
            _ => Next::Fallback(None),
        })
    }
}
