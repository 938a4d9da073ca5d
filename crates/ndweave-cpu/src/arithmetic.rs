//! The sums and products that reductions and scans are made of.

use bytemuck::Pod;
use ndweave_core::Native;
use ndweave_core::number::Complex;

/// Arithmetic that wraps rather than panics.
pub(crate) trait Arithmetic: Native + Pod {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, count: usize) -> Self;
}

macro_rules! arithmetic {
    ($plus:path, $times:path: $($T:ty, $Real:ty);*) => {$(
        impl Arithmetic for $T {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn over(self, count: usize) -> Self {
                self / count as $Real
            }
        }
    )*};
}

arithmetic!(Self::wrapping_add, Self::wrapping_mul: i64, i64; u64, u64);
arithmetic!(std::ops::Add::add, std::ops::Mul::mul: f32, f32; f64, f64; Complex<f32>, f32; Complex<f64>, f64);
