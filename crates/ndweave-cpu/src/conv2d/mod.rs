//! The convolution layer: a bank of filters, slid over a batch of images.
//!
//! A *tap* is one weight of a filter: a channel, a row and a column. Each thread takes a block of
//! the result and goes through the taps a batch at a time. It lays out the samples that the batch
//! meets (`unfold`), then adds their products to the block's sums (`product`).
//!
//! The batches depend on the filters' shape alone, so no thread count or layout changes a bit.

mod ahead;
mod blocks;
mod product;
mod unfold;

use std::ops::Range;
use std::sync::OnceLock;

use ndweave_core::kernel::Slide;
use ndweave_core::{DType, Layout};

use self::ahead::Ahead;
use self::blocks::{Block, Blocks};
use self::product::Sums;
use self::unfold::Unfolder;
use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::simd::Level;
use crate::term::{PRODUCTS_PER_ADDITION, Term};
use crate::threads;

/// Correlates `[images, channels, height, width]` with row-major `[filters, channels / groups,
/// rows, columns]`, in `F32`, `F64`, `U32` or `U64`.
///
/// Neither may be empty. The result is row-major `[images, filters, outputs, outputs]`.
pub fn conv2d(
    images: (&Buffer, &Layout),
    weights: (&Buffer, &Layout),
    slides: [Slide; 2],
) -> Result<Buffer, OutOfMemory> {
    match images.0.dtype() {
        DType::F32 => Layer::<f32>::new(images, weights, slides).run(),
        DType::F64 => Layer::<f64>::new(images, weights, slides).run(),
        DType::U32 => Layer::<u32>::new(images, weights, slides).run(),
        _ => Layer::<u64>::new(images, weights, slides).run(),
    }
}

/// The sizes of a layer.
#[derive(Clone, Copy)]
struct Geometry {
    images: usize,
    groups: usize,
    /// In each group.
    channels: usize,
    /// In each group.
    filters: usize,
    /// The rows and columns of a filter.
    window: [usize; 2],
    slides: [Slide; 2],
}

impl Geometry {
    /// The number of weights in one filter.
    fn taps(&self) -> usize {
        self.channels * self.window[0] * self.window[1]
    }

    /// The rows and columns of an image of the result.
    fn outputs(&self) -> [usize; 2] {
        self.slides.map(|slide| slide.outputs)
    }
}

struct Layer<'a, T> {
    geometry: Geometry,
    samples: &'a [T],
    layout: &'a Layout,
    weights: &'a [T],
}

impl<'a, T: Term> Layer<'a, T> {
    fn new(
        (samples, layout): (&'a Buffer, &'a Layout),
        (weights, bank): (&'a Buffer, &Layout),
        slides: [Slide; 2],
    ) -> Layer<'a, T> {
        let (&[images, all_channels, _, _], &[all_filters, channels, rows, columns]) =
            (&layout.shape[..], &bank.shape[..])
        else {
            panic!("conv2d takes arrays of rank 4");
        };
        let groups = all_channels / channels;
        assert!(bank.is_row_major() && all_filters.is_multiple_of(groups));
        let (filters, window) = (all_filters / groups, [rows, columns]);
        Layer {
            geometry: Geometry { images, groups, channels, filters, window, slides },
            samples: samples.as_slice(),
            layout,
            weights: &weights.as_slice()[bank.offset..][..bank.size()],
        }
    }

    fn run(&self) -> Result<Buffer, OutOfMemory> {
        let Geometry { images, groups, filters, .. } = self.geometry;
        let size = self.geometry.outputs().into_iter().chain([images, groups, filters]);
        let mut out = Buffer::new(T::STORED_AS, size.fold(1, usize::saturating_mul))?;
        let work = out.size().saturating_mul(self.geometry.taps().div_ceil(PRODUCTS_PER_ADDITION));
        let blocks = Blocks::new(&self.geometry, size_of::<T>(), threads::useful(work));
        let (count, level) = (blocks.count(), Level::current());

        let (result, refused) = (SharedPtr::new(out.as_mut_ptr()), OnceLock::new());
        threads::share_runs(count, work, &|numbers| {
            match Worker::new(self, &blocks, level, result.get()) {
                Ok(mut worker) => numbers
                    // SAFETY: the buffer has the result's size, and each block is handed out once.
                    .for_each(|number| unsafe { worker.compute(number) }),
                Err(error) => _ = refused.set(error),
            }
        });
        refused.into_inner().map_or(Ok(out), Err)
    }

