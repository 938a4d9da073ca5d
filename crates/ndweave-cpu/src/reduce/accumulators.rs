//! The accumulators of a contiguous run of floats, held in vectors.
//!
//! The compiler vectorises a fold's own loop badly, as it mixes the accumulators with their final
//! merge. These loops give the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8};
use ndweave_core::{DType, Native};
use num_traits::Float;

/// The number of partial results among which a run's items are dealt.
pub(super) const ACCUMULATORS: usize = 16;

/// `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Float + Native {
    /// Half of the accumulators.
    type Half<S: Simd>: SimdFloat<S, Element = Self>
        + SimdSplit<S, Split: SimdFloat<S, Element = Self>>;
}

impl Real for f32 {
    type Half<S: Simd> = f32x8<S>;
}

impl Real for f64 {
    type Half<S: Simd> = f64x8<S>;
}

/// One value per accumulator.
pub(super) type Accumulators<S, T> = [<T as Real>::Half<S>; 2];

/// A fold's merge, on each lane of two vectors.
pub(super) trait Merge {
    fn merge<S: Simd, V: SimdFloat<S>>(left: V, right: V) -> V;
}

#[inline(always)]
pub(super) fn load<S: Simd, T: Real>(simd: S, row: &[T; ACCUMULATORS]) -> Accumulators<S, T> {
    let (low, high) = row.split_at(ACCUMULATORS / 2);
    [T::Half::<S>::from_slice(simd, low), T::Half::<S>::from_slice(simd, high)]
}

#[inline(always)]
pub(super) fn store<S: Simd, T: Real>([low, high]: Accumulators<S, T>) -> [T; ACCUMULATORS] {
    let mut row = [T::zero(); ACCUMULATORS];
    low.store_slice(&mut row[..ACCUMULATORS / 2]);
    high.store_slice(&mut row[ACCUMULATORS / 2..]);
    row
}

/// Merges the accumulators by halves.
#[inline(always)]
pub(super) fn merge<S: Simd, T: Real, M: Merge>([low, high]: Accumulators<S, T>) -> T {
    let (low, high) = M::merge(low, high).split();
    let four = M::merge(low, high);
    let two = M::merge(four, four.slide::<2>(four));
    M::merge(two, two.slide::<1>(two))[0]
}

/// Evaluates `$body` with `$items` as a slice of `f32` or `f64`, if `$T` is one of those.
macro_rules! if_real {
    ($T:ty, $items:ident, $body:expr) => {
        if const { matches!(<$T>::STORED_AS, DType::F32) } {
            let $items = bytemuck::cast_slice::<_, f32>(<$T>::unpadded($items));
            Some($body)
        } else if const { matches!(<$T>::STORED_AS, DType::F64) } {
            let $items = bytemuck::cast_slice::<_, f64>(<$T>::unpadded($items));
            Some($body)
        } else {
            None
        }
    };
}

pub(super) use if_real;

/// Folds runs in step, unless `T` is not a float. Each has the same number of rows, and at least one.
#[inline(always)]
pub(super) fn fold<S: Simd, T: Native, M: Merge, const N: usize>(
    simd: S,
    runs: [&[T]; N],
) -> Option<[T; N]> {
    let first = runs[0];
    if_real!(T, first, {
        let mut reals = [first; N];
        for (real, run) in reals.iter_mut().zip(runs) {
            *real = bytemuck::cast_slice(T::unpadded(run));
        }
        fold_reals::<S, _, M, N>(simd, reals).map(|total| T::from_number(total.to_number()))
    })
}

#[inline(always)]
fn fold_reals<S: Simd, T: Real, M: Merge, const N: usize>(simd: S, runs: [&[T]; N]) -> [T; N] {
    let depth = runs[0].len() / ACCUMULATORS;
    let runs = runs.map(|run| &run.as_chunks::<ACCUMULATORS>().0[..depth]);
    // Loops, since a closure might not be inlined, and would then lose the instruction set.
    let mut accumulators = [load(simd, &runs[0][0]); N];
    for (accumulators, run) in accumulators.iter_mut().zip(runs) {
        *accumulators = load(simd, &run[0]);
    }
    for row in 1..depth {
        for ([low, high], run) in accumulators.iter_mut().zip(runs) {
            let row = load(simd, &run[row]);
            (*low, *high) = (M::merge(*low, row[0]), M::merge(*high, row[1]));
        }
    }
    let mut totals = [T::zero(); N];
    for (total, accumulators) in totals.iter_mut().zip(accumulators) {
        *total = merge::<S, T, M>(accumulators);
    }
    totals
}

/// The first position of a NaN or of `value`, unless `T` is not a float. There must be one.
///
/// This is for a few rows, where the item-by-item end of `extreme::find` would be most of the work.
#[inline(always)]
pub(super) fn find<S: Simd, T: Native>(
    simd: S,
    rows: &[[T; ACCUMULATORS]],
    value: T,
) -> Option<usize> {
    let items = rows.as_flattened();
    if_real!(T, items, find_real(simd, items.as_chunks().0, Native::from_number(value.to_number())))
}

#[inline(always)]
fn find_real<S: Simd, T: Real>(simd: S, rows: &[[T; ACCUMULATORS]], value: T) -> usize {
    for (number, row) in rows.iter().enumerate() {
        let [low, high] = load(simd, row);
        let (low, high) = (low.simd_eq(value) | low.is_nan(), high.simd_eq(value) | high.is_nan());
        if (low | high).any_true() {
            let hits = low.to_bitmask() | high.to_bitmask() << (ACCUMULATORS / 2);
            return number * ACCUMULATORS + hits.trailing_zeros() as usize;
        }
    }
    unreachable!("the value is one of the items")
}
