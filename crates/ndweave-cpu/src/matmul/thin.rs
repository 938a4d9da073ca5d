//! Kernels for real products with a vector, and for tiny or narrow ones.
//!
//! faer takes longer to plan a tiny product than a plain loop takes to finish it.

use std::slice;

use fearless_simd::SimdFloatElement;

use super::matvec::{along_rows, blend, dots, down_columns};
use super::{Matrix, Multiply};
use crate::simd::{Level, vectorize};

/// The most multiply-adds in a tiny product.
const TINY: usize = 64;
/// Shorter rows than this fill too few vectors.
const SHORTEST: usize = 16;

/// Whether an `[m, k, n]` product is tiny, has a vector, or has a right factor of up to 4 by 4.
pub(super) fn suits([m, k, n]: [usize; 3]) -> bool {
    m == 1 || n == 1 || (k > 1 && k.max(n) <= 4) || (m * n).saturating_mul(k) <= TINY
}

/// As [`Multiply::multiply_add`], which it calls for any other product.
///
/// # Safety
///
/// As for [`Multiply::multiply_add`].
pub(super) unsafe fn multiply_add<T: SimdFloatElement + Multiply>(
    out: Matrix<T>,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
) {
    if let Some(kernel) = narrow_kernel(b.shape) {
        // SAFETY: passed on to the caller; the kernel is for this shape.
        return unsafe { kernel(out, alpha, a, b, beta) };
    }
    // A row times a matrix is the transpose of a matrix times a column.
    let (y, matrix, x) = if out.shape[1] == 1 { (out, a, b) } else { (out.t(), b.t(), a.t()) };
    let ([m, k], n) = (matrix.shape, y.shape[1]);
    // SAFETY: passed on to the caller. The guards check the strides that each kernel needs.
    unsafe {
        if (m * n).saturating_mul(k) <= TINY {
            for i in 0..m {
                for j in 0..n {
                    let sum = (0..k).fold(T::ZERO, |sum, p| sum + *matrix.at(i, p) * *x.at(p, j));
                    blend(y.at(i, j), alpha * sum, beta);
                }
            }
        } else if n == 1 && k >= SHORTEST && matrix.strides[1] == 1 && x.strides[0] == 1 {
            let x = slice::from_raw_parts(x.ptr, k);
            let row = |i: usize| slice::from_raw_parts(matrix.at(i, 0).cast_const(), k);
            vectorize!(Level::current(), simd => along_rows(simd, y, alpha, row, x, beta));
        } else if n == 1 && m >= SHORTEST && matrix.strides[0] == 1 && y.strides[0] == 1 {
            (0..m).for_each(|i| blend(y.ptr.add(i), T::ZERO, beta));
            let y = slice::from_raw_parts_mut(y.ptr, m);
            let term = |p: usize| {
                (alpha * *x.at(p, 0), slice::from_raw_parts(matrix.at(0, p).cast_const(), m))
            };
            vectorize!(Level::current(), simd => down_columns(simd, y, k, term));
        } else {
            T::multiply_add(out, alpha, a, b, beta);
        }
    }
}

/// What [`multiply_add`] gives for `x` as a row and `y` as a column, which has the same length.
pub(crate) fn dot<T: SimdFloatElement + Multiply>(x: &[T], y: &[T]) -> T {
    if x.len() <= TINY {
        return x.iter().zip(y).fold(T::ZERO, |sum, (&x, &y)| sum + x * y);
    }
    vectorize!(Level::current(), simd => dots::<_, T, 1, 8>(simd, [x], y)[0])
}

/// The kernel for a right factor of this shape, if that is from 2 by 2 to 4 by 4.
fn narrow_kernel<T: SimdFloatElement + Multiply>([k, n]: [usize; 2]) -> Option<super::Kernel<T>> {
    let kernels: [[super::Kernel<T>; 3]; 3] = [
        [narrow::<T, 2, 2>, narrow::<T, 2, 3>, narrow::<T, 2, 4>],
        [narrow::<T, 3, 2>, narrow::<T, 3, 3>, narrow::<T, 3, 4>],
        [narrow::<T, 4, 2>, narrow::<T, 4, 3>, narrow::<T, 4, 4>],
    ];
    kernels.get(k.checked_sub(2)?)?.get(n.checked_sub(2)?).copied()
}

/// As [`multiply_add`], for a `K` by `N` right factor, which stays in registers.
unsafe fn narrow<T: SimdFloatElement + Multiply, const K: usize, const N: usize>(
    out: Matrix<T>,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
) {
    // SAFETY: passed on to the caller. Every index is within its matrix.
    unsafe {
        let b: [[T; N]; K] = std::array::from_fn(|p| std::array::from_fn(|j| *b.at(p, j)));
        for i in 0..out.shape[0] {
            let mut sums = [T::ZERO; N];
            for (p, row) in b.iter().enumerate() {
                let x = *a.at(i, p);
                sums.iter_mut().zip(row).for_each(|(sum, &y)| *sum += x * y);
            }
            if out.strides[1] == 1 && beta == T::ZERO {
                *out.at(i, 0).cast() = sums.map(|sum| alpha * sum);
            } else {
                (0..N).for_each(|j| blend(out.at(i, j), alpha * sums[j], beta));
            }
        }
    }
}
