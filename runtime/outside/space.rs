//! Address space for the cells outside the torus, within their limit.
//!
//! Befunge-93's stack reserves all the address space that the system grants. So when a mapping is refused, the stack
//! gives up a part that it has not used.

use crate::abi::STACK_SLACK;
use crate::common::pages::{Refusal, Words};
use crate::global::Global;
use crate::{limits, messages, output, shared, sys};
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

    /// Chooses the array's page size. Huge pages pay only if it is dense: if most of its cells will be used.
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

/// The bytes of address space that Befunge-93's stack holds and does not use. Befunge-98's stacks reserve none, so
/// there the result is as good as unlimited.
pub fn spare() -> usize {
    if cfg!(befunge98) {
        return usize::MAX / 2;
    }
    let shared = shared::get();
    shared.stack_limit.get().addr().saturating_sub(shared.stack_top.get().addr() + 8 * STACK_SLACK)
}

/// Hands this much address space back to the system, if the stack can spare it.
fn give_up(bytes: usize) -> bool {
    // A multiple of every page size. One extra grain must be spare, since the stack's new end is rounded down.
    const GRAIN: usize = 1 << 16;
    let (limit, bytes) = (&shared::get().stack_limit, bytes.next_multiple_of(GRAIN));
    if cfg!(befunge98) || bytes + GRAIN > spare() {
        return false;
    }
    let end = limit.get().wrapping_add(3 * STACK_SLACK).map_addr(|end| end / GRAIN * GRAIN).wrapping_byte_sub(bytes);
    // SAFETY: the range lies above the stack's top, and the limit moves below the range.
    unsafe { sys::unmap(end.cast(), bytes) };
    limit.set(end.wrapping_sub(3 * STACK_SLACK));
    true
}

#[inline(never)]
fn remap(old: *mut u8, old_len: usize, len: usize) -> Result<*mut u8, Refusal> {
    let mapped = MAPPED.get() + (len - old_len);
    if mapped > limits::MAX_OUTSIDE_BYTES {
        return Err(Refusal::PastTheLimit);
    }
    // SAFETY: `old` is a mapping of that length, to which the caller holds the only pointer.
    let attempt = || if old_len == 0 { sys::map(len) } else { unsafe { sys::remap(old, old_len, len) } };
    let start = attempt().or_else(|| give_up(len - old_len).then(attempt)?).ok_or(Refusal::ByTheSystem)?;
    MAPPED.set(mapped);
    Ok(start)
}
