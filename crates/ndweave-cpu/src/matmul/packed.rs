//! A kernel for large real products on AVX2, where it is 10 to 20% quicker than faer's.
//!
//! faer reads one factor at its own strides, and packs the other into small pages. This packs both,
//! after Goto and van de Geijn ("Anatomy of high-performance matrix multiplication", 2008): a tile
//! of the result stays in registers, a panel of `a` in L1, and a strip of `b` in L2.
//!
//! Each element is summed in one order wherever it lies, so the blocks may suit the thread count.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;
use ndweave_faer::product::{Matrix, Multiply};

use crate::memory::{LINE, prefetch};
use crate::simd::{Isa, Level};

/// A tile is this many rows of two vectors: with its operands, 15 of the 16 registers.
const ROWS: usize = 6;
/// The part of the inner axis that is packed at a time.
const DEPTH: usize = 256;
/// The width of a strip of `b`, which then takes 128 KiB.
const STRIP_BYTES: usize = 512;

/// As [`Multiply::multiply_add`], with [`scratch_len`] elements to pack into.
pub(super) type Kernel<T> = unsafe fn(Matrix<T>, T, Matrix<T>, Matrix<T>, T, &mut [T]);

/// The kernel, if it is the best on the current instruction set.
pub(super) fn kernel<T: SimdFloatElement + Multiply>() -> Option<Kernel<T>> {
    match (Level::current(), Level::available()[0]) {
        // The first CPUs with AVX-512 have too little of it for our level, but enough for faer.
        #[cfg(target_arch = "x86_64")]
        (Level::Avx2(_), Level::Avx2(_)) if is_x86_feature_detected!("avx512f") => None,
        #[cfg(target_arch = "x86_64")]
        (Level::Avx2(_), _) => Some(multiply_add::<fearless_simd::Avx2, T>),
        _ => None,
    }
}

/// Whether an `[m, k, n]` product repays its packing. faer is quicker at 256, and slower at 500.
pub(super) fn suits(sides: [usize; 3]) -> bool {
    sides.iter().all(|&len| len >= 320)
}

/// The elements of scratch that a block needs if neither side passes `side`.
pub(super) fn scratch_len<T>(side: usize) -> usize {
    DEPTH * (STRIP_BYTES / size_of::<T>() + side.next_multiple_of(ROWS))
}

/// # Safety
///
/// As for [`Multiply::multiply_add`], on a CPU that has `S`.
unsafe fn multiply_add<S: Isa, T: SimdFloatElement + Multiply>(
    out: Matrix<T>,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
    scratch: &mut [T],
) {
    // Vectors run along the result's rows, so compute the transpose if that is where they lie.
    let (out, a, b) = if out.strides[0] == 1 { (out.t(), b.t(), a.t()) } else { (out, a, b) };
    let ([m, n], k) = (out.shape, a.shape[1]);
    let (columns, strip) = (2 * T::Native::<S>::LEN, STRIP_BYTES / size_of::<T>());
    let (packed_b, packed_a) = scratch.split_at_mut(DEPTH * strip);
    // SAFETY: the caller vouches for the CPU and the matrices, and every part lies within them.
    unsafe {
        let simd = S::assume();
        simd.vectorize(
            #[inline(always)]
            || {
                for (p, depth) in pieces(k, DEPTH) {
                    let beta = if p == 0 { beta } else { T::ONE };
                    pack(a.part([0, p], [m, depth]).t(), ROWS, packed_a);
                    for (left, width) in pieces(n, strip) {
                        pack(b.part([p, left], [depth, width]), columns, packed_b);
                        for (i, rows) in pieces(m, ROWS) {
                            let a = &packed_a[i * depth..][..ROWS * depth];
                            for (j, len) in pieces(width, columns) {
                                let b = &packed_b[j * depth..][..columns * depth];
                                let out = out.part([i, left + j], [rows, len]);
                                update(simd, out, alpha, a, b, beta);
                            }
                        }
                    }
                }
            },
        )
    }
}

/// The start and the length of each piece of `0..len`.
#[inline(always)]
fn pieces(len: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len.div_ceil(piece)).map(move |number| (number * piece, piece.min(len - number * piece)))
}

