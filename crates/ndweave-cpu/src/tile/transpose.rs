//! Copying a rectangle whose columns are dense to one whose rows are.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x8, u64x4};

use super::copy::{self, Grid};
use crate::memory::{LINE, prefetch};
use crate::simd::{Level, vectorize};

/// As [`copy::grid`], from a grid whose columns are dense to one whose rows are.
///
/// # Safety
///
/// As for [`copy::grid`], and both grids are dense that way.
pub(crate) unsafe fn transpose(width: usize, to: Grid, from: Grid, shape: [usize; 2]) {
    // SAFETY: passed on to the caller; each vector has elements of this width.
    unsafe {
        vectorize!(Level::current(), simd => match width {
            1 => squares::<_, u8x16<_>, 16>(simd, to, from, shape),
            2 => squares::<_, u16x8<_>, 8>(simd, to, from, shape),
            4 => squares::<_, u32x8<_>, 8>(simd, to, from, shape),
            8 => squares::<_, u64x4<_>, 4>(simd, to, from, shape),
            _ => copy::grid(width, to, from, shape),
        })
    }
}

/// Transposes squares of `N` by `N` in registers, and leaves the margins to [`copy::grid`].
///
/// # Safety
///
/// As for [`transpose`], and `V` has `N` elements of that width.
#[inline(always)]
unsafe fn squares<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    to: Grid,
    from: Grid,
    [rows, columns]: [usize; 2],
) {
    /// How many columns ahead to prefetch. Each is a stream of its own, too many for the CPU to follow.
    const AHEAD: usize = 8;
    let width = size_of::<V::Element>();
    let (whole_rows, whole_columns) = (rows / N * N, columns / N * N);
    // SAFETY: the squares and the two margins cover the rectangle, and no more.
    unsafe {
        for column in (0..whole_columns).step_by(N) {
            for ahead in AHEAD..AHEAD + N {
                prefetch(from.at(0, column + ahead), (rows * width).min(4 * LINE));
            }
            for row in (0..whole_rows).step_by(N) {
                let mut square = [V::splat(simd, from.at::<V::Element>(0, 0).read_unaligned()); N];
                for (k, vector) in square.iter_mut().enumerate() {
                    *vector = V::from_slice(
                        simd,
                        &from.at::<[V::Element; N]>(row, column + k).read_unaligned(),
                    );
                }
                // Interleaving the two halves `log2(N)` times is a transposition.
                for _ in 0..N.ilog2() {
                    let before = square;
                    for k in 0..N / 2 {
                        (square[2 * k], square[2 * k + 1]) =
                            before[k].interleave(before[k + N / 2]);
                    }
                }
                for (k, vector) in square.iter().enumerate() {
                    to.at::<u8>(row + k, column)
                        .copy_from_nonoverlapping(vector.as_slice().as_ptr().cast(), N * width);
                }
            }
        }
        let (below, beside) = ([rows - whole_rows, whole_columns], [rows, columns - whole_columns]);
        for (row, column, shape) in [(whole_rows, 0, below), (0, whole_columns, beside)] {
            if !shape.contains(&0) {
                copy::grid(width, to.from(row, column), from.from(row, column), shape);
            }
        }
    }
}
