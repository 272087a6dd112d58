//! Rust's global allocator, on top of `malloc`.

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    safe fn malloc(len: usize) -> *mut u8;
    pub fn realloc(at: *mut u8, len: usize) -> *mut u8;
    pub fn free(at: *mut u8);
}

struct Malloc;

// SAFETY: `malloc` aligns to 16 bytes, and nothing here asks for more.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        malloc(layout.size())
    }

    unsafe fn dealloc(&self, at: *mut u8, _: Layout) {
        // SAFETY: the pointer came from `alloc` or `realloc`.
        unsafe { free(at) }
    }

    unsafe fn realloc(&self, at: *mut u8, _: Layout, len: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`.
        unsafe { realloc(at, len) }
    }
}

#[cfg_attr(not(test), global_allocator)]
static ALLOCATOR: Malloc = Malloc;
