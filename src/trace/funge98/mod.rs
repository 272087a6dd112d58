//! The steps of Befunge-98.
//!
//! Here a state is on the cell that was *last* run, as the machine's pointer is. A step walks over blanks and comments,
//! and assumes them. An instruction that needs a constant gets an arm for each value that is likely. Whatever has no
//! form in the IR is a call to the fallback, which runs that one instruction.

mod calls;
mod course;
mod jumps;
mod letters;
mod likely;
mod stacks;
mod walk;

pub(super) use course::{Course, Guess};

use super::blocks::{Given, Next, Site, Tracer};
use super::plan::TracedAs;
use super::{Finding, Instruction};
use crate::common::funge98::BLANK;
use crate::geometry::{Direction, State};
use crate::ir::Value::Const;
use crate::ir::{Builder, End, Odds, Op, Operator, Restack};

/// Why a step has no form in the IR as it stands. Nothing but guards has been added for it.
enum Lack {
    /// It needs a constant this deep in the stack, which is likely to be one of these.
    Operand(usize, Vec<i64>),
    Form,
}

type Traced = Result<Next, Lack>;

impl Site {
    /// The state after it, if it leaves the pointer there.
    fn heading(self, direction: Direction) -> State {
        State { pos: self.pos, direction, quoted: false }
    }

    fn onwards(self) -> State {
        self.heading(self.state.direction)
    }

    fn reflected(self) -> State {
        self.heading(self.state.direction.opposite())
    }
}

impl Tracer<'_, '_> {
    pub(super) fn funge98_step(&mut self, builder: &mut Builder, state: State) -> Next {
        if let [given @ (Given::Changed(_) | Given::Reflected)] = self.given[..] {
            if let Given::Changed(registers) = given {
                self.settle(builder, state, registers);
            }
            return Next::End(End::Jump(self.block_at(state)));
        }
        let next = match state.quoted {
            true => self.graph.grid.size.neighbour(state.pos, state.direction),
            false => self.walk(builder, state, state.pos),
        };
        match next {
            Some(pos) => self.cell(builder, Site { state, pos }),
            None if state.quoted => self.spaces_in_a_string(builder, Site { state, pos: state.pos }),
            None => Next::End(End::Leave(state)),
        }
    }

    pub(super) fn execute_funge98(&mut self, builder: &mut Builder, site: Site, value: i64) -> Next {
        let byte = u8::try_from(value).unwrap_or(0);
        if site.state.quoted {
            return if value == BLANK {
                self.spaces_in_a_string(builder, site)
            } else {
                self.execute_plainly(builder, site, value)
            };
        }
        self.adopt_what_was_seen(site.pos, byte);
        if byte == b'\t' && self.graph.grid.byte(site.pos) == byte {
            self.findings.push((site.pos, Finding::Tab));
        }
        match self.natively(builder, site, byte) {
            Ok(next) => next,
            Err(Lack::Operand(depth, likely)) if !likely.is_empty() && !self.given.contains(&Given::OtherOperand) => {
                // An arm is another block, which would not see the constants above that operand.
                for above in 0..depth {
                    self.given.extend(builder.peek(above).constant().map(|n| Given::Operand(above, n)));
                }
                let cases = likely.into_iter().map(|n| (n, self.arm(site.state, Given::Operand(depth, n)))).collect();
                let default = self.arm(site.state, Given::OtherOperand);
                Next::End(End::Switch { value: builder.peek(depth), cases, default })
            }
            Err(_) => self.call(builder, site, byte),
        }
    }

    fn natively(&mut self, builder: &mut Builder, site: Site, byte: u8) -> Traced {
        let direction = site.state.direction;
        match byte {
            b' ' => Ok(self.pass_volatile_blank(site)),
            // Only a volatile cell comes here with this.
            b';' => Ok(Next::End(End::Leave(site.state))),
            b'#' => Ok(self.skip(builder, site, 1)),
            b'\'' => Ok(self.fetch(builder, site)),
            b's' => self.store(builder, site),
            b'g' | b'p' => Ok(self.get_or_put(builder, site, byte)),
            b'~' => Ok(self.read(builder, site, Op::HasByte, Op::ReadByte)),
            b'&' => Ok(self.read(builder, site, Op::HasNumber, Op::ReadNumber)),
            b'w' => Ok(self.compare(builder, site)),
            b'j' => self.jump(builder, site),
            b'k' => self.iterate(builder, site),
            b'x' => self.set_delta(builder, site),
            b'n' => Ok(self.restack(builder, site, Restack::Clear)),
            b'{' => self.begin_block(builder, site),
            b'}' => self.end_block(builder, site),
            b'u' => self.under(builder, site),
            b'A'..=b'Z' => self.letter(builder, site, byte),
            b'(' | b')' | b'y' | b'i' | b'o' | b'=' | b't' | b'q' => Err(Lack::Form),
            _ => {
                let instruction = self.plain_instruction(byte, direction);
                self.operations(builder, site).add(instruction);
                Ok(self.advance(builder, site, instruction))
            }
        }
    }

