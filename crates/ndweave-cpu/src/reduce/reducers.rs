//! How each reduction combines two partial results.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::accumulators::{self, ACCUMULATORS, Merge, Real, real};
use super::fold::{Acc, ByHand, Fold, Join, copies, is_complex, is_exact};
use super::{extreme, moments, tree};
use crate::arithmetic::Arithmetic;
use crate::order::Ordered;
use crate::simd::{Copies, Isa};

/// Declares a fold whose partial result is one item: by what it makes of an item, by its merge of two items and of
/// two vectors, and perhaps by a quicker loop, with the shortest lane for which that is best.
macro_rules! plain_fold {
    ($Fold:ty, [$($generics:tt)*], $is_common:expr, |$fold:pat_param, $item:ident| $single:expr,
        |$a:ident, $b:ident| $merge:expr, $vectors:expr $(, $quick:path, $shortest:expr)?) => {
        impl<$($generics)*> Merge for $Fold {
            #[inline(always)]
            fn merge<S: Simd, V: SimdFloat<S>>($a: V, $b: V) -> V {
                $vectors
            }
        }

        impl<$($generics)*> Fold for $Fold {
            type Item = T;
            type A = T;
            type B = ();
            type C = ();

            const COPIES: Copies = copies::<T>($is_common);
            const BY_HAND: ByHand = ByHand::Eight.if_real::<T>();
            $(const FREE_LANE: usize = $shortest;)?

            #[inline(always)]
            fn single(self, $item: T) -> Acc<Self> {
                let $fold = self;
                alone($single)
            }

            #[inline(always)]
            fn merge(($a, ..): Acc<Self>, ($b, ..): Acc<Self>, _: Join) -> Acc<Self> {
                alone($merge)
            }

            #[inline(always)]
            fn fold_freely<S: Isa>(self, _simd: S, items: &[T]) -> Option<Acc<Self>> {
                $(if let Some(found) = $quick(_simd, items, self.0) {
                    return Some(alone(found));
                })?
                if const { is_exact::<T>() } {
                    let mut $a = self.single(items[0]).0;
                    for &item in &items[1..] {
                        let $b = self.single(item).0;
                        $a = $merge;
                    }
                    return Some(alone($a));
                }
                None
            }

            #[inline(always)]
            fn fold_rows<S: Isa>(self, simd: S, rows: &[[T; ACCUMULATORS]]) -> Acc<Self> {
                alone(accumulators::fold::<S, T, Self, 1>(simd, [rows.as_flattened()])[0])
            }

            #[inline(always)]
            fn fold_four<S: Isa>(simd: S, runs: [&[T]; 4]) -> [Acc<Self>; 4] {
                accumulators::fold::<S, T, Self, 4>(simd, runs).map(alone)
            }

            #[inline(always)]
            fn fold_eight<S: Isa>(simd: S, items: &[T]) -> [Acc<Self>; 8] {
                accumulators::fold_eight::<S, T, Self>(simd, items).map(alone)
            }
        }
    };
}

