//! Folds of floats whose partial results stay in range where plain ones would not.

use std::marker::PhantomData;

use fearless_simd::Simd;
use num_traits::Float;

use super::accumulators::ACCUMULATORS;
use super::fold::{Acc, Fold, Join, copies, is_complex};
use super::partials::Partials;
use super::reducers::{Moments, Sum};
use super::tree;
use crate::scaled::{Binary, Scalable, Scaled};
use crate::simd::Copies;

/// A product, as the two fields of a [`Scaled`].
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

    #[inline(always)]
    fn single(item: T) -> Acc<Self> {
        (item, 0, ())
    }

    #[inline(always)]
    fn merge(left: Acc<Self>, right: Acc<Self>, _: Join) -> Acc<Self> {
        let product = Self::scaled(left).times(Self::scaled(right));
        (product.significand, product.exponent, ())
    }

    /// Multiplies real floats as they are, and gives up if an accumulator left the normal range.
    #[inline(always)]
    fn fold_rows<S: Simd>(_: S, rows: &[[T; ACCUMULATORS]]) -> Option<Acc<Self>> {
        if const { is_complex::<T>() } {
            return None;
        }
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
            return None;
        }
        let mut exponents = [0; ACCUMULATORS];
        tree::merge_accumulators::<Self>(
            Partials(&mut accumulators, &mut exponents, &mut [(); ACCUMULATORS]),
            1,
            rows.len(),
        );
        Some((accumulators[0], exponents[0], ()))
    }
}

/// The fold `F` of the items times `2^SINGLE`, or in double precision `2^DOUBLE`.
pub(super) struct Rescaled<F, const SINGLE: i64, const DOUBLE: i64>(PhantomData<F>);

/// No lane is long enough to overflow a sum whose items are scaled by this power of two.
pub(super) const SHRINKING: i64 = -48;
pub(super) type ShrunkSum<T> = Rescaled<Sum<T>, SHRINKING, SHRINKING>;
/// These bring squares that overflowed, or underflowed, well within range.
pub(super) type ShrunkMoments<T> = Rescaled<Moments<T>, -96, -768>;
pub(super) type MagnifiedMoments<T> = Rescaled<Moments<T>, 96, 768>;

impl<T: Scalable, F: Fold<Item = T>, const SINGLE: i64, const DOUBLE: i64>
    Rescaled<F, SINGLE, DOUBLE>
{
    #[inline(always)]
    pub fn factor() -> T::Part {
        T::Part::power_of_two(if size_of::<T::Part>() == 4 { SINGLE } else { DOUBLE })
    }
}

impl<T: Scalable, F: Fold<Item = T>, const SINGLE: i64, const DOUBLE: i64> Fold
    for Rescaled<F, SINGLE, DOUBLE>
{
    type Item = T;
    type A = F::A;
    type B = F::B;
    type C = F::C;

    const COPIES: Copies = Copies::One;

    #[inline(always)]
    fn single(item: T) -> Acc<Self> {
        F::single(item.scaled(Self::factor()))
    }

    #[inline(always)]
    fn merge(left: Acc<Self>, right: Acc<Self>, join: Join) -> Acc<Self> {
        F::merge(left, right, join)
    }

    #[inline(always)]
    fn push(left: Acc<Self>, item: T, join: Join) -> Acc<Self> {
        F::push(left, item.scaled(Self::factor()), join)
    }
}
