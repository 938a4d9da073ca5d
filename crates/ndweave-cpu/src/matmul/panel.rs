//! The innermost loops of [`tiled`](super::tiled): packing panels, and multiplying two of them.

use std::slice;

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::matvec::blend;
use super::{Matrix, Multiply};
use crate::memory::{LINE, prefetch};
use crate::tile::{Grid, transpose};

/// A tile is up to this many rows of two vectors: with its operands, 15 of the 16 registers.
pub(super) const ROWS: usize = 6;

/// Copies `matrix` as row-major panels of `width` columns each, padding the last with zeros.
///
/// # Safety
///
/// `matrix` addresses initialised elements that nothing writes meanwhile.
#[inline(always)]
pub(super) unsafe fn pack<T: Multiply>(matrix: Matrix<T>, width: usize, panels: &mut [T]) {
    let [rows, columns] = matrix.shape;
    // If the rows are gapless, the whole panels are filled together. Their starts may all share a set of the
    // cache, so each gets several rows at a time.
    let copied = if matrix.strides[1] == 1 { columns / width } else { 0 };
    for top in (0..if copied > 0 { rows } else { 0 }).step_by(8) {
        for panel in 0..copied {
            for i in top..rows.min(top + 8) {
                // SAFETY: these elements are side by side in row `i`.
                let from = unsafe { slice::from_raw_parts(matrix.at(i, panel * width), width) };
                panels[(panel * rows + i) * width..][..width].copy_from_slice(from);
            }
        }
    }
    for first in (copied * width..columns).step_by(width) {
        let (panel, len) =
            (&mut panels[first * rows..][..width * rows], width.min(columns - first));
        if len < width {
            panel.fill(T::ZERO);
        }
        let to = Grid::dense(panel.as_mut_ptr().cast(), width, size_of::<T>());
        let [row, column] = matrix.strides.map(|stride| stride * size_of::<T>() as isize);
        let from = Grid { ptr: matrix.at(0, first).cast(), row, column };
        // SAFETY: both grids hold these columns, and the panel is not part of the matrix.
        unsafe {
            if matrix.strides[0] == 1 && rows * len >= 64 {
                transpose(size_of::<T>(), to, from, [rows, len]);
            } else {
                for j in 0..len {
                    (0..rows).for_each(|i| *to.at::<T>(i, j) = *from.at(i, j));
                }
            }
        }
    }
}

/// `out ← alpha a b + beta out`, where `out` is at most a tile.
pub(super) struct Update<T> {
    pub out: Matrix<T>,
    pub alpha: T,
    pub a: Matrix<T>,
    /// Its rows are gapless, and may be read up to the end of their last vector.
    pub b: Matrix<T>,
    pub beta: T,
}

/// # Safety
///
/// As for [`Multiply::multiply_add`], and `b` is as [`Update`] says.
#[inline(always)]
pub(super) unsafe fn update<S: Simd, T: SimdFloatElement + Multiply>(simd: S, update: &Update<T>) {
    let [rows, columns] = update.out.shape;
    // SAFETY: passed on to the caller. Each tile has just enough vectors for the columns.
    unsafe {
        match (rows, columns > T::Native::<S>::LEN) {
            (5.., true) => tile::<S, T, ROWS, 2>(simd, update),
            (5.., false) => tile::<S, T, ROWS, 1>(simd, update),
            (3.., true) => tile::<S, T, 4, 2>(simd, update),
            (3.., false) => tile::<S, T, 4, 1>(simd, update),
            (_, true) => tile::<S, T, 2, 2>(simd, update),
            (_, false) => tile::<S, T, 2, 1>(simd, update),
        }
    }
}

