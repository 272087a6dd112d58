//! `&`, which reads as C's `scanf` does.

use crate::input::{consume, peek};
use crate::shared;
use crate::unread::STUCK_AT;

#[inline(never)]
pub fn read() -> Option<i64> {
    while let Some(b' ' | b'\t'..=b'\r') = peek() {
        consume();
    }
    let negative = peek() == Some(b'-');
    if let Some(b'-' | b'+') = peek() {
        consume();
    }
    let mut value = None;
    while let Some(digit @ b'0'..=b'9') = peek() {
        consume();
        let digit = i64::from(digit - b'0');
        value = Some(value.unwrap_or(0i64).saturating_mul(10).saturating_add(if negative { -digit } else { digit }));
    }
    // `&` is stuck only if the next one will fail at the same byte. After a lone sign, a number may still follow.
    if value.is_none() && !matches!(peek(), None | Some(b' ' | b'\t'..=b'\r' | b'-' | b'+')) {
        STUCK_AT.set(shared::get().input_next.get());
    }
    value
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, reason = "in a test, Befunge-98's function has this name"))]
extern "C" fn befc_read_number() -> i64 {
    read().unwrap_or(-1)
}
