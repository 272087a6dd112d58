//! A run as text, for `befc interpret --trace`.

use crate::instruction::Instruction;
use crate::interpret::{Calculator, Console, Funge, Machine, Stop, Upcoming};
use crate::printable;

/// How much of the top of the stack a line shows.
const SHOWN: usize = 6;

pub const HEADING: &str = "    step  cell        heading  runs  stack after it, top last\n";

/// Takes a step, and returns its line of the log too, unless the step did nothing.
pub fn step(machine: &mut Machine, console: &mut impl Console) -> (Result<(), Stop>, Option<String>) {
    let (next, steps) = (machine.upcoming(), machine.steps);
    let thread = machine.funge.as_ref().map(|funge| funge.machine.pointer().id);
    let result = machine.step(console);
    let does_something = if machine.rules().is_befungulator() {
        u8::try_from(next.value).is_ok_and(|byte| Calculator::INSTRUCTIONS.contains(&byte))
    } else {
        // Befunge-98's blanks take no step, so each of its steps is logged.
        machine.funge.is_some() || Instruction::decode(next.value, next.quoted, machine.rules()) != Instruction::Nothing
    };
    (result, (does_something && machine.steps > steps).then(|| line(machine, next, thread)))
}

fn line(machine: &Machine, ran: Upcoming, thread: Option<i64>) -> String {
    let cell = printable::cell(ran.value);
    let runs = if ran.quoted && cell != '"' { format!("'{cell}'") } else { cell.to_string() };
    let after = match (&machine.funge, thread) {
        (Some(funge), Some(thread)) => stacks_of(funge, thread),
        _ if machine.rules().is_befungulator() => {
            format!("{} {}", machine.calculator.value, machine.calculator.pending.map_or(' ', char::from))
        }
        _ => values(&machine.stack),
    };
    let line = format!("{:>8}  {:<10}  {:<7}  {runs:<4}  {after}", machine.steps, ran.cell.to_string(), ran.heading());
    let reflection = machine.reflection(ran).map(|reflection| format!("  (reflects: {})", reflection.why()));
    format!("{}{}\n", line.trim_end(), reflection.unwrap_or_default())
}

/// The top stack of the thread that has just taken a step. Where there are several threads or stacks, their numbers
/// come first: `thread 2: stack 3: 7 8`.
fn stacks_of(funge: &Funge, thread: i64) -> String {
    let Some(pointer) = funge.machine.pointers().find(|pointer| pointer.id == thread) else {
        return format!("thread {thread} has ended");
    };
    let mut text = if funge.machine.has_one_pointer() { String::new() } else { format!("thread {thread}: ") };
    if let count @ 2.. = pointer.stacks.live().len() {
        text += &format!("stack {count}: ");
    }
    text + &values(pointer.stacks.values())
}

fn values(stack: &[i64]) -> String {
    let hidden = stack.len().saturating_sub(SHOWN);
    let top: Vec<String> = stack[hidden..].iter().map(i64::to_string).collect();
    if hidden > 0 { format!("({hidden} more) {}", top.join(" ")) } else { top.join(" ") }
}
