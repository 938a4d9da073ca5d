//! Laying out a block's samples so that each tap meets one contiguous run of them.
//!
//! A tap gets a *patch*: a copy of the samples that it meets, with zeros for the padding. But a tap
//! further down the filter meets the same samples some rows later, so it borrows that patch, made
//! a little taller. A 3×3 filter thus copies each sample three times, not nine.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::blocks::Block;
use super::product::{OVERRUN_BYTES, Runs};
use super::{Geometry, Layer, Slide};
use crate::memory::{Buffer, LINE, OutOfMemory, pitch};
use crate::simd::{Level, vectorize};
use crate::term::Term;

/// The part of a patch that is not padding, for a block's first image.
struct Patch {
    /// The first tap of the batch that reads it.
    tap: usize,
    /// Where its first sample goes.
    to: usize,
    /// Where that is in the input, counted from the batch's first channel.
    from: isize,
    shape: [usize; 2],
}

/// All that the patches depend on.
#[derive(Default, PartialEq)]
struct Place {
    images: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    /// The batch's first tap, counted within its channel.
    tap: usize,
}

/// One thread's unfolded samples, and the plan by which it last copied them.
pub(super) struct Unfolder<'a, T> {
    layer: &'a Layer<'a, T>,
    depth: usize,
    scratch: Buffer,
    place: Place,
    patches: Vec<Patch>,
    starts: Vec<usize>,
}

impl<'a, T: Term> Unfolder<'a, T> {
    const LINE: usize = LINE / size_of::<T>();
    const OVERRUN: usize = OVERRUN_BYTES / size_of::<T>();

    /// Makes room for batches of `depth` taps, and blocks of so many `pixels`.
    pub fn new(layer: &'a Layer<'a, T>, depth: usize, pixels: usize) -> Result<Self, OutOfMemory> {
        let scratch = Buffer::new(T::STORED_AS, depth * (pixels + 2 * Self::LINE) + Self::OVERRUN)?;
        let (patches, starts) = (Vec::new(), Vec::new());
        Ok(Unfolder { layer, depth, scratch, place: Place::default(), patches, starts })
    }

    /// The samples that `taps` meet in `block`.
    pub fn unfold(&mut self, level: Level, block: &Block, taps: Range<usize>) -> Runs<'_, T> {
        let Layer { geometry: Geometry { channels, window, slides, .. }, samples, layout, .. } =
            *self.layer;
        let area = window[0] * window[1];
        let (rows, columns) = (block.rows.clone(), block.columns.clone());
        let place = Place { images: block.images.len(), rows, columns, tap: taps.start % area };
        if place != self.place {
            self.place = place;
            self.plan();
        }

        let channel = block.group * channels + taps.start / area;
        // A step that overflows is never taken.
        let steps = [0, 1].map(|k| layout.strides[2 + k].saturating_mul(slides[k].stride as isize));
        let (scratch, pitch) = (self.scratch.as_mut_slice(), block.columns.len());
        let patches = self.patches.iter().take_while(|patch| patch.tap < taps.len());
        vectorize!(level, simd => for (number, image) in block.images.clone().enumerate() {
            let origin = layout.position(&[image, channel]);
            let scratch = &mut scratch[number * block.rows.len() * pitch..];
            for patch in patches.clone() {
                let first = origin.wrapping_add_signed(patch.from);
                copy(simd, &mut scratch[patch.to..], pitch, samples, first, steps, patch.shape);
            }
        });
        Runs { samples: scratch, starts: &self.starts[..taps.len()], pixels: block.pixels() }
    }

    /// Lists the patches of a full batch at this place, and zeroes their padding.
    fn plan(&mut self) {
        let Layer { geometry: Geometry { window: [height, width], slides, .. }, layout, .. } =
            *self.layer;
        let Place { images, ref rows, ref columns, tap: first } = self.place;
        // The tap `period` rows down meets the same samples `lag` outputs earlier.
        let common = gcd(slides[0].stride, slides[0].dilation);
        let (period, lag) = (slides[0].stride / common, slides[0].dilation / common);
        let shares = images == 1 && lag < rows.len() && period < height;

        self.patches.clear();
        self.starts.clear();
        let mut free = 0;
        for tap in 0..self.depth {
            let (row, column) = ((first + tap) / width, (first + tap) % width);
            let (channel, row) = (row / height, row % height);
            let mut borrowers = 0;
            if shares {
                if row >= period && tap >= period * width {
                    self.starts.push(self.starts[tap - period * width] + lag * columns.len());
                    continue;
                }
                borrowers = (height - 1 - row).min((self.depth - 1 - tap) / width) / period;
            }
            self.starts.push(free);

            let tall = rows.start..rows.end + borrowers * lag;
            let size = images * tall.len() * columns.len();
            if let Some((down, y)) = inside(slides[0], layout.shape[2], row, tall)
                && let Some((across, x)) =
                    inside(slides[1], layout.shape[3], column, columns.clone())
            {
                self.patches.push(Patch {
                    tap,
                    to: free + down.start * columns.len() + across.start,
                    from: layout.position(&[0, channel, y, x]).wrapping_sub(layout.offset) as isize,
                    shape: [down.len(), across.len()],
                });
            }
            free += pitch::<T>(size);
        }
        self.scratch.as_mut_slice()[..free + Self::OVERRUN].fill(T::default());
    }
}

