//! From 2 to 16 rows times a large matrix of weights, which is read from memory once and never packed.
//!
//! Such a product waits for memory, so the weights are converted in registers, and those that come next are
//! fetched meanwhile. An element's terms are summed in an order that depends on the inner length and on which
//! axis of the weights is gapless, but not on their dtype, the other rows, or where the columns are cut.

use fearless_simd::prelude::*;
use ndweave_core::DType;

use super::Matrix;
use super::matvec::blend;
use super::weights::{Weight, Weights, with_weight};
use crate::memory::prefetch;
use crate::simd::{Isa, Level, vectorize};

/// The most rows that it takes.
pub(super) const MOST_ROWS: usize = 16;
/// The fewest columns of weights that it takes, which fill a tile of the longest vectors.
pub(super) const LEAST_COLUMNS: usize = VECTORS * MOST_LANES;

/// The vectors of weights that a tile reads at each step.
const VECTORS: usize = 4;
const MOST_LANES: usize = 16;
/// The most gapless rows of weights that are read side by side.
const PANEL: usize = 16;
/// How many bytes ahead weights are fetched: along each row of a panel, and along gapless columns. If a panel is one
/// run of memory, the next is fetched from its start instead, which is a fifth quicker on Zen 5.
const FURTHER: usize = 768;
const AHEAD: usize = 8 << 10;

/// The elements of scratch for an `[m, k, n]` block.
pub(super) fn scratch_len([m, k, n]: [usize; 3], by_columns: bool) -> usize {
    match by_columns {
        true => (2 * m + VECTORS) * (k + MOST_LANES) + (m + 1) * LEAST_COLUMNS,
        false => m * (k + n + LEAST_COLUMNS) + (m + VECTORS) * PANEL * MOST_LANES,
    }
}

/// `out ← alpha x weights + beta out`, where `out` is not read if `beta` is 0.
///
/// # Safety
///
/// As for [`Multiply::multiply_add`](super::Multiply::multiply_add). The weights
/// [are gapless](Weights::is_gapless), and unless they go by columns they have [`LEAST_COLUMNS`] or more.
pub(super) unsafe fn multiply_add(
    out: Matrix<f32>,
    [alpha, beta]: [f32; 2],
    [x, weights]: [&Weights; 2],
    scratch: &mut [f32],
) {
    // SAFETY: passed on to the caller.
    vectorize!(Level::current(), simd => unsafe {
        match weights.by_columns {
            true => dot_columns(simd, out, [alpha, beta], [x, weights], scratch),
            false => add_rows(simd, out, [alpha, beta], [x, weights], scratch),
        }
    })
}

/// Adds up the rows of the weights, each times its element of `x`, a panel of them at a time.
#[inline(always)]
unsafe fn add_rows<S: Isa>(
    _: S,
    out: Matrix<f32>,
    [alpha, beta]: [f32; 2],
    [x, weights]: [&Weights; 2],
    scratch: &mut [f32],
) {
    let (Weights { dtype, elements, scales, .. }, lanes) = (*weights, S::f32s::LEN);
    let ([m, n], k, width) = (out.shape, elements.shape[0], VECTORS * lanes);
    let (factors, scratch) = scratch.split_at_mut(m * PANEL * lanes);
    let (spread, scratch) = scratch.split_at_mut(PANEL * width);
    let (sums, rows) = scratch.split_at_mut(m * n.next_multiple_of(width));
    // The last tile overlaps the one before, with sums of its own.
    let start_of = |tile: usize| (tile * width).min(n - width);
    let (down, bytes) = (elements.strides[0], (width * dtype.itemsize()) as isize);
    // A lower panel is nearer to reading in order, but its sums are loaded and stored more often.
    let panel = PANEL.min(PANEL * m / dtype.itemsize());
    let is_one_run = down == (n * dtype.itemsize()) as isize;

    // SAFETY: passed on to the caller. Each tile lies within the weights, and its tables have just been filled.
    unsafe {
        x.copy_to(rows, k);
        for top in (0..k).step_by(panel) {
            let steps = panel.min(k - top);
            for (first, count) in groups::<S>(m) {
                let table = factors[first * PANEL * lanes..].chunks_exact_mut(count * lanes);
                for (p, vectors) in (top..top + steps).zip(table) {
                    for (i, vector) in (first..).zip(vectors.chunks_exact_mut(lanes)) {
                        vector.fill(rows[i * k + p]);
                    }
                }
            }
            for (p, vectors) in (top..top + steps).zip(spread.chunks_exact_mut(width)) {
                vectors.fill(*scales.at(p, 0));
            }
            for (number, sums) in sums.chunks_exact_mut(m * width).enumerate() {
                let j = start_of(number);
                let (scales, scale_step) = match scales.strides[1] {
                    0 => (spread.as_mut_ptr(), width),
                    _ => (scales.at(0, j), 0),
                };
                let (next, next_step) = match j + FURTHER / dtype.itemsize() {
                    _ if is_one_run => (
                        elements.at(top + panel, 0).wrapping_add(j * panel * dtype.itemsize()),
                        bytes,
                    ),
                    further if further < n => (elements.at(top, further), down),
                    further => (elements.at(top + panel, further - n), down),
                };
                let mut tile = Tile {
                    steps,
                    weights: elements.at(top, j),
                    strides: [down, bytes / VECTORS as isize],
                    scales,
                    scale_step,
                    next,
                    next_step,
                    is_fresh: top == 0,
                };
                tile.run::<S>(dtype, (factors, PANEL), sums);
            }
        }
        for (number, sums) in sums.chunks_exact(m * width).enumerate() {
            let (first, seen) = (number * width, number * width - start_of(number));
            for (i, row) in sums.chunks_exact(width).enumerate() {
                let (to, row) = (out.at(i, first), row[seen..].iter().enumerate());
                // The first is the same as the second, but vectorises.
                match out.strides[1] {
                    1 if beta == 0.0 => row.for_each(|(j, sum)| *to.add(j) = alpha * sum),
                    _ => row.for_each(|(j, sum)| blend(out.at(i, first + j), alpha * sum, beta)),
                }
            }
        }
    }
}

