//! Address space for the cells outside the torus, within their limit.
//!
//! The stack reserves all that the system grants. When more is refused, the stack gives up a part that it has not used.

use crate::common::pages::{Refusal, Words};
use crate::global::Global;
use crate::{limits, messages, output, stack, sys};
use core::cell::Cell;

static MAPPED: Global<Cell<usize>> = Global(Cell::new(0));

/// An array that grows with zeros, and may move when it does.
pub struct Array {
    start: *mut i64,
    len: usize,
}

#[cold]
pub fn end_the_run(refusal: Refusal) -> ! {
    output::fail(&[match refusal {
        Refusal::PastTheLimit => messages::MEMORY_LIMIT_ERROR.as_bytes(),
        Refusal::ByTheSystem => messages::OUT_OF_MEMORY_ERROR.as_bytes(),
    }])
}

impl Array {
    pub const EMPTY: Self = Self { start: core::ptr::dangling_mut(), len: 0 };

    pub fn start(&self) -> *mut i64 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn lengthen(&mut self, len: usize, is_dense: bool) -> Result<(), Refusal> {
        self.start = remap(self.start.cast(), 8 * self.len, 8 * len)?.cast();
        self.len = len;
        self.expect(is_dense);
        Ok(())
    }

    /// Huge pages pay only if most of their cells will be used.
    pub fn expect(&self, is_dense: bool) {
        if 8 * self.len >= sys::HUGE_PAGE {
            sys::choose_pages(self.start.cast(), 8 * self.len, is_dense);
        }
    }
}

impl Default for Array {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Words for Array {
    #[inline(always)]
    fn words(&self) -> &[i64] {
        // SAFETY: `len` words are mapped, and they move only through `&mut self`.
        unsafe { core::slice::from_raw_parts(self.start, self.len) }
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [i64] {
        // SAFETY: as in `words`.
        unsafe { core::slice::from_raw_parts_mut(self.start, self.len) }
    }

    fn grow(&mut self, len: usize) -> Result<(), Refusal> {
        self.lengthen(len, true)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        MAPPED.set(MAPPED.get() - 8 * self.len);
        // SAFETY: the mapping is this array's own, and the array is gone.
        unsafe { sys::unmap(self.start.cast(), 8 * self.len) };
    }
}

pub fn mapped() -> usize {
    MAPPED.get()
}

#[inline(never)]
fn remap(old: *mut u8, old_len: usize, len: usize) -> Result<*mut u8, Refusal> {
    let mapped = MAPPED.get() + (len - old_len);
    if mapped > limits::MAX_OUTSIDE_BYTES {
        return Err(Refusal::PastTheLimit);
    }
    // SAFETY: `old` is a mapping of that length, to which the caller holds the only pointer.
    let attempt = || if old_len == 0 { sys::map(len) } else { unsafe { sys::remap(old, old_len, len) } };
    let start = attempt().or_else(|| stack::give_up(len - old_len).then(attempt)?).ok_or(Refusal::ByTheSystem)?;
    MAPPED.set(mapped);
    Ok(start)
}
