//! The one order in which a lane's values are combined.
//!
//! A lane is cut into runs of [`RUN`] items, which are merged pairwise. Within a run, item `i`
//! goes to way `i % WAYS`, the ways are merged by halves, and the last `len % WAYS` items are added
//! in turn. The ways are a vector's lanes when a lane is contiguous, and rows of partial results
//! when it is not. Rounding error grows with `RUN / WAYS + log(len)`.

use std::ops::Range;

use super::folds::{Acc, Fold, Join};
use super::planes::Planes;

pub(super) const WAYS: usize = 16;
pub(super) const RUN: usize = 512;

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

/// Merges `WAYS` rows of `width` partial results, of `depth` items each, into the first row.
#[inline(always)]
pub(super) fn merge_ways<F: Fold>(ways: &mut Planes<'_, F>, width: usize, depth: usize) {
    let join =
        |gap: usize| Join { left: depth * WAYS / 2 / gap, right: depth * WAYS / 2 / gap, gap };
    ways.halve(8 * width, join(8));
    ways.halve(4 * width, join(4));
    ways.halve(2 * width, join(2));
    ways.halve(width, join(1));
}

/// Folds a contiguous run, which must not be empty.
#[inline(always)]
fn fold_run<F: Fold>(items: &[F::Item]) -> Acc<F> {
    let (rows, _) = items.as_chunks::<WAYS>();
    let (first, done) = match rows {
        [] => (F::single(items[0]), 1),
        [head, rest @ ..] => {
            let mut ways =
                ([F::A::default(); WAYS], [F::B::default(); WAYS], [F::C::default(); WAYS]);
            let mut planes = Planes::<F>(&mut ways.0, &mut ways.1, &mut ways.2);
            planes.push(head, 0, WAYS);
            for (above, row) in rest.iter().enumerate() {
                planes.push(row, above + 1, WAYS);
            }
            // Without this, LLVM narrows the loop above to the width of the last merges below.
            let mut ways = std::hint::black_box(ways);
            merge_ways(&mut Planes::<F>(&mut ways.0, &mut ways.1, &mut ways.2), 1, rows.len());
            ((ways.0[0], ways.1[0], ways.2[0]), rows.len() * WAYS)
        }
    };
    (done..items.len())
        .fold(first, |acc, i| F::push(acc, items[i], Join { left: i, right: 1, gap: i }))
}

/// Folds a contiguous lane of one or two runs.
#[inline(always)]
pub(super) fn fold_tile<F: Fold>(items: &[F::Item]) -> Acc<F> {
    debug_assert!(items.len() <= 2 * RUN);
    let mut runs = [Acc::<F>::default(); 2];
    for (acc, run) in runs.iter_mut().zip(items.chunks(RUN)) {
        *acc = fold_run::<F>(run);
    }
    match items.len().saturating_sub(RUN) {
        0 => runs[0],
        right => F::merge(runs[0], runs[1], Join { left: RUN, right, gap: RUN }),
    }
}

/// Folds each `len` items into one of `out`. `len` is at most two runs.
pub(super) fn fold_lanes<F: Fold>(
    level: crate::simd::Level,
    items: &[F::Item],
    len: usize,
    out: Planes<'_, F>,
) {
    crate::simd::vectorize!(level, {
        let out = out.0.iter_mut().zip(out.1).zip(out.2);
        for (((a, b), c), lane) in out.zip(items.chunks_exact(len)) {
            (*a, *b, *c) = fold_tile::<F>(lane);
        }
    });
}

/// Folds a contiguous lane, which must not be empty.
pub(crate) fn fold_lane<F: Fold>(level: crate::simd::Level, items: &[F::Item]) -> Acc<F> {
    if items.len() > 2 * RUN {
        return pairwise(
            0..items.len(),
            2 * RUN,
            &mut |tile| fold_lane::<F>(level, &items[tile]),
            &F::merge,
        );
    }
    let mut acc = ([F::A::default()], [F::B::default()], [F::C::default()]);
    fold_lanes(level, items, items.len(), Planes::<F>(&mut acc.0, &mut acc.1, &mut acc.2));
    (acc.0[0], acc.1[0], acc.2[0])
}
