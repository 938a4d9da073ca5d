//! The greatest or least of a contiguous lane, found in whatever order is quickest.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;
use ndweave_core::{DType, Native};

use super::accumulators::as_reals;
use super::fold::{is_complex, is_exact};
use crate::order::Ordered;
use crate::simd::Isa;

/// The vectors of running extremes, enough to hide the latency of comparing.
const VECTORS: usize = 4;
/// Every instruction set fills its vectors from this many items.
pub(super) const SHORTEST: usize = 16 * VECTORS;

/// The extreme of the items, [`flipped`](Ordered::flipped) by `mask`, if there is a loop here for such a lane.
#[inline(always)]
pub(super) fn of<S: Isa, T: Ordered, const MAX: bool>(simd: S, items: &[T], mask: T) -> Option<T> {
    if const { !is_exact::<T>() } {
        return if const { S::EMULATED || is_complex::<T>() } {
            None
        } else {
            of_floats::<S, T, MAX>(simd, items)
        };
    }
    match items.len() {
        8..16 => Some(of_few_integers::<T, MAX, 8>(items, mask)),
        // Sixteen `i64`s are too many for the registers.
        16..128 if const { size_of::<T>() < 8 } => Some(of_few_integers::<T, MAX, 16>(items, mask)),
        _ => None,
    }
}

/// Goes `N` at a time, and overlaps the last block. The compiler's own loop would take most of so few one by one.
#[inline(always)]
fn of_few_integers<T: Ordered, const MAX: bool, const N: usize>(items: &[T], mask: T) -> T {
    let mut best = *items.last_chunk::<N>().expect("there are so many");
    for best in &mut best {
        *best = best.flipped(mask);
    }
    for block in items.as_chunks::<N>().0 {
        for k in 0..N {
            best[k] = best[k].furthest::<MAX>(block[k].flipped(mask));
        }
    }
    best.into_iter().fold(best[0], T::furthest::<MAX>)
}

/// The extreme of real floats, unless it might be NaN or a zero. Which of those comes out depends on
/// the order, so they are left to the ordered fold.
#[inline(always)]
fn of_floats<S: Simd, T: Native, const MAX: bool>(simd: S, items: &[T]) -> Option<T> {
    /// Where zeros or NaNs are common, this many items show it before all have been read in vain.
    const SAMPLE: usize = 256;
    let mut len = if items.len() >= 8 * SAMPLE { SAMPLE } else { items.len() };
    // As a loop, it is inlined once.
    loop {
        let found = of_any::<S, T, MAX>(simd, &items[..len])?;
        if len == items.len() {
            return Some(found);
        }
        len = items.len();
    }
}

#[inline(always)]
fn of_any<S: Simd, T: Native, const MAX: bool>(simd: S, items: &[T]) -> Option<T> {
    as_reals!(T, items, Some(T::from_number(of_reals::<S, _, MAX>(simd, items)?.to_number())))
}

#[inline(always)]
fn of_reals<S: Simd, T: SimdFloatElement + Native, const MAX: bool>(
    simd: S,
    items: &[T],
) -> Option<T> {
    let lanes = T::Native::<S>::LEN;
    // The last block may overlap its neighbour.
    let last = items.len().checked_sub(VECTORS * lanes)?;
    let mut best = [T::Native::<S>::from_slice(simd, &items[..lanes]); VECTORS];
    // A sum keeps a NaN, which `max` and `min` may not.
    let mut sums = best;
    let mut start = 0;
    while start < items.len() {
        let block = &items[start.min(last)..][..VECTORS * lanes];
        for k in 0..VECTORS {
            let x = T::Native::<S>::from_slice(simd, &block[k * lanes..][..lanes]);
            best[k] = if MAX { best[k].max(x) } else { best[k].min(x) };
            sums[k] += x;
        }
        start += VECTORS * lanes;
    }
    let [a, b, c, d] = best;
    let found =
        if MAX { a.max(b).max(c.max(d)).reduce_max() } else { a.min(b).min(c.min(d)).reduce_min() };
    let is_doubtful = ((sums[0] + sums[1]) + (sums[2] + sums[3])).is_nan().any_true();
    (!is_doubtful && found != <T as Default>::default()).then_some(found)
}

/// The first position of `value`, or of a NaN if it is one. There must be such an item.
#[inline(always)]
pub(super) fn find<T: Ordered>(items: &[T], value: T) -> usize {
    const BLOCK: usize = 32;
    let is_hit = |x: T| (x == value) | (x.is_nan() & value.is_nan());
    let mut start = 0;
    // Testing a whole block without a branch is what vectorises.
    while let Some(block) = items[start..].first_chunk::<BLOCK>() {
        let mut has_hit = false;
        for &x in block {
            has_hit |= is_hit(x);
        }
        if has_hit {
            break;
        }
        start += BLOCK;
    }
    start + items[start..].iter().position(|&x| is_hit(x)).expect("the value is one of the items")
}
