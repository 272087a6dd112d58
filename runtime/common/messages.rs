//! What executables and the interpreter say in the same words.

/// Said once, when `~` reads the CR of a first line's CRLF.
pub const CRLF_WARNING: &str = "warning: the input has CRLF line ends, and `~` reads each CR as a character (13)\n  = help: if the program expects LF alone, pipe the input through `tr -d '\\r'`\n";

/// Said once of a lost write. Between the parts stand the x and y of the `p`, then those of its address.
pub const LOST_WRITE: [&str; 5] = [
    "warning: `p` at cell (",
    ", ",
    ") wrote to (",
    ", ",
    "), outside the torus, and the value is lost\n  = help: `--memory unbounded` keeps it; `--memory torus` drops it without this warning\n",
];

pub const MEMORY_LIMIT_ERROR: &str = "out of memory: the cells outside the torus have reached their limit of 2 GiB";

/// Gives `say`, in parts, the warning for a run that ends while `&` cannot get past a byte.
pub fn stuck(byte: u8, say: impl FnOnce(&[&[u8]])) {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    let escaped = [b'\\', b'x', hex(byte >> 4), hex(byte & 15)];
    say(&[
        b"warning: `&` is stuck at `",
        if byte.is_ascii_graphic() { core::slice::from_ref(&byte) } else { &escaped },
        b"` in the input, which starts no number\n  = help: separate numbers with blanks, or skip it with `~$`\n",
    ]);
}
