//! Times the editor's answer to each kind of key, through a pseudo-terminal. docs/performance.md has the method.

#[path = "../tests/common/mod.rs"]
mod common;

use common::Folder;
use common::terminal::Terminal;
use std::error::Error;
use std::time::{Duration, Instant};

const ROUNDS: usize = 20;
const BOUND: Duration = Duration::from_millis(50);

/// Edits a copy of the file that is given, or else a program of 2 MB.
fn main() -> Result<(), Box<dyn Error>> {
    let text = match std::env::args().skip(1).find(|argument| argument != "--bench") {
        Some(path) => std::fs::read(path)?,
        None => format!("1.@\n{}", format!("{}\n", "#".repeat(2000)).repeat(1000)).into(),
    };
    let folder = Folder::with(text);
    let mut terminal = Terminal::run(&folder, "exec befc edit p.bf");
    terminal.wait_for("editing");

    // Each key has what the screen shows once it is answered. A round leaves the text and the cursor as they were.
    let keys = [
        ("move", "\x1b[C", "(1, 0) right  p.bf"),
        ("type", "7", "(2, 0) right  p.bf, not saved"),
        ("undo", "\x1a", "(1, 0) right  p.bf"),
        ("insert a column", "\x0c", "not saved"),
        ("select", "\x1b[1;2B", "1x2 cells"),
        ("move a block", "\x1b[1;3C", "(2, 1) right"),
        ("undo", "\x1a\x1a\x1a", "nothing to undo"),
        ("save", "\x1b[5~\x1b[H\x13", "\nsaved"),
        ("go to the debugger", "\x12", "step "),
        ("go back", "0i", "editing  → (0, 0)"),
    ];
    let mut slowest = keys.map(|_| Duration::ZERO);
    for _ in 0..ROUNDS {
        for ((_, key, answer), slowest) in keys.iter().zip(&mut slowest) {
            let start = Instant::now();
            terminal.press(key).wait_for(answer);
            *slowest = start.elapsed().max(*slowest);
        }
    }
    println!("| key | slowest of {ROUNDS}, ms |\n| --- | ---: |");
    keys.iter().zip(slowest).for_each(|((name, ..), time)| println!("| {name} | {} |", time.as_millis()));
    if slowest.iter().all(|&time| time <= BOUND) { Ok(()) } else { Err("a key has passed the bound".into()) }
}