    /// For a byte that `natively` has no arm for.
    fn plain_instruction(&self, byte: u8, direction: Direction) -> Instruction {
        match (byte, Instruction::decode(byte.into(), false, &self.graph.rules)) {
            (b'a'..=b'f', _) => Instruction::Push((byte - b'a' + 10).into()),
            (b'z', _) => Instruction::Nothing,
            (b'[', _) => Instruction::Turn(direction.turned_right().opposite()),
            (b']', _) => Instruction::Turn(direction.turned_right()),
            (_, Instruction::Nothing) => Instruction::Turn(direction.opposite()),
            (_, instruction) => instruction,
        }
    }

    /// Counts the step, and goes on from a state.
    fn go_to(&mut self, builder: &mut Builder, site: Site, state: State) -> Next {
        builder.count_steps(1, &[self.graph.grid.byte(site.pos)]);
        Next::Step(state)
    }

    fn go_on(&mut self, builder: &mut Builder, site: Site) -> Next {
        self.go_to(builder, site, site.onwards())
    }

    fn fetch(&mut self, builder: &mut Builder, site: Site) -> Next {
        let next = self.graph.grid.size.neighbour(site.pos, site.state.direction);
        let value = match next.map(|pos| (pos, self.plan.traced_as(pos, true))) {
            None => Const(BLANK),
            Some((pos, TracedAs::Cases(..))) => builder.emit(Op::Load(pos.into())),
            Some((pos, TracedAs::Value(value))) => {
                self.assume(pos, value, site.state);
                Const(value)
            }
        };
        builder.push(value);
        self.skip(builder, site, 1)
    }

    fn store(&mut self, builder: &mut Builder, site: Site) -> Traced {
        let pos = self.graph.grid.size.neighbour(site.pos, site.state.direction).ok_or(Lack::Form)?;
        let exit = builder.exit(site.state);
        self.operations(builder, site).store(Const(pos.x.into()), Const(pos.y.into()), exit);
        self.begin_assumption(builder);
        Ok(self.skip(builder, site, 1))
    }

    fn get_or_put(&mut self, builder: &mut Builder, site: Site, byte: u8) -> Next {
        let offset = self.offset(builder, site);
        let mut operations = self.operations(builder, site);
        operations.offset = offset;
        operations.add(if byte == b'g' { Instruction::Get } else { Instruction::Put });
        if byte == b'p' {
            self.begin_assumption(builder);
        }
        self.go_on(builder, site)
    }

    fn read(&mut self, builder: &mut Builder, site: Site, test: Op, read: Op) -> Next {
        if self.given.contains(&Given::Input(true)) {
            let value = builder.emit(read);
            builder.push(value);
            self.go_on(builder, site)
        } else if self.given.contains(&Given::Input(false)) {
            self.update_assumption(|assumption| assumption.may_be_data = true);
            self.go_to(builder, site, site.reflected())
        } else {
            let targets = [false, true].map(|has_input| self.arm(site.state, Given::Input(has_input)));
            Next::End(End::Branch { value: builder.emit(test), targets, odds: Odds::mostly(1) })
        }
    }

    fn compare(&mut self, builder: &mut Builder, site: Site) -> Next {
        let (right, left) = (builder.pop(), builder.pop());
        let [greater, less] = [(left, right), (right, left)].map(|(a, b)| builder.binary(Operator::Greater, a, b));
        let (value, turned) = (builder.binary(Operator::Sub, greater, less), site.state.direction.turned_right());
        self.go_on(builder, site);
        let cases = vec![(0, self.block_at(site.onwards())), (1, self.block_at(site.heading(turned)))];
        Next::End(End::Switch { value, cases, default: self.block_at(site.heading(turned.opposite())) })
    }
}
