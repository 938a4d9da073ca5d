//! Handing one address to several threads.

/// A pointer that threads may share. Whoever reads or writes through it keeps them apart.
#[derive(Clone, Copy)]
pub(crate) struct SharedPtr(*mut u8);

// SAFETY: every access through the pointer is itself unsafe, and answers for data races.
unsafe impl Send for SharedPtr {}
// SAFETY: as above.
unsafe impl Sync for SharedPtr {}

impl SharedPtr {
    #[inline]
    pub fn new<T>(ptr: *const T) -> SharedPtr {
        SharedPtr(ptr.cast_mut().cast())
    }

    #[inline]
    pub fn get<T>(self) -> *mut T {
        self.0.cast()
    }
}
