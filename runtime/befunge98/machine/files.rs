//! `i`, `o` and `=`, which reach outside the program.

use super::context::{Break, Context, Outcome};
use super::runs::Values;
use super::workspace::Workspace;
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
    let work = &mut cx.workspace();
    let name = work.pop_text()?;
    if name.is_empty() && work.globals.settings.follows_cfunge {
        return Err(Break::Reflect(Cause::CannotRead));
    }
    let (is_binary, corner) = (work.pop() & 1 == 1, work.pop_vector());
    // Reading one byte more than could be stored detects a file that is too long, or endless.
    let bytes =
        work.world.read_file(&name, work.globals.memory.limit / 8 + 1)?.ok_or(Break::Reflect(Cause::CannotRead))?;
    work.admit(bytes.len() as u64)?;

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
            _ => put_bytes(work, corner + work.offset + next, piece)?,
        }
        next.x += piece.len() as i64;
        size = Vector::new(size.x.max(next.x), next.y + 1);
    }
    work.push_vector(size)?;
    work.push_vector(corner)
}

/// Writes bytes to the right from a cell, a slice at a time.
fn put_bytes(work: &mut Workspace<impl Stack, impl Cells>, mut at: Vector, bytes: &[u8]) -> Outcome {
    let mut values = [0; SLICE];
    for slice in bytes.chunks(SLICE) {
        values.iter_mut().zip(slice.iter().rev()).for_each(|(value, &byte)| *value = byte.into());
        work.space.write_line(at, Vector::RIGHT, Values::List(&values[..slice.len()]), &mut work.globals.memory)?;
        at = at + Vector::RIGHT * slice.len() as i64;
    }
    Ok(())
}

pub fn write(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    require(cx, cx.globals.settings.allows_files, b'o')?;
    let work = &mut cx.workspace();
    let (name, is_text, corner, size) = (work.pop_text()?, work.pop() & 1 == 1, work.pop_address(), work.pop_vector());
    if size.x < 1 || size.y < 1 {
        return Err(Break::Reflect(Cause::BadOperand));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(work.admit((size.x as u64 + 1).saturating_mul(size.y as u64))?).map_err(Stop::from)?;
    for y in 0..size.y {
        let cell = |x: i64| work.space.get(corner + Vector::new(x, y));
        let width = (0..size.x).rfind(|&x| !is_text || cell(x) != BLANK).map_or(0, |last| last + 1);
        bytes.extend((0..width).map(|x| cell(x) as u8));
        bytes.push(b'\n');
    }
    while is_text && bytes.pop_if(|byte| *byte == b'\n').is_some() {}
    if work.world.write_file(&name, &bytes)? { Ok(()) } else { Err(Break::Reflect(Cause::CannotWrite)) }
}

pub fn execute(cx: &mut Context<impl Stack, impl Cells>) -> Outcome {
    require(cx, cx.globals.settings.allows_commands, b'=')?;
    let work = &mut cx.workspace();
    let command = work.pop_text()?;
    if command.is_empty() && work.globals.settings.follows_cfunge {
        return work.push(-2);
    }
    let status = work.world.run_command(&command)?.ok_or(Break::Reflect(Cause::CannotRun))?;
    work.push(status.into())
}
