//! The spread of a lane that is in cache, where a second pass costs less than Welford's update.

use fearless_simd::prelude::*;

use super::accumulators::{self, ACCUMULATORS, Real};
use super::reducers::Sum;
use super::tree::RUN;
use crate::arithmetic::Arithmetic;
use crate::memory::prefetch;

/// The sums of `x - centre` and of its square. Meanwhile it prefetches as much from each of `ahead`.
#[inline(always)]
pub(crate) fn deviations<S: Simd, T: Real + Arithmetic>(
    simd: S,
    lane: &[T],
    centre: T,
    mut ahead: [*const T; 2],
) -> (T, T) {
    let (mut total, mut squares) = (T::zero(), T::zero());
    let (rows, rest) = lane.as_chunks::<ACCUMULATORS>();
    for run in rows.chunks(RUN / ACCUMULATORS) {
        let zeros = [T::Half::<S>::splat(simd, T::zero()); 2];
        let (mut run_total, mut run_squares) = (zeros, zeros);
        for row in run {
            for ptr in &mut ahead {
                prefetch(ptr.cast(), size_of_val(row));
                *ptr = ptr.wrapping_add(ACCUMULATORS);
            }
            for (half, x) in accumulators::load(simd, row).into_iter().enumerate() {
                run_total[half] += x - centre;
                run_squares[half] += (x - centre) * (x - centre);
            }
        }
        total += accumulators::merge::<S, T, Sum<T>>(run_total);
        squares += accumulators::merge::<S, T, Sum<T>>(run_squares);
    }
    for &x in rest {
        (total, squares) = (total + (x - centre), squares + (x - centre) * (x - centre));
    }
    (total, squares)
}
