//! The one order in which a lane's values are combined.
//!
//! A lane is cut into runs of [`RUN`] items, which are merged pairwise. Within a run, item `i` goes
//! to accumulator `i % ACCUMULATORS`, the accumulators are merged by halves, and the items that fill
//! no whole row of them are added in turn. The accumulators are a vector's elements when a lane is
//! contiguous, and rows of partial results when it is not. Rounding error grows with
//! `RUN / ACCUMULATORS + log(len)`.

use std::ops::Range;

use fearless_simd::Simd;
use smallvec::SmallVec;

use super::accumulators::ACCUMULATORS;
pub(super) use super::accumulators::RUN;
use super::fold::{Acc, Fold, Join, is_exact};
use super::partials::Partials;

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

/// Merges `ACCUMULATORS` rows of `width` partial results, of `depth` items each, into the first row.
#[inline(always)]
pub(super) fn merge_accumulators<F: Fold>(
    mut accumulators: Partials<'_, Acc<F>>,
    width: usize,
    depth: usize,
) {
    for gap in GAPS {
        let (mut left, right) = accumulators.split_at(gap * width);
        left.merge::<F>(&right, Join::of_accumulators(depth, gap));
    }
}

/// Folds at least one row of accumulators, and merges the accumulators.
#[inline(always)]
fn fold_rows<F: Fold>(rows: &[[F::Item; ACCUMULATORS]]) -> Acc<F> {
    let mut accumulators = (
        [F::A::default(); ACCUMULATORS],
        [F::B::default(); ACCUMULATORS],
        [F::C::default(); ACCUMULATORS],
    );
    let mut partials =
        Partials::<Acc<F>>(&mut accumulators.0, &mut accumulators.1, &mut accumulators.2);
    partials.push::<F>(&rows[0], 0, ACCUMULATORS);
    for (above, row) in rows[1..].iter().enumerate() {
        partials.push::<F>(row, above + 1, ACCUMULATORS);
    }
    // Without this, LLVM narrows the loop above to the width of the last merges below.
    let mut accumulators = std::hint::black_box(accumulators);
    merge_accumulators::<F>(
        Partials(&mut accumulators.0, &mut accumulators.1, &mut accumulators.2),
        1,
        rows.len(),
    );
    (accumulators.0[0], accumulators.1[0], accumulators.2[0])
}

/// Folds a contiguous run, which must not be empty.
#[inline(always)]
pub(super) fn fold_run<S: Simd, F: Fold>(simd: S, items: &[F::Item]) -> Acc<F> {
    let (rows, _) = items.as_chunks::<ACCUMULATORS>();
    let (mut acc, done) = match rows.len() * ACCUMULATORS {
        0 => (F::single(items[0]), 1),
        done => match F::fold_rows(simd, rows) {
            Some(acc) => (acc, done),
            None => (fold_rows::<F>(rows), done),
        },
    };
    for (i, &item) in (done..).zip(&items[done..]) {
        acc = F::push(acc, item, Join { left: i, right: 1, gap: i });
    }
    acc
}

/// Folds a contiguous lane, which must not be empty, within a loop that is already vectorised.
#[inline(always)]
pub(super) fn fold_with<S: Simd, F: Fold>(simd: S, items: &[F::Item]) -> Acc<F> {
    if items.len() >= ACCUMULATORS
        && let Some(acc) = F::fold_freely(simd, items)
    {
        return acc;
    }
    // An exact fold is left with short lanes alone, and the constant spares it the other loop.
    if const { !is_exact::<F::Item>() } && items.len() > RUN {
        return fold_runs::<S, F>(simd, items);
    }
    fold_run::<S, F>(simd, items)
}

