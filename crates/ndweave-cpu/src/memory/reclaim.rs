//! Giving back what is kept for reuse: the threads' small blocks, the shared pool, and FFT plans.

use super::{budget, local, plans, pool};

/// The bytes that are kept for reuse: freed blocks, and plans.
pub fn cached() -> usize {
    local::bytes() + pool::bytes() + plans::bytes()
}

/// Sets [`limit`](budget::limit), and returns what is kept for reuse to the system. Live buffers stay.
pub fn set_limit(bytes: usize) {
    budget::replace_limit(bytes);
    trim(0);
    // glibc keeps what is freed below the top of its heaps.
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: it takes no pointers, and has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Calls `allocate`, and if the system refuses, once more with nothing kept for reuse.
#[inline]
pub(super) fn retrying<T>(mut allocate: impl FnMut() -> Option<T>) -> Option<T> {
    allocate().or_else(|| {
        trim(0);
        allocate()
    })
}

/// Frees blocks, and then plans, until at most `bytes` are kept.
pub(super) fn trim(bytes: usize) {
    // Counting the small blocks is slow, so their bound is tried first.
    if pool::bytes() + plans::bytes() + local::MOST_BYTES > bytes && cached() > bytes {
        local::clear();
        pool::trim(bytes.saturating_sub(plans::bytes()));
        plans::trim(bytes);
    }
}