/// Sums in `R` rows of `V` vectors. Rows that `out` lacks repeat its last.
///
/// # Safety
///
/// As for [`update`], and `V` is just enough vectors for the columns of `out`.
// Not inlined, so that the loop has all the registers.
#[inline(never)]
unsafe fn tile<S: Simd, T: SimdFloatElement + Multiply, const R: usize, const V: usize>(
    simd: S,
    update: &Update<T>,
) {
    // SAFETY: passed on to the caller. Every row number is within `a`, and each step within both factors.
    simd.vectorize(
        #[inline(always)]
        move || unsafe {
            let Update { out, a, b, .. } = update;
            let mut rows = [a.ptr; R];
            for (i, row) in rows.iter_mut().enumerate() {
                *row = a.at(i.min(out.shape[0] - 1), 0);
                prefetch(out.at(i, 0).cast(), LINE + 1);
            }
            let mut sums = [[T::Native::<S>::splat(simd, T::ZERO); V]; R];
            // Unrolling this makes LLVM spill the sums, which halves the speed.
            let (mut offset, mut row) = (0, b.ptr);
            for _ in 0..a.shape[1] {
                add_outer(simd, &mut sums, rows, offset, row);
                (offset, row) = (offset + a.strides[1], row.wrapping_offset(b.strides[0]));
            }
            finish(simd, update, sums);
        },
    );
}

/// Adds the outer product of the elements at `offset` in `rows`, and the vectors at `b`.
///
/// # Safety
///
/// Each of `rows` has an initialised element at `offset`, and `b` has `V` vectors of them.
#[inline(always)]
unsafe fn add_outer<S: Simd, T: SimdFloatElement, const R: usize, const V: usize>(
    simd: S,
    sums: &mut [[T::Native<S>; V]; R],
    rows: [*mut T; R],
    offset: isize,
    b: *const T,
) {
    let (mut factors, lanes) = (sums[0], T::Native::<S>::LEN);
    // SAFETY: the caller has those elements and vectors.
    unsafe {
        for (v, factor) in factors.iter_mut().enumerate() {
            *factor =
                T::Native::<S>::from_slice(simd, slice::from_raw_parts(b.add(v * lanes), lanes));
        }
        for (sums, row) in sums.iter_mut().zip(rows) {
            let x = T::Native::<S>::splat(simd, *row.offset(offset));
            for (sum, factor) in sums.iter_mut().zip(factors) {
                *sum = x.mul_add(factor, *sum);
            }
        }
    }
}

/// Scales `sums`, and blends them into `out`.
///
/// # Safety
///
/// `out` addresses initialised elements that nothing else touches meanwhile.
#[inline(always)]
unsafe fn finish<S: Simd, T: SimdFloatElement + Multiply, const R: usize, const V: usize>(
    simd: S,
    &Update { out, alpha, beta, .. }: &Update<T>,
    sums: [[T::Native<S>; V]; R],
) {
    let (lanes, is_fresh) = (T::Native::<S>::LEN, beta == T::ZERO);
    let splat = |x| T::Native::<S>::splat(simd, x);
    if out.shape == [R, V * lanes] && out.strides[1] == 1 {
        for (i, row) in sums.into_iter().enumerate() {
            for (v, sum) in row.into_iter().enumerate() {
                // SAFETY: these elements are side by side in row `i`.
                let to = unsafe { slice::from_raw_parts_mut(out.at(i, v * lanes), lanes) };
                let new = splat(alpha) * sum;
                let old = || splat(beta) * T::Native::<S>::from_slice(simd, to);
                (if is_fresh { new } else { new + old() }).store_slice(to);
            }
        }
        return;
    }
    let mut scaled = [[T::ZERO; 32]; R];
    for (row, sums) in scaled.iter_mut().zip(sums) {
        for (v, sum) in sums.into_iter().enumerate() {
            (splat(alpha) * sum).store_slice(&mut row[v * lanes..][..lanes]);
        }
    }
    for (i, row) in scaled.iter().enumerate().take(out.shape[0]) {
        for (j, &new) in row.iter().enumerate().take(out.shape[1]) {
            // SAFETY: the element is within the matrix.
            unsafe { blend(out.at(i, j), new, beta) };
        }
    }
}
