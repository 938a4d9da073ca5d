//! Making arrays out of other arrays.

mod grid;
mod join;
mod repeat;
mod triangle;

pub use grid::{Indexing, meshgrid};
pub use join::{concat, hstack, stack, vstack};
use ndweave_core::{Layout, View, ViewAxis};
pub use triangle::diag;

use crate::array::{NdArray, Spec};
use crate::backend::{Buffer, making};
use crate::error::Result;
use crate::graph::{Job, Stored};
use crate::vocabulary::Shape;

/// A new row-major array, which is filled a region at a time.
struct Canvas {
    buffer: Buffer,
    layout: Layout,
}

impl Canvas {
    fn new(shape: Shape, Spec { dtype, context }: Spec) -> Result<Canvas> {
        let shape = shape.checked()?;
        let buffer =
            Buffer::to_overwrite(context, dtype, shape.product()).map_err(making(&shape, dtype))?;
        Ok(Canvas { buffer, layout: Layout::row_major(&shape) })
    }

    /// Runs `job` into the region of its shape that starts at `corner`.
    fn paint(&mut self, corner: &[usize], job: Job) -> Result<()> {
        let axes = job.shape().iter().enumerate().map(|(axis, &len)| ViewAxis::along(axis, len, 1));
        let region = self.layout.view(&View { origin: corner.into(), axes: axes.collect() });
        job.cast(self.buffer.dtype()).store(&mut self.buffer, &region)
    }

    fn finish(self) -> NdArray {
        NdArray::from_stored(Stored::new(self.buffer, self.layout))
    }
}

/// The arrays of a list, which a thin generic function hands to its body.
pub(crate) fn collect(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Vec<NdArray> {
    arrays.into_iter().map(|array| array.as_ref().clone()).collect()
}
