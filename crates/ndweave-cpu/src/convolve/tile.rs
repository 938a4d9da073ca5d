//! Computing one tile of a convolution.

use std::slice;

use ndweave_core::{Dims, Layout, Strides};

use super::block::Block;
use super::geometry::Geometry;
use super::sums::{GRAIN, Pairs, Tap, accumulate, accumulate_pair};
use crate::memory::{SharedPtr, pitch};
use crate::simd::Level;
use crate::term::Term;

/// A convolution, as the tiles that threads share.
pub(super) struct Tiles<'a, T> {
    geometry: &'a Geometry,
    signal: &'a [T],
    kernel: &'a [T],
    out: SharedPtr,
    whole: Block,
    /// The scratch for what a tile reads of the signal through one chunk of taps.
    halo: Layout,
    /// The scratch for a tile's sums, unless the result's own rows are dense.
    spare: Option<Layout>,
    level: Level,
}

/// The taps of one chunk.
#[derive(Default)]
pub(super) struct Taps<T> {
    finite: Vec<Tap<T>>,
    pairs: Pairs<T>,
    /// Those that are NaN or infinite, each with its index in the chunk.
    others: Vec<(Tap<T>, Dims)>,
}

/// The dense rows of a tile's sums, which one thread has to itself.
struct Sums<'a, T> {
    first: *mut T,
    layout: &'a Layout,
    width: usize,
}

impl<T> Sums<'_, T> {
    /// # Safety
    ///
    /// `index` starts a row of the tile, and no other slice of that row is alive.
    unsafe fn row<'r>(&self, index: &[usize]) -> &'r mut [T] {
        // SAFETY: passed on to the caller.
        unsafe {
            slice::from_raw_parts_mut(self.first.add(self.layout.position(index)), self.width)
        }
    }
}

impl<'a, T: Term> Tiles<'a, T> {
    pub fn new(geometry: &'a Geometry, signal: &'a [T], kernel: &'a [T], out: SharedPtr) -> Self {
        let mut halo = reach(&geometry.tile, &geometry.chunk);
        let row = halo.len() - 1;
        halo[row] = pitch::<T>(halo[row]);
        Tiles {
            geometry,
            signal,
            kernel,
            out,
            whole: Block::whole(&geometry.result.shape),
            halo: Layout::row_major(&halo),
            spare: (geometry.result.strides[row] != 1).then(|| Layout::row_major(&geometry.tile)),
            level: Level::current(),
        }
    }

    pub fn count(&self) -> usize {
        self.whole.count(&self.geometry.tile)
    }

    /// The lengths of the `halo` and the `spare` that [`Tiles::compute`] needs.
    pub fn scratch_lengths(&self) -> [usize; 2] {
        [self.halo.size() + GRAIN, self.spare.as_ref().map_or(0, Layout::size)]
    }

    /// Computes and stores tile `number`.
    ///
    /// # Safety
    ///
    /// `out` points at the result, and no other thread touches this tile of it.
    pub unsafe fn compute(
        &self,
        number: usize,
        halo: &mut [T],
        spare: &mut [T],
        taps: &mut Taps<T>,
    ) {
        let Geometry { tile, chunk, result, .. } = self.geometry;
        assert!(spare.len() >= self.scratch_lengths()[1]);
        let tile = self.whole.piece(tile, number);
        let out = self.out.get::<T>().wrapping_add(result.position(&tile.corner));
        let sums = match &self.spare {
            Some(layout) => Sums { first: spare.as_mut_ptr(), layout, width: tile.width() },
            None => Sums { first: out, layout: result, width: tile.width() },
        };
        let wanted = self.geometry.taps_for(&tile);
        for number in 0..wanted.count(chunk) {
            self.add_chunk(&tile, &wanted.piece(chunk, number), &sums, number == 0, halo, taps);
        }

        if self.spare.is_some() {
            let step = result.strides[tile.shape.len() - 1] as usize;
            // SAFETY: each row is within the tile, which is ours.
            tile.for_each_row(|row| unsafe {
                let out = out.add(result.position(row));
                sums.row(row).iter().enumerate().for_each(|(i, &sum)| out.add(i * step).write(sum));
            });
        }
    }

