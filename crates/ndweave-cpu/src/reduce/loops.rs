//! A fold's loops, behind a trait object.
//!
//! The code that feeds them is then compiled for each type of item and of partial result, and not for
//! each fold.

use std::ops::RangeInclusive;

use super::accumulators::ACCUMULATORS;
use super::fold::{Acc, ByHand, Fold, Join};
use super::partials::{Partial, Partials};
use super::tree::{self, RUN};
use crate::simd::{Isa, Level, vectorize_some};

/// The loops that fold items `T` into partial results `P`.
pub(super) trait Loops<T, P: Partial>: Sync {
    /// Folds each `len` items into one of `out`.
    fn fold_lanes(&self, level: Level, items: &[T], len: usize, out: Partials<'_, P>);

    /// Adds four rows to `partials`, which hold `count` items each and are written just once.
    fn push_four(&self, level: Level, partials: Partials<'_, P>, rows: [&[T]; 4], count: usize);

    /// Deals `items` to `partials` in turn, over and over, going on from where `dealt` items left off.
    fn deal(
        &self,
        level: Level,
        partials: Partials<'_, P>,
        items: &[T],
        dealt: usize,
        spacing: usize,
    );

    /// Merges each of `right` into its partner in `left`.
    fn merge_each(&self, level: Level, left: Partials<'_, P>, right: Partials<'_, P>, join: Join);

    /// As [`Fold::merge`].
    fn merge_one(&self, left: P, right: P, join: Join) -> P;
}

impl<F: Fold> Loops<F::Item, Acc<F>> for F {
    fn fold_lanes(&self, level: Level, items: &[F::Item], len: usize, out: Partials<'_, Acc<F>>) {
        vectorize_some!(F::COPIES, level, simd => fold_lanes(*self, simd, items, len, out));
    }

    fn push_four(
        &self,
        level: Level,
        mut partials: Partials<'_, Acc<F>>,
        rows: [&[F::Item]; 4],
        count: usize,
    ) {
        vectorize_some!(F::COPIES, level, partials.push_four(*self, rows, count, ACCUMULATORS));
    }

    fn deal(
        &self,
        level: Level,
        mut partials: Partials<'_, Acc<F>>,
        mut items: &[F::Item],
        dealt: usize,
        spacing: usize,
    ) {
        let (fold, len) = (*self, partials.0.len());
        let (mut count, mut at) = (dealt / len, dealt % len);
        vectorize_some!(
            F::COPIES,
            level,
            while !items.is_empty() {
                let (now, later) = items.split_at(items.len().min(len - at));
                partials.slice(at..at + now.len()).push(fold, now, count, spacing);
                (items, count, at) = (later, count + 1, 0);
            }
        );
    }

    fn merge_each(
        &self,
        level: Level,
        mut left: Partials<'_, Acc<F>>,
        right: Partials<'_, Acc<F>>,
        join: Join,
    ) {
        vectorize_some!(F::COPIES, level, left.merge::<F>(&right, join));
    }

    fn merge_one(&self, left: Acc<F>, right: Acc<F>, join: Join) -> Acc<F> {
        F::merge(left, right, join)
    }
}

impl<T, P: Partial> dyn Loops<T, P> + '_ {
    /// Folds a contiguous lane, which must not be empty.
    pub fn fold_lane(&self, level: Level, items: &[T]) -> P {
        let (mut a, mut b, mut c) = ([P::A::default()], [P::B::default()], [P::C::default()]);
        self.fold_lanes(level, items, items.len(), Partials(&mut a, &mut b, &mut c));
        P::from_fields((a[0], b[0], c[0]))
    }

    /// Merges `ACCUMULATORS` rows of `width` partial results, of `depth` items each, into the first row.
    pub fn merge_accumulators(
        &self,
        level: Level,
        mut all: Partials<'_, P>,
        width: usize,
        depth: usize,
    ) {
        for gap in tree::GAPS {
            let (left, right) = all.split_at(gap * width);
            self.merge_each(level, left, right, Join::of_accumulators(depth, gap));
        }
    }
}

#[inline(always)]
fn fold_lanes<S: Isa, F: Fold>(
    fold: F,
    simd: S,
    items: &[F::Item],
    len: usize,
    mut out: Partials<'_, Acc<F>>,
) {
    let lanes = out.0.len();
    let suits = |set: usize, lengths: RangeInclusive<usize>| {
        lanes >= set && lengths.contains(&len) && len < F::FREE_LANE
    };
    // A lane by itself would spend long waiting for its last merges.
    if const { ByHand::Eight.serves::<S, F>() } && suits(8, 8..=RUN / 4) {
        in_sets(
            items,
            len,
            &mut out,
            #[inline(always)]
            |set| F::fold_eight(simd, set),
        );
    } else if const { ByHand::Four.serves::<S, F>() } && suits(4, ACCUMULATORS..=2 * RUN) {
        in_sets(
            items,
            len,
            &mut out,
            #[inline(always)]
            |set| tree::fold_four_lanes(fold, simd, set),
        );
    } else {
        for k in 0..lanes {
            (out.0[k], out.1[k], out.2[k]) = tree::fold_with(fold, simd, &items[k * len..][..len]);
        }
    }
}

/// Folds `N` lanes at a time, of at least so many. The last set may overlap others.
#[inline(always)]
fn in_sets<T, P: Partial, const N: usize>(
    items: &[T],
    len: usize,
    out: &mut Partials<'_, P>,
    fold: impl Fn(&[T]) -> [P; N],
) {
    let last = out.0.len() - N;
    for first in (0..last + N).step_by(N).map(|first| first.min(last)) {
        for (k, acc) in (first..).zip(fold(&items[first * len..][..N * len])) {
            (out.0[k], out.1[k], out.2[k]) = acc.fields();
        }
    }
}
