//! The one order in which a lane's values are combined.
//!
//! A lane is cut into runs of [`RUN`] items, which are merged pairwise. Within a run, item `i` goes
//! to accumulator `i % ACCUMULATORS`, the accumulators are merged by halves, and the items that fill
//! no whole row of them are added in turn. The accumulators are a vector's elements when a lane is
//! contiguous, and rows of partial results when it is not. Rounding error grows with
//! `RUN / ACCUMULATORS + log(len)`.

use std::ops::Range;

use smallvec::SmallVec;

use super::accumulators::ACCUMULATORS;
pub(super) use super::accumulators::RUN;
use super::fold::{Acc, ByHand, Fold, Join, is_exact};
use super::partials::Partials;
use crate::simd::Isa;

/// How far apart the accumulators are that each round merges.
pub(super) const GAPS: [usize; 4] = [8, 4, 2, 1];

/// Cuts `range` into pieces of `piece` items, a power of two, and merges their results pairwise.
///
/// Larger pieces are subtrees of the tree that smaller ones give, so threads can take them.
pub(super) fn pairwise<P>(
    range: Range<usize>,
    piece: usize,
    leaf: &mut dyn FnMut(Range<usize>) -> P,
    merge: &dyn Fn(P, P, Join) -> P,
) -> P {
    if range.len() <= piece {
        return leaf(range);
    }
    let half = range.len().next_power_of_two() / 2;
    let left = pairwise(range.start..range.start + half, piece, leaf, merge);
    let right = pairwise(range.start + half..range.end, piece, leaf, merge);
    merge(left, right, Join { left: half, right: range.len() - half, gap: half })
}

/// Merges accumulators of `depth` items each by halves.
#[inline(always)]
pub(super) fn merge_accumulators<F: Fold>(mut all: Partials<'_, Acc<F>>, depth: usize) -> Acc<F> {
    for gap in GAPS {
        let (mut left, right) = all.split_at(gap);
        left.merge::<F>(&right, Join::of_accumulators(depth, gap));
    }
    (all.0[0], all.1[0], all.2[0])
}

/// Folds at least one row of accumulators, and merges the accumulators.
#[inline(always)]
pub(super) fn fold_rows<F: Fold>(fold: F, rows: &[[F::Item; ACCUMULATORS]]) -> Acc<F> {
    let mut accumulators = (
        [F::A::default(); ACCUMULATORS],
        [F::B::default(); ACCUMULATORS],
        [F::C::default(); ACCUMULATORS],
    );
    let mut partials =
        Partials::<Acc<F>>(&mut accumulators.0, &mut accumulators.1, &mut accumulators.2);
    partials.push(fold, &rows[0], 0, ACCUMULATORS);
    for (above, row) in rows[1..].iter().enumerate() {
        partials.push(fold, row, above + 1, ACCUMULATORS);
    }
    // Without this, LLVM narrows the loop above to the width of the last merges below.
    let (mut a, mut b, mut c) = std::hint::black_box(accumulators);
    merge_accumulators::<F>(Partials(&mut a, &mut b, &mut c), rows.len())
}

/// Folds a contiguous run, which must not be empty. An exact fold goes item by item, as it is left with short
/// lanes alone.
#[inline(always)]
pub(super) fn fold_run<S: Isa, F: Fold>(fold: F, simd: S, items: &[F::Item]) -> Acc<F> {
    let (rows, _) = items.as_chunks::<ACCUMULATORS>();
    let (mut acc, done) = if const { is_exact::<F::Item>() } || rows.is_empty() {
        (fold.single(items[0]), 1)
    } else if const { ByHand::Rows.serves::<S, F>() } {
        (fold.fold_rows(simd, rows), rows.len() * ACCUMULATORS)
    } else {
        (fold_rows(fold, rows), rows.len() * ACCUMULATORS)
    };
    for (i, &item) in (done..).zip(&items[done..]) {
        acc = fold.push(acc, item, Join::of_item(i, 1));
    }
    acc
}

/// Folds a contiguous lane, which must not be empty, within a loop that is already vectorised.
#[inline(always)]
pub(super) fn fold_with<S: Isa, F: Fold>(fold: F, simd: S, items: &[F::Item]) -> Acc<F> {
    if items.len() >= ACCUMULATORS / if is_exact::<F::Item>() { 2 } else { 1 }
        && let Some(acc) = fold.fold_freely(simd, items)
    {
        return acc;
    }
    if const { !is_exact::<F::Item>() } && items.len() > RUN {
        return fold_runs(fold, simd, items);
    }
    fold_run(fold, simd, items)
}

