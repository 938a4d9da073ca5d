//! Matrix products.

use faer::traits::ComplexField;
use faer::traits::math_utils::{one, zero};
use faer::{Accum, MatMut, MatRef, Scale, c32, c64};

use crate::packing;

/// A matrix's first element, its numbers of rows and columns, and the steps to the next of each, in elements.
pub type Matrix<T> = (*mut T, [usize; 2], [isize; 2]);

macro_rules! instances {
    ($($name:ident: $T:ty),*) => {$(
        /// Overwrites `out` with `alpha a b + beta out`. If `beta` is 0, `out` is not read.
        ///
        /// It is quickest on a thread that has the [`packing`] workspace.
        ///
        /// # Safety
        ///
        /// `out`, `a` and `b` are `[m, n]`, `[m, k]` and `[k, n]`, and address initialised elements.
        /// Those of `out` are distinct. Nothing else touches them, or writes to those of `a` and `b`,
        /// during the call.
        pub unsafe fn $name(out: Matrix<$T>, alpha: $T, a: Matrix<$T>, b: Matrix<$T>, beta: $T) {
            // SAFETY: passed on to the caller.
            unsafe { multiply_add(out, alpha, a, b, beta) }
        }
    )*};
}

instances!(of_f32: f32, of_f64: f64, of_c32: c32, of_c64: c64);

/// As [`of_f32`].
unsafe fn multiply_add<T: ComplexField + Copy>(
    out: Matrix<T>,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
) {
    // faer chooses its vector kernels by which strides are 1, even those that are never taken.
    let strides = |(_, shape, strides): Matrix<T>, unused| {
        [0, 1].map(|k| if shape[k] > 1 { strides[k] } else { unused })
    };
    // Its kernels are built for column-major results, so compute the transpose.
    // SAFETY: passed on to the caller.
    let (mut out, [a, b]) = unsafe {
        let read = |m: Matrix<T>| {
            let [down, across] = strides(m, 0);
            MatRef::from_raw_parts(m.0, m.1[1], m.1[0], across, down)
        };
        let [down, across] = strides(out, 1);
        (MatMut::from_raw_parts_mut(out.0, out.1[1], out.1[0], across, down), [a, b].map(read))
    };
    if beta != zero() && beta != one() {
        out *= Scale(beta);
    }
    let accum = if beta == zero() { Accum::Replace } else { Accum::Add };
    packing::matmul(out, accum, b, a, alpha);
}
