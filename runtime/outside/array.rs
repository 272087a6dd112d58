//! The store's arrays. A long one is a mapping of its own, which grows without a copy, and costs nothing until it is
//! touched.

use super::allocator;
use crate::common::store::{Refusal, Words};
use crate::os;

/// An array of this many words or more is mapped, and a shorter one comes from `malloc`.
const MAPPED: usize = 1 << 13;

pub struct Array {
    start: *mut i64,
    len: usize,
}

/// The bytes that are mapped for an array. From half a huge page on they are whole huge pages, which the system aligns.
fn mapping(len: usize) -> usize {
    if 8 * len < os::HUGE_PAGE / 2 { 8 * len } else { (8 * len).next_multiple_of(os::HUGE_PAGE) }
}

impl Array {
    /// # Safety
    /// The words must stay in place for the whole run, and the array may never grow or be dropped.
    pub unsafe fn over(start: *mut i64, len: usize) -> Self {
        Self { start, len }
    }

    fn grow_on_the_heap(&mut self, len: usize) -> Option<()> {
        let old = if self.len == 0 { core::ptr::null_mut() } else { self.start.cast() };
        // SAFETY: the allocation is this array's own, or null.
        let request = || core::ptr::NonNull::new(unsafe { os::c::realloc(old, 8 * len) });
        self.start = allocator::insist(allocator::MALLOC_SLACK, request)?.as_ptr().cast();
        // SAFETY: the allocation now has room for `len` words.
        unsafe { self.start.add(self.len).write_bytes(0, len - self.len) };
        self.len = len;
        Some(())
    }

    fn grow_as_a_mapping(&mut self, len: usize) -> Option<()> {
        let bytes = mapping(len);
        if self.len < MAPPED {
            let mut mapped = Self { start: allocator::insist(bytes, || os::reserve(bytes))?.cast(), len };
            mapped.words_mut()[..self.len].copy_from_slice(self.words());
            *self = mapped;
        } else {
            let (old, old_bytes) = (self.start.cast(), mapping(self.len));
            // SAFETY: the mapping is this array's own, and no other pointer into it is used again.
            self.start =
                allocator::insist(bytes - old_bytes, || unsafe { os::lengthen(old, old_bytes, bytes) })?.cast();
            self.len = len;
        }
        if bytes >= os::HUGE_PAGE {
            os::choose_pages(self.start.cast(), bytes, true);
        }
        Some(())
    }
}

impl Words for Array {
    const EMPTY: Self = Self { start: core::ptr::dangling_mut(), len: 0 };

    #[inline(always)]
    fn words(&self) -> &[i64] {
        // SAFETY: `len` words are initialised, and they move only through `&mut self`.
        unsafe { core::slice::from_raw_parts(self.start, self.len) }
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [i64] {
        // SAFETY: as in `words`.
        unsafe { core::slice::from_raw_parts_mut(self.start, self.len) }
    }

    #[inline(never)]
    fn grow(&mut self, len: usize) -> Result<(), Refusal> {
        if len < MAPPED { self.grow_on_the_heap(len) } else { self.grow_as_a_mapping(len) }.ok_or(Refusal::ByTheSystem)
    }

    fn reserve(&mut self, len: usize) -> Result<(), Refusal> {
        self.grow(len)?;
        if len >= MAPPED {
            os::choose_pages(self.start.cast(), mapping(len), false);
        }
        Ok(())
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        match self.len {
            0 => {}
            // SAFETY: the memory is this array's own, and the array is gone.
            1..MAPPED => unsafe { os::c::free(self.start.cast()) },
            // SAFETY: as above.
            _ => unsafe { os::release(self.start.cast(), mapping(self.len)) },
        }
    }
}
