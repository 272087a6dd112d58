//! Variables that the whole runtime shares.

/// A wrapper that lets a `Cell` or a `RefCell` be a `static`.
pub struct Global<T>(pub T);

// SAFETY: the program has one thread.
unsafe impl<T> Sync for Global<T> {}

impl<T> core::ops::Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
