//! How work is run: threads, instruction sets, memory, and counts of what was done.
//!
//! Settings apply to the whole process. None of them but the SIMD level can change a result.

mod event;
mod memory;
mod profile;

pub use event::{Event, EventKind};
pub use memory::{Memory, memory, memory_limit, set_memory_limit};
pub use ndweave_engine::cpu::simd::SimdLevel;
use ndweave_engine::cpu::threads::MAX_THREADS;
use ndweave_engine::cpu::{simd, threads};
pub use profile::{Profile, profile};

use crate::error::{Result, ensure};

/// The most threads that one kernel uses, the calling thread included.
///
/// It starts as the environment variable `NDWEAVE_NUM_THREADS`, if that is a positive integer, or
/// else as the number of cores that the process may use.
///
/// ```
/// assert!(ndweave::runtime::num_threads() >= 1);
/// ```
pub fn num_threads() -> usize {
    threads::count()
}

/// Sets [`num_threads`].
///
/// # Errors
///
/// Fails unless `count` is from 1 to 1024.
///
/// ```
/// ndweave::runtime::set_num_threads(3)?;
/// assert_eq!(ndweave::runtime::num_threads(), 3);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn set_num_threads(count: usize) -> Result<()> {
    ensure!(
        (1..=MAX_THREADS).contains(&count),
        Value,
        "set_num_threads: {count} is not from 1 to {MAX_THREADS}"
    );
    threads::set_count(count);
    Ok(())
}

/// The instruction set that element-wise work and reductions use: at first, the best there is.
///
/// ```
/// use ndweave::runtime::{simd_level, simd_levels};
///
/// assert_eq!(simd_level(), simd_levels()[0]);
/// ```
pub fn simd_level() -> SimdLevel {
    simd::current()
}

/// The instruction sets that this CPU has, best first.
///
/// ```
/// assert!(ndweave::runtime::simd_levels().contains(&ndweave::runtime::SimdLevel::Portable));
/// ```
pub fn simd_levels() -> Vec<SimdLevel> {
    simd::available()
}

/// Sets [`simd_level`], to test or compare them. The last bits of `exp` and its kin may differ
/// between levels.
///
/// # Errors
///
/// Fails if this CPU lacks `level`.
///
/// ```
/// use ndweave::runtime::{SimdLevel, set_simd_level, simd_level};
///
/// set_simd_level(SimdLevel::Portable)?;
/// assert_eq!(simd_level(), SimdLevel::Portable);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn set_simd_level(level: SimdLevel) -> Result<()> {
    ensure!(
        simd::choose(level),
        Unsupported,
        "set_simd_level: this CPU has no {level}, only {:?}",
        simd_levels()
    );
    Ok(())
}
