//! Folds of floats whose partial results stay in range where plain ones would not.

use std::marker::PhantomData;

use num_traits::Float;

use super::accumulators::ACCUMULATORS;
use super::fold::{Acc, ByHand, Fold, Join, copies, is_complex};
use super::partials::Partials;
use super::tree;
use crate::scaled::{Binary, Scalable, Scaled};
use crate::simd::{Copies, Isa};

/// A product, as the two fields of a [`Scaled`].
#[derive(Clone, Copy, Default)]
pub(super) struct ScaledProduct<T>(PhantomData<T>);

impl<T: Scalable> ScaledProduct<T> {
    #[inline(always)]
    pub fn scaled((significand, exponent, ()): Acc<Self>) -> Scaled<T> {
        Scaled { significand, exponent }
    }
}

impl<T: Scalable> Fold for ScaledProduct<T> {
    type Item = T;
    type A = T;
    type B = i64;
    type C = ();

    const COPIES: Copies = copies::<T>(!is_complex::<T>());
    const BY_HAND: ByHand = ByHand::Rows.if_real::<T>();

    #[inline(always)]
    fn single(self, item: T) -> Acc<Self> {
        (item, 0, ())
    }

    #[inline(always)]
    fn merge(left: Acc<Self>, right: Acc<Self>, _: Join) -> Acc<Self> {
        let product = Self::scaled(left).times(Self::scaled(right));
        (product.significand, product.exponent, ())
    }

    /// Multiplies real floats as they are, and starts again if an accumulator left the normal range.
    #[inline(always)]
    fn fold_rows<S: Isa>(self, _: S, rows: &[[T; ACCUMULATORS]]) -> Acc<Self> {
        let (mut accumulators, mut least) = (rows[0], [T::Part::infinity(); ACCUMULATORS]);
        for row in &rows[1..] {
            for accumulator in 0..ACCUMULATORS {
                accumulators[accumulator] = accumulators[accumulator].times(row[accumulator]);
                let size = accumulators[accumulator].size();
                least[accumulator] =
                    if least[accumulator] < size { least[accumulator] } else { size };
            }
        }
        // As in `tree::fold_rows`, this keeps the loop above at its full width.
        let (mut accumulators, least) = std::hint::black_box((accumulators, least));
        let in_range = |accumulator: usize| {
            (least[accumulator] >= T::Part::min_positive_value())
                & accumulators[accumulator].size().is_finite()
        };
        if !(0..ACCUMULATORS).fold(true, |all, accumulator| all & in_range(accumulator)) {
            return tree::fold_rows(self, rows);
        }
        let all = Partials(&mut accumulators, &mut [0; ACCUMULATORS], &mut [(); ACCUMULATORS]);
        tree::merge_accumulators::<Self>(all, rows.len())
    }
}

/// No lane is long enough to overflow a sum whose items are scaled by this power of two.
pub(super) const SHRINKING: i64 = -48;

/// The factor that brings squares that underflowed well within range. Its reciprocal does so for those that overflowed.
pub(super) fn magnifier<T: Binary>() -> T {
    T::power_of_two(if size_of::<T>() == 4 { 96 } else { 768 })
}

/// A fold of the items times a power of two.
#[derive(Clone, Copy)]
pub(super) struct Rescaled<F, Part>(pub F, pub Part);

impl<T: Scalable, F: Fold<Item = T>> Fold for Rescaled<F, T::Part> {
    type Item = T;
    type A = F::A;
    type B = F::B;
    type C = F::C;

    const COPIES: Copies = Copies::One;

    #[inline(always)]
    fn single(self, item: T) -> Acc<Self> {
        self.0.single(item.scaled(self.1))
    }

    #[inline(always)]
    fn merge(left: Acc<Self>, right: Acc<Self>, join: Join) -> Acc<Self> {
        F::merge(left, right, join)
    }

    #[inline(always)]
    fn push(self, left: Acc<Self>, item: T, join: Join) -> Acc<Self> {
        self.0.push(left, item.scaled(self.1), join)
    }
}
