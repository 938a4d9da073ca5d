//! The loop of `Op::Exp`, for kernels that call it themselves.

use super::adapter::{Ahead, compile};
use super::elementary::{self, Real, Vectors};
use crate::simd::{Level, with_token};

/// The exponential over slices, for kernels that have several stages.
pub(crate) trait Exp: Sized {
    /// Gives the same bits as `Op::Exp`. Panics if the lengths differ.
    fn exp_into(level: Level, x: &[Self], out: &mut [Self], ahead: Ahead);
}

impl<T: Real> Exp for T {
    #[inline]
    fn exp_into(level: Level, x: &[T], out: &mut [T], [b, c]: Ahead) {
        assert_eq!(x.len(), out.len());
        let body = Vectors::<T, _>::new(elementary::Exp);
        let kernel = with_token!(level, simd => compile(simd, body, false));
        // SAFETY: the loop is unary, from `T` to `T`, and the borrows are as long and disjoint.
        unsafe { kernel(x.len(), out.as_mut_ptr().cast(), x.as_ptr().cast(), b, c) }
    }
}
