//! Prefetching what a thread will copy next.
//!
//! The copies are short and far apart, which the CPU cannot foresee, and the arithmetic between
//! them leaves memory idle.

use std::ops::Range;

use super::blocks::Block;
use super::{Geometry, Layer};
use crate::memory::{LINE, prefetch};
use crate::term::Term;

/// Stretches of memory that are still to be fetched: their starts, and their lengths in bytes.
#[derive(Default)]
pub(super) struct Ahead(Vec<(*const u8, usize)>);

impl Ahead {
    /// Fetches as much as takes about the time of one tile.
    #[inline(always)]
    pub fn advance(&mut self) {
        const BYTES: usize = 8 * LINE;
        let Some((start, bytes)) = self.0.last_mut() else { return };
        prefetch(*start, BYTES);
        if *bytes > BYTES {
            (*start, *bytes) = (start.wrapping_add(BYTES), *bytes - BYTES);
        } else {
            self.0.pop();
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Lists the weights of a block's `taps`, and their samples if those are whole, gapless rows.
    pub fn operands<T: Term>(&mut self, layer: &Layer<'_, T>, block: &Block, taps: Range<usize>) {
        for filter in block.filters.clone() {
            self.push(layer.filter(block.group, filter)[taps.start..].as_ptr(), taps.len());
        }
        let Layer {
            geometry: Geometry { channels, window, slides: [down, across], .. },
            layout,
            ..
        } = *layer;
        let (height, width, area) = (layout.shape[2], layout.shape[3], window[0] * window[1]);
        if block.images.len() > 1
            || block.columns.len() < across.outputs
            || layout.strides[2..] != [width as isize, 1]
        {
            return;
        }
        let row = |output: usize, tap: usize| {
            (output * down.stride + tap * down.dilation)
                .saturating_sub(down.padding)
                .min(height - 1)
        };
        let (top, bottom) = (row(block.rows.start, 0), row(block.rows.end - 1, window[0] - 1));
        for channel in taps.start / area..taps.end.div_ceil(area) {
            let first =
                layout.position(&[block.images.start, block.group * channels + channel, top]);
            self.push(layer.samples[first..].as_ptr(), (bottom + 1 - top) * width);
        }
    }

    /// Lists `len` elements from `start` on, to be fetched before those listed so far.
    pub fn push<T>(&mut self, start: *const T, len: usize) {
        self.0.push((start.cast(), len * size_of::<T>()));
    }
}
