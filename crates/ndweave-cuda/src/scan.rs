//! Running sums, products and extremes.
//!
//! A result is the running total within its segment, plus that of the segments before, which comes
//! from a scan of their totals. So the order depends on nothing but the position in the lane. As on
//! the CPU, a product of floats is one chain, which carries an exponent of its own.

use ndweave_core::{DType, Kind, Layout, Reduction};

use crate::kernel::{Kernel, Split, type_name};
use crate::reduce::fold_name;
use crate::{Buffer, Card, Result, Values};

/// The items that one thread takes: a cache line of `f32`s.
const SEGMENT: usize = 32;

impl Card {
    /// The running sum, product, maximum or minimum of `values` along `axis`.
    ///
    /// They must be of a sum's operand dtype. The results are cast to `dtype`.
    pub fn scan(
        self,
        values: &Values<'_>,
        reduction: Reduction,
        axis: usize,
        dtype: DType,
    ) -> Result<(Buffer, Layout)> {
        let layout = Split::new(values, |other| other == axis).layout(values.shape());
        let out = self.allocate(dtype, values.size())?;
        if values.size() > 0 {
            self.scan_into(values, reduction, axis, (&out, &layout))?;
        }
        Ok((out, layout))
    }

    /// As `scan`, into an array that may be the one that `values` reads.
    pub(crate) fn scan_into(
        self,
        values: &Values<'_>,
        reduction: Reduction,
        axis: usize,
        (out, layout): (&Buffer, &Layout),
    ) -> Result<()> {
        let (dtype, lanes) = (values.dtype(), Split::new(values, |other| other == axis));
        let is_chain = reduction == Reduction::Prod && Kind::of(dtype) >= Kind::Float;
        let segment = if is_chain { lanes.len } else { SEGMENT };
        let segments = lanes.len.div_ceil(segment);
        let threads = lanes.count * segments;
        let grid = if lanes.sideways { [segments, lanes.count] } else { [lanes.count, segments] };
        let totals = self.allocate(dtype, if segments > 1 { threads } else { 0 })?;

        let pass = |totalling: bool| {
            let mut kernel = Kernel::new(self, "scan");
            let program = kernel.values(values);
            let column = kernel.array(out, layout);
            kernel.buffer(&totals);
            kernel.counts([totalling.into(), threads, lanes.len, segment, lanes.sideways.into()]);
            kernel.divisor(grid[1]);
            lanes.add_to(&mut kernel, values.shape());
            let fold = match reduction {
                Reduction::Sum => format!("Sum<{}>", type_name(dtype)),
                _ => fold_name(reduction, dtype),
            };
            let result = type_name(out.dtype());
            kernel.launch(&format!("Scan<{program}, {fold}, {result}, {column}>"), threads)
        };
        if segments > 1 {
            pass(true)?;
            let (grid, axis) = (Layout::row_major(&grid), usize::from(!lanes.sideways));
            self.scan_into(&Values::reading(&totals, &grid), reduction, axis, (&totals, &grid))?;
        }
        pass(false)
    }
}
