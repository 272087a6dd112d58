//! A run as text, for `befc interpret --trace`.

use crate::geometry::State;
use crate::interpret::{Calculator, Console, Machine, Stop};
use crate::printable;
use crate::trace::Instruction;

/// How much of the top of the stack a line shows.
const SHOWN: usize = 6;

pub const HEADING: &str = "    step  cell        heading  runs  stack after it, top last\n";

/// Takes a step. Returns its line too, unless it did nothing.
pub fn step(machine: &mut Machine, console: &mut impl Console) -> (Result<(), Stop>, Option<String>) {
    let (state, steps, value) = (machine.state, machine.steps, machine.field.get(machine.state.pos));
    let result = machine.step(console);
    let does_something = if machine.rules().is_befungulator() {
        u8::try_from(value).is_ok_and(|byte| Calculator::INSTRUCTIONS.contains(&byte))
    } else {
        Instruction::decode(value, state.quoted, machine.rules()) != Instruction::Nothing
    };
    (result, (does_something && machine.steps > steps).then(|| line(machine, state, value)))
}

fn line(machine: &Machine, state: State, value: i64) -> String {
    let cell = printable::cell(value);
    let runs = if state.quoted && cell != '"' { format!("'{cell}'") } else { cell.to_string() };
    let line = format!(
        "{:>8}  {:<10}  {:<7}  {runs:<4}  {}",
        machine.steps,
        state.pos.to_string(),
        state.direction.name(),
        values(machine)
    );
    format!("{}\n", line.trim_end())
}

fn values(machine: &Machine) -> String {
    if machine.rules().is_befungulator() {
        let calculator = &machine.calculator;
        return format!("{} {}", calculator.value, calculator.pending.map_or(' ', char::from));
    }
    let hidden = machine.stack.len().saturating_sub(SHOWN);
    let top: Vec<String> = machine.stack[hidden..].iter().map(i64::to_string).collect();
    if hidden > 0 { format!("({hidden} more) {}", top.join(" ")) } else { top.join(" ") }
}