    /// Adds to the `sums` of `tile` what they get from a `chunk` of the taps, or starts them `fresh`.
    fn add_chunk(
        &self,
        tile: &Block,
        chunk: &Block,
        sums: &Sums<'_, T>,
        fresh: bool,
        halo: &mut [T],
        taps: &mut Taps<T>,
    ) {
        let rank = tile.shape.len();
        let start = |k| (tile.corner[k] + chunk.corner[k]) as isize + self.geometry.shift[k];
        let corner: Strides = (0..rank).map(start).collect();
        self.copy_signal(&corner, &Block::whole(&reach(&tile.shape, &chunk.shape)), halo);
        self.list_taps(tile, chunk, taps);

        // Rows go in pairs down the last axis but one, if they read some of the same places.
        let down = rank.checked_sub(2).filter(|&k| chunk.shape[k] > 1 && taps.others.is_empty());
        if let Some(k) = down {
            taps.pairs.set(
                &taps.finite,
                [chunk.shape[k], chunk.width()],
                self.halo.strides[k] as usize,
            );
        }
        tile.for_each_row(|row| {
            let halo = &halo[self.halo.position(row)..];
            // SAFETY: these are different rows of the tile, and each slice ends with its call.
            unsafe {
                match down {
                    Some(k) if row[k] % 2 == 1 => {}
                    Some(k) if row[k] + 1 < tile.shape[k] => {
                        let mut below = Dims::from_slice(row);
                        below[k] += 1;
                        let rows = [sums.row(row), sums.row(&below)];
                        accumulate_pair(self.level, rows, fresh, halo, &taps.pairs);
                    }
                    _ => accumulate(self.level, sums.row(row), fresh, halo, &taps.finite),
                }
            }
        });
        for (tap, index) in &taps.others {
            let corner: Strides =
                corner.iter().zip(index).map(|(at, &i)| at + i as isize).collect();
            self.add_within_signal(tile, &corner, *tap, halo, sums);
        }
    }

    /// Reads a `chunk` of the kernel that goes with `tile`.
    fn list_taps(&self, tile: &Block, chunk: &Block, taps: &mut Taps<T>) {
        let Geometry { kernel, kernel_steps, .. } = self.geometry;
        let row = chunk.shape.len() - 1;
        let moved = |k| {
            tile.corner[k] as isize * kernel_steps[k] + chunk.corner[k] as isize * kernel.strides[k]
        };
        let (moved, step) = ((0..=row).map(moved).sum::<isize>(), kernel.strides[row]);
        taps.finite.clear();
        taps.others.clear();
        chunk.for_each_row(|index| {
            let (first, offset) = (kernel.position(index), self.halo.position(index));
            for column in 0..chunk.width() {
                let weight = self.kernel[first.wrapping_add_signed(moved + column as isize * step)];
                let tap = Tap { offset: offset + column, weight };
                if weight.is_finite() {
                    taps.finite.push(tap);
                } else {
                    taps.others.push((tap, index[..row].iter().copied().chain([column]).collect()));
                }
            }
        });
    }

    /// Copies a `block` of the signal from `corner` on, with zeros for the places outside it.
    fn copy_signal(&self, corner: &[isize], block: &Block, halo: &mut [T]) {
        let step = self.geometry.signal.strides[corner.len() - 1];
        block.for_each_row(|row| {
            let halo = &mut halo[self.halo.position(row)..][..block.width()];
            let Some((inside, first)) = self.geometry.signal_row(corner, row, halo.len()) else {
                return halo.fill(T::default());
            };
            halo[..inside.start].fill(T::default());
            halo[inside.end..].fill(T::default());
            let halo = &mut halo[inside];
            if step == 1 {
                halo.copy_from_slice(&self.signal[first..][..halo.len()]);
            } else {
                for (i, x) in (0..).zip(halo) {
                    *x = self.signal[first.wrapping_add_signed(i * step)];
                }
            }
        });
    }

    /// Applies a tap that is NaN or infinite, and so must not meet the zeros around the signal. The
    /// tile's first element reads the signal's `corner` through it.
    #[cold]
    fn add_within_signal(
        &self,
        tile: &Block,
        corner: &[isize],
        tap: Tap<T>,
        halo: &[T],
        sums: &Sums<'_, T>,
    ) {
        tile.for_each_row(|row| {
            if let Some((inside, _)) = self.geometry.signal_row(corner, row, tile.width()) {
                let halo = &halo[self.halo.position(row) + tap.offset..][inside.clone()];
                // SAFETY: this is a row of the tile, and its slice ends with the loop.
                for (sum, &x) in unsafe { sums.row(row) }[inside].iter_mut().zip(halo) {
                    *sum = sum.add_one_product(x, tap.weight);
                }
            }
        });
    }
}

/// The shape of what a tile reads through a chunk of taps.
fn reach(tile: &[usize], chunk: &[usize]) -> Dims {
    tile.iter().zip(chunk).map(|(outputs, taps)| outputs + taps - 1).collect()
}
