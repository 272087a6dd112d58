//! Address space for the cells outside the torus, within their limit.
//!
//! The stack reserves all that the system grants. When more is refused, the stack gives up a part that it has not used.

use crate::global::Global;
use crate::shared::Zeroed;
use crate::{limits, messages, output, stack, sys};
use core::cell::Cell;

static MAPPED: Global<Cell<usize>> = Global(Cell::new(0));

/// An array that grows with zeros, and may move when it does.
pub struct Array<T> {
    start: *mut T,
    len: usize,
}

pub enum Refusal {
    PastTheLimit,
    ByTheSystem,
}

impl Refusal {
    #[cold]
    pub fn end_the_run(self) -> ! {
        output::fail(&[match self {
            Self::PastTheLimit => messages::MEMORY_LIMIT_ERROR.as_bytes(),
            Self::ByTheSystem => messages::OUT_OF_MEMORY_ERROR.as_bytes(),
        }])
    }
}

impl<T: Zeroed> Array<T> {
    pub const EMPTY: Self = Self { start: core::ptr::dangling_mut(), len: 0 };

    #[inline(always)]
    pub fn rows(&self) -> &[Cell<T>] {
        // SAFETY: `len` rows are mapped, zeros are a value, and they move only through `&mut self`.
        unsafe { core::slice::from_raw_parts(self.start.cast(), self.len) }
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn grow(&mut self, len: usize, is_dense: bool) -> Result<(), Refusal> {
        self.start = remap(self.start.cast(), self.bytes(), len * size_of::<T>())?.cast();
        self.len = len;
        self.expect(is_dense);
        Ok(())
    }

    /// Huge pages pay only if most of their rows will be used.
    pub fn expect(&self, is_dense: bool) {
        if self.bytes() >= sys::HUGE_PAGE {
            sys::choose_pages(self.start.cast(), self.bytes(), is_dense);
        }
    }

    pub fn free(self) {
        MAPPED.set(MAPPED.get() - self.bytes());
        // SAFETY: the mapping is this array's own, and the array is gone.
        unsafe { sys::unmap(self.start.cast(), self.bytes()) };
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