/// Folds the four lanes that `items` holds in step, if `F` can. Each has one or two runs, and a whole row.
#[inline(always)]
pub(super) fn fold_four_lanes<S: Simd, F: Fold>(simd: S, items: &[F::Item]) -> Option<[Acc<F>; 4]> {
    let (len, mut totals) = (items.len() / 4, None::<[Acc<F>; 4]>);
    for start in (0..len).step_by(RUN) {
        let count = RUN.min(len - start);
        let runs = std::array::from_fn(|k| &items[k * len + start..][..count]);
        let (mut accs, done) = match count - count % ACCUMULATORS {
            0 => (runs.map(|run| F::single(run[0])), 1),
            done => (F::fold_four(simd, runs)?, done),
        };
        for i in done..count {
            for (acc, run) in accs.iter_mut().zip(runs) {
                *acc = F::push(*acc, run[i], Join { left: i, right: 1, gap: i });
            }
        }
        for (acc, before) in accs.iter_mut().zip(totals.into_iter().flatten()) {
            *acc = F::merge(before, *acc, Join { left: RUN, right: count, gap: RUN });
        }
        totals = Some(accs);
    }
    totals
}

/// Folds a power of two of runs, four or more, if `F` can read the four quarters side by side.
/// Memory delivers four distant streams half as fast again as one.
#[inline(always)]
fn fold_quarters<S: Simd, F: Fold>(simd: S, items: &[F::Item]) -> Option<Acc<F>> {
    let merge = |left, right, len| F::merge(left, right, Join { left: len, right: len, gap: len });
    let quarter = items.len() / 4;
    // The subtrees that are still to be merged, one for each bit that is set in the count of runs.
    let mut waiting = SmallVec::<[[Acc<F>; 4]; 8]>::new();
    for number in 0..quarter / RUN {
        let runs = std::array::from_fn(|k| &items[k * quarter + number * RUN..][..RUN]);
        let mut accs = F::fold_four(simd, runs)?;
        for level in 0..number.trailing_ones() {
            let before = waiting.pop()?;
            accs = std::array::from_fn(|k| merge(before[k], accs[k], RUN << level));
        }
        waiting.push(accs);
    }
    let [a, b, c, d] = waiting.pop()?;
    Some(merge(merge(a, b, quarter), merge(c, d, quarter), 2 * quarter))
}

/// Folds a contiguous lane of any length. This is [`pairwise`] without its calls, between which
/// memory would be idle.
#[inline(never)]
fn fold_runs<S: Simd, F: Fold>(simd: S, items: &[F::Item]) -> Acc<F> {
    // The subtrees that are still to be merged, and their lengths, as in a binary counter.
    let mut waiting = SmallVec::<[(Acc<F>, usize); 8]>::new();
    simd.vectorize(
        #[inline(always)]
        || {
            let mut rest = items;
            while !rest.is_empty() {
                // The next subtree: the largest there is, or else one run.
                let (largest, run) = (1 << rest.len().ilog2(), rest.len().min(RUN));
                let quarters = if largest >= 4 * RUN {
                    fold_quarters::<S, F>(simd, &rest[..largest])
                } else {
                    None
                };
                let (mut acc, mut right) = match quarters {
                    Some(acc) => (acc, largest),
                    None => (fold_run::<S, F>(simd, &rest[..run]), run),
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
pub(super) fn fold_plainly<F: Fold>(items: &[F::Item]) -> Acc<F> {
    if let Some((first, second @ [_, ..])) = items.split_at_checked(RUN) {
        let join = Join { left: RUN, right: second.len(), gap: RUN };
        return F::merge(fold_plainly::<F>(first), fold_plainly::<F>(second), join);
    }
    let (rows, _) = items.as_chunks::<ACCUMULATORS>();
    let (first, done) = if rows.is_empty() {
        (F::single(items[0]), 1)
    } else {
        (fold_rows::<F>(rows), rows.len() * ACCUMULATORS)
    };
    (done..)
        .zip(&items[done..])
        .fold(first, |acc, (i, &item)| F::push(acc, item, Join { left: i, right: 1, gap: i }))
}
