//! Cutting a layer's result into blocks whose scratch memory stays in cache.

use std::ops::Range;

use super::Geometry;

/// The most taps in a batch. One tile's samples and a block's weights then about fit the L1 cache.
pub(super) const MAX_DEPTH: usize = 80;
/// The most filters in a block. So many share the cost of unfolding that more would gain nothing.
const MAX_FILTERS: usize = 128;
/// The most bytes in a block's sums and unfolded samples, which should stay in the L2 cache.
const MAX_SCRATCH_BYTES: usize = 200 << 10;
/// The most pixels in a block, which keeps all of a depthwise layer's scratch in the L1 cache.
const MAX_PIXELS: usize = 1024;
/// Fewer pixels than this waste much of their last tile.
const FEW_PIXELS: usize = 128;
/// Fewer filters than this spend much of their time on unfolding.
const FEW_FILTERS: usize = 32;
/// Enough blocks to even out the threads' speeds.
const BLOCKS_PER_THREAD: usize = 4;

/// A box of the result. Its pixels are numbered by image, then row, then column.
pub(super) struct Block {
    pub group: usize,
    /// Counted within the group.
    pub filters: Range<usize>,
    pub images: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Block {
    pub fn pixels(&self) -> usize {
        self.images.len() * self.rows.len() * self.columns.len()
    }
}

/// One axis of the result, cut into parts of nearly one length.
#[derive(Clone, Copy)]
struct Cut {
    len: usize,
    part: usize,
    parts: usize,
}

impl Cut {
    /// Parts of about `most`, in whole grains.
    fn new(len: usize, most: usize, grain: usize) -> Cut {
        let part = len.div_ceil(len.div_ceil(most.max(1))).next_multiple_of(grain).min(len);
        Cut { len, part, parts: len.div_ceil(part) }
    }

    /// The part that the last digit of `number` names. Removes that digit.
    fn take(self, number: &mut usize) -> Range<usize> {
        if self.parts == 1 {
            return 0..self.len;
        }
        let start = *number % self.parts * self.part;
        *number /= self.parts;
        start..self.len.min(start + self.part)
    }
}

/// All the blocks of a result. Those at one place in the image are numbered together, as they are
/// unfolded by the same plan.
pub(super) struct Blocks {
    /// The number of taps in a batch.
    pub depth: usize,
    filters: Cut,
    groups: Cut,
    images: Cut,
    columns: Cut,
    rows: Cut,
}

impl Blocks {
    /// Cuts a result whose elements take `width` bytes, for so many `threads`.
    pub fn new(layer: &Geometry, width: usize, threads: usize) -> Blocks {
        // A batch is whole channels if it can be, so that every batch has the same plan.
        let window = layer.window[0] * layer.window[1];
        let depth = Cut::new(layer.channels, MAX_DEPTH / window, 1).part * window;
        let depth = depth.min(MAX_DEPTH);

        let filters = layer.filters.min(MAX_FILTERS);
        let pixels = (MAX_SCRATCH_BYTES / width / (depth + filters)).min(MAX_PIXELS);
        let mut blocks = Blocks::of(layer, depth, filters, pixels);
        while threads > 1 && blocks.count() < threads * BLOCKS_PER_THREAD {
            let (filters, pixels) = (blocks.filters(), blocks.pixels());
            blocks = if pixels >= 2 * FEW_PIXELS {
                Blocks::of(layer, depth, filters, pixels.div_ceil(2))
            } else if filters >= 2 * FEW_FILTERS {
                Blocks::of(layer, depth, filters.div_ceil(2), pixels)
            } else {
                break;
            };
        }
        blocks
    }

    /// Blocks of about so many `filters`, and at most so many `pixels`.
    fn of(layer: &Geometry, depth: usize, filters: usize, pixels: usize) -> Blocks {
        let [height, width] = layer.outputs();
        // The rows of a filter share their samples only within a block of several rows.
        let least_rows = if layer.window[0] > 1 { height.min(4) } else { 1 };
        let columns = Cut::new(width, pixels / least_rows, 1);
        // They share none across images, which only many filters make up for.
        let tiny = height * width < FEW_PIXELS.min(8 * layer.filters);
        Blocks {
            depth,
            filters: Cut::new(layer.filters, filters, 2),
            groups: Cut::new(layer.groups, 1, 1),
            images: Cut::new(layer.images, if tiny { pixels / (height * width) } else { 1 }, 1),
            columns,
            rows: Cut::new(height, pixels / columns.part, 1),
        }
    }

    pub fn count(&self) -> usize {
        let cuts = [self.filters, self.groups, self.images, self.columns, self.rows];
        cuts.iter().map(|cut| cut.parts).product()
    }

    /// The most filters in a block.
    pub fn filters(&self) -> usize {
        self.filters.part
    }

    /// The most pixels in a block.
    pub fn pixels(&self) -> usize {
        self.images.part * self.rows.part * self.columns.part
    }

    /// After the last block comes the first again.
    pub fn get(&self, mut number: usize) -> Block {
        Block {
            filters: self.filters.take(&mut number),
            group: self.groups.take(&mut number).start,
            images: self.images.take(&mut number),
            columns: self.columns.take(&mut number),
            rows: self.rows.take(&mut number),
        }
    }
}