#[inline(always)]
fn alone<T>(item: T) -> (T, (), ()) {
    (item, (), ())
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sum<T>(PhantomData<T>);

/// A product of integers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Product<T>(PhantomData<T>);

/// The maximum, or else the minimum, of the items when they are [`flipped`](Ordered::flipped) by this mask.
///
/// Flipping a sign bit turns the unsigned order into the signed one, and flipping all bits reverses an order. So the
/// signed maximum serves every integer of its width, and minima too.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extreme<T, const MAX: bool>(pub T);

plain_fold!(Sum<T>, [T: Arithmetic], true, |_, item| item, |a, b| a.plus(b), a + b);
plain_fold!(Product<T>, [T: Arithmetic], false, |_, item| item, |a, b| a.times(b), a * b);
plain_fold!(
    Extreme<T, MAX>,
    [T: Ordered, const MAX: bool],
    !is_complex::<T>(),
    |Extreme(mask), item| item.flipped(mask),
    |a, b| a.furthest::<MAX>(b),
    (if MAX { b.simd_gt(a) } else { a.simd_gt(b) } | b.is_nan()).select(b, a),
    extreme::of::<S, T, MAX>,
    extreme::SHORTEST
);

/// A sum of bytes or truth values, which are widened only as they are added.
#[derive(Clone, Copy)]
pub(crate) struct Tally;

impl Fold for Tally {
    type Item = u8;
    type A = u64;
    type B = ();
    type C = ();

    const COPIES: Copies = copies::<u8>(true);

    #[inline(always)]
    fn single(self, item: u8) -> Acc<Self> {
        (item.into(), (), ())
    }

    #[inline(always)]
    fn merge((a, ..): Acc<Self>, (b, ..): Acc<Self>, _: Join) -> Acc<Self> {
        (a + b, (), ())
    }

    #[inline(always)]
    fn fold_freely<S: Isa>(self, _: S, items: &[u8]) -> Option<Acc<Self>> {
        let mut total = 0;
        // The sum of so many bytes fits 16 bits.
        for block in items.chunks(256) {
            let mut sum = 0u16;
            for &item in block {
                sum = sum.wrapping_add(item.into());
            }
            total += u64::from(sum);
        }
        Some((total, (), ()))
    }
}

/// An extreme, and its first position counted from the partial result's first item.
#[derive(Clone, Copy, Default)]
pub(crate) struct Arg<T, const MAX: bool>(pub Extreme<T, MAX>);

impl<T: Ordered, const MAX: bool> Fold for Arg<T, MAX> {
    type Item = T;
    type A = T;
    type B = i64;
    type C = ();

    const COPIES: Copies = Extreme::<T, MAX>::COPIES;
    const BY_HAND: ByHand = ByHand::Rows.if_real::<T>();

    #[inline(always)]
    fn single(self, item: T) -> Acc<Self> {
        (self.0.single(item).0, 0, ())
    }

    #[inline(always)]
    fn merge((a, i, _): Acc<Self>, (b, j, _): Acc<Self>, join: Join) -> Acc<Self> {
        // The sides may be interleaved, so a tie goes by position.
        let j = j + join.gap as i64;
        let right = b.beats::<MAX>(a) | (!a.beats::<MAX>(b) & (j < i));
        (if right { b } else { a }, if right { j } else { i }, ())
    }

    #[inline(always)]
    fn push(self, (a, i, _): Acc<Self>, item: T, join: Join) -> Acc<Self> {
        let b = self.single(item).0;
        let right = b.beats::<MAX>(a);
        (if right { b } else { a }, if right { join.gap as i64 } else { i }, ())
    }

    #[inline(always)]
    fn fold_freely<S: Isa>(self, simd: S, items: &[T]) -> Option<Acc<Self>> {
        /// Only the block that holds the extreme is read again.
        const BLOCK: usize = 512;
        if items.len() < if is_exact::<T>() { ACCUMULATORS } else { extreme::SHORTEST } {
            return None;
        }
        let Arg(extreme @ Extreme(mask)) = self;
        let (mut best, mut start) = (extreme.single(items[0]).0, 0);
        for (number, block) in items.chunks(BLOCK).enumerate() {
            let found = match extreme.fold_freely(simd, block) {
                Some((found, ..)) => found,
                None => tree::fold_run(extreme, simd, block).0,
            };
            if found.beats::<MAX>(best) {
                (best, start) = (found, number * BLOCK);
            }
        }
        Some((best, (start + extreme::find(&items[start..], best.flipped(mask))) as i64, ()))
    }

    #[inline(always)]
    fn fold_rows<S: Isa>(self, simd: S, rows: &[[T; ACCUMULATORS]]) -> Acc<Self> {
        let (best, ..) = self.0.fold_rows(simd, rows);
        (best, accumulators::find(simd, rows, best) as i64, ())
    }
}

/// A shift, the mean less that shift, and the sum of squared deviations, in one pass.
///
/// These are Welford's update and the merge of Chan, Golub and LeVeque ("Algorithms for computing
/// the sample variance", 1983). Shifting by the first item keeps the rounding of a large mean out
/// of the deviations.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments<T>(PhantomData<T>);

impl<T: Real> Fold for Moments<T> {
    type Item = T;
    type A = T;
    type B = T;
    type C = T;

    const COPIES: Copies = Copies::All;
    const BY_HAND: ByHand = ByHand::Four;

    #[inline(always)]
    #[expect(clippy::eq_op, reason = "zero, but NaN for an item that is not finite")]
    fn single(self, item: T) -> Acc<Self> {
        (item, item - item, item - item)
    }

    #[inline(always)]
    fn merge((shift, mean, squares): Acc<Self>, right: Acc<Self>, join: Join) -> Acc<Self> {
        let weight = real::<T>(join.right) / real::<T>(join.left + join.right);
        let delta = (right.0 - shift) + (right.1 - mean);
        let step = delta * weight;
        (shift, mean + step, squares + right.2 + delta * step * real::<T>(join.left))
    }

    #[inline(always)]
    fn push(self, (shift, mean, squares): Acc<Self>, item: T, join: Join) -> Acc<Self> {
        let delta = (item - shift) - mean;
        let step = delta * real::<T>(join.left + 1).recip();
        (shift, mean + step, squares + delta * (delta - step))
    }

    #[inline(always)]
    fn fold_rows<S: Isa>(self, simd: S, rows: &[[T; ACCUMULATORS]]) -> Acc<Self> {
        moments::fold(simd, [rows.as_flattened()])[0]
    }

    #[inline(always)]
    fn fold_four<S: Isa>(simd: S, runs: [&[T]; 4]) -> [Acc<Self>; 4] {
        let mut accs = [Acc::<Self>::default(); 4];
        // More than two at once would not fit the registers.
        for (accs, runs) in accs.as_chunks_mut::<2>().0.iter_mut().zip(runs.as_chunks().0) {
            *accs = moments::fold(simd, *runs);
        }
        accs
    }
}
