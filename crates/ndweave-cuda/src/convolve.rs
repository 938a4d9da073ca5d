//! Convolutions, as sums of products in `F32`, `F64`, `U32` or `U64`.

use std::ops::Range;

use ndweave_core::kernel::Slide;
use ndweave_core::{Dims, Layout};

use crate::driver::THREADS;
use crate::kernel::{Kernel, type_name};
use crate::{Buffer, Card, Result};

/// The filters and the pixels whose sums a thread of `Conv2d` keeps in registers.
const FILTERS: usize = 8;
const PIXELS: usize = 4;

impl Card {
    /// Part of the convolution of two arrays of one rank.
    ///
    /// Each axis has the range of the full convolution that is wanted, or `None` if the arrays
    /// broadcast along it. One has a range, and no array or range is empty. The result is row-major.
    pub fn convolve(
        self,
        signal: (&Buffer, &Layout),
        taps: (&Buffer, &Layout),
        wanted: &[Option<Range<usize>>],
    ) -> Result<Buffer> {
        let (dtype, mut kernel) = (signal.0.dtype(), Kernel::new(self, "convolve"));
        assert_eq!(dtype, taps.0.dtype());
        let len = |(axis, range): (usize, &Option<Range<usize>>)| {
            range.as_ref().map_or(signal.1.shape[axis].max(taps.1.shape[axis]), Range::len)
        };
        let shape: Dims = wanted.iter().enumerate().map(len).collect();
        let column = |kernel: &mut Kernel, stride: &dyn Fn(usize) -> isize| {
            let strides = (0..shape.len()).map(stride).collect();
            kernel.column(&Layout { shape: shape.clone(), strides, offset: 0 })
        };

        for (buffer, layout) in [signal, taps] {
            kernel.pointer(buffer, layout);
            let moves = |axis: usize| wanted[axis].is_none() && layout.shape[axis] > 1;
            column(&mut kernel, &|axis| if moves(axis) { layout.strides[axis] } else { 0 });
        }
        for (axis, range) in wanted.iter().enumerate() {
            let Some(range) = range else { continue };
            kernel.reach(range.end);
            kernel.counts([range.start, signal.1.shape[axis], taps.1.shape[axis]]);
            kernel.words([signal.1, taps.1].map(|layout| layout.strides[axis] as u64));
            column(&mut kernel, &|other| (other == axis).into());
        }
        let name = format!("Convolved<{}, {}>", type_name(dtype), wanted.iter().flatten().count());
        kernel.fill(&name, (&shape, dtype), 1)
    }

    /// Correlates `[images, channels, height, width]` with row-major `[filters, channels / groups,
    /// rows, columns]`.
    ///
    /// Neither may be empty. The result is row-major `[images, filters, outputs, outputs]`.
    pub fn conv2d(
        self,
        images: (&Buffer, &Layout),
        weights: (&Buffer, &Layout),
        slides: [Slide; 2],
    ) -> Result<Buffer> {
        let (dtype, given, bank) = (images.0.dtype(), &images.1.shape, &weights.1.shape);
        assert!(dtype == weights.0.dtype() && weights.1.is_row_major());
        let (groups, pixels) =
            (given[1] / bank[1], given[0] * slides[0].outputs * slides[1].outputs);
        let group_filters = bank[0] / groups;
        let filters = if group_filters >= FILTERS / 2 { FILTERS } else { 1 };
        let filter_blocks = group_filters.div_ceil(filters);

        let out = self.allocate(dtype, pixels * bank[0])?;
        let mut kernel = Kernel::new(self, "convolve");
        kernel.pointer(images.0, images.1);
        kernel.pointer(weights.0, weights.1);
        kernel.buffer(&out);
        kernel.counts([pixels, bank[1], group_filters, groups]);
        kernel.words([0, 1].map(|axis| images.1.strides[axis] as u64));
        for (axis, Slide { outputs, stride, dilation, padding }) in (2..).zip(slides) {
            kernel.reach(given[axis] + 2 * padding);
            kernel.divisor(outputs);
            kernel.counts([given[axis], bank[axis], stride, dilation, padding]);
            kernel.words([images.1.strides[axis] as u64]);
        }
        kernel.divisor(filter_blocks);
        kernel.divisor(groups);
        let blocks = filter_blocks * groups * pixels.div_ceil(PIXELS * THREADS);
        kernel
            .launch_blocks(&format!("Conv2d<{}, {filters}, {PIXELS}>", type_name(dtype)), blocks)?;
        Ok(out)
    }
}
