//! Kernels for real products with a vector, and for tiny or narrow ones.
//!
//! faer reads a matrix one row at a time, which leaves most of the memory's bandwidth unused, and
//! takes longer to plan a tiny product than a plain loop takes to finish it.

use std::slice;

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;
use ndweave_faer::product::{Matrix, Multiply};

use crate::simd::{Level, vectorize};

/// The most multiply-adds in a tiny product.
const TINY: usize = 64;
/// The rows that are read side by side.
const STREAMS: usize = 4;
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
            vectorize!(Level::current(), simd => along_rows(simd, y, alpha, matrix, x, beta));
        } else if n == 1 && m >= SHORTEST && matrix.strides[0] == 1 && y.strides[0] == 1 {
            (0..m).for_each(|i| blend(y.ptr.add(i), T::ZERO, beta));
            let y = slice::from_raw_parts_mut(y.ptr, m);
            vectorize!(Level::current(), simd => down_columns(simd, y, alpha, matrix, x));
        } else {
            super::by_faer(out, alpha, a, b, beta);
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

/// `*to = new + beta * *to`, ignoring the old value if `beta` is 0.
///
/// # Safety
///
/// `to` is an initialised element that nothing else touches meanwhile.
#[inline(always)]
pub(super) unsafe fn blend<T: SimdFloatElement + Multiply>(to: *mut T, new: T, beta: T) {
    // SAFETY: passed on to the caller.
    unsafe { *to = if beta == T::ZERO { new } else { new + beta * *to } }
}

/// `y ← alpha a x + beta y`.
///
/// # Safety
///
/// As for [`multiply_add`], and the rows of `a` are gapless.
#[inline(always)]
unsafe fn along_rows<S: Simd, T: SimdFloatElement + Multiply>(
    simd: S,
    y: Matrix<T>,
    alpha: T,
    a: Matrix<T>,
    x: &[T],
    beta: T,
) {
    let m = a.shape[0];
    // SAFETY: passed on to the caller. Every row number is below `m`.
    unsafe {
        let row = |i: usize| slice::from_raw_parts(a.at(i, 0).cast_const(), x.len());
        // Rows from far apart, so that each stream runs on through memory even if they are short.
        let apart = m / STREAMS;
        for i in 0..apart {
            let rows = std::array::from_fn(|stream| row(i + stream * apart));
            for (stream, sum) in dots::<S, T, STREAMS, 2>(simd, rows, x).into_iter().enumerate() {
                blend(y.at(i + stream * apart, 0), alpha * sum, beta);
            }
        }
        for i in apart * STREAMS..m {
            blend(y.at(i, 0), alpha * dots::<S, T, 1, 8>(simd, [row(i)], x)[0], beta);
        }
    }
}

/// The product of each row with `x`, in `SUMS` vectors of running sums each.
#[inline(always)]
fn dots<S: Simd, T: SimdFloatElement + Multiply, const ROWS: usize, const SUMS: usize>(
    simd: S,
    rows: [&[T]; ROWS],
    x: &[T],
) -> [T; ROWS] {
    let lanes = T::Native::<S>::LEN;
    let mut sums = [[T::Native::<S>::splat(simd, T::ZERO); SUMS]; ROWS];
    let mut done = 0;
    while x.len() - done >= SUMS * lanes {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let (row, x) = (&row[done..][..SUMS * lanes], &x[done..][..SUMS * lanes]);
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, row, k * lanes).mul_add(load(simd, x, k * lanes), *sum);
            }
        }
        done += SUMS * lanes;
    }
    let mut totals = [T::ZERO; ROWS];
    for ((total, sums), row) in totals.iter_mut().zip(sums).zip(rows) {
        let mut sum = sums[0];
        for &other in &sums[1..] {
            sum += other;
        }
        let rest = row[done..].iter().zip(&x[done..]);
        *total = rest.fold(sum.reduce_sum(), |total, (&a, &x)| total + a * x);
    }
    totals
}

/// `y ← alpha a x + y`.
///
/// # Safety
///
/// As for [`multiply_add`], and the columns of `a` are gapless.
#[inline(always)]
unsafe fn down_columns<S: Simd, T: SimdFloatElement>(
    simd: S,
    y: &mut [T],
    alpha: T,
    a: Matrix<T>,
    x: Matrix<T>,
) {
    let [m, k] = a.shape;
    // SAFETY: passed on to the caller. Every column number is below `k`.
    let term = |p: usize| unsafe {
        (alpha * *x.at(p, 0), slice::from_raw_parts(a.at(0, p).cast_const(), m))
    };
    let apart = k / STREAMS;
    for p in 0..apart {
        add_scaled::<S, T, STREAMS>(
            simd,
            y,
            std::array::from_fn(|stream| term(p + stream * apart)),
        );
    }
    for p in apart * STREAMS..k {
        add_scaled(simd, y, [term(p)]);
    }
}

/// Adds each column, times its factor, to `y`.
#[inline(always)]
fn add_scaled<S: Simd, T: SimdFloatElement, const N: usize>(
    simd: S,
    y: &mut [T],
    terms: [(T, &[T]); N],
) {
    let lanes = T::Native::<S>::LEN;
    let whole = y.len() / lanes * lanes;
    for (number, y) in y.chunks_exact_mut(lanes).enumerate() {
        let mut sum = load(simd, y, 0);
        for (factor, column) in terms {
            sum = load(simd, column, number * lanes)
                .mul_add(T::Native::<S>::splat(simd, factor), sum);
        }
        sum.store_slice(y);
    }
    for (i, y) in y.iter_mut().enumerate().skip(whole) {
        *y = terms.iter().fold(*y, |sum, &(factor, column)| sum + factor * column[i]);
    }
}

#[inline(always)]
fn load<S: Simd, T: SimdFloatElement>(simd: S, values: &[T], start: usize) -> T::Native<S> {
    T::Native::<S>::from_slice(simd, &values[start..start + T::Native::<S>::LEN])
}
