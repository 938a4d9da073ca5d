//! Comparing elements. A sort must place NaN too, so it compares keys instead.

use bytemuck::Pod;
use ndweave_core::Native;
use ndweave_core::number::Complex;
use num_traits::Float;

/// Complex numbers go by real part, then imaginary part. False if any part is NaN.
#[inline]
pub(crate) fn less<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    (a.re < b.re) & !a.im.is_nan() & !b.im.is_nan() | (a.re == b.re) & (a.im < b.im)
}

/// As [`less`], or equal.
#[inline]
pub(crate) fn less_equal<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    less(a, b) | (a.re == b.re) & (a.im == b.im)
}

/// NumPy's order, in which nothing exceeds or is exceeded by a NaN.
pub(crate) trait Ordered: Native + Pod {
    fn exceeds(self, other: Self) -> bool;

    /// An integer with the bits of `mask` flipped, which undoes itself. Any other number is unchanged.
    #[inline(always)]
    fn flipped(self, _mask: Self) -> Self {
        self
    }

    #[inline(always)]
    #[expect(clippy::eq_op, reason = "only NaN differs from itself")]
    fn is_nan(self) -> bool {
        self != self
    }

    /// The greater, or else the lesser: `self` in a tie, and NaN if either is.
    #[inline(always)]
    fn furthest<const MAX: bool>(self, other: Self) -> Self {
        let is_further = if MAX { other.exceeds(self) } else { self.exceeds(other) };
        if is_further | other.is_nan() { other } else { self }
    }

    /// Whether this is strictly further towards the maximum, or else the minimum. NaN is furthest.
    #[inline(always)]
    fn beats<const MAX: bool>(self, other: Self) -> bool {
        let ordered = if MAX { self.exceeds(other) } else { other.exceeds(self) };
        (ordered | self.is_nan()) & !other.is_nan()
    }
}

macro_rules! ordered_integers {
    ($($T:ty),*) => {$(
        impl Ordered for $T {
            #[inline(always)]
            fn exceeds(self, other: Self) -> bool {
                self > other
            }

            #[inline(always)]
            fn flipped(self, mask: Self) -> Self {
                self ^ mask
            }
        }
    )*};
}

ordered_integers!(i8, i16, i32, i64, u64);

impl<T: Float> Ordered for Complex<T>
where
    Self: Native + Pod,
{
    // This is `less(other, self)`, with branches that a running extreme makes predictable.
    #[inline(always)]
    fn exceeds(self, other: Self) -> bool {
        (self.re, self.im) > (other.re, other.im) && !self.im.is_nan() && !other.im.is_nan()
    }
}

macro_rules! ordered_reals {
    ($($T:ty),*) => {$(
        impl Ordered for $T {
            #[inline(always)]
            fn exceeds(self, other: Self) -> bool {
                self > other
            }

            // As a plain choice, an update in memory becomes a masked store, which AMD's CPUs take
            // ten times as long over.
            #[inline(always)]
            fn furthest<const MAX: bool>(self, other: Self) -> Self {
                let is_further = if MAX { other > self } else { other < self };
                let ordered = if is_further { other } else { self };
                if other.is_nan() { ordered + other } else { ordered }
            }
        }
    )*};
}

ordered_reals!(f32, f64);
