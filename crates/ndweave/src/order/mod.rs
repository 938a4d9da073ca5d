//! Sorting, searching and order statistics.

mod quantile;
mod search;
mod sort;
mod unique;

use ndweave_core::DType;
pub use search::Side;
pub use sort::TopK;
pub use unique::Unique;

use crate::array::{NdArray, zeros};
use crate::backend::{Buffer, Fault, Lanes};
use crate::error::Result;
use crate::graph::Stored;

/// The elements of `stored`, which is row-major and not empty, as lanes of `len`.
fn lanes(stored: &Stored, len: usize) -> Lanes<'_> {
    let start = stored.layout.offset;
    Lanes { buffer: stored.buffer(), range: start..start + stored.layout.size(), len }
}

impl NdArray {
    /// Gives `kernel` the elements in row-major order, as lanes of `len`, unless its result of
    /// `shape` and `dtype` is empty.
    fn through_lanes(
        &self,
        len: usize,
        (shape, dtype): (&[usize], DType),
        kernel: impl FnOnce(&Lanes<'_>) -> Result<Buffer, Fault>,
    ) -> Result<NdArray> {
        if shape.contains(&0) {
            return zeros(shape, self.spec(dtype));
        }
        // Storing a rearrangement of a pending array would store that array too.
        let stored = if self.0.is_pending() { self.job()?.evaluate()? } else { self.row_major()? };
        Stored::from_kernel(kernel(&lanes(&stored, len)), shape, dtype).map(NdArray::from_stored)
    }
}
