//! Memory: the allocation shared with native code, and the runtime's own arrays.

use crate::abi::Shared;
use crate::global::Global;
use crate::{image, os, say};
use core::cell::{Cell, RefCell};

/// Types for which memory full of zeros is a value.
///
/// # Safety
/// All-zero bytes must be valid for the type.
pub unsafe trait Zeroed: Copy {}
// SAFETY: an integer.
unsafe impl Zeroed for u8 {}
// SAFETY: an integer.
unsafe impl Zeroed for u32 {}
// SAFETY: an integer.
unsafe impl Zeroed for u64 {}
// SAFETY: an integer.
unsafe impl Zeroed for i64 {}

static SHARED: Global<Cell<*mut u8>> = Global(Cell::new(core::ptr::null_mut()));

fn map(len: usize) -> *mut u8 {
    os::reserve(len).unwrap_or_else(|| say::cannot_start())
}

/// Maps the shared allocation. This must run before anything else.
pub fn allocate() {
    let program = image::program();
    let len = program.cells_offset as usize + 8 * program.width as usize * program.height as usize;
    // Below this size, clearing a huge page takes longer than the page faults that it saves.
    if len < os::HUGE_PAGE / 4 {
        return SHARED.set(map(len));
    }
    let len = len.next_multiple_of(os::HUGE_PAGE);
    let start = map(len + os::HUGE_PAGE).map_addr(|at| at.next_multiple_of(os::HUGE_PAGE));
    os::choose_pages(start, len, true);
    SHARED.set(start);
}

pub fn address() -> *mut u8 {
    SHARED.get()
}

pub fn get() -> &'static Shared {
    // SAFETY: `allocate` has mapped it, zeros are a valid Shared, and all its fields are cells.
    unsafe { &*SHARED.get().cast() }
}

/// An array in the shared allocation.
///
/// # Safety
/// `offset` and `len` must describe one of the arrays that the image lays out.
pub unsafe fn part<T: Zeroed>(offset: usize, len: usize) -> &'static [Cell<T>] {
    // SAFETY: by the caller's promise the range is mapped and aligned.
    unsafe { core::slice::from_raw_parts(SHARED.get().add(offset).cast(), len) }
}

/// New memory, full of zeros and never freed, to cut arrays from.
pub struct Arena {
    next: *mut u8,
    left: usize,
}

impl Arena {
    /// `None` if the system refuses.
    pub fn new(bytes: usize) -> Option<Self> {
        Some(Self { next: os::reserve(bytes)?, left: bytes })
    }

    pub fn take<T: Zeroed>(&mut self, len: usize) -> &'static mut [T] {
        let (start, bytes) = (self.next.cast::<T>(), len * size_of::<T>());
        assert!(start.is_aligned() && bytes <= self.left);
        (self.next, self.left) = (self.next.wrapping_add(bytes), self.left - bytes);
        // SAFETY: this part of the mapping is aligned, long enough, and given out once.
        unsafe { core::slice::from_raw_parts_mut(start, len) }
    }
}

/// A new array of zeros. Short arrays share a mapping, since each mapping and each page adds to the time to start.
pub fn array<T: Zeroed>(len: usize) -> &'static mut [T] {
    const LEAST_MAPPING: usize = 1 << 16;
    static ARENA: Global<RefCell<Arena>> =
        Global(RefCell::new(Arena { next: core::ptr::dangling_mut::<u64>().cast(), left: 0 }));
    // Whole words keep the next array aligned.
    let (bytes, mut arena) = ((len * size_of::<T>()).next_multiple_of(8), ARENA.borrow_mut());
    if arena.left < bytes {
        *arena = Arena::new(bytes.max(LEAST_MAPPING)).unwrap_or_else(|| say::cannot_start());
    }
    &mut arena.take(bytes / size_of::<T>())[..len]
}
