//! The moments of contiguous runs, with the accumulators held in vectors.
//!
//! These loops give the bits of `Moments::push` and `Moments::merge`.

use fearless_simd::prelude::*;

use super::accumulators::{ACCUMULATORS, Real, load, real};
use super::fold::Join;

/// Folds runs in step, so that none waits for its last mean. Each has the same number of rows, and at least one.
#[inline(always)]
#[expect(clippy::eq_op, reason = "zero, but NaN for an item that is not finite")]
pub(super) fn fold<S: Simd, T: Real, const N: usize>(simd: S, runs: [&[T]; N]) -> [(T, T, T); N] {
    let (lanes, depth) = (T::Native::<S>::LEN, runs[0].len() / ACCUMULATORS);
    let runs = runs.map(|run| &run.as_chunks::<ACCUMULATORS>().0[..depth]);
    // The shift, mean and squares of each run's accumulators, in as many of these vectors as they fill.
    let mut all = [[[T::Native::<S>::splat(simd, T::zero()); 3]; ACCUMULATORS / 2]; N];
    for (vectors, run) in all.iter_mut().zip(runs) {
        for k in 0..ACCUMULATORS / lanes {
            let shift = T::Native::<S>::from_slice(simd, &run[0][k * lanes..][..lanes]);
            vectors[k] = [shift, shift - shift, shift - shift];
        }
    }
    for (row, &weight) in T::RECIPROCALS[..depth].iter().enumerate().skip(1) {
        for (vectors, run) in all.iter_mut().zip(runs) {
            for k in 0..ACCUMULATORS / lanes {
                let [shift, mean, squares] = vectors[k];
                let items = T::Native::<S>::from_slice(simd, &run[row][k * lanes..][..lanes]);
                let delta = (items - shift) - mean;
                let step = delta * weight;
                vectors[k] = [shift, mean + step, squares + delta * (delta - step)];
            }
        }
    }
    let mut totals = [(T::zero(), T::zero(), T::zero()); N];
    for (total, vectors) in totals.iter_mut().zip(&all) {
        let mut fields = [[T::zero(); ACCUMULATORS]; 3];
        for (number, field) in fields.iter_mut().enumerate() {
            for k in 0..ACCUMULATORS / lanes {
                field[k * lanes..][..lanes].copy_from_slice(vectors[k][number].as_slice());
            }
        }
        *total = merge(simd, &fields, depth);
    }
    totals
}

/// Merges accumulators of `depth` items by halves.
#[inline(always)]
fn merge<S: Simd, T: Real>(simd: S, fields: &[[T; ACCUMULATORS]; 3], depth: usize) -> (T, T, T) {
    let count = |gap| real::<T>(Join::of_accumulators(depth, gap).left);
    let [a, b, c] = [load(simd, &fields[0]), load(simd, &fields[1]), load(simd, &fields[2])];
    let [a, b, c] = merge_equals([a[0], b[0], c[0]], [a[1], b[1], c[1]], count(8));
    let (a, b, c) = (a.split(), b.split(), c.split());
    let [a, b, c] = merge_equals([a.0, b.0, c.0], [a.1, b.1, c.1], count(4));
    let [a, b, c] =
        merge_equals([a, b, c], [a.slide::<2>(a), b.slide::<2>(b), c.slide::<2>(c)], count(2));
    let [a, b, c] =
        merge_equals([a, b, c], [a.slide::<1>(a), b.slide::<1>(b), c.slide::<1>(c)], count(1));
    (a[0], b[0], c[0])
}

/// One merge on each lane of some vectors, where both sides have `count` items.
#[inline(always)]
fn merge_equals<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
    [shift, mean, squares]: [V; 3],
    right: [V; 3],
    count: T,
) -> [V; 3] {
    let delta = (right[0] - shift) + (right[1] - mean);
    let step = delta * T::RECIPROCALS[1];
    [shift, mean + step, squares + right[2] + delta * step * count]
}
