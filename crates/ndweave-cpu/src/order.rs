//! Comparing elements. A sort must place NaN too, so it compares keys instead.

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
pub(crate) trait Ordered: Native {
    fn exceeds(self, other: Self) -> bool;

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

macro_rules! ordered {
    (|$a:ident, $b:ident| $exceeds:expr; $($T:ty),*) => {$(
        impl Ordered for $T {
            #[inline(always)]
            fn exceeds(self, $b: Self) -> bool {
                let $a = self;
                $exceeds
            }
        }
    )*};
}

ordered!(|a, b| a & !b; bool);
ordered!(|a, b| a > b; i8, i16, i32, i64, u8, u16, u32, u64);
// This is `less(b, a)`, with branches that a running extreme makes predictable.
ordered!(|a, b| (a.re, a.im) > (b.re, b.im) && !a.im.is_nan() && !b.im.is_nan(); Complex<f32>, Complex<f64>);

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
