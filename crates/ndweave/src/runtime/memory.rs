//! Memory statistics, and the limit.

use ndweave_cpu::memory;

/// The main memory that the process's arrays hold, in bytes.
///
/// Arrays of up to 128 bytes and those made by `from_owner` are not counted.
///
/// ```
/// let _a = ndweave::zeros(1000, ndweave::DType::F64)?;
/// assert!(ndweave::runtime::memory().peak >= 8000);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// What live arrays hold, pending ones' inputs included.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak: usize,
    /// What has been freed and is kept for reuse: at most 1 GiB, and a sixteenth of the limit.
    pub cached: usize,
}

/// The memory statistics now.
///
/// ```
/// let a = ndweave::zeros(1000, ndweave::DType::F64)?;
/// assert!(ndweave::runtime::memory().in_use >= 8 * a.size());
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn memory() -> Memory {
    Memory { in_use: memory::in_use(), peak: memory::peak(), cached: memory::cached() }
}

/// The most bytes of main memory that arrays may hold: at first, the machine's or the container's.
///
/// ```
/// assert!(ndweave::runtime::memory_limit() > 1 << 20);
/// ```
pub fn memory_limit() -> usize {
    memory::limit()
}

/// Sets [`memory_limit`], and gives cached memory back to the system, that of GPUs too. An allocation
/// that would pass the limit is an error; arrays that exist already stay.
///
/// ```
/// ndweave::runtime::set_memory_limit(1 << 20);
/// let error = ndweave::zeros(1 << 20, ndweave::DType::F32).unwrap_err();
/// assert_eq!(error.kind(), ndweave::ErrorKind::OutOfMemory);
/// ```
pub fn set_memory_limit(bytes: usize) {
    memory::set_limit(bytes);
    crate::backend::release_all();
}
