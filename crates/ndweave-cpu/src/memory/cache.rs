//! Telling the CPU what to cache, and what not to.

/// The size of a cache line in bytes.
pub(crate) const LINE: usize = 64;

/// From this size on, a result would not stay in cache anyway, and is written around it.
pub(crate) const MIN_STREAMED_BYTES: usize = 32 << 20;

/// Asks for `bytes` from `ptr` on to be brought into cache. Any address will do.
#[inline(always)]
pub(crate) fn prefetch(ptr: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes).step_by(LINE) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch never faults, and SSE is part of x86-64.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(ptr.wrapping_add(offset).cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (ptr, bytes, LINE);
}

/// Copies `bytes` around the cache, which saves reading the lines that it overwrites.
///
/// # Safety
///
/// As for `copy_nonoverlapping`. This thread calls [`end_streaming`] before anyone touches `to`.
pub(crate) unsafe fn stream(to: *mut u8, from: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the head, the aligned lines and the tail add up to `bytes`.
    unsafe {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
        let head = (to.addr().wrapping_neg() % LINE).min(bytes);
        let tail = head + (bytes - head) / LINE * LINE;
        to.copy_from_nonoverlapping(from, head);
        for line in (head..tail).step_by(LINE) {
            for at in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
        to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: passed on to the caller.
    unsafe {
        to.copy_from_nonoverlapping(from, bytes);
    }
}

/// Orders this thread's calls of [`stream`] before its later writes.
pub(crate) fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
