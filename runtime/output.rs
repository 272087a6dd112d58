//! Buffered output, the output limit, and the interrupts and endings that flush it.
//!
//! Writers store a byte before they move the cursor past it, and always store the cursor. So a
//! handler can write out all that lies before the cursor, unless it interrupts a flush.

use crate::abi::OUTPUT_BUFFER;
use crate::global::Global;
use crate::limits::SIGNAL_ECHO_NANOSECONDS;
use crate::os::{self, File, Handlers, Interrupt, Stream};
use crate::say::{self, IS_LINE_OPEN};
use crate::shared;
use crate::text::{self, Decimal};
use crate::{exit, image, messages, unread};
use core::cell::Cell;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicIsize, compiler_fence};

const TERMINAL_FLUSH_MILLISECONDS: u32 = 30;

/// How many more bytes the output limit allows, beyond the room that is left in the buffer.
static BUDGET: Global<Cell<u64>> = Global(Cell::new(0));
/// The cursor, as of the last flush.
static WRITTEN: AtomicIsize = AtomicIsize::new(0);
static FLUSHING: AtomicBool = AtomicBool::new(false);
static IS_ON_TERMINAL: AtomicBool = AtomicBool::new(false);
/// An interrupt that is to end the program once the output is out, or 0.
static INTERRUPT: AtomicI32 = AtomicI32::new(0);
/// When it came.
static INTERRUPTED_AT: AtomicI64 = AtomicI64::new(0);

pub fn open() {
    BUDGET.set(image::program().max_output);
    befc_flush();
    os::catch_interrupts::<OutOfTurn>();
    if File::of(Stream::Output).is_terminal() {
        IS_ON_TERMINAL.store(true, SeqCst);
        os::tick_every::<OutOfTurn>(TERMINAL_FLUSH_MILLISECONDS);
    }
}

struct OutOfTurn;

impl Handlers for OutOfTurn {
    fn interrupt(interrupt: Interrupt) {
        let now = os::steady_nanoseconds();
        if INTERRUPT.load(SeqCst) == 0 {
            INTERRUPTED_AT.store(now, SeqCst);
            INTERRUPT.store(interrupt.0, SeqCst);
            IS_LINE_OPEN.fetch_or(interrupt.is_ctrl_c(), SeqCst);
            // The flush may block, and a second interrupt must then get through.
            interrupt.admit_another();
            Self::tick();
        } else if now - INTERRUPTED_AT.load(SeqCst) >= SIGNAL_ECHO_NANOSECONDS {
            interrupt.obey();
        }
    }

    #[inline(never)]
    fn tick() {
        if !FLUSHING.swap(true, SeqCst) {
            flush();
        }
    }
}

/// Runs `work` with the handlers held off, then obeys an interrupt.
fn exclusively(work: impl FnOnce()) {
    FLUSHING.store(true, SeqCst);
    work();
    FLUSHING.store(false, SeqCst);
    let interrupt = Interrupt(INTERRUPT.load(SeqCst));
    if interrupt.0 != 0 {
        unread::warn_if_stuck();
        unread::give_back();
        interrupt.obey();
    }
}

fn write_pending() {
    let shared = shared::get();
    let (from, to) = (WRITTEN.load(SeqCst), shared.output_cursor.get());
    WRITTEN.store(to, SeqCst);
    // SAFETY: both cursors lie within the buffer, and writers touch only what is past `to`.
    let bytes = unsafe { core::slice::from_raw_parts(at(from), (to - from) as usize) };
    if let Some(&last) = bytes.last().filter(|_| IS_ON_TERMINAL.load(SeqCst)) {
        IS_LINE_OPEN.store(last != b'\n', SeqCst);
    }
    match File::of(Stream::Output).write_all(bytes) {
        Ok(()) => {}
        Err(error) if error.is_a_closed_pipe() => exit::with_status(0),
        Err(error) => exit::with_error(&[b"cannot write the output: ", error.text()]),
    }
}

#[inline(never)]
pub fn flush() {
    exclusively(write_pending);
}

#[cold]
#[inline(never)]
fn wind_down() {
    flush();
    unread::warn_if_stuck();
}

pub fn end(status: u8) -> ! {
    wind_down();
    exit::with_status(status)
}

#[cold]
pub fn limit_reached(what: &[u8], limit: u64) -> ! {
    wind_down();
    let [stopped, limit_of, reached] = messages::LIMIT_REACHED.map(str::as_bytes);
    say::parts(&[stopped, what, limit_of, Decimal::new(limit as i64).bytes(), reached, b"\n"]);
    exit::with_status(0)
}

/// Flushes the output, and ends the run with an error.
pub fn fail(cause: &[&[u8]]) -> ! {
    wind_down();
    exit::with_error(cause)
}

/// Flushes if the output is a terminal, so that a warning appears after the output so far.
pub fn flush_a_terminal() {
    if IS_ON_TERMINAL.load(SeqCst) {
        flush();
    }
}

#[unsafe(no_mangle)]
#[cold]
#[inline(never)]
extern "C" fn befc_flush() {
    let room = BUDGET.get().min(OUTPUT_BUFFER as u64);
    if room == 0 {
        limit_reached(b"output", image::program().max_output);
    }
    BUDGET.set(BUDGET.get() - room);
    exclusively(|| {
        write_pending();
        WRITTEN.store(-(room as isize), SeqCst);
        shared::get().output_cursor.set(-(room as isize));
    });
}

fn at(cursor: isize) -> *mut u8 {
    shared::get().output.as_ptr_range().end.wrapping_offset(cursor).cast_mut().cast()
}

fn advance(cursor: isize) {
    compiler_fence(SeqCst);
    // SAFETY: the pointer comes from a live cell. Volatile, so that no loop defers the store.
    unsafe { shared::get().output_cursor.as_ptr().write_volatile(cursor) };
}

#[inline]
pub fn byte(byte: u8) {
    let cursor = shared::get().output_cursor.get();
    // SAFETY: between calls the cursor is negative, and no less than minus the buffer's length.
    unsafe { at(cursor).write(byte) };
    advance(cursor + 1);
    if cursor + 1 == 0 {
        befc_flush();
    }
}

#[inline(never)]
pub fn bytes(bytes: &[u8]) {
    let cursor = shared::get().output_cursor.get();
    if bytes.len() >= cursor.unsigned_abs() {
        return bytes.iter().copied().for_each(byte);
    }
    // SAFETY: the test above found room for all the bytes in the buffer.
    unsafe { at(cursor).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    advance(cursor + bytes.len() as isize);
}

#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn befc_print_number(value: i64, then: i64) {
    let cursor = shared::get().output_cursor.get();
    if cursor + text::ROOM as isize >= 0 {
        return print_number_in_pieces(value, then as u8);
    }
    // SAFETY: the test above found `ROOM` bytes free in the buffer.
    let out: &mut [u8; text::ROOM] = unsafe { &mut *at(cursor).cast() };
    let len = text::write_decimal(value, out);
    out[len] = then as u8;
    advance(cursor + len as isize + 1);
}

/// Prints byte by byte, because the buffer's end is near, and may be the output limit.
#[cold]
#[inline(never)]
fn print_number_in_pieces(value: i64, then: u8) {
    bytes(Decimal::new(value).bytes());
    byte(then);
}
