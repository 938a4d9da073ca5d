//! Memory statistics, and the limit.

use ndweave_engine::cpu::{memory, threads};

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
    /// What live arrays hold, pending ones' inputs included, and what running kernels work in.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak: usize,
    /// What is kept for reuse, freed memory and FFT plans: at most 1 GiB, and a sixteenth of the
    /// limit. It gives way to arrays.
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

/// Sets [`memory_limit`], and gives cached memory back to the system, that of GPUs too. Idle
/// threads end, which frees their workspaces, and start again when there is work. An allocation
/// that would pass the limit is an error; arrays that exist already stay.
///
/// ```
/// ndweave::runtime::set_memory_limit(1 << 20);
/// let error = ndweave::zeros(1 << 20, ndweave::DType::F32).unwrap_err();
/// assert_eq!(error.kind(), ndweave::ErrorKind::OutOfMemory);
/// ```
pub fn set_memory_limit(bytes: usize) {
    threads::stop();
    ndweave_engine::release_thread();
    memory::set_limit(bytes);
    ndweave_engine::release_all();
}
