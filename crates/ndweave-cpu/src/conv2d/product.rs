//! Multiplying weights by runs of samples, in tiles that stay in vector registers.
//!
//! A vector holds neighbouring pixels, and each weight is broadcast. So no lane ever meets another's
//! samples, and filters need no transposing.

use std::marker::PhantomData;
use std::slice;

use fearless_simd::prelude::*;

use super::ahead::Ahead;
use super::blocks::MAX_DEPTH;
use crate::memory::{Buffer, LINE, OutOfMemory};
use crate::simd::{Level, vectorize};
use crate::term::Term;

/// A filter on its own takes this many vectors, whose sums hide each other's latency.
const LONE_VECTORS: usize = 8;
/// How far a tile may reach past the last pixel, given the widest vectors.
pub(super) const OVERRUN_BYTES: usize = LONE_VECTORS * 64;

/// For each tap of a batch, the samples that it meets at each pixel of a block.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a, T> {
    /// With [`OVERRUN_BYTES`] to spare after every run.
    pub samples: &'a [T],
    /// Where each tap's run starts.
    pub starts: &'a [usize],
    /// The length of a run.
    pub pixels: usize,
}

/// A block's sums so far: a row of pixels for each filter.
pub(super) struct Sums<T> {
    sums: Buffer,
    pitch: usize,
    /// A batch of each filter's weights. At a constant pitch, a tile needs one pointer to them.
    weights: Buffer,
    element: PhantomData<T>,
}

impl<T: Term> Sums<T> {
    /// Makes room for so many filters and pixels.
    pub fn new(filters: usize, pixels: usize) -> Result<Sums<T>, OutOfMemory> {
        // An odd number of lines spreads the rows over the cache's sets.
        let pitch =
            ((pixels * size_of::<T>()).next_multiple_of(OVERRUN_BYTES) + LINE) / size_of::<T>();
        let sums = Buffer::new(T::STORED_AS, filters * pitch)?;
        let weights = Buffer::new(T::STORED_AS, filters * MAX_DEPTH)?;
        Ok(Sums { sums, pitch, weights, element: PhantomData })
    }

    /// The sums of one filter, and whatever follows them.
    pub fn row(&self, filter: usize) -> &[T] {
        &self.sums.as_slice()[filter * self.pitch..]
    }

    /// Adds a batch of taps, given each filter's weights for it. The `first` batch replaces the sums.
    pub fn add<'a>(
        &mut self,
        level: Level,
        filters: impl ExactSizeIterator<Item = &'a [T]>,
        runs: Runs<'_, T>,
        first: bool,
        ahead: &mut Ahead,
    ) {
        let reach = runs.pixels + OVERRUN_BYTES / size_of::<T>();
        assert!(runs.starts.iter().all(|start| start + reach <= runs.samples.len()));
        let weights = &mut self.weights.as_mut_slice().as_chunks_mut().0[..filters.len()];
        for (row, filter) in weights.iter_mut().zip(filters) {
            row[..filter.len()].copy_from_slice(filter);
        }
        let (sums, pitch) = (self.sums.as_mut_slice(), self.pitch);
        let mut batch = Batch { weights, runs, sums, pitch, first, ahead };
        // SAFETY: as just checked, every run is followed by the overrun.
        unsafe { vectorize!(level, simd => batch.cover(simd)) };
    }
}

/// The operands of [`Sums::add`].
struct Batch<'a, T> {
    weights: &'a [[T; MAX_DEPTH]],
    runs: Runs<'a, T>,
    sums: &'a mut [T],
    pitch: usize,
    first: bool,
    ahead: &'a mut Ahead,
}

impl<T: Term> Batch<'_, T> {
    /// Covers the block with tiles. Each tile's samples stay in the L1 cache for all the filters.
    ///
    /// # Safety
    ///
    /// Every run is followed by [`OVERRUN_BYTES`].
    #[inline(always)]
    unsafe fn cover<S: Simd>(&mut self, simd: S) {
        let (filters, pixels) = (self.weights.len(), self.runs.pixels);
        // Six filters by two vectors is the most that 16 registers hold without spilling. With
        // tiles of four, that covers any even number of filters but two.
        let tiled = if filters < 4 { 0 } else { filters - filters % 2 };
        let (lanes, sixes) = (T::Vector::<S>::LEN, tiled - tiled % 3 * 4);
        // SAFETY: every tile starts at one of the pixels, and is no wider than the overrun.
        unsafe {
            if tiled > 0 {
                let mut pixel = 0;
                while pixel + lanes < pixels {
                    self.column::<S, 2>(simd, [sixes, tiled], pixel);
                    pixel += 2 * lanes;
                }
                if pixel < pixels {
                    self.column::<S, 1>(simd, [sixes, tiled], pixel);
                }
            }
            for filter in tiled..filters {
                for pixel in (0..pixels).step_by(LONE_VECTORS * lanes) {
                    self.tile::<S, 1, LONE_VECTORS>(simd, filter, pixel);
                }
            }
        }
    }

    /// Covers `N` vectors of pixels: by six filters up to `sixes`, then by four up to `end`.
    ///
    /// # Safety
    ///
    /// As for [`Batch::tile`].
    #[inline(always)]
    unsafe fn column<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        [sixes, end]: [usize; 2],
        pixel: usize,
    ) {
        // SAFETY: passed on to the caller.
        unsafe {
            for filter in (0..sixes).step_by(6) {
                self.tile::<S, 6, N>(simd, filter, pixel);
            }
            for filter in (sixes..end).step_by(4) {
                self.tile::<S, 4, N>(simd, filter, pixel);
            }
        }
    }

    /// Sums the batch for `M` filters and `N` vectors of pixels, and adds that to the sums so far.
    ///
    /// # Safety
    ///
    /// Every run has `N` vectors from `pixel` on.
    #[inline(always)]
    unsafe fn tile<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        filter: usize,
        pixel: usize,
    ) {
        let (lanes, zero) = (T::Vector::<S>::LEN, T::Vector::<S>::splat(simd, T::default()));
        let Runs { samples, starts, .. } = self.runs;
        let weights = &self.weights[filter..][..M];
        self.ahead.advance();
        let (mut tile, samples) = ([[zero; N]; M], samples[pixel..].as_ptr());
        for (tap, &start) in (0..MAX_DEPTH).zip(starts) {
            // SAFETY: passed on to the caller.
            let run = unsafe { slice::from_raw_parts(samples.add(start), N * lanes) };
            for (row, weights) in tile.iter_mut().zip(weights) {
                let weight = T::Vector::<S>::splat(simd, weights[tap]);
                for (n, sum) in row.iter_mut().enumerate() {
                    let vector = T::Vector::<S>::from_slice(simd, &run[n * lanes..][..lanes]);
                    *sum = T::add_product::<S>(*sum, vector, weight);
                }
            }
        }

        let (pitch, first) = (self.pitch, self.first);
        let sums = &mut self.sums[filter * pitch + pixel..][..(M - 1) * pitch + N * lanes];
        for (m, row) in tile.into_iter().enumerate() {
            for (n, sum) in row.into_iter().enumerate() {
                let at = m * pitch + n * lanes;
                // SAFETY: `sums` ends with the last vector of the last row.
                let place = unsafe { sums.get_unchecked_mut(at..at + lanes) };
                let sum = if first { sum } else { sum + T::Vector::<S>::from_slice(simd, place) };
                sum.store_slice(place);
            }
        }
    }
}
