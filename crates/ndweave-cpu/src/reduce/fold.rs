//! What the loops need to know of a reduction.

use fearless_simd::Simd;
use ndweave_core::{Kind, Native};

use super::accumulators::ACCUMULATORS;
use crate::simd::Copies;

/// How the two sides of a merge relate.
#[derive(Clone, Copy)]
pub(crate) struct Join {
    /// The number of items in the left side.
    pub left: usize,
    /// The number of items in the right side.
    pub right: usize,
    /// How far along the lane the right side's first item is from the left side's.
    pub gap: usize,
}

impl Join {
    /// The merge of accumulators that are `gap` apart, when each began with `depth` items.
    #[inline(always)]
    pub fn of_accumulators(depth: usize, gap: usize) -> Join {
        Join { left: depth * ACCUMULATORS / 2 / gap, right: depth * ACCUMULATORS / 2 / gap, gap }
    }
}

/// A partial result. Its fields are stored in separate arrays, so that loops over them vectorise.
pub(crate) type Acc<F> = (<F as Fold>::A, <F as Fold>::B, <F as Fold>::C);

/// Part of a partial result.
pub(crate) trait Field: Copy + Default + Send + Sync + 'static {}

impl<T: Copy + Default + Send + Sync + 'static> Field for T {}

/// A reduction, as a rule for merging partial results. Fields that it doesn't need are `()`.
pub(crate) trait Fold: 'static {
    type Item: Native;
    type A: Field;
    type B: Field;
    type C: Field;

    /// There are over sixty folds, which with a copy per level would be half of this crate's build.
    const COPIES: Copies;

    /// From this length on, a lane is best folded by itself, [freely](Fold::fold_freely).
    const FREE_LANE: usize = usize::MAX;

    fn single(item: Self::Item) -> Acc<Self>;

    fn merge(left: Acc<Self>, right: Acc<Self>, join: Join) -> Acc<Self>;

    /// Merges with one item that comes after all of `left`'s.
    #[inline(always)]
    fn push(left: Acc<Self>, item: Self::Item, join: Join) -> Acc<Self> {
        Self::merge(left, Self::single(item), join)
    }

    /// Folds a whole lane, which is not empty, if that can be done in any order to the same effect.
    #[inline(always)]
    fn fold_freely<S: Simd>(_: S, _: &[Self::Item]) -> Option<Acc<Self>> {
        None
    }

    /// Folds the whole rows of four runs in step, which have as many and at least one, if there is a loop written for that.
    #[inline(always)]
    fn fold_four<S: Simd>(_: S, _: [&[Self::Item]; 4]) -> Option<[Acc<Self>; 4]> {
        None
    }

    /// Folds eight neighbouring lanes of 8 to a run of items each, if there is a loop written for that.
    #[inline(always)]
    fn fold_eight<S: Simd>(_: S, _: &[Self::Item]) -> Option<[Acc<Self>; 8]> {
        None
    }

    /// Folds at least one row of accumulators and merges the accumulators, if there is a loop written for that.
    #[inline(always)]
    fn fold_rows<S: Simd>(_: S, _: &[[Self::Item; ACCUMULATORS]]) -> Option<Acc<Self>> {
        None
    }
}

/// The copies for a fold of `T`s that is often used, if `is_common`.
pub(super) const fn copies<T: Native>(is_common: bool) -> Copies {
    match Kind::of(T::STORED_AS) {
        _ if !is_common => Copies::One,
        Kind::Float => Copies::All,
        _ => Copies::Few,
    }
}

pub(super) const fn is_complex<T: Native>() -> bool {
    matches!(Kind::of(T::STORED_AS), Kind::Complex)
}

/// Whether nothing is rounded in `T`, so that the order of a fold makes no difference.
pub(super) const fn is_exact<T: Native>() -> bool {
    !matches!(Kind::of(T::STORED_AS), Kind::Float | Kind::Complex)
}
