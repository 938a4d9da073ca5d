//! GPT-2 with a cache, a few tokens at a time, on weights of each dtype.

use std::time::Instant;

use ndweave::DType::{BF16, F16, F32, I8};
use ndweave::{self as nd, runtime};

use crate::programs::generation::{Cache, narrowed};
use crate::programs::transformer::Gpt2;
use crate::{Result, limits};

const ROUNDS: usize = 10;
/// The tokens that come before the timed ones, and the steps that are timed.
const PROMPT: usize = 32;
const STEPS: usize = 8;
/// The tokens in one step.
const WIDTHS: [usize; 5] = [1, 2, 4, 8, 16];

/// Prints a line for each dtype of the model at `path`: the seconds that reading it takes, the bytes that a step
/// allocates, and the seconds of a step of each width. The dtypes take turns, and the quickest step counts.
pub fn compare(path: &str) -> Result<()> {
    let (original, dtypes) = (Gpt2(nd::io::load_all(path)?), [F32, F16, BF16, I8]);
    let models =
        dtypes.iter().map(|&dtype| narrowed(&original, dtype)).collect::<nd::Result<Vec<_>>>()?;
    let (mut best, mut allocated) = ([[f64::INFINITY; WIDTHS.len()]; 4], [0; 4]);
    let mut limits = [f64::INFINITY; 4];
    for _ in 0..ROUNDS {
        for (k, model) in models.iter().enumerate() {
            limits[k] = limits[k].min(limits::stream(bytes_read(model), 0)?);
            for (best, width) in best[k].iter_mut().zip(WIDTHS) {
                let (seconds, bytes) = step(model, width)?;
                *best = best.min(seconds);
                allocated[k] = if width == 1 { bytes } else { allocated[k] };
            }
        }
    }

    for (k, dtype) in dtypes.into_iter().enumerate() {
        let seconds = best[k].map(|seconds| format!("{seconds:e}")).join("\t");
        println!("{dtype}\t{:e}\t{}\t{seconds}", limits[k], allocated[k]);
    }
    Ok(())
}

/// The least seconds of a step of `width` tokens, and the bytes that one allocates.
fn step(model: &Gpt2, width: usize) -> Result<(f64, usize)> {
    let mut cache = Cache::new(PROMPT + (STEPS + 1) * width);
    let mut read = |count: usize| {
        cache.read(model, &Vec::from_iter(1000..1000 + count).into())?.argmax(1)?.eval()
    };
    let mut least = read(PROMPT).map(|()| f64::INFINITY)?;
    for _ in 0..STEPS {
        let start = Instant::now();
        least = read(width).map(|()| least.min(start.elapsed().as_secs_f64()))?;
    }
    let (outcome, profile) = runtime::profile(|| read(width));
    Ok(outcome.map(|()| (least, profile.bytes_allocated()))?)
}

/// The size of the matrices that every step reads.
fn bytes_read(model: &Gpt2) -> usize {
    let arrays = model.0.names().unwrap_or_default().iter().zip(model.0.arrays());
    let matrices = arrays.filter(|(name, array)| array.ndim() == 2 && !name.contains("wpe"));
    matrices.map(|(_, array)| array.size() * array.dtype().itemsize()).sum()
}
