//! A kernel bound to its inputs, and the loop that times it.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use crate::{Result, array_file::ArrayFile};

/// Returns when the contender's device has done the work that it was given.
pub type Wait = fn() -> Result<()>;

/// Any closure that computes a row's results.
pub trait Job {
    /// Calls it once, and writes the results to files whose names start with `prefix`.
    fn save(&self, prefix: &str) -> Result<Vec<ArrayFile>>;

    /// Calls it for about `budget`, and gives the least seconds a call took and the number of
    /// calls. A call includes dropping its results. Calls are timed in batches that last at least
    /// `batch`, and that end with a call of `wait`.
    fn time(&self, budget: Duration, batch: Duration, wait: Wait) -> Result<(f64, u64)>;
}

/// An array, or several.
pub trait Results {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>>;
}

impl<A: Results, const N: usize> Results for [A; N] {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let mut files = Vec::new();
        for (number, result) in self.iter().enumerate() {
            files.extend(result.save(format!("{path}{number}"))?);
        }
        Ok(files)
    }
}

impl<R: Results, F: Fn() -> Result<R>> Job for F {
    fn save(&self, prefix: &str) -> Result<Vec<ArrayFile>> {
        self()?.save(prefix.to_owned())
    }

    fn time(&self, budget: Duration, batch: Duration, wait: Wait) -> Result<(f64, u64)> {
        let deadline = Instant::now() + budget;
        let (mut best, mut calls, mut total) = (f64::INFINITY, 1, 0);
        while best.is_infinite() || Instant::now() < deadline {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(&black_box(self)()?);
            }
            wait()?;
            let elapsed = start.elapsed();
            total += calls;
            if elapsed < batch {
                calls *= 2;
            } else {
                best = best.min(elapsed.as_secs_f64() / calls as f64);
            }
        }
        Ok((best, total))
    }
}
