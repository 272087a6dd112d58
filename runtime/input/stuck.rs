//! The warning for a run that ends while `&` cannot get past a byte. The command line compiles this file too.

/// Gives `say` the warning in parts.
pub fn warn(byte: u8, say: impl FnOnce(&[&[u8]])) {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    let escaped = [b'\\', b'x', hex(byte >> 4), hex(byte & 15)];
    say(&[
        b"warning: `&` is stuck at `",
        if byte.is_ascii_graphic() { core::slice::from_ref(&byte) } else { &escaped },
        b"` in the input, which starts no number\n  = help: separate numbers with blanks, or skip it with `~$`\n",
    ]);
}
