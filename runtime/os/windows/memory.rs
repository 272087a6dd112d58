//! Memory. Windows counts what is committed, touched or not, so a large reservation is committed as it is touched.

use super::imports::*;
use crate::global::Global;
use core::cell::Cell;

const MEM_COMMIT: u32 = 0x1000;
const MEM_RESERVE: u32 = 0x2000;
const MEM_DECOMMIT: u32 = 0x4000;
const MEM_RELEASE: u32 = 0x8000;
const PAGE_READWRITE: u32 = 4;
const EXCEPTION_ACCESS_VIOLATION: u32 = 0xc000_0005;
const EXCEPTION_CONTINUE_EXECUTION: i32 = -1;
const EXCEPTION_CONTINUE_SEARCH: i32 = 0;
/// How much is committed at a time. A reservation that is no larger is committed at once.
const STRIDE: usize = 4 << 20;

static WHEN_OUT_OF_MEMORY: Global<Cell<Option<fn() -> !>>> = Global(Cell::new(None));

pub fn commit_on_touch(when_out_of_memory: fn() -> !) {
    WHEN_OUT_OF_MEMORY.set(Some(when_out_of_memory));
    AddVectoredExceptionHandler(1, on_exception);
}

fn region_at(address: usize) -> Region {
    let mut region = Region::default();
    // SAFETY: the length is that of the record. On failure the record stays empty.
    unsafe { VirtualQuery(address, &mut region, size_of::<Region>()) };
    region
}

/// No system call is ever given memory that has not been touched, so every first touch comes here.
extern "system" fn on_exception(exception: &&Exception) -> i32 {
    let address = exception.parameters[1];
    let touched = region_at(address);
    if exception.code != EXCEPTION_ACCESS_VIOLATION || touched.state != MEM_RESERVE {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    let start = address - (address - touched.reservation) % STRIDE;
    let end = (start + STRIDE).min(touched.start + touched.len);
    // SAFETY: the pages lie in one reservation, and committing changes none that is committed already.
    let is_refused = unsafe { VirtualAlloc(start, end - start, MEM_COMMIT, PAGE_READWRITE) }.is_null();
    if let Some(fail) = WHEN_OUT_OF_MEMORY.get().filter(|_| is_refused) {
        fail();
    }
    EXCEPTION_CONTINUE_EXECUTION
}

pub fn reserve(len: usize) -> Option<*mut u8> {
    let kind = if len <= STRIDE { MEM_RESERVE | MEM_COMMIT } else { MEM_RESERVE };
    // SAFETY: a new reservation overlaps nothing.
    Some(unsafe { VirtualAlloc(0, len.max(1), kind, PAGE_READWRITE) }).filter(|at| !at.is_null())
}

/// # Safety
/// `at` and `old_len` must be a whole reservation, and no other pointer into it may be used again.
pub unsafe fn lengthen(at: *mut u8, old_len: usize, len: usize) -> Option<*mut u8> {
    let (new, mut done) = (reserve(len)?, 0);
    while done < old_len {
        // What was never committed is all zeros, and stays uncommitted.
        let region = region_at(at.addr() + done);
        let count = region.len.clamp(1, old_len - done);
        if region.state == MEM_COMMIT {
            // SAFETY: both reservations hold these bytes, and they are apart.
            unsafe { new.add(done).copy_from_nonoverlapping(at.add(done), count) };
        }
        done += count;
    }
    // SAFETY: by the caller's promise.
    unsafe { release(at, old_len) };
    Some(new)
}

/// # Safety
/// Nothing may use this memory again.
pub unsafe fn release(at: *mut u8, len: usize) {
    // Only a whole reservation can be released. A part keeps its addresses, which no limit counts.
    let (len, kind) =
        if region_at(at.addr()).reservation == at.addr() { (0, MEM_RELEASE) } else { (len, MEM_DECOMMIT) };
    // SAFETY: by the caller's promise.
    unsafe { VirtualFree(at, len, kind) };
}

/// Huge pages need a privilege on Windows.
pub fn choose_pages(_at: *mut u8, _len: usize, _huge: bool) {}
