//! What the loops need to know of a reduction.

use bytemuck::Pod;
use ndweave_core::{Kind, Native};

use super::accumulators::ACCUMULATORS;
use crate::simd::{Copies, Isa};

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
    /// The merge with one item that follows `count` others, `spacing` apart.
    #[inline(always)]
    pub fn of_item(count: usize, spacing: usize) -> Join {
        Join { left: count, right: 1, gap: count * spacing }
    }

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

/// Which loops a fold has that are vectorised by hand. Each includes those before it.
#[derive(Clone, Copy)]
pub(crate) enum ByHand {
    Nothing,
    /// [`Fold::fold_rows`].
    Rows,
    /// [`Fold::fold_four`].
    Four,
    /// [`Fold::fold_eight`].
    Eight,
}

impl ByHand {
    /// These for real floats, and nothing for any other `T`.
    pub const fn if_real<T: Native>(self) -> ByHand {
        if matches!(Kind::of(T::STORED_AS), Kind::Float) { self } else { ByHand::Nothing }
    }

    /// Whether `F` uses this loop with `S`. Asked in a constant, it keeps the others out of the build.
    pub const fn serves<S: Isa, F: Fold>(self) -> bool {
        !S::EMULATED && F::BY_HAND as u8 >= self as u8
    }
}

/// A reduction, as a rule for merging partial results. Fields that it doesn't need are `()`.
pub(crate) trait Fold: Copy + Sync + 'static {
    type Item: Native + Pod;
    type A: Field;
    type B: Field;
    type C: Field;

    /// With a copy of each fold per level, they would be half of this crate's build.
    const COPIES: Copies;
    const BY_HAND: ByHand = ByHand::Nothing;

    /// From this length on, a lane is best folded by itself, [freely](Fold::fold_freely).
    const FREE_LANE: usize = usize::MAX;

    fn single(self, item: Self::Item) -> Acc<Self>;

    fn merge(left: Acc<Self>, right: Acc<Self>, join: Join) -> Acc<Self>;

    /// Merges with one item that comes after all of `left`'s.
    #[inline(always)]
    fn push(self, left: Acc<Self>, item: Self::Item, join: Join) -> Acc<Self> {
        Self::merge(left, self.single(item), join)
    }

    /// Folds a whole lane, which is not empty, if that can be done in any order to the same effect.
    #[inline(always)]
    fn fold_freely<S: Isa>(self, _: S, _: &[Self::Item]) -> Option<Acc<Self>> {
        None
    }

    /// Folds at least one row of accumulators, and merges the accumulators.
    fn fold_rows<S: Isa>(self, _: S, _: &[[Self::Item; ACCUMULATORS]]) -> Acc<Self> {
        unreachable!("`BY_HAND` does not offer it")
    }

    /// Folds the whole rows of four runs in step, which have as many and at least one.
    fn fold_four<S: Isa>(_: S, _: [&[Self::Item]; 4]) -> [Acc<Self>; 4] {
        unreachable!("`BY_HAND` does not offer it")
    }

    /// Folds eight neighbouring lanes of 8 to a run of items each.
    fn fold_eight<S: Isa>(_: S, _: &[Self::Item]) -> [Acc<Self>; 8] {
        unreachable!("`BY_HAND` does not offer it")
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
