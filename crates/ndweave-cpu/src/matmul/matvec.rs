//! A matrix times a vector.
//!
//! It reads a few lines of the matrix side by side, from far apart, so that each stream runs on through memory even if
//! the lines are short. faer reads one at a time, which leaves most of the bandwidth unused.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::{Matrix, Multiply};

/// The lines that are read side by side.
const STREAMS: usize = 4;

/// A row or a column of a matrix. Its methods panic beyond its end.
pub(super) trait Line<T: SimdFloatElement>: Copy {
    fn at(self, index: usize) -> T;
    /// A vector of the elements from `start` on.
    fn load<S: Simd>(self, simd: S, start: usize) -> T::Native<S>;
}

impl<T: SimdFloatElement> Line<T> for &[T] {
    #[inline(always)]
    fn at(self, index: usize) -> T {
        self[index]
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, start: usize) -> T::Native<S> {
        T::Native::<S>::from_slice(simd, &self[start..start + T::Native::<S>::LEN])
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

/// `y ← alpha a x + beta y`, given each `row` of `a`.
///
/// # Safety
///
/// `y` is a column of initialised elements that nothing else touches meanwhile.
#[inline(always)]
pub(super) unsafe fn along_rows<S: Simd, T: SimdFloatElement + Multiply, L: Line<T>>(
    simd: S,
    y: Matrix<T>,
    alpha: T,
    row: impl Fn(usize) -> L,
    x: &[T],
    beta: T,
) {
    let (m, apart) = (y.shape[0], y.shape[0] / STREAMS);
    // SAFETY: passed on to the caller. Every row number is below `m`.
    unsafe {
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
pub(super) fn dots<
    S: Simd,
    T: SimdFloatElement + Multiply,
    const ROWS: usize,
    const SUMS: usize,
>(
    simd: S,
    rows: [impl Line<T>; ROWS],
    x: &[T],
) -> [T; ROWS] {
    let lanes = T::Native::<S>::LEN;
    let mut sums = [[T::Native::<S>::splat(simd, T::ZERO); SUMS]; ROWS];
    let mut done = 0;
    while x.len() - done >= SUMS * lanes {
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum =
                    row.load(simd, done + k * lanes).mul_add(x.load(simd, done + k * lanes), *sum);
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
        *total = (done..x.len()).fold(sum.reduce_sum(), |total, p| total + row.at(p) * x[p]);
    }
    totals
}

/// Adds so many `columns` to `y`. `term` gives each, and before it the factor to multiply it by.
#[inline(always)]
pub(super) fn down_columns<S: Simd, T: SimdFloatElement, L: Line<T>>(
    simd: S,
    y: &mut [T],
    columns: usize,
    term: impl Fn(usize) -> (T, L),
) {
    let apart = columns / STREAMS;
    for p in 0..apart {
        add_scaled::<S, T, STREAMS>(
            simd,
            y,
            std::array::from_fn(|stream| term(p + stream * apart)),
        );
    }
    for p in apart * STREAMS..columns {
        add_scaled(simd, y, [term(p)]);
    }
}

/// Adds each column, times its factor, to `y`.
#[inline(always)]
fn add_scaled<S: Simd, T: SimdFloatElement, const N: usize>(
    simd: S,
    y: &mut [T],
    terms: [(T, impl Line<T>); N],
) {
    let lanes = T::Native::<S>::LEN;
    let whole = y.len() / lanes * lanes;
    for (number, y) in y.chunks_exact_mut(lanes).enumerate() {
        let mut sum = (&*y).load(simd, 0);
        for (factor, column) in terms {
            sum =
                column.load(simd, number * lanes).mul_add(T::Native::<S>::splat(simd, factor), sum);
        }
        sum.store_slice(y);
    }
    for (i, y) in y.iter_mut().enumerate().skip(whole) {
        *y = terms.iter().fold(*y, |sum, &(factor, column)| sum + factor * column.at(i));
    }
}
