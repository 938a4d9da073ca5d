//! A kernel for real products on AVX2, where it measured quicker than faer's, and in builds without faer.
//!
//! It follows Goto and van de Geijn ("Anatomy of high-performance matrix multiplication", 2008): a tile
//! of the result stays in registers, some rows of `a` in L1, and a strip of `b` in L2. A factor is
//! packed only if it is read often enough to repay that, so small and skinny products pack nothing.
//!
//! Each element is summed in one order wherever it lies, so the blocks may suit the thread count.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::panel::{self, ROWS, Update};
use super::{Matrix, Multiply};
use crate::simd::{Isa, Level, SimdLevel};

/// The part of the inner axis that is summed at a time.
pub(super) const DEPTH: usize = 512;
/// The width of a strip of `b`, which then takes 256 KiB.
const STRIP_BYTES: usize = 512;
/// Rows that span no more than this stay in L1 as they are.
const COMPACT_BYTES: usize = 32 << 10;

/// As [`Multiply::multiply_add`], with [`scratch_len`] elements to pack into.
pub(super) type Kernel<T> = unsafe fn(Matrix<T>, T, Matrix<T>, Matrix<T>, T, &mut [T]);

/// The kernel, if it is the best for an `[m, k, n]` product on the current instruction set.
pub(super) fn kernel<T: SimdFloatElement + Multiply>(sides: [usize; 3]) -> Option<Kernel<T>> {
    if super::thin::suits(sides) {
        return None;
    }
    let level = Level::current();
    (!cfg!(feature = "faer") || beats_faer(level, sides)).then(|| of_level(level))
}

fn beats_faer(level: Level, sides: [usize; 3]) -> bool {
    // Wider vectors would be mostly empty.
    let is_skinny = sides.iter().filter(|&&len| len <= 16).count() >= 2;
    match level.name() {
        SimdLevel::Avx512 => is_skinny,
        // The first CPUs with AVX-512 have too little of it for our level, but enough for faer.
        #[cfg(target_arch = "x86_64")]
        SimdLevel::Avx2 => {
            is_skinny
                || Level::available()[0].name() != SimdLevel::Avx2
                || !is_x86_feature_detected!("avx512f")
        }
        _ => false,
    }
}

/// The kernel for `level`, with vectors of up to 256 bits.
pub(super) fn of_level<T: SimdFloatElement + Multiply>(level: Level) -> Kernel<T> {
    match level {
        Level::Portable(_) => multiply_add::<fearless_simd::Fallback, T>,
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => multiply_add::<fearless_simd::Neon, T>,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) | Level::Avx512(_) => multiply_add::<fearless_simd::Avx2, T>,
    }
}

/// The elements of scratch for each of `a` and `b`, in a block of this shape or its transpose.
fn rooms<T>([m, k, n]: [usize; 3]) -> [usize; 2] {
    let (depth, side) = (k.min(DEPTH), m.max(n));
    [side.next_multiple_of(ROWS), side.next_multiple_of(16).min(STRIP_BYTES / size_of::<T>())]
        .map(|len| len * depth)
}

/// The elements of scratch that a block needs.
pub(super) fn scratch_len<T>(sides: [usize; 3]) -> usize {
    rooms::<T>(sides).iter().sum()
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
    let columns = 2 * T::Native::<S>::LEN;
    let (out, a, b) = if is_better_transposed(out, a, b, columns) {
        (out.t(), b.t(), a.t())
    } else {
        (out, a, b)
    };
    let ([m, n], k) = (out.shape, a.shape[1]);
    let (for_b, for_a) = scratch.split_at_mut(rooms::<T>([m, k, n])[1]);
    let is_compact = |stride: isize| stride.unsigned_abs() * k * size_of::<T>() <= COMPACT_BYTES;
    let keeps_a = a.strides[1] == 1 || n <= 2 * columns || is_compact(a.strides[1]);
    let keeps_b = b.strides[1] == 1 && (m <= 2 * ROWS || is_compact(b.strides[0]));

    // SAFETY: the caller vouches for the CPU and the matrices, and every part lies within them or
    // within the scratch that it was packed into.
    unsafe {
        let simd = S::assume();
        simd.vectorize(
            #[inline(always)]
            || {
                // A constant again, for the loops that are inlined here.
                let columns = 2 * T::Native::<S>::LEN;
                for (p, depth) in pieces(k, DEPTH) {
                    let (a, beta) =
                        (a.part([0, p], [m, depth]), if p == 0 { beta } else { T::ONE });
                    let a = Panels::new(a.t(), ROWS, if keeps_a { m } else { 0 }, for_a);
                    for (left, width) in pieces(n, STRIP_BYTES / size_of::<T>()) {
                        // A panel that ends in part of a vector is always packed.
                        let whole = if width % (columns / 2) == 0 {
                            width
                        } else {
                            width - width % columns
                        };
                        let strip = b.part([p, left], [depth, width]);
                        let b = Panels::new(strip, columns, if keeps_b { whole } else { 0 }, for_b);
                        let update = |(i, rows), (j, len)| {
                            let out = out.part([i, left + j], [rows, len]);
                            let (a, b) = (a.at(i, rows).t(), b.at(j, len));
                            panel::update(simd, &Update { out, alpha, a, b, beta });
                        };
                        for rows in pieces(m, ROWS) {
                            pieces(width, columns).for_each(|panel| update(rows, panel));
                        }
                    }
                }
            },
        )
    }
}

/// Vectors run along the rows of `out` and of `b`, which are best gapless and long.
fn is_better_transposed<T>(out: Matrix<T>, a: Matrix<T>, b: Matrix<T>, columns: usize) -> bool {
    let ([m, n], k) = (out.shape, a.shape[1]);
    // With a long inner axis, how the factors are read matters more than how the result is written.
    let is_deep = k >= 4 * columns;
    match out.strides {
        [1, _] => true,
        _ if b.strides[1] != 1 && m <= columns => is_deep && n > m,
        _ => is_deep && a.strides[0] == 1 && n < columns && m >= columns,
    }
}

/// The start and the length of each piece of `0..len`.
#[inline(always)]
fn pieces(len: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len.div_ceil(piece)).map(move |number| (number * piece, piece.min(len - number * piece)))
}

/// A matrix as panels of `width` columns each. Those from column `kept` on are row-major copies,
/// padded with zeros.
struct Panels<T> {
    matrix: Matrix<T>,
    width: usize,
    kept: usize,
    copies: *mut T,
}

impl<T: Multiply> Panels<T> {
    /// # Safety
    ///
    /// `matrix` addresses initialised elements that nothing writes meanwhile.
    #[inline(always)]
    unsafe fn new(matrix: Matrix<T>, width: usize, kept: usize, room: &mut [T]) -> Panels<T> {
        let [rows, columns] = matrix.shape;
        if kept < columns {
            // SAFETY: passed on to the caller.
            unsafe { panel::pack(matrix.part([0, kept], [rows, columns - kept]), width, room) };
        }
        Panels { matrix, width, kept, copies: room.as_mut_ptr() }
    }

    /// The panel of `len` columns that starts at `first`.
    #[inline(always)]
    fn at(&self, first: usize, len: usize) -> Matrix<T> {
        let shape = [self.matrix.shape[0], len];
        match first.checked_sub(self.kept) {
            None => self.matrix.part([0, first], shape),
            Some(before) => Matrix {
                ptr: self.copies.wrapping_add(before * shape[0]),
                shape,
                strides: [self.width as isize, 1],
            },
        }
    }
}
