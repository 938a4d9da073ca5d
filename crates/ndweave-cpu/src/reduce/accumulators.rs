//! The accumulators of a contiguous run of floats, held in vectors.
//!
//! The compiler vectorises a fold's own loop badly, as it mixes the accumulators with their final
//! merge. These loops give the same bits.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8};
use ndweave_core::{DType, Native, Number};
use num_traits::Float;

/// The number of partial results among which a run's items are dealt.
pub(super) const ACCUMULATORS: usize = 16;

/// The number of items whose results are merged pairwise.
pub(super) const RUN: usize = 512;

/// `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Float + Native + Pod {
    /// Those of 1, 2 and so on, for each row of a run.
    const RECIPROCALS: [Self; RUN / ACCUMULATORS];

    /// Half of the accumulators.
    type Half<S: Simd>: SimdFloat<S, Element = Self>
        + SimdSplit<S, Split: SimdFloat<S, Element = Self>>;
}

macro_rules! reals {
    ($($T:ty: $Half:ident),*) => {$(
        impl Real for $T {
            const RECIPROCALS: [$T; RUN / ACCUMULATORS] = {
                let (mut all, mut k) = ([0.0; _], 0);
                while k < RUN / ACCUMULATORS {
                    (all[k], k) = (1.0 / (k + 1) as $T, k + 1);
                }
                all
            };

            type Half<S: Simd> = $Half<S>;
        }
    )*};
}

reals!(f32: f32x8, f64: f64x8);

#[inline(always)]
pub(super) fn real<T: Native>(count: usize) -> T {
    T::from_number(Number::Float(count as i64 as f64))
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

/// Merges the accumulators by halves.
#[inline(always)]
pub(super) fn merge<S: Simd, T: Real, M: Merge>([low, high]: Accumulators<S, T>) -> T {
    let (low, high) = M::merge(low, high).split();
    let four = M::merge(low, high);
    let two = M::merge(four, four.slide::<2>(four));
    M::merge(two, two.slide::<1>(two))[0]
}

/// Evaluates `$body` with `$items` as a slice of `f32` or `f64`. `$T` must be one of those.
macro_rules! as_reals {
    ($T:ty, $items:ident, $body:expr) => {
        if const { matches!(<$T>::STORED_AS, DType::F32) } {
            let $items = bytemuck::cast_slice::<_, f32>(<$T>::unpadded($items));
            $body
        } else if const { matches!(<$T>::STORED_AS, DType::F64) } {
            let $items = bytemuck::cast_slice::<_, f64>(<$T>::unpadded($items));
            $body
        } else {
            unreachable!("only real floats are vectorised by hand")
        }
    };
}

pub(super) use as_reals;

/// Folds runs of floats in step. Each has the same number of rows, and at least one.
#[inline(always)]
pub(super) fn fold<S: Simd, T: Native, M: Merge, const N: usize>(
    simd: S,
    runs: [&[T]; N],
) -> [T; N] {
    let first = runs[0];
    as_reals!(T, first, {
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

/// Folds the eight lanes of floats that `items` holds. Each has 8 to [`RUN`] items.
#[inline(always)]
pub(super) fn fold_eight<S: Simd, T: Native, M: Merge>(simd: S, items: &[T]) -> [T; 8] {
    as_reals!(
        T,
        items,
        fold_across::<S, _, M>(simd, items).map(|total| T::from_number(total.to_number()))
    )
}

/// A short lane is mostly its last merges. Here a vector does each of those for all eight.
#[inline(always)]
fn fold_across<S: Simd, T: Real, M: Merge>(simd: S, items: &[T]) -> [T; 8] {
    let len = items.len() / 8;
    let mut done = len - len % ACCUMULATORS;
    let mut square = [T::Half::<S>::splat(simd, T::zero()); 8];
    let mut totals = square[0];
    if done > 0 {
        for (k, merged) in square.iter_mut().enumerate() {
            let rows = items[k * len..][..done].as_chunks::<ACCUMULATORS>().0;
            let [mut low, mut high] = load(simd, &rows[0]);
            for row in &rows[1..] {
                let row = load(simd, row);
                (low, high) = (M::merge(low, row[0]), M::merge(high, row[1]));
            }
            *merged = M::merge(low, high);
        }
        // Interleaving two vectors puts the accumulators that merge next in the two halves.
        for gap in [4, 2, 1] {
            for k in 0..gap {
                let (low, high) = square[k].interleave(square[k + gap]);
                square[k] = M::merge(low, high);
            }
        }
        totals = square[0];
    }
    while done < len {
        let start = done.min(len - 8);
        for (k, vector) in square.iter_mut().enumerate() {
            *vector = T::Half::<S>::from_slice(simd, &items[k * len + start..][..8]);
        }
        // Three rounds of this transpose the square.
        for _ in 0..3 {
            let before = square;
            for k in 0..4 {
                (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + 4]);
            }
        }
        for (position, column) in (start..).zip(square) {
            if position >= done {
                totals = if position == 0 { column } else { M::merge(totals, column) };
            }
        }
        done = start + 8;
    }
    totals.as_slice().try_into().expect("it has eight")
}

/// The first position of a NaN or of `value` among floats. There must be one.
///
/// This is for a few rows, where the item-by-item end of `extreme::find` would be most of the work.
#[inline(always)]
pub(super) fn find<S: Simd, T: Native>(simd: S, rows: &[[T; ACCUMULATORS]], value: T) -> usize {
    let items = rows.as_flattened();
    as_reals!(
        T,
        items,
        find_real(simd, items.as_chunks().0, Native::from_number(value.to_number()))
    )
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
