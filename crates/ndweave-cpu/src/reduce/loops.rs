//! A fold's loops, behind pointers.
//!
//! The code that feeds them is then compiled for each type of item and of partial result, and not for
//! each fold, of which there are over twice as many.

use std::ops::RangeInclusive;

use super::accumulators::ACCUMULATORS;
use super::fold::{Acc, Fold, Join};
use super::partials::{Partial, Partials};
use super::tree::{self, RUN};
use crate::simd::{Level, vectorize_some};

/// The loops that fold items `T` into partial results `P`. Each is the function of its name below.
pub(super) struct Loops<T, P: Partial> {
    pub fold_lanes: fn(Level, &[T], usize, Partials<'_, P>),
    pub push_four: fn(Level, Partials<'_, P>, [&[T]; 4], usize),
    pub push_wrapping: fn(Level, Partials<'_, P>, &[T], usize, usize),
    pub merge_accumulators: fn(Level, Partials<'_, P>, usize, usize),
    pub merge_partials: fn(Level, Partials<'_, P>, Partials<'_, P>, Join),
    /// [`Fold::merge`].
    pub merge: fn(P, P, Join) -> P,
}

pub(super) const fn of<F: Fold>() -> Loops<F::Item, Acc<F>> {
    Loops {
        fold_lanes: fold_lanes::<F>,
        push_four: push_four::<F>,
        push_wrapping: push_wrapping::<F>,
        merge_accumulators: merge_accumulators::<F>,
        merge_partials: merge_partials::<F>,
        merge: F::merge,
    }
}

impl<T, P: Partial> Loops<T, P> {
    /// Folds a contiguous lane, which must not be empty.
    pub fn fold_lane(&self, level: Level, items: &[T]) -> P {
        let (mut a, mut b, mut c) = ([P::A::default()], [P::B::default()], [P::C::default()]);
        (self.fold_lanes)(level, items, items.len(), Partials(&mut a, &mut b, &mut c));
        P::from_fields((a[0], b[0], c[0]))
    }
}

/// Folds each `len` items into one of `out`.
fn fold_lanes<F: Fold>(level: Level, items: &[F::Item], len: usize, mut out: Partials<'_, Acc<F>>) {
    vectorize_some!(F::COPIES, level, simd => {
        // A lane by itself would spend long waiting for its last merges.
        let suits = |lengths: RangeInclusive<usize>| lengths.contains(&len) && len < F::FREE_LANE;
        if suits(8..=RUN / 4) && in_sets(items, len, &mut out, #[inline(always)] |set| F::fold_eight(simd, set))
            || suits(ACCUMULATORS..=2 * RUN)
                && in_sets(items, len, &mut out, #[inline(always)] |set| tree::fold_four_lanes::<_, F>(simd, set))
        {
            return;
        }
        let out = out.0.iter_mut().zip(out.1).zip(out.2);
        for (((a, b), c), lane) in out.zip(items.chunks_exact(len)) {
            (*a, *b, *c) = tree::fold_with::<_, F>(simd, lane);
        }
    });
}

/// As [`fold_lanes`], `N` lanes at a time, if there are that many and `fold` can. The last set may overlap others.
#[inline(always)]
fn in_sets<T, P: Partial, const N: usize>(
    items: &[T],
    len: usize,
    out: &mut Partials<'_, P>,
    fold: impl Fn(&[T]) -> Option<[P; N]>,
) -> bool {
    let Some(last) = out.0.len().checked_sub(N) else { return false };
    for first in (0..last + N).step_by(N).map(|first| first.min(last)) {
        let Some(set) = fold(&items[first * len..][..N * len]) else { return false };
        for (k, acc) in (first..).zip(set) {
            (out.0[k], out.1[k], out.2[k]) = acc.fields();
        }
    }
    true
}

/// Adds four rows to `partials`, which hold `count` items each and are written just once.
fn push_four<F: Fold>(
    level: Level,
    mut partials: Partials<'_, Acc<F>>,
    rows: [&[F::Item]; 4],
    count: usize,
) {
    vectorize_some!(F::COPIES, level, partials.push_four::<F>(rows, count, ACCUMULATORS));
}

/// Deals `items` to `partials` in turn, over and over, going on from where `dealt` items left off.
fn push_wrapping<F: Fold>(
    level: Level,
    mut partials: Partials<'_, Acc<F>>,
    mut items: &[F::Item],
    dealt: usize,
    spacing: usize,
) {
    let len = partials.0.len();
    let (mut count, mut at) = (dealt / len, dealt % len);
    vectorize_some!(
        F::COPIES,
        level,
        while !items.is_empty() {
            let (now, later) = items.split_at(items.len().min(len - at));
            partials.slice(at..at + now.len()).push::<F>(now, count, spacing);
            (items, count, at) = (later, count + 1, 0);
        }
    );
}

/// As [`tree::merge_accumulators`].
fn merge_accumulators<F: Fold>(
    level: Level,
    accumulators: Partials<'_, Acc<F>>,
    width: usize,
    depth: usize,
) {
    vectorize_some!(F::COPIES, level, tree::merge_accumulators::<F>(accumulators, width, depth));
}

/// Merges each of `right` into its partner in `left`.
fn merge_partials<F: Fold>(
    level: Level,
    mut left: Partials<'_, Acc<F>>,
    right: Partials<'_, Acc<F>>,
    join: Join,
) {
    vectorize_some!(F::COPIES, level, left.merge::<F>(&right, join));
}
