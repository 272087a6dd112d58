//! Befungulator's tracer. The pointer's mode is the pending operator.
//!
//! Nothing branches and every divisor is a digit, so the graph is one block, which prints the result or an error.

use crate::diagnostic::Diagnostic;
use crate::geometry::State;
use crate::instruction::Instruction;
use crate::ir::Value::Const;
use crate::ir::{Builder, End, Graph, Op, Operator};
use crate::source::Source;

/// `visit` sees each state in turn.
pub fn trace(source: &Source, mut visit: impl FnMut(State)) -> Result<Graph<'_>, Diagnostic> {
    let size = source.grid.size;
    let mut builder = Builder::new(size, &source.rules, State::default());
    let (mut state, mut pending, mut value) = (State::default(), None, Const(0));
    let (mut after_digit, mut mistake) = (false, None);
    // A bit for each direction and mode of each cell.
    let mut seen = vec![0u32; size.cells()];

    let verdict = loop {
        let bit = 1 << (4 * pending.map_or(0, |operator| operator as u32 + 1) + state.direction as u32);
        let cell = &mut seen[size.index(state.pos)];
        if std::mem::replace(cell, *cell | bit) & bit != 0 {
            break Some("Infinite Loop");
        }
        visit(state);
        builder.pos = state.pos;
        builder.count_steps(1, &[source.grid.byte(state.pos)]);
        let mut expect = |is_well_formed: bool, fault: &'static str| {
            mistake = mistake.or((!is_well_formed).then_some((state.pos, fault)));
        };

        let byte = source.grid.byte(state.pos);
        match Instruction::decode(byte.into(), false, &source.rules) {
            Instruction::Turn(direction) => state.direction = direction,
            Instruction::Binary(operator) if operator != Operator::Greater => {
                expect(after_digit, "an operator must follow a digit");
                (pending, after_digit) = (Some(operator), false);
            }
            Instruction::Push(digit) => {
                expect(!after_digit, "a digit cannot follow another digit");
                after_digit = true;
                value = match (pending.take(), digit) {
                    (Some(Operator::Div), 0) => break Some("Zero Division Error"),
                    (Some(Operator::Rem), 0) => break Some("Invalid Modulo"),
                    (Some(operator), _) => builder.binary(operator, value, Const(digit)),
                    (None, _) => Const(digit),
                };
            }
            _ if byte == b'X' => {
                expect(after_digit, "`X` must follow a digit");
                break None;
            }
            _ => {}
        }
        let Some(next) = size.neighbour(state.pos, state.direction) else { break Some("Invalid Direction") };
        state.pos = next;
    };

    match (verdict, mistake) {
        (Some(line), _) => {
            line.bytes().chain([b'\n']).for_each(|byte| _ = builder.emit(Op::PrintByte(Const(byte.into()))))
        }
        (None, None) => _ = builder.emit(Op::PrintNumber(value, b'\n')),
        (None, Some((pos, fault))) => {
            let error = Diagnostic::error(format!("malformed expression: {fault}")).at(source.excerpt(pos));
            return Err(error.help("an expression is single digits with one operator between each two, as in `5+3*9X`"));
        }
    }
    Ok(Graph::new(&source.grid, source.rules, [builder.finish(End::Halt)].into_iter().collect()))
}