/// Copies `matrix` as row-major panels of `width` columns each, padding the last with zeros.
///
/// # Safety
///
/// `matrix` addresses initialised elements that nothing writes meanwhile.
#[inline(always)]
unsafe fn pack<T: Multiply>(matrix: Matrix<T>, width: usize, panels: &mut [T]) {
    let [rows, columns] = matrix.shape;
    // If the rows are gapless, the whole panels are filled together, in the order of memory.
    let copied = if matrix.strides[1] == 1 { columns / width } else { 0 };
    for i in 0..rows {
        for panel in 0..copied {
            // SAFETY: these elements are side by side in row `i`.
            let from = unsafe { std::slice::from_raw_parts(matrix.at(i, panel * width), width) };
            panels[(panel * rows + i) * width..][..width].copy_from_slice(from);
        }
    }
    for (first, len) in pieces(columns, width).skip(copied) {
        let panel = &mut panels[first * rows..][..width * rows];
        for i in 0..rows {
            for (j, to) in panel[i * width..][..width].iter_mut().enumerate() {
                // SAFETY: the element is within the matrix.
                *to = if j < len { unsafe { *matrix.at(i, first + j) } } else { T::ZERO };
            }
        }
    }
}

/// Overwrites `out`, which is at most a tile, with `alpha a b + beta out` for two panels.
///
/// # Safety
///
/// `out` addresses initialised elements that nothing else touches meanwhile.
#[inline(always)]
unsafe fn update<S: Simd, T: SimdFloatElement + Multiply>(
    simd: S,
    out: Matrix<T>,
    alpha: T,
    a: &[T],
    b: &[T],
    beta: T,
) {
    let lanes = T::Native::<S>::LEN;
    for i in 0..ROWS {
        prefetch(out.at(i, 0).cast(), LINE + 1);
    }
    let sums = tile(simd, a, b);
    let splat = |x| T::Native::<S>::splat(simd, x);
    let (is_fresh, alpha, beta) = (beta == T::ZERO, splat(alpha), splat(beta));
    if out.shape == [ROWS, 2 * lanes] && out.strides[1] == 1 {
        for (i, row) in sums.into_iter().enumerate() {
            for (half, sum) in row.into_iter().enumerate() {
                // SAFETY: these elements are side by side in row `i`.
                let to = unsafe { std::slice::from_raw_parts_mut(out.at(i, half * lanes), lanes) };
                let old = T::Native::<S>::from_slice(simd, to);
                (if is_fresh { alpha * sum } else { alpha * sum + beta * old }).store_slice(to);
            }
        }
        return;
    }
    let mut scaled = [[alpha; 2]; ROWS];
    for i in 0..ROWS {
        scaled[i] = [alpha * sums[i][0], alpha * sums[i][1]];
    }
    for (i, row) in scaled.iter().enumerate().take(out.shape[0]) {
        for j in 0..out.shape[1] {
            // SAFETY: the element is within the matrix.
            let (to, new) = (unsafe { &mut *out.at(i, j) }, row[j / lanes][j % lanes]);
            *to = if is_fresh { new } else { new + beta[0] * *to };
        }
    }
}

/// The product of a panel of `a`, transposed, and one of `b`.
#[inline(always)]
fn tile<S: Simd, T: SimdFloatElement + Multiply>(
    simd: S,
    a: &[T],
    b: &[T],
) -> [[T::Native<S>; 2]; ROWS] {
    let lanes = T::Native::<S>::LEN;
    let mut sums = [[T::Native::<S>::splat(simd, T::ZERO); 2]; ROWS];
    // Unrolled by hand, which is worth a tenth.
    let (a, b) = (a.chunks_exact(4 * ROWS), b.chunks_exact(4 * 2 * lanes));
    let rest = a.remainder().chunks_exact(ROWS).zip(b.remainder().chunks_exact(2 * lanes));
    for (a, b) in a.zip(b) {
        for p in 0..4 {
            add_outer(simd, &mut sums, &a[p * ROWS..][..ROWS], &b[p * 2 * lanes..][..2 * lanes]);
        }
    }
    for (a, b) in rest {
        add_outer(simd, &mut sums, a, b);
    }
    sums
}

/// Adds the outer product of a column of `a` and a row of `b`.
#[inline(always)]
fn add_outer<S: Simd, T: SimdFloatElement>(
    simd: S,
    sums: &mut [[T::Native<S>; 2]; ROWS],
    a: &[T],
    b: &[T],
) {
    let (low, high) = b.split_at(T::Native::<S>::LEN);
    let (low, high) =
        (T::Native::<S>::from_slice(simd, low), T::Native::<S>::from_slice(simd, high));
    for (sum, &x) in sums.iter_mut().zip(a) {
        let x = T::Native::<S>::splat(simd, x);
        *sum = [x.mul_add(low, sum[0]), x.mul_add(high, sum[1])];
    }
}