/// Folds the four lanes that `items` holds in step. Each has one or two runs, and a whole row.
#[inline(always)]
pub(super) fn fold_four_lanes<S: Isa, F: Fold>(fold: F, simd: S, items: &[F::Item]) -> [Acc<F>; 4] {
    let (len, mut totals) = (items.len() / 4, [Acc::<F>::default(); 4]);
    for start in (0..len).step_by(RUN) {
        let count = RUN.min(len - start);
        let runs = std::array::from_fn(|k| &items[k * len + start..][..count]);
        let (mut accs, done) = match count - count % ACCUMULATORS {
            0 => (runs.map(|run| fold.single(run[0])), 1),
            done => (F::fold_four(simd, runs), done),
        };
        for i in done..count {
            for (acc, run) in accs.iter_mut().zip(runs) {
                *acc = fold.push(*acc, run[i], Join::of_item(i, 1));
            }
        }
        if start > 0 {
            for (acc, before) in accs.iter_mut().zip(totals) {
                *acc = F::merge(before, *acc, Join { left: RUN, right: count, gap: RUN });
            }
        }
        totals = accs;
    }
    totals
}

/// Folds a power of two of runs, four or more, reading the four quarters side by side.
/// Memory delivers four distant streams half as fast again as one.
#[inline(always)]
fn fold_quarters<S: Isa, F: Fold>(simd: S, items: &[F::Item]) -> Acc<F> {
    let merge = |left, right, len| F::merge(left, right, Join { left: len, right: len, gap: len });
    let quarter = items.len() / 4;
    // The subtrees that are still to be merged, one for each bit that is set in the count of runs.
    let mut waiting = SmallVec::<[[Acc<F>; 4]; 8]>::new();
    for number in 0..quarter / RUN {
        let runs = std::array::from_fn(|k| &items[k * quarter + number * RUN..][..RUN]);
        let mut accs = F::fold_four(simd, runs);
        for level in 0..number.trailing_ones() {
            let before = waiting.pop().expect("each set bit has one");
            accs = std::array::from_fn(|k| merge(before[k], accs[k], RUN << level));
        }
        waiting.push(accs);
    }
    let [a, b, c, d] = waiting[0];
    merge(merge(a, b, quarter), merge(c, d, quarter), 2 * quarter)
}

/// Folds a contiguous lane of any length. This is [`pairwise`] without its calls, between which
/// memory would be idle.
#[inline(never)]
fn fold_runs<S: Isa, F: Fold>(fold: F, simd: S, items: &[F::Item]) -> Acc<F> {
    // The subtrees that are still to be merged, and their lengths, as in a binary counter.
    let mut waiting = SmallVec::<[(Acc<F>, usize); 8]>::new();
    simd.vectorize(
        #[inline(always)]
        || {
            let mut rest = items;
            while !rest.is_empty() {
                // The next subtree: the largest there is, or else one run.
                let (largest, run) = (1 << rest.len().ilog2(), rest.len().min(RUN));
                let (mut acc, mut right) =
                    if const { ByHand::Four.serves::<S, F>() } && largest >= 4 * RUN {
                        (fold_quarters::<S, F>(simd, &rest[..largest]), largest)
                    } else {
                        (fold_run(fold, simd, &rest[..run]), run)
                    };
                rest = &rest[right..];
                while let Some(&(before, left)) = waiting.last()
                    && (left == right || rest.is_empty())
                {
                    (acc, right) =
                        (F::merge(before, acc, Join { left, right, gap: left }), left + right);
                    waiting.pop();
                }
                waiting.push((acc, right));
            }
        },
    );
    waiting[0].0
}

/// The fold of up to two runs, with no instructions that must be chosen first.
#[inline]
pub(super) fn fold_plainly<F: Fold>(fold: F, items: &[F::Item]) -> Acc<F> {
    if let Some((first, second @ [_, ..])) = items.split_at_checked(RUN) {
        let join = Join { left: RUN, right: second.len(), gap: RUN };
        return F::merge(fold_plainly(fold, first), fold_plainly(fold, second), join);
    }
    let (rows, _) = items.as_chunks::<ACCUMULATORS>();
    let (first, done) = if rows.is_empty() {
        (fold.single(items[0]), 1)
    } else {
        (fold_rows(fold, rows), rows.len() * ACCUMULATORS)
    };
    (done..)
        .zip(&items[done..])
        .fold(first, |acc, (i, &item)| fold.push(acc, item, Join::of_item(i, 1)))
}