    /// The weights of one filter of a group.
    fn filter(&self, group: usize, filter: usize) -> &'a [T] {
        let taps = self.geometry.taps();
        &self.weights[(group * self.geometry.filters + filter) * taps..][..taps]
    }

    /// Visits the gapless runs of a block: which of its filters each is of, which of its pixels it
    /// holds, and where it starts in the result.
    fn runs(&self, block: &Block, mut visit: impl FnMut(usize, Range<usize>, usize)) {
        let (Geometry { groups, filters, .. }, [height, width]) =
            (self.geometry, self.geometry.outputs());
        let (rows, columns) = (block.rows.len(), block.columns.len());
        let (runs, run) = if columns == width { (1, rows * columns) } else { (rows, columns) };
        for (k, filter) in block.filters.clone().enumerate() {
            let mut pixel = 0;
            for image in block.images.clone() {
                let plane = (image * groups + block.group) * filters + filter;
                for row in block.rows.start..block.rows.start + runs {
                    visit(
                        k,
                        pixel..pixel + run,
                        (plane * height + row) * width + block.columns.start,
                    );
                    pixel += run;
                }
            }
        }
    }
}

/// One thread's part in a layer.
struct Worker<'a, T> {
    layer: &'a Layer<'a, T>,
    blocks: &'a Blocks,
    level: Level,
    result: *mut T,
    unfolder: Unfolder<'a, T>,
    sums: Sums<T>,
    ahead: Ahead,
}

impl<'a, T: Term> Worker<'a, T> {
    fn new(
        layer: &'a Layer<'a, T>,
        blocks: &'a Blocks,
        level: Level,
        result: *mut T,
    ) -> Result<Self, OutOfMemory> {
        let unfolder = Unfolder::new(layer, blocks.depth, blocks.pixels())?;
        let sums = Sums::new(blocks.filters(), blocks.pixels())?;
        Ok(Worker { layer, blocks, level, result, unfolder, sums, ahead: Ahead::default() })
    }

    /// Sums block `number`, and copies it to the result.
    ///
    /// # Safety
    ///
    /// `result` has room for the whole result, and nothing else touches this block of it.
    unsafe fn compute(&mut self, number: usize) {
        /// A block with fewer sums than this is done before a prefetch would arrive.
        const WORTH_PREFETCHING: usize = 512;

        let Worker { layer, blocks, level, result, unfolder, sums, ahead } = self;
        let (block, taps) = (blocks.get(number), layer.geometry.taps());
        let batch_from = |first: usize| first..taps.min(first + blocks.depth);
        let mut batch = batch_from(0);
        while !batch.is_empty() {
            let next = batch_from(batch.end);
            ahead.clear();
            if block.filters.len() * block.pixels() >= WORTH_PREFETCHING {
                if next.is_empty() {
                    ahead.operands(layer, &blocks.get(number + 1), batch_from(0));
                    layer.runs(&block, |_, pixels, at| {
                        ahead.push(result.wrapping_add(at), pixels.len())
                    });
                } else {
                    ahead.operands(layer, &block, next.clone());
                }
            }
            let weights = |filter| &layer.filter(block.group, filter)[batch.clone()];
            let runs = unfolder.unfold(*level, &block, batch.clone());
            sums.add(*level, block.filters.clone().map(weights), runs, batch.start == 0, ahead);
            batch = next;
        }
        layer.runs(&block, |filter, pixels, at| {
            let sums = &sums.row(filter)[pixels];
            // SAFETY: the run is part of this block.
            unsafe { result.add(at).copy_from_nonoverlapping(sums.as_ptr(), sums.len()) };
        });
    }
}
