//! Rust's global allocator, on top of `malloc`.
//!
//! Befunge-93's stack reserves all the address space that the system grants. So when memory is refused, the stack gives
//! up a part that it has not used.

use crate::abi::STACK_SLACK;
use crate::os::c::{free, realloc};
use crate::{messages, os, output, shared};
use core::alloc::{GlobalAlloc, Layout};

/// Beside a request's own bytes, `malloc` may take this many from the system.
pub const MALLOC_SLACK: usize = 1 << 20;

/// Asks the system for `bytes` more by `request`, and again if the stack can spare them.
pub fn insist<T>(bytes: usize, request: impl Fn() -> Option<T>) -> Option<T> {
    request().or_else(|| give_up(bytes).then(request)?)
}

/// The bytes of address space that Befunge-93's stack holds and does not use.
pub fn spare() -> usize {
    let shared = shared::get();
    shared.stack_limit.get().addr().saturating_sub(shared.stack_top.get().addr() + 8 * STACK_SLACK)
}

/// Hands this much address space back to the system. Returns whether the stack could spare it.
#[cold]
fn give_up(bytes: usize) -> bool {
    // A multiple of every page size. One extra grain must be spare, since the stack's new end is rounded down.
    const GRAIN: usize = 1 << 16;
    let (limit, bytes) = (&shared::get().stack_limit, bytes.next_multiple_of(GRAIN));
    if cfg!(befunge98) || bytes + GRAIN > spare() {
        return false;
    }
    let end = limit.get().wrapping_add(3 * STACK_SLACK).map_addr(|end| end / GRAIN * GRAIN).wrapping_byte_sub(bytes);
    // SAFETY: the range lies above the stack's top, and the limit moves below the range.
    unsafe { os::release(end.cast(), bytes) };
    limit.set(end.wrapping_sub(3 * STACK_SLACK));
    true
}

struct Malloc;

// SAFETY: `malloc` aligns to 16 bytes, and nothing here asks for more.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: with null, `realloc` is `malloc`.
        unsafe { self.realloc(core::ptr::null_mut(), layout, layout.size()) }
    }

    unsafe fn dealloc(&self, at: *mut u8, _: Layout) {
        // SAFETY: the pointer came from `alloc` or `realloc`.
        unsafe { free(at) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, at: *mut u8, _: Layout, len: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`.
        let request = || core::ptr::NonNull::new(unsafe { realloc(at, len) });
        let moved = insist(len + MALLOC_SLACK, request);
        moved.unwrap_or_else(|| output::fail(&[messages::OUT_OF_MEMORY_ERROR.as_bytes()])).as_ptr()
    }
}

#[cfg_attr(not(test), global_allocator)]
#[cfg_attr(test, allow(dead_code, reason = "a test has the standard library's allocator"))]
static ALLOCATOR: Malloc = Malloc;
