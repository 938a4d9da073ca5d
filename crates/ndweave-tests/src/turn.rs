//! Taking turns at the process-wide settings.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ndweave::runtime::{self, SimdLevel};

/// The right to change the settings, which are restored when it is dropped.
pub struct Turn {
    settings: (usize, SimdLevel, usize),
    _guard: MutexGuard<'static, ()>,
}

pub fn turn() -> Turn {
    static TURN: Mutex<()> = Mutex::new(());
    let _guard = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    Turn {
        settings: (runtime::num_threads(), runtime::simd_level(), runtime::memory_limit()),
        _guard,
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        runtime::set_num_threads(self.settings.0).unwrap();
        runtime::set_simd_level(self.settings.1).unwrap();
        runtime::set_memory_limit(self.settings.2);
    }
}

/// Runs `case` for each seed, going through the SIMD levels that this CPU has.
pub fn for_each_seed(seeds: u64, case: impl Fn(u64, &mut fastrand::Rng)) {
    let (_turn, levels) = (turn(), runtime::simd_levels());
    for seed in 0..seeds {
        runtime::set_simd_level(levels[seed as usize % levels.len()]).unwrap();
        case(seed, &mut fastrand::Rng::with_seed(seed));
    }
}