/// Takes the dot product of each column of the weights with each row of `x`.
#[inline(always)]
unsafe fn dot_columns<S: Isa>(
    simd: S,
    out: Matrix<f32>,
    [alpha, beta]: [f32; 2],
    [x, weights]: [&Weights; 2],
    scratch: &mut [f32],
) {
    let (Weights { dtype, elements, scales, .. }, lanes) = (*weights, S::f32s::LEN);
    let ([m, n], k, width) = (out.shape, elements.shape[0], VECTORS * lanes);
    let (steps, bytes) = (k / lanes, (lanes * dtype.itemsize()) as isize);
    let (factors, scratch) = scratch.split_at_mut(m * steps * lanes);
    let (spread, scratch) = scratch.split_at_mut((steps + 1) * width);
    let (sums, scratch) = scratch.split_at_mut(m * width);
    let (rests, rows) = scratch.split_at_mut(width);
    let ahead = AHEAD.div_ceil(VECTORS * k * dtype.itemsize()) * VECTORS;
    let (done, scale_step) = (steps * lanes, scales.strides[0] as usize * width);

    // SAFETY: passed on to the caller. Each tile lies within the weights, and its tables have just been filled.
    unsafe {
        x.copy_to(rows, k);
        for (first, count) in groups::<S>(m) {
            let table = factors[first * done..].chunks_exact_mut(count * lanes);
            for (p, vectors) in (0..done).step_by(lanes).zip(table) {
                for (i, vector) in (first..).zip(vectors.chunks_exact_mut(lanes)) {
                    vector.copy_from_slice(&rows[i * k + p..][..lanes]);
                }
            }
        }
        if scale_step > 0 {
            for (number, vector) in spread[..steps * width].chunks_exact_mut(lanes).enumerate() {
                f32::load(simd, scales.at(number / VECTORS * lanes, 0)).store_slice(vector);
            }
        }
        let mut j = 0;
        while j < n {
            // Near the end, a tile reads one column four times.
            let (count, apart) = if n - j >= VECTORS { (VECTORS, 1) } else { (1, 0) };
            if scale_step == 0 {
                for (v, vector) in spread[..width].chunks_exact_mut(lanes).enumerate() {
                    vector.fill(*scales.at(0, j + v * apart));
                }
            }
            let mut tile = Tile {
                steps,
                weights: elements.at(0, j),
                strides: [bytes, elements.strides[1] * apart as isize],
                scales: spread.as_ptr(),
                scale_step,
                next: elements.at(0, j + ahead),
                next_step: VECTORS as isize * bytes,
                is_fresh: true,
            };
            tile.run::<S>(dtype, (factors, steps), sums);
            if done < k {
                weights.part([done, j], [k - done, count]).t().copy_to(rests, lanes);
            }
            for i in 0..m {
                for v in 0..count {
                    let sum = f32::load(simd, &sums[i * width + v * lanes]).reduce_sum();
                    let rest = rows[i * k..][done..k].iter().zip(&rests[v * lanes..]);
                    let sum = rest.fold(sum, |sum, (x, weight)| sum + x * weight);
                    blend(out.at(i, j + v), alpha * sum, beta);
                }
            }
            j += count;
        }
    }
}

