//! The messages that executables and the interpreter share.

/// The warning, given once, when `~` reads the CR of a CRLF that ends the input's first line.
pub const CRLF_WARNING: &str = "warning: the input has CRLF line ends, and `~` reads each CR as a character (13)\n  = help: if the program expects LF alone, pipe the input through `tr -d '\\r'`\n";

/// The warning, given once, when Befunge-98's `&` skips the minus sign of a number.
pub const MINUS_WARNING: &str = "warning: `&` skipped a minus sign, so the number is read as positive\n  = help: Befunge-98's `&` reads only digits; read the sign with `~`\n";

/// The warning for the first lost write. Between the parts stand the x and y of the `p`, then those of its address.
pub const LOST_WRITE: [&str; 5] = [
    "warning: `p` at cell (",
    ", ",
    ") wrote to (",
    ", ",
    "), outside the torus, and the value is lost\n  = help: `--memory unbounded` keeps it; `--memory torus` drops it without this warning\n",
];

/// Between the parts stand "step" or "output", and the limit.
pub const LIMIT_REACHED: [&str; 3] = ["stopped: the ", " limit of ", " was reached"];

/// The coordinates of the cell follow this text.
pub const ZERO_DIVISOR_ERROR: &str = "division by zero at cell ";
pub const STACK_OVERFLOW_ERROR: &str = "stack overflow: out of memory for the stack";
pub const OUT_OF_MEMORY_ERROR: &str = "out of memory";
pub const MEMORY_LIMIT_ERROR: &str = "out of memory: the cells outside the torus have reached their limit of 2 GiB";
pub const SPACE_LIMIT_ERROR: &str = "out of memory: space, the stacks and the pointers would pass their limit of 2 GiB";
/// Between the parts stand the x and y of the pointer's cell, then those of its delta.
pub const LOST_POINTER_ERROR: [&str; 5] =
    ["the pointer is lost: from cell (", ", ", "), with the delta (", ", ", "), its line holds no instruction"];

/// The warning for the first instruction that is not allowed. Between the parts stand the x and y of its cell.
pub fn refusal(instruction: u8) -> [&'static str; 3] {
    let files = ") is not allowed, and reflects\n  = help: `--allow files` lets the program read and write files\n";
    let commands = ") is not allowed, and reflects\n  = help: `--allow commands` lets the program run commands\n";
    match instruction {
        b'i' => ["warning: `i` at cell (", ", ", files],
        b'o' => ["warning: `o` at cell (", ", ", files],
        _ => ["warning: `=` at cell (", ", ", commands],
    }
}

/// Passes to `say`, in parts, the warning for a run that ends while `&` cannot get past `byte`.
pub fn stuck(byte: u8, say: impl FnOnce(&[&[u8]])) {
    say(&[
        b"warning: `&` is stuck at `",
        escape(byte, &mut [0; 4]),
        b"` in the input, which starts no number\n  = help: separate numbers with blanks, or skip it with `~$`\n",
    ]);
}

/// Spells a byte of the input: as itself if it is visible, and otherwise like `\x07`.
pub fn escape(byte: u8, room: &mut [u8; 4]) -> &[u8] {
    if byte.is_ascii_graphic() {
        room[0] = byte;
        return &room[..1];
    }
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    *room = [b'\\', b'x', hex(byte >> 4), hex(byte & 15)];
    room
}
