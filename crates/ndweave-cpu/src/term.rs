//! The multiply-add that both convolution kernels are built on.

use fearless_simd::prelude::*;
use ndweave_core::Native;

/// Multiply-adds that take about as long as one streamed addition.
pub(crate) const PRODUCTS_PER_ADDITION: usize = 4;

/// A number that can be convolved. Integers wrap, so unsigned ones do for signed ones too.
pub(crate) trait Term: Native + 'static {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    /// `sum + x * weight`
    fn add_product<S: Simd>(
        sum: Self::Vector<S>,
        x: Self::Vector<S>,
        weight: Self::Vector<S>,
    ) -> Self::Vector<S>;

    /// As [`Term::add_product`], for one number.
    fn add_one_product(self, x: Self, weight: Self) -> Self;

    /// Whether this times zero is zero.
    fn is_finite(self) -> bool;
}

macro_rules! terms {
    ($($T:ident $Vector:ident),*: |$sum:ident, $x:ident, $w:ident| $vector:expr, $one:expr, $finite:expr) => {$(
        impl Term for $T {
            type Vector<S: Simd> = S::$Vector;

            #[inline(always)]
            fn add_product<S: Simd>($sum: S::$Vector, $x: S::$Vector, $w: S::$Vector) -> S::$Vector {
                $vector
            }

            fn add_one_product(self, $x: $T, $w: $T) -> $T {
                let $sum = self;
                $one
            }

            fn is_finite(self) -> bool {
                $finite(self)
            }
        }
    )*};
}

terms!(f32 f32s, f64 f64s: |sum, x, w| x.mul_add(w, sum), sum + x * w, Self::is_finite);
terms!(u32 u32s, u64 u64s: |sum, x, w| sum + x * w, sum.wrapping_add(x.wrapping_mul(w)), |_| true);