/// Those of `outputs`, counted from the first, at which `tap` meets one of `len` samples rather than
/// padding, and the first sample that it meets.
fn inside(
    slide: Slide,
    len: usize,
    tap: usize,
    outputs: Range<usize>,
) -> Option<(Range<usize>, usize)> {
    let first = outputs.start * slide.stride + tap * slide.dilation;
    let before = |end: usize| end.saturating_sub(first).div_ceil(slide.stride).min(outputs.len());
    let (start, end) = (before(slide.padding), before(slide.padding + len));
    (start < end).then(|| (start..end, first + start * slide.stride - slide.padding))
}

/// Copies a rectangle of `samples`, from `first` on and `steps` apart, to rows `pitch` apart.
/// Between the rows is padding.
#[inline(always)]
fn copy<S: Simd, T: Term>(
    simd: S,
    patch: &mut [T],
    pitch: usize,
    samples: &[T],
    first: usize,
    steps: [isize; 2],
    [rows, columns]: [usize; 2],
) {
    if steps == [pitch as isize, 1] {
        // One long copy is quicker than a short one for each row, though it spoils the padding.
        let len = (rows - 1) * pitch + columns;
        patch[..len].copy_from_slice(&samples[first..][..len]);
        for column in columns..pitch {
            (0..rows - 1).for_each(|row| patch[row * pitch + column] = T::default());
        }
        return;
    }
    let lanes = T::Vector::<S>::LEN;
    for row in 0..rows {
        let to = &mut patch[row * pitch..][..columns];
        let first = first.wrapping_add_signed(row as isize * steps[0]);
        match steps[1] {
            1 if columns >= lanes => {
                let from = &samples[first..][..columns];
                for at in vectors(columns, lanes) {
                    T::Vector::<S>::from_slice(simd, &from[at..][..lanes])
                        .store_slice(&mut to[at..][..lanes]);
                }
            }
            2 if columns > lanes => {
                // The last sample may have none after it.
                let from = &samples[first..][..2 * columns - 1];
                for at in vectors(columns - 1, lanes) {
                    let (low, high) = from[2 * at..][..2 * lanes].split_at(lanes);
                    let high = T::Vector::<S>::from_slice(simd, high);
                    T::Vector::<S>::from_slice(simd, low)
                        .unzip_low(high)
                        .store_slice(&mut to[at..][..lanes]);
                }
                to[columns - 1] = from[2 * columns - 2];
            }
            step => {
                for (column, to) in to.iter_mut().enumerate() {
                    *to = samples[first.wrapping_add_signed(column as isize * step)];
                }
            }
        }
    }
}

/// The starts of vectors that cover `len` elements, at least one vector's worth. The last may
/// overlap the one before.
#[inline(always)]
fn vectors(len: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(lanes)).map(move |number| (number * lanes).min(len - lanes))
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