/// The first row and the count of each group of rows whose sums fit the registers.
#[inline(always)]
fn groups<S: Isa>(m: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
    let most = most_rows::<S>();
    (0..m).step_by(most).map(move |first| (first, most.min(m - first)))
}

/// AVX2 has 16 registers, and AVX-512 and NEON have 32.
const fn most_rows<S: Isa>() -> usize {
    if S::f32s::LEN == 8 { 3 } else { 4 }
}

/// [`VECTORS`] vectors of weights at each of some steps.
struct Tile {
    steps: usize,
    weights: *const u8,
    /// The bytes from one step to the next, and from one vector to the next.
    strides: [isize; 2],
    /// A vector for each of a step's.
    scales: *const f32,
    scale_step: usize,
    /// Each step fetches as many bytes from here as it reads.
    next: *const u8,
    next_step: isize,
    /// Whether the sums start from zero.
    is_fresh: bool,
}

impl Tile {
    /// Adds to each row of `sums` the products of the weights with that row's factors. Each group of rows has a
    /// table with room for so many steps, and in it a vector for each step and row.
    ///
    /// # Safety
    ///
    /// The CPU has `S`, and the weights, which are of `dtype`, and the scales are initialised.
    #[inline(always)]
    unsafe fn run<S: Isa>(&mut self, dtype: DType, factors: (&[f32], usize), sums: &mut [f32]) {
        let (lanes, width) = (S::f32s::LEN, VECTORS * S::f32s::LEN);
        // The groups share the fetching of a run, so that memory is busy all the while.
        let is_run = self.next_step == (width * dtype.itemsize()) as isize;
        if is_run {
            self.next_step =
                (self.next_step as usize).div_ceil(groups::<S>(sums.len() / width).len()) as isize;
        }
        for (first, count) in groups::<S>(sums.len() / width) {
            let table = &factors.0[first * factors.1 * lanes..][..count * self.steps * lanes];
            let sums = &mut sums[first * width..][..count * width];
            // SAFETY: passed on to the caller. The slices have just the lengths that `count` rows need.
            with_weight!(dtype, W => unsafe {
                match count {
                    1 => self.sum::<S, W, 1>(table, sums),
                    2 => self.sum::<S, W, 2>(table, sums),
                    4 if const { most_rows::<S>() == 4 } => self.sum::<S, W, 4>(table, sums),
                    _ => self.sum::<S, W, 3>(table, sums),
                }
            });
            (self.next, self.next_step) = match is_run {
                true => (
                    self.next.wrapping_offset(self.next_step * self.steps as isize),
                    self.next_step,
                ),
                false => (self.weights, 0),
            };
        }
    }

    /// As [`Tile::run`], for one group of `ROWS`.
    // Not inlined, so that the loop has all the registers.
    #[inline(never)]
    unsafe fn sum<S: Isa, W: Weight, const ROWS: usize>(&self, factors: &[f32], sums: &mut [f32]) {
        // SAFETY: passed on to the caller.
        unsafe {
            let simd = S::assume();
            simd.vectorize(
                #[inline(always)]
                move || {
                    let Tile { mut weights, strides, mut scales, mut next, .. } = *self;
                    let (lanes, mut factors) = (S::f32s::LEN, factors.as_ptr());
                    let mut totals = [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS];
                    if !self.is_fresh {
                        for (k, total) in totals.as_flattened_mut().iter_mut().enumerate() {
                            *total = f32::load(simd, sums.as_ptr().add(k * lanes));
                        }
                    }
                    for _ in 0..self.steps {
                        prefetch(next, VECTORS * lanes * size_of::<W>());
                        for v in 0..VECTORS {
                            let from = weights.offset(v as isize * strides[1]);
                            let mut weight = W::load(simd, from.cast());
                            if size_of::<W>() < size_of::<f32>() {
                                weight *= f32::load(simd, scales.add(v * lanes));
                            }
                            for (i, totals) in totals.iter_mut().enumerate() {
                                let factor = f32::load(simd, factors.add(i * lanes));
                                totals[v] = weight.mul_add(factor, totals[v]);
                            }
                        }
                        weights = weights.wrapping_offset(strides[0]);
                        next = next.wrapping_offset(self.next_step);
                        (scales, factors) =
                            (scales.add(self.scale_step), factors.add(ROWS * lanes));
                    }
                    for (k, total) in totals.as_flattened().iter().enumerate() {
                        total.store_slice(&mut sums[k * lanes..][..lanes]);
                    }
                },
            );
        }
    }
}
