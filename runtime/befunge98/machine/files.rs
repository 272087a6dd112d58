//! `i`, `o` and `=`, which reach outside the program.

use super::context::{Break, Context, Outcome};
use super::{BLANK, Cause, Cells, Stack, Stop};
use crate::common::vector::Vector;
use alloc::vec::Vec;

const FORM_FEED: u8 = 12;
/// The most cells that `i` writes at once.
const SLICE: usize = 64;

/// An instruction that is not allowed reflects, and pops nothing.
fn require(cx: &mut Context<impl Stack, impl Cells>, is_allowed: bool, instruction: u8) -> Outcome {
    if is_allowed {
        return Ok(());
    }
    if cx.globals.refused.is_none() {
        cx.globals.refused = Some((instruction, cx.pointer.at));
        cx.world.refuse(instruction, cx.pointer.at);
    }
    Err(Break::Reflect(Cause::NotAllowed))
}

pub fn read(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    require(cx, cx.globals.settings.allows_files, b'i')?;
    let name = cx.pop_text()?;
    if name.is_empty() && cx.globals.settings.follows_cfunge {
        return Err(Break::Reflect(Cause::CannotRead));
    }
    let (is_binary, corner) = (cx.pop() & 1 == 1, cx.pop_vector());
    // Reading one byte more than could be stored detects a file that is too long, or endless.
    let bytes = cx.world.read_file(&name, cx.globals.memory.limit / 8 + 1)?.ok_or(Break::Reflect(Cause::CannotRead))?;
    cx.admit(bytes.len() as u64)?;

    let is_stored = |byte: u8| byte != b' ' && (is_binary || !matches!(byte, FORM_FEED | b'\r' | b'\n'));
    let (mut next, mut size) = (Vector::ZERO, Vector::ZERO);
    // A piece is a word, a CRLF, or one other byte.
    for piece in bytes.chunk_by(|&a, &b| is_stored(a) && is_stored(b) || [a, b] == *b"\r\n") {
        match piece[0] {
            FORM_FEED if !is_binary => continue,
            b'\r' | b'\n' if !is_binary => {
                next = Vector::new(0, next.y + 1);
                size.y = next.y;
                continue;
            }
            b' ' => {}
            _ => put_bytes(cx, corner + cx.pointer.offset + next, piece)?,
        }
        next.x += piece.len() as i64;
        size = Vector::new(size.x.max(next.x), next.y + 1);
    }
    cx.push_vector(size)?;
    cx.push_vector(corner)
}

/// Writes bytes to the right from a cell, a slice at a time.
fn put_bytes(cx: &mut Context<impl Stack, impl Cells>, mut at: Vector, bytes: &[u8]) -> Outcome {
    let mut values = [0; SLICE];
    for slice in bytes.chunks(SLICE) {
        values.iter_mut().zip(slice.iter().rev()).for_each(|(value, &byte)| *value = byte.into());
        cx.space.set_row(at, &values[..slice.len()], &mut cx.globals.memory)?;
        at = at + Vector::RIGHT * slice.len() as i64;
    }
    Ok(())
}

pub fn write(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    require(cx, cx.globals.settings.allows_files, b'o')?;
    let (name, is_text, corner, size) = (cx.pop_text()?, cx.pop() & 1 == 1, cx.pop_address(), cx.pop_vector());
    if size.x < 1 || size.y < 1 {
        return Err(Break::Reflect(Cause::BadOperand));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(cx.admit((size.x as u64 + 1).saturating_mul(size.y as u64))?).map_err(Stop::from)?;
    for y in 0..size.y {
        let cell = |x: i64| cx.space.get(corner + Vector::new(x, y));
        let width = (0..size.x).rfind(|&x| !is_text || cell(x) != BLANK).map_or(0, |last| last + 1);
        bytes.extend((0..width).map(|x| cell(x) as u8));
        bytes.push(b'\n');
    }
    while is_text && bytes.pop_if(|byte| *byte == b'\n').is_some() {}
    if cx.world.write_file(&name, &bytes)? { Ok(()) } else { Err(Break::Reflect(Cause::CannotWrite)) }
}

pub fn execute(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    require(cx, cx.globals.settings.allows_commands, b'=')?;
    let command = cx.pop_text()?;
    if command.is_empty() && cx.globals.settings.follows_cfunge {
        return cx.push(-2);
    }
    let status = cx.world.run_command(&command)?.ok_or(Break::Reflect(Cause::CannotRun))?;
    // The low seven bits of a wait status name the signal that ended the command, if one did.
    cx.push(if status & 127 == 0 { status >> 8 } else { status }.into())
}
